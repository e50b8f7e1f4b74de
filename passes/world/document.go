package world

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
)

// declaredOnly lists the extensions that the file declared without having an object of theirs. They stay declared.
const declaredOnly = Private + "declared"

// Chunks is the resource that holds, as base64 text, the chunks of a GLB file other than JSON and BIN, with their headers.
const Chunks = Private + "chunks"

// FromDocument returns the world of a glTF document, with the IDs that the document uses. URIs are left as they are, and
// buffers have no bytes yet.
func FromDocument(document JSON) (*World, error) {
	if !document.IsObject() {
		return nil, errors.New("it is not a JSON object")
	}
	w := empty()
	var below [Node + 1][]JSON // the "nodes" of each scene and the "children" of each node
	for name, value := range document.Members() {
		if kind, ok := KindNamed(name); ok && kinds[kind].extension == "" {
			w.readList(kind, value, &below)
			continue
		}
		if name == "extensions" {
			value = w.liftLists(value)
		}
		w.readMember(&w.resources, Root, 0, name, value)
	}
	if w.err == nil {
		w.fail(w.readTree(below[Scene], below[Node]))
	}
	if w.err != nil {
		return nil, w.err
	}
	if listed := w.Resource("extensionsUsed").Slice(); len(listed) > 0 {
		used := w.usedExtensions(w.Pins())
		listed = slices.DeleteFunc(listed, func(name JSON) bool { return slices.Contains(used, name.Text()) })
		w.fail(w.resources.set(0, declaredOnly, List(listed...).NonEmpty()))
	}
	return w, w.err
}

func (w *World) readList(kind Kind, list JSON, below *[Node + 1][]JSON) {
	if !list.IsList() {
		w.fail(fmt.Errorf("%q is not a list", kind))
	}
	for i, item := range list.Elements() {
		if !item.IsObject() {
			w.fail(fmt.Errorf("%s is not an object", w.Describe(kind, ID(i))))
		}
		if w.err != nil {
			return
		}
		switch kind {
		case Scene:
			below[Scene] = append(below[Scene], item.Get("nodes"))
			w.add(Scene, item.With("nodes", ""))
		case Node:
			e := w.add(Node, "{}")
			if e == None {
				return
			}
			below[Node] = append(below[Node], "")
			for name, value := range item.Members() {
				if name == Children {
					below[Node][e] = value
				} else {
					w.readMember(&w.components, Node, e, name, value)
				}
			}
		default:
			w.add(kind, item)
		}
	}
}

// liftLists takes the lists that the root's extensions hold into the world, and returns what is left of them.
func (w *World) liftLists(extensions JSON) JSON {
	for kind := Light; kind < Root; kind++ {
		path := []string{kinds[kind].extension, kinds[kind].member}
		if list := extensions.Get(path...); list != "" {
			w.readList(kind, list, nil)
			extensions = extensions.WithPath("", path...).NonEmpty()
		}
	}
	return extensions
}

func (w *World) readMember(n *named, holder Kind, id ID, name string, value JSON) {
	if name != "extras" || !value.IsObject() || value == "{}" {
		if !core(holder, name) || holder == Root && isList(name) {
			name = gltfPrefix + name
		}
		w.fail(n.set(id, name, value))
		return
	}
	if _, ok := value.Symbol(); ok {
		w.fail(n.set(id, name, value))
		return
	}
	for key, extra := range value.Members() {
		if key == "galley" && Unwrap(extra).IsObject() {
			extra = Unwrap(extra)
		}
		if key != "galley" || !extra.IsObject() || extra == "{}" {
			w.fail(n.set(id, Extra(holder, key), extra))
			continue
		}
		for field, own := range extra.Members() {
			w.fail(n.set(id, galleyPrefix+field, own))
		}
	}
}

// Unwrap returns the object or list that a string holds as text, which is how an artist's custom property arrives. It
// returns any other value as it is.
func Unwrap(value JSON) JSON {
	if value.IsText() {
		if inner, err := Parse([]byte(value.Text())); err == nil && (inner.IsObject() || inner.IsList()) {
			return inner
		}
	}
	return value
}

