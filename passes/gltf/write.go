package gltf

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/world"
)

// ImageFolder holds the images that passes change or extract, in the output folder.
const ImageFolder = "_images"

// A Link returns the cooked path of an asset, from the output folder, or that it does not ship.
type Link = func(name string) (path string, dropped bool)

// A File is an output beside a model.
type File struct {
	Path string // from the output folder
	Data []byte
	// Shared marks an image under ImageFolder. Other models may write the same path, with the same bytes.
	Shared bool
}

// An Output is a written world.
type Output struct {
	GLB      []byte
	Extra    []File   // sorted by path
	Required []string // the extensions that the model, or one attached to it, requires; sorted
	Dropped  int      // soft references written as null
}

// Write returns a world as the GLB file at a path of the output folder, and leaves the world as it is. An image's uri
// is relative to the file, as glTF has it. A reference in a component becomes the cooked path from the output folder.
func Write(w *world.World, output string, link Link) (*Output, error) {
	out := &Output{}
	var err error
	if out.GLB, err = out.write(w, output, link); err != nil {
		return nil, err
	}
	slices.SortFunc(out.Extra, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
	out.Extra = slices.CompactFunc(out.Extra, func(a, b File) bool { return a.Path == b.Path })
	slices.Sort(out.Required)
	out.Required = slices.Compact(out.Required)
	return out, nil
}

func (o *Output) write(source *world.World, output string, link Link) ([]byte, error) {
	w := source.Clone()
	if err := w.Verify(); err != nil {
		return nil, err
	}
	for id := range w.Items(world.Image) {
		if err := o.linkImage(w, id, output, link); err != nil {
			return nil, err
		}
	}
	stem, attached := strings.TrimSuffix(output, path.Ext(output)), w.Attached()
	var failed error
	linkSymbol := func(s world.Symbol) world.JSON {
		if s.Form == world.FileRef && slices.ContainsFunc(attached, func(a world.Attachment) bool { return a.Suffix == s.Name }) {
			return world.Text(stem + s.Name)
		}
		if !isRef(s) {
			return ""
		}
		cooked, dropped := link(s.Name)
		if !dropped {
			return world.Text(cooked)
		}
		if o.Dropped++; s.Form == world.HardRef && failed == nil {
			failed = errNotShipped(output, s.Name)
		}
		return "null"
	}
	w.MapSymbols(func(_ world.Item, s world.Symbol) world.JSON { return linkSymbol(s) })
	for _, a := range attached {
		file := File{Path: stem + a.Suffix, Data: []byte(a.JSON.MapSymbols(linkSymbol) + "\n")}
		if a.World != nil {
			var err error
			if file.Data, err = o.write(a.World, file.Path, link); err != nil {
				return nil, err
			}
		}
		o.Extra = append(o.Extra, file)
	}
	if failed != nil {
		return nil, failed
	}
	glb, err := encode(w)
	if w.Resource("extensionsRequired") != "" {
		_, required := w.Extensions()
		o.Required = append(o.Required, required...)
	}
	return glb, err
}

func errNotShipped(file, name string) error {
	return fmt.Errorf("%s needs %s, which does not ship", file, name)
}

func (o *Output) linkImage(w *world.World, id world.ID, output string, link Link) error {
	if blob := w.Blob(world.Image, id); blob != nil {
		image := w.Item(world.Image, id)
		s, _ := image.Get("uri").Symbol()
		data, err := blob.Bytes()
		file := File{ImageFolder + "/" + blob.Digest().String() + s.Name, data, true}
		o.Extra = append(o.Extra, file)
		w.SetItem(world.Image, id, image.With("uri", world.Text(uriOf(output, file.Path))))
		return err
	}
	if name := w.ImageSource(id); name != "" {
		cooked, dropped := link(name)
		if dropped {
			return errNotShipped(output, name)
		}
		pointImage(w, id, name, cooked, output)
	}
	return nil
}

// pointImage makes an external image refer to what its source was cooked to.
func pointImage(w *world.World, id world.ID, source, cooked, output string) {
	image := w.Item(world.Image, id).With("uri", world.Text(uriOf(output, cooked)))
	if names.Ext(source) != names.Ext(cooked) {
		image = image.With("mimeType", "")
		if format, ok := world.FormatOfPath(cooked); ok {
			image = image.With("mimeType", world.Text(format.MIME))
			w.MatchTextures(id, format)
		}
	}
	w.SetItem(world.Image, id, image)
}

// SelfContained returns a world as one GLB file that needs no other, and leaves the world as it is. Images are embedded,
// external ones from readFile. References in components are written from the root, as {"$ref": "//name"}, so Read gives
// them back under any name. The sources are not in the file: take them from Survey, and give them to the world that is
// read back with AddSources(world.Root, 0, …).
func SelfContained(source *world.World, readFile ReadFile) ([]byte, error) {
	if attached := source.Attached(); len(attached) > 0 {
		return nil, fmt.Errorf("the model has become several files (…%s), which one self-contained file cannot hold", attached[0].Suffix)
	}
	w := source.Clone()
	if err := w.Verify(); err != nil {
		return nil, err
	}
	for id := range w.Items(world.Image) {
		if w.ImageEmbedded(id) {
			continue
		}
		data, err := w.ImageBytes(id, readFile)
		if err == nil {
			err = checkPointer(w.ImageSource(id), data)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w", w.Describe(world.Image, id), err)
		}
		if data != nil {
			w.EmbedImage(id, data)
		}
	}
	w.MapSymbols(func(_ world.Item, s world.Symbol) world.JSON {
		if isRef(s) && !names.IsLabel(s.Name) {
			s.Name = "//" + s.Name
		}
		return s.JSON()
	})
	return encode(w)
}

// encode uses up a world that has no symbols left to link.
func encode(w *world.World) ([]byte, error) {
	l, err := layOut(w)
	if err != nil {
		return nil, err
	}
	others, err := base64.StdEncoding.DecodeString(w.Resource(world.Chunks).Text())
	if err != nil {
		return nil, fmt.Errorf("the extra chunks of the GLB file: %w", err)
	}
	more := 0
	if l.size > 0 {
		more = chunkHeader + align(l.size)
	}
	out, err := endJSON(w.AppendDocument(startGLB(), world.List(l.buffers...)), more+len(others))
	if err != nil || more == 0 {
		return append(out, others...), err
	}
	glb := make([]byte, len(out)+more+len(others))
	copy(glb[len(out)+more:], others)
	bin := glb[copy(glb, out):]
	binary.LittleEndian.PutUint32(bin, uint32(align(l.size)))
	copy(bin[4:], binaryChunk)
	return glb, l.fill(bin[chunkHeader:])
}
