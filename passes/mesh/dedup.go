package mesh

import (
	"errors"
	"slices"
	"strings"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// Dedup returns the pass dedup.
func Dedup() *passes.Pass {
	return &passes.Pass{
		Name:    "dedup",
		Version: "2",
		Doc: "Keeps one of each set of equal accessors, images, samplers, textures, materials, meshes and skins. Materials with " +
			"different names stay apart, since a game looks for them by name, and so does anything that an animation changes. " +
			"While state is unresolved, a difference in name keeps two things apart, and one in source keeps geometry and embedded images apart.",
		Options: []passes.Option{
			{Name: "materials", Type: passes.Bool, Doc: "Also merge equal materials that have different names."},
		},
		Contract: passes.Contract{Modifies: append(geometryNames(),
			"images", "samplers", "textures", "materials", "skins", "animations", "imageLights", "mesh", "skin", "extensions")},
		World: editing(dedup),
	}
}

// A likeness is equal for items of which one can stand for the others.
type likeness struct {
	text    string
	content digest.Digest
}

type deduper struct {
	*editor
	roles    []uint8             // of each accessor, a bit for each kind of use, since each has its own rules
	animated map[world.Item]bool // by a pointer
	stateful bool
}

func dedup(e *editor) error {
	d := &deduper{editor: e}
	// Each kind comes before those that refer to it, which may become equal in turn.
	for _, kind := range []world.Kind{world.Accessor, world.Image, world.Sampler, world.Texture, world.Material, world.Mesh, world.Skin} {
		candidates := e.IDs(kind)
		if kind == world.Accessor {
			candidates = e.accessorsAlike()
		}
		if len(candidates) < 2 {
			continue
		}
		if d.roles == nil {
			d.survey()
		}
		if err := d.merge(kind, candidates); err != nil {
			return err
		}
	}
	return nil
}

// accessorsAlike returns those that could have a twin, judging by the start of their data.
func (e *editor) accessorsAlike() []world.ID {
	type glance struct {
		world.Layout
		start [32]byte
	}
	ids, counts := e.IDs(world.Accessor), map[glance]int{}
	glances := make([]glance, e.Len(world.Accessor))
	for _, id := range ids {
		if a, err := e.ReadAccessor(id); err == nil { // merge meets any other again
			glances[id].Layout = a.Layout
			copy(glances[id].start[:], a.Data)
		}
		counts[glances[id]]++
	}
	return slices.DeleteFunc(ids, func(id world.ID) bool { return counts[glances[id]] < 2 })
}

func (d *deduper) survey() {
	d.roles, d.animated = make([]uint8, d.Len(world.Accessor)), map[world.Item]bool{}
	d.Refs(func(r world.Ref) {
		switch {
		case r.Slot == "pointer", r.Extension == "MSFT_lod":
			d.animated[r.To] = true
			d.stateful = d.stateful || r.Slot != "pointer"
		case r.To.Kind == world.Accessor:
			role := slices.Index([]string{"indices", "input", "output", "inverseBindMatrices", "POSITION"}, r.Slot) + 2
			if r.From.Kind == world.Node {
				role = 0
			}
			d.roles[r.To.ID] |= 1 << role
		}
	})
	d.stateful = d.stateful || d.Count(world.Variant) > 0 || len(d.Query(world.When)) > 0 || len(d.Query(world.States)) > 0
	for _, mesh := range d.Items(world.Mesh) {
		d.stateful = d.stateful || conditional(mesh)
	}
}

func (d *deduper) merge(kind world.Kind, candidates []world.ID) error {
	firsts, twins := map[likeness]world.ID{}, map[world.ID]world.ID{}
	for _, id := range candidates {
		if d.animated[world.Item{Kind: kind, ID: id}] {
			continue
		}
		like, err := d.likenessOf(kind, id)
		if err != nil {
			if unlessLeftAlone(err) != nil {
				return err
			}
			continue
		}
		if first, seen := firsts[like]; !seen {
			firsts[like] = id
		} else if !d.pinned(id) {
			twins[id] = first
		}
	}
	if len(twins) == 0 {
		return nil
	}
	d.begin()
	d.Redirect(func(r world.Ref) world.ID {
		if first, ok := twins[r.To.ID]; ok && r.To.Kind == kind {
			return first
		}
		return r.To.ID
	})
	sources := map[world.ID][]string{}
	for twin, first := range twins {
		if d.stateful && d.dataless(kind, twin) {
			d.ShareSources(kind, first, twin) // each model's entities and meshes still name it
		} else {
			sources[first] = append(sources[first], d.DataSources(kind, twin)...)
		}
		d.Delete(kind, twin)
	}
	for first, list := range sources {
		d.AddSources(kind, first, list...)
	}
	d.ctx.Log.Drop(kind.String(), len(twins))
	return nil
}

// dataless reports whether an item is only a description, and holds no vertices or pixels.
func (d *deduper) dataless(kind world.Kind, id world.ID) bool {
	return kind == world.Sampler || kind == world.Texture || kind == world.Material || kind == world.Image && d.ImageSource(id) != ""
}

func (d *deduper) likenessOf(kind world.Kind, id world.ID) (like likeness, err error) {
	item := d.Item(kind, id)
	var data []byte
	switch kind {
	case world.Accessor:
		a, err := d.ReadAccessor(id)
		if errors.Is(err, world.ErrCompressed) {
			return like, errLeftAlone
		} else if err != nil {
			return like, err
		}
		data, item = a.Data, item.With("bufferView", "").With("byteOffset", "").With("sparse", "").With("role", world.Int(int(d.roles[id])))
		if d.roles[id]&^0b11 == 0 { // bounds are optional here
			item = item.With("min", "").With("max", "")
		}
	case world.Image:
		// Two files stay two: each has its own pipeline and rules, and reading them would tie the model to their content.
		if d.ImageSource(id) == "" {
			if data, err = d.ImageBytes(id, d.ctx.Host.ReadFile); err != nil {
				return like, err
			}
			item = item.With("bufferView", "")
		}
	}
	if data != nil {
		like.content = digest.Of(data)
	}
	switch {
	case d.stateful: // the one that stays must not carry the name or source of one that is later resolved away
		if !d.dataless(kind, id) {
			like.text = strings.Join(d.DataSources(kind, id), "\x00")
		}
	case kind != world.Material || d.ctx.Options.Bool("materials"):
		item = item.With("name", "")
	}
	like.text += sorted(item)
	return like, nil
}

// sorted spells a value with the members of each object in order.
func sorted(value world.JSON) string {
	var parts []string
	for name, member := range value.Members() {
		parts = append(parts, string(world.Text(name))+sorted(member))
	}
	slices.Sort(parts)
	for _, element := range value.Elements() {
		parts = append(parts, sorted(element))
	}
	if parts == nil {
		return string(value)
	}
	return string(value[0]) + strings.Join(parts, ",") + ")"
}