func (w *World) readTree(roots, children []JSON) error {
	each := func(kind Kind, lists []JSON, link func(holder, e ID)) error {
		for i, list := range lists {
			if list != "" && !list.IsList() {
				return fmt.Errorf("the nodes below %s are not a list", w.Describe(kind, ID(i)))
			}
			for _, value := range list.Elements() {
				e := value.ID()
				if !w.Exists(Node, e) {
					return fmt.Errorf("%s holds node %s, which does not exist", w.Describe(kind, ID(i)), value.Brief())
				}
				if w.Parent(e) != None {
					return fmt.Errorf("%s is below both %s and %s", w.Describe(Node, e), w.Describe(Node, w.Parent(e)), w.Describe(kind, ID(i)))
				}
				link(ID(i), e)
			}
		}
		return nil
	}
	if err := each(Node, children, func(parent, e ID) { w.tree.link(e, parent, nil) }); err != nil {
		return err
	}
	lastScene := make([]ID, w.Len(Node))
	err := each(Scene, roots, func(scene, e ID) {
		if lastScene[e] != scene+1 {
			lastScene[e] = scene + 1
			w.tree.link(e, None, []ID{scene})
		}
	})
	if err != nil {
		return err
	}
	depth := make([]int32, w.Len(Node))
	var path []ID
	for e := range w.Items(Node) {
		path = path[:0]
		for ; e != None && depth[e] == 0; e = w.Parent(e) {
			depth[e], path = -1, append(path, e)
		}
		var above int32
		if e != None {
			if above = depth[e]; above < 0 {
				return fmt.Errorf("%s is below itself", w.Describe(Node, e))
			}
		}
		if int(above)+len(path) > MaxDepth {
			return fmt.Errorf("its nodes nest more than %d deep", MaxDepth)
		}
		for i, e := range path {
			depth[e] = above + int32(len(path)-i)
		}
	}
	return nil
}

func (w *World) usedExtensions(pins Pins) []string {
	used := slices.Clone(pins.used)
	for kind := Light; kind < Root; kind++ {
		if w.Count(kind) > 0 && !slices.Contains(used, kinds[kind].extension) {
			used = append(used, kinds[kind].extension)
		}
	}
	if w.usesQuantization() && !slices.Contains(used, Quantization) {
		used = append(used, Quantization)
	}
	// An image needs its format's extension even when no texture shows it.
	for id, image := range w.Items(Image) {
		mime := image.Get("mimeType").Text()
		if mime == "" {
			format, _ := FormatOfPath(cmp.Or(w.ImageSource(id), image.Get("uri").Text()))
			mime = format.MIME
		}
		for _, format := range imageFormats {
			if format.MIME == mime && format.Extension != "" && !slices.Contains(used, format.Extension) {
				used = append(used, format.Extension)
			}
		}
	}
	return used
}

// Extensions returns the extensions that the world uses, and those of them that it requires.
func (w *World) Extensions() (used, required []string) { return w.extensions(w.Pins()) }

func (w *World) extensions(pins Pins) (used, required []string) {
	found := w.usedExtensions(pins)
	declared := w.Resource(declaredOnly).Slice()
	for _, listed := range w.Resource("extensionsUsed").Elements() {
		name := listed.Text()
		// An unknown extension may hold others, where no walk finds them.
		hidden := slices.ContainsFunc(found, func(other string) bool { return !KnownExtension(other) }) && !KnownExtension(name)
		stays := slices.Contains(found, name) || slices.Contains(declared, listed) || hidden
		if stays && !slices.Contains(used, name) {
			used = append(used, name)
		}
	}
	for _, name := range found {
		if !slices.Contains(used, name) {
			used = append(used, name)
		}
	}
	for _, listed := range w.Resource("extensionsRequired").Elements() {
		if name := listed.Text(); slices.Contains(used, name) && !slices.Contains(required, name) {
			required = append(required, name)
		}
	}
	return used, required
}
