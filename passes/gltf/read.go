package gltf

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/world"
)

// A ReadFile returns the bytes of the file with a name. They are kept, and never changed.
type ReadFile = func(name string) ([]byte, error)

// Read returns the verified world of the .gltf or .glb file with a name, and keeps data. Buffers are read into it, each
// with its file as a source. External images are not read: they and the references in extras become symbols. An error
// from readFile is wrapped.
func Read(name string, data []byte, readFile ReadFile) (*world.World, error) {
	c, err := open(name, data)
	if err != nil {
		return nil, err
	}
	w, err := world.FromDocument(c.document)
	if err != nil {
		return nil, problem(name, "%v", err)
	}
	if version := w.Resource("asset").Get("version").Text(); version == "" {
		return nil, problem(name, "it has no asset.version, so it is not a glTF file")
	} else if !strings.HasPrefix(version, "2.") {
		return nil, problem(name, "it is glTF %s; export it as glTF 2.0", version)
	}
	for id, buffer := range w.Items(world.Buffer) {
		if err := readBuffer(w, name, id, buffer, c, readFile); err != nil {
			return nil, fmt.Errorf("%s: %s: %w", name, w.Describe(world.Buffer, id), err)
		}
	}
	if err := resolveSymbols(w, name); err != nil {
		return nil, problem(name, "%v", err)
	}
	for id, image := range w.Items(world.Image) {
		if err := readImage(w, name, id, image); err != nil {
			return nil, problem(name, "%s: %v", w.Describe(world.Image, id), err)
		}
	}
	if c.others != nil {
		w.SetResource(world.Chunks, world.Text(base64.StdEncoding.EncodeToString(c.others)))
	}
	if err = w.Err(); err == nil {
		err = w.Verify()
	}
	if err != nil {
		return nil, problem(name, "%v", err)
	}
	return w, nil
}

func readBuffer(w *world.World, file string, id world.ID, buffer world.JSON, c container, readFile ReadFile) (err error) {
	var data []byte
	switch uri := buffer.Get("uri").Text(); {
	case uri == "" && id == 0 && c.binary != nil:
		data = c.binary
	case uri == "" && id == 0 && c.isGLB && buffer.Get("extensions") == "":
		return errors.New("the GLB file has no binary chunk; export it again")
	case uri == "":
		return nil // glTF leaves such a buffer to extensions, as meshopt's stand-in
	case scheme(uri) == "data":
		if data, err = decodeData(uri); err != nil {
			return err
		}
	default:
		source, err := target(file, uri)
		if err != nil {
			return err
		}
		if source == "" {
			return fmt.Errorf("%s is not a file of the project; download it, and refer to the copy", uri)
		}
		if data, err = readFile(source); err != nil {
			return err
		}
		if err := checkPointer(source, data); err != nil {
			return err
		}
		if length := buffer.Get("byteLength").Int(); length > len(data) {
			return fmt.Errorf("%s should have %d bytes, but has %d; export the model again", source, length, len(data))
		}
		w.AddSources(world.Buffer, id, source)
	}
	w.SetItem(world.Buffer, id, buffer.With("uri", ""))
	w.SetBlob(world.Buffer, id, world.NewBlob(data))
	return nil
}

func readImage(w *world.World, file string, id world.ID, image world.JSON) error {
	uri := image.Get("uri")
	if !uri.IsText() {
		return nil
	}
	if scheme(uri.Text()) == "data" {
		data, err := decodeData(uri.Text())
		if format, ok := world.FormatOfData(data); ok && image.Get("bufferView") == "" {
			view := w.AddView(data, "", nil)
			w.SetItem(world.Image, id, image.With("uri", "").With("mimeType", world.Text(format.MIME)).With("bufferView", world.Int(view)))
		}
		return err
	}
	source, err := target(file, uri.Text())
	if source != "" {
		w.SetItem(world.Image, id, image.With("uri", world.Symbol{Form: world.HardRef, Name: source}.JSON()))
	}
	return err
}

func isRef(s world.Symbol) bool { return s.Form == world.HardRef || s.Form == world.SoftRef }

// resolveSymbols turns the references in a file into names.
func resolveSymbols(w *world.World, file string) (first error) {
	asRef := func(model world.JSON) world.JSON {
		if model.IsText() {
			return world.Symbol{Form: world.HardRef, Name: model.Text()}.JSON()
		}
		return model
	}
	for e, model := range w.Column(world.Model) {
		w.Set(e, world.Model, asRef(model))
	}
	for e, states := range w.Column(world.States) {
		if !strings.Contains(string(states), "model") {
			continue
		}
		if states = world.Unwrap(states); states.IsObject() {
			states = world.List(states)
		}
		if states.IsList() {
			w.Set(e, world.States, world.ListOf(states.Slice(), func(override world.JSON) world.JSON {
				if !override.IsObject() {
					return override
				}
				return override.With("model", asRef(override.Get("model")))
			}))
		}
	}
	w.MapSymbols(func(holder world.Item, s world.Symbol) world.JSON {
		if !isRef(s) {
			return ""
		}
		var err error
		if s.Name, err = names.Resolve(names.Folder(file), s.Name); err != nil && first == nil {
			first = fmt.Errorf("a reference in %s: %w", w.Describe(holder.Kind, holder.ID), err)
		}
		return s.JSON()
	})
	return first
}
