package gltf

import (
	"strings"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/rules/scan"
)

// A mention is a reference in a file that is copied.
type mention struct {
	scan.Ref
	// text is the relative path that a loader would follow, or empty for a spelling that only Galley follows.
	text string
}

func mentions(name string, document world.JSON) (list []mention, err error) {
	for member, items := range document.Members() {
		if member != "buffers" && member != "images" {
			continue
		}
		for _, item := range items.Elements() {
			uri := item.Get("uri").Text()
			if uri == "" {
				continue
			}
			file, err := target(name, uri)
			if err != nil {
				return nil, problem(name, "%v", err)
			}
			if file != "" {
				list = append(list, mention{scan.Ref{Target: file, Ingredient: member == "buffers"}, unescape(uri)})
			}
		}
	}
	document.MapSymbols(func(s world.Symbol) world.JSON {
		if isRef(s) && err == nil {
			m := mention{Ref: scan.Ref{Soft: s.Form == world.SoftRef}}
			if m.Target, err = names.Resolve(names.Folder(name), s.Name); err != nil {
				err = problem(name, "%v", err)
			}
			list = append(list, m)
		}
		return ""
	})
	return list, err
}

// Scan returns the references of a .gltf or .glb file that is copied: its buffers, as ingredients, its images, and those
// in extras. Each spans the whole file, since only Relink can rewrite one.
func Scan(name string, data []byte) ([]scan.Ref, error) {
	c, err := open(name, data)
	if err != nil {
		return nil, err
	}
	list, err := mentions(name, c.document)
	var refs []scan.Ref
	for _, m := range list {
		m.End = len(data)
		refs = append(refs, m.Ref)
	}
	return refs, err
}

// Relink returns a copied .gltf or .glb file as it must be at a path of the output folder. That is data itself, unless
// a reference would no longer lead to its target.
func Relink(name string, data []byte, output string, link Link) ([]byte, error) {
	c, err := open(name, data)
	if err != nil {
		return nil, err
	}
	list, err := mentions(name, c.document)
	if err != nil {
		return nil, err
	}
	moved := false
	for _, m := range list {
		cooked, dropped := link(m.Target)
		if dropped && !m.Soft {
			return nil, errNotShipped(name, m.Target)
		}
		// Cooked paths have slashes and composed accents, which a loader does not find under another spelling.
		misspelled := strings.Contains(m.text, `\`) || names.Normal(m.text) != m.text
		moved = moved || dropped || misspelled || cooked != m.Target || names.Folder(output) != names.Folder(name)
	}
	if !moved {
		return data, nil
	}
	w, err := world.FromDocument(c.document.MapSymbols(func(s world.Symbol) world.JSON {
		if !isRef(s) {
			return ""
		}
		source, _ := names.Resolve(names.Folder(name), s.Name) // mentions has checked it, and each URI
		cooked, dropped := link(source)
		if dropped {
			return "null"
		}
		return world.Symbol{Form: s.Form, Name: names.Relative(names.Folder(output), cooked)}.JSON()
	}))
	if err != nil {
		return nil, problem(name, "%v", err)
	}
	for _, kind := range []world.Kind{world.Buffer, world.Image} {
		for id, item := range w.Items(kind) {
			source, _ := target(name, item.Get("uri").Text())
			if source == "" {
				continue
			}
			if cooked, _ := link(source); kind == world.Image {
				pointImage(w, id, source, cooked, output)
			} else {
				w.SetItem(kind, id, item.With("uri", world.Text(uriOf(output, cooked))))
			}
		}
	}
	buffers := w.Resource(world.Buffer.String())
	if !c.isGLB {
		return append(w.AppendDocument(nil, buffers), '\n'), w.Err()
	}
	out, err := endJSON(w.AppendDocument(startGLB(), buffers), len(c.rest))
	if err != nil {
		return nil, err
	}
	return append(out, c.rest...), w.Err()
}
