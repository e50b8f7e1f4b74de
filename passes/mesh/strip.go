package mesh

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// Strip returns the pass strip.
func Strip() *passes.Pass {
	return &passes.Pass{
		Name:    "strip",
		Version: "1",
		Doc: "Removes components, keys of extras and extensions by name, with whatever only they used or referred to. A name that " +
			"is not there is no error, so one pipeline serves every model. Conditions and axes are never stripped.",
		Options: []passes.Option{
			{Name: "components", Type: passes.List, Doc: "Components to take from every entity: your own, name or camera."},
			{Name: "extras", Type: passes.List, Doc: "Keys to take from the extras of everything, or * for all."},
			{Name: "extensions", Type: passes.List, Doc: "Extensions to take from everything. One that holds vertices or images is refused."},
			{Name: "chunks", Type: passes.Bool, Doc: "Take out the chunks of a GLB file other than JSON and BIN."},
		},
		Check:    checkStrip,
		Contract: passes.Contract{RemovesByLog: true, Modifies: append(world.Lists(), "extensions", "asset")},
		ContractFor: func(options passes.Options) passes.Contract {
			removes := options.List("components")
			for _, key := range options.List("extras") {
				removes = append(removes, world.Extra(world.Node, key), world.Extra(world.Root, key))
			}
			if options.Bool("chunks") {
				removes = append(removes, world.Chunks)
			}
			slices.Sort(removes)
			return passes.Contract{Removes: slices.Compact(removes), RemovesByLog: true, Modifies: append(world.Lists(), "extensions", "asset")}
		},
		World: editing(strip),
	}
}

// Strippable reports whether a model still holds all its vertices and images without an extension.
func Strippable(extension string) bool {
	return !slices.Contains([]string{
		instancing, quantization, "KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_meshopt_compression",
		"EXT_texture_webp", "EXT_texture_avif", "KHR_texture_basisu", "MSFT_texture_dds",
	}, extension)
}

func checkStrip(options passes.Options) error {
	if options.String("components")+options.String("extras")+options.String("extensions") == "" && !options.Bool("chunks") {
		return &diag.Error{Message: "it names nothing to strip", Help: "give components, extras or extensions, as in strip{components=editor_notes}"}
	}
	var errs []error
	for _, name := range options.List("components") {
		if !world.IsExtra(world.Node, name) && name != "name" && name != "camera" || name == world.Anything {
			errs = append(errs, fmt.Errorf("the component %q cannot be stripped; your own can, and so can name and camera", name))
		}
	}
	for _, name := range options.List("extensions") {
		if !Strippable(name) {
			errs = append(errs, fmt.Errorf("%s holds vertices or images, and cannot be stripped", name))
		}
	}
	return errors.Join(errs...)
}

type stripper struct {
	*editor
	extras, extensions []string
}

func strip(e *editor) error {
	s := stripper{e, e.ctx.Options.List("extras"), e.ctx.Options.List("extensions")}
	e.begin()
	components := e.ctx.Options.List("components")
	for _, name := range e.Names() {
		if slices.Contains(components, name) || s.stripsExtra(world.Node, name) {
			for _, entity := range e.Query(name) {
				e.Remove(entity, name)
				e.ctx.Log.Removed(name)
				e.ctx.Log.Drop("component "+name, 1)
			}
		}
		if s.stripsExtra(world.Root, name) && e.Resource(name) != "" {
			e.SetResource(name, "")
			e.ctx.Log.Drop("resource "+name, 1)
		}
	}
	if e.ctx.Options.Bool("chunks") && e.Resource(world.Chunks) != "" {
		e.SetResource(world.Chunks, "")
		e.ctx.Log.Drop("lists of GLB chunks", 1)
	}
	s.channels()
	for entity, extensions := range e.Column("extensions") {
		e.Set(entity, "extensions", s.member("extensions", extensions))
		e.ctx.Log.Removed("extensions")
	}
	e.SetResource("extensions", s.member("extensions", e.Resource("extensions")))
	e.SetResource("asset", s.value(e.Resource("asset")))
	for kind := range world.Root {
		for id, item := range e.Items(kind) {
			if slices.Contains(s.extensions, listOwner(kind)) {
				e.Delete(kind, id)
			} else if kind != world.Node {
				e.SetItem(kind, id, s.value(item))
			}
		}
	}
	for _, name := range s.extensions {
		e.ForgetExtension(name)
	}
	return nil
}

// listOwner returns the extension that a kind's list belongs to.
func listOwner(kind world.Kind) string {
	return map[world.Kind]string{
		world.Light: "KHR_lights_punctual", world.Variant: "KHR_materials_variants", world.Packet: "KHR_xmp_json_ld",
		world.ImageLight: "EXT_lights_image_based", world.IESProfile: "EXT_lights_ies",
	}[kind]
}

// stripsExtra reports whether a component or a resource is one of the extras that are to go.
func (s stripper) stripsExtra(holder world.Kind, name string) bool {
	return slices.ContainsFunc(s.extras, func(key string) bool {
		return key == world.Anything && (world.IsExtra(holder, name) || name == "extras") || world.Extra(holder, key) == name
	})
}

// channels drops those that point into an extension that is to go.
func (s stripper) channels() {
	for id, animation := range s.Items(world.Animation) {
		s.SetItem(world.Animation, id, animation.With("channels", world.ListOf(animation.Get("channels").Slice(), func(channel world.JSON) world.JSON {
			pointer := channel.Get("target", "extensions", "KHR_animation_pointer", "pointer").Text()
			if pointer != "" && slices.ContainsFunc(s.extensions, func(name string) bool {
				return name == "KHR_animation_pointer" || strings.Contains(pointer, "/extensions/"+name+"/")
			}) {
				s.ctx.Log.Drop("animation channels", 1)
				return ""
			}
			return channel
		})))
		if s.Item(world.Animation, id).Get("channels") == "[]" {
			s.Delete(world.Animation, id)
		}
	}
}

// value returns a part of a glTF document without what is to go.
func (s stripper) value(value world.JSON) world.JSON {
	if !strings.Contains(string(value), `"ext`) {
		return value
	}
	if value.IsList() {
		return world.ListOf(value.Slice(), s.value)
	}
	out := value
	for name, member := range value.Members() {
		if left := s.member(name, member); left != member {
			out = out.With(name, left)
		}
	}
	return out
}

func (s stripper) member(name string, value world.JSON) world.JSON {
	all := slices.Contains(s.extras, world.Anything)
	if name != "extras" && name != "extensions" {
		return s.value(value)
	}
	if _, isRef := value.Symbol(); name == "extras" && all && (isRef || !value.IsObject()) {
		return ""
	}
	out := value
	for key, member := range value.Members() {
		switch {
		case name == "extras" && key != "galley" && (all || slices.Contains(s.extras, key)), name == "extensions" && slices.Contains(s.extensions, key):
			out = out.With(key, "").NonEmpty()
			s.ctx.Log.Drop(strings.TrimSuffix(name, "s")+" "+key, 1)
		case name == "extensions" && world.KnownExtension(key):
			out = out.With(key, s.value(member))
		}
	}
	return out
}
