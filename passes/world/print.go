package world

import (
	"slices"
	"strconv"
	"strings"
)

// A printer writes a world as a document.
type printer struct {
	*World
	numbers [Root + 1][]ID // the place of each item in the document, or None
	walker  *walker
	out     []byte
}

// AppendDocument appends the glTF document of a verified world, with the gaps closed. A gap below a pinned item is
// filled instead. Symbols and URIs are written as they stand, and so are the indices of buffers: laying those out is up
// to the caller, whose list of them is written in place of the world's.
func (w *World) AppendDocument(out []byte, buffers JSON) []byte {
	p := &printer{World: w, out: append(slices.Grow(out, w.documentSize()), '{')}
	pins := w.Pins()
	for kind := range Root {
		p.numbers[kind] = make([]ID, w.Len(kind))
		next, pinned := ID(0), pins.last(w.Len(kind))
		for id := range p.numbers[kind] {
			p.numbers[kind][id] = None
			if w.Exists(kind, ID(id)) || ID(id) <= pinned && (kind == Node || w.Count(kind) > 0) {
				p.numbers[kind][id] = next
				next++
			}
		}
	}
	p.walker = newWalker(func(r Ref) ID {
		if numbers := p.numbers[r.To.Kind]; r.To.Kind != Buffer && uint(r.To.ID) < uint(len(numbers)) {
			return numbers[r.To.ID]
		}
		return r.To.ID
	})

	used, required := w.extensions(pins)
	root := slices.DeleteFunc(p.fields(Root), func(f field) bool { return strings.HasPrefix(f.name, "extensions") && f.place == inObject })
	p.members(Item{Root, 0}, root)
	p.out = appendMember(p.out, "extensionsUsed", ListOf(used, Text).NonEmpty())
	p.out = appendMember(p.out, "extensionsRequired", ListOf(required, Text).NonEmpty())
	extensions := w.Resource("extensions")
	if extensions != "" {
		extensions = p.walker.member(Item{Root, 0}, "extensions", extensions)
	}
	for kind := range Root {
		if kind == Buffer {
			p.out = appendMember(p.out, kind.String(), buffers.NonEmpty())
		}
		if kind == Buffer || !slices.Contains(p.numbers[kind], 0) {
			if kinds[kind].extension != "" && w.Len(kind) > 0 { // the extension is invalid without its list
				extensions = extensions.WithPath("", kinds[kind].extension).NonEmpty()
			}
			continue
		}
		if kinds[kind].extension == "" {
			p.out = append(appendText(comma(p.out), kind.String()), ':')
			p.list(kind)
			continue
		}
		start := len(p.out)
		p.list(kind)
		extensions = extensions.WithPath(JSON(p.out[start:]), kinds[kind].extension, kinds[kind].member)
		p.out = p.out[:start]
	}
	return append(appendMember(p.out, "extensions", extensions), '}')
}

// documentSize is a close guess, so that a large document is not copied as it grows.
func (w *World) documentSize() int {
	size := 512 + 12*w.Count(Node)
	add := func(c *column, each int) {
		for _, value := range c.all() {
			size += len(value) + each
		}
	}
	for kind := range Root {
		add(&w.tables[kind].rows, 2)
	}
	for name, c := range w.components.columns {
		add(c, len(name)+8)
	}
	return size
}

func (p *printer) list(kind Kind) {
	var fields []field
	var filler JSON = "{}"
	switch kind {
	case Node:
		fields = p.fields(Node)
	case Scene, Material, Texture, Sampler: // these may be empty; the others repeat an item that ships anyway
	default:
		for _, filler = range p.Items(kind) {
			break
		}
	}
	p.out = append(p.out, '[')
	for i, number := range p.numbers[kind] {
		if number == None {
			continue
		}
		item := Item{kind, ID(i)}
		value := p.Item(kind, item.ID)
		if value == "" {
			value = filler
		}
		p.out = comma(p.out)
		switch kind {
		case Node:
			p.out = append(p.out, '{')
			p.members(item, fields)
			p.entities(Children, p.tree.children[i], item.ID)
		case Scene:
			value = p.walker.item(item, value)
			p.out = append(p.out, value[:len(value)-1]...)
			p.entities("nodes", p.tree.roots[i], None)
		default:
			p.out = append(p.out, p.walker.item(item, value)...)
		}
	}
	p.out = append(p.out, ']')
}

// entities ends an object with the list of the entities below it.
func (p *printer) entities(name string, list []ID, parent ID) {
	if len(list) > 0 {
		start := len(p.out)
		p.out = append(appendText(comma(p.out), name), ":["...)
		empty := len(p.out)
		for _, e := range list {
			if p.tree.parent[e] == parent {
				p.out = strconv.AppendInt(comma(p.out), int64(p.numbers[Node][e]), 10)
			}
		}
		if p.out = append(p.out, ']'); len(p.out) == empty+1 {
			p.out = p.out[:start]
		}
	}
	p.out = append(p.out, '}')
}

// A field is a column and where it goes in an object.
type field struct {
	name    string
	key     JSON // quoted, with its colon
	place   int
	indices bool
	column  *column
}

const (
	inObject = iota
	inExtras
	inGalley
)

// fields returns the columns of the entities or of the root, outermost first.
func (p *printer) fields(holder Kind) []field {
	var fields []field
	n := p.holder(holder)
	for _, name := range n.names {
		f := field{name: name, column: n.columns[name], indices: holdsIndices(holder, name)}
		switch pre := prefix(name); {
		case pre == Private || f.column.count == 0:
			continue
		case pre == galleyPrefix:
			f.place = inGalley
		case IsExtra(holder, name):
			f.place = inExtras
		}
		f.key = Text(name[len(prefix(name)):]) + ":"
		fields = append(fields, f)
	}
	rank := func(f field) int {
		switch {
		case f.place != inObject:
			return 2 + f.place
		case f.name == "extras": // what is not an object gives way to components
			return 5
		case f.name == "asset" || f.name == "name":
			return 0
		}
		return 1
	}
	slices.SortStableFunc(fields, func(a, b field) int { return rank(a) - rank(b) })
	return fields
}

func (p *printer) members(item Item, fields []field) {
	depth := inObject
	for i := range fields {
		f := &fields[i]
		value := f.column.get(item.ID)
		if value == "" || f.place < depth {
			continue
		}
		for ; depth < f.place; depth++ {
			p.out = append(comma(p.out), [...]string{`"extras":{`, `"galley":{`}[depth]...)
		}
		if f.indices {
			value = p.walker.member(item, f.name, value)
		}
		p.out = append(append(comma(p.out), f.key...), value...)
	}
	p.out = append(p.out, "}}"[:depth]...)
}
