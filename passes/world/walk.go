package world

import (
	"slices"
	"strconv"
	"strings"
)

// A Ref is one index in an item, pointing at another. The hierarchy is not among them: see Children and Roots.
type Ref struct {
	From, To Item // To.ID is None where the value is no index at all
	// Slot is the member that holds it: "POSITION", "joints", "mesh". For a texture it is the use, "normalTexture".
	Slot string
	// Extension is the innermost extension that holds it, if any.
	Extension string
}

// A walker finds the indices in JSON values, and may replace them.
type walker struct {
	schema    *schema
	visit     func(Ref) ID                  // returns the ID to leave there
	extension func(name string, value JSON) // optional: told of each extension object
	from      Item

	text   JSON
	out    []byte // text[:copied] with its replacements
	copied int
}

func newWalker(visit func(Ref) ID) *walker { return &walker{schema: theSchema(), visit: visit} }

// item walks an element of one of glTF's lists.
func (k *walker) item(from Item, value JSON) JSON {
	return k.run(from, value, k.schema.kinds[from.Kind], "")
}

// holdsIndices reports whether a component or resource can.
func holdsIndices(holder Kind, name string) bool {
	return name == "extensions" || holder == Root && name == "asset" || theSchema().kinds[holder].members[name] != nil
}

// member walks a component or a resource.
func (k *walker) member(from Item, name string, value JSON) JSON {
	return k.run(from, value, k.schema.kinds[from.Kind].members[name], name)
}

func (k *walker) run(from Item, value JSON, s *shape, slot string) JSON {
	k.from, k.text, k.out, k.copied = from, value, nil, 0
	k.value(0, s, slot, "")
	if k.out == nil {
		return value
	}
	return freeze(append(k.out, value[k.copied:]...))
}

// value walks the value at i, and returns the position after it.
func (k *walker) value(i int, s *shape, slot, extension string) int {
	j := k.text
	switch j[i] {
	case '[':
		for i++; j[i] != ']'; {
			if i = k.value(i, s, slot, extension); j[i] == ',' {
				i++
			}
		}
		return i + 1
	case '{':
		for i++; j[i] != '}'; {
			colon := j.textEnd(i)
			if i = k.memberAt(colon+1, s, j[i:colon].Text(), slot, extension); j[i] == ',' {
				i++
			}
		}
		return i + 1
	}
	end := j.end(i)
	if s != nil && s.leaf != notLeaf && s.leaf != textureUse {
		k.leaf(i, end, s, slot, extension)
	}
	return end
}

func (k *walker) memberAt(i int, s *shape, name, slot, extension string) int {
	if slot == "extensions" {
		inner, known := k.schema.extensions[name]
		end := k.text.end(i)
		if k.extension != nil {
			k.extension(name, k.text[i:end])
		}
		if known {
			k.value(i, inner, "", name)
		}
		return end
	}
	var inner *shape
	switch {
	case s != nil && s.others != nil:
		return k.value(i, s.others, name, extension)
	case name == "extras":
		return k.text.end(i)
	case s == nil:
	case s == k.schema.textureInfo && name == "index":
		inner, name = s.members[name], slot
	case s.leaf == textureUse && strings.HasSuffix(name, "Texture"):
		inner = k.schema.textureInfo
	default:
		inner = s.members[name]
	}
	return k.value(i, inner, name, extension)
}

func (k *walker) leaf(start, end int, s *shape, slot, extension string) {
	value, kind := k.text[start:end], s.kind
	before, after := "", ""
	switch s.leaf {
	case peerIndex:
		kind = k.from.Kind
	case pointer:
		text := value.Text()
		target, from, to, ok := pointerIndex(text)
		if !ok {
			return
		}
		kind, before, value, after = target, text[:from], JSON(text[from:to]), text[to:]
	}
	old := value.ID()
	id := k.visit(Ref{k.from, Item{kind, old}, slot, extension})
	if id == old {
		return
	}
	if k.out == nil {
		k.out = make([]byte, 0, len(k.text)+8)
	}
	k.out, k.copied = append(k.out, k.text[k.copied:start]...), end
	if s.leaf == pointer {
		k.out = appendText(k.out, before+strconv.Itoa(int(id))+after)
	} else {
		k.out = strconv.AppendInt(k.out, int64(id), 10)
	}
}

func reading(visit func(Ref)) *walker {
	return newWalker(func(r Ref) ID { visit(r); return r.To.ID })
}

// holder returns the components, for Node, or the resources, for Root.
func (w *World) holder(kind Kind) *named {
	if kind == Node {
		return &w.components
	}
	return &w.resources
}

func indexed(holder Kind) []string {
	if holder == Node {
		return []string{"mesh", "skin", "camera", "extensions"}
	}
	return []string{"scene", "asset", "extensions"}
}

func (w *World) walkItem(k *walker, from Item) {
	if from.Kind != Node && from.Kind != Root {
		if value := w.Item(from.Kind, from.ID); value != "" {
			k.item(from, value)
		}
		return
	}
	for _, name := range indexed(from.Kind) {
		if value := w.holder(from.Kind).columns[name].get(from.ID); value != "" {
			k.member(from, name, value)
		}
	}
}

// walkColumns walks the columns that keep chooses, and tells changed, which may be nil, of each value that k changes.
// The name is empty for an element of a list.
func (w *World) walkColumns(k *walker, keep func(*column) bool, changed func(from Item, name string, value JSON)) {
	walk := func(kind Kind, name string, c *column) {
		if c == nil || c.count == 0 || !keep(c) {
			return
		}
		for id, old := range c.all() {
			var value JSON
			if name == "" {
				value = k.item(Item{kind, id}, old)
			} else {
				value = k.member(Item{kind, id}, name, old)
			}
			if changed != nil && k.out != nil {
				changed(Item{kind, id}, name, value)
			}
		}
	}
	for kind := range Root + 1 {
		if kind != Node && kind != Root {
			walk(kind, "", &w.tables[kind].rows)
			continue
		}
		for _, name := range indexed(kind) {
			walk(kind, name, w.holder(kind).columns[name])
		}
	}
}

func everyColumn(*column) bool { return true }

// Refs calls visit for every index in core glTF and in the known extensions.
func (w *World) Refs(visit func(Ref)) { w.walkColumns(reading(visit), everyColumn, nil) }

// RefsOf calls visit for every index that one item holds.
func (w *World) RefsOf(kind Kind, id ID, visit func(Ref)) { w.walkItem(reading(visit), Item{kind, id}) }

// Redirect replaces every index with what to returns for it. The contract must modify each holder that changes.
func (w *World) Redirect(to func(Ref) ID) {
	w.walkColumns(newWalker(to), everyColumn, func(from Item, name string, value JSON) {
		if name == "" {
			if w.allowed(modify, from.Kind.String(), from.Kind, from.ID) {
				w.tables[from.Kind].rows.set(from.ID, value)
			}
		} else if w.allowed(modify, name, from.Kind, from.ID) {
			w.holder(from.Kind).columns[name].set(from.ID, value)
		}
	})
}

// Pins are what the unknown extensions of a world might index: any item whose ID is a whole number found in one. A pass
// leaves such an item where it is, and Document keeps its number.
type Pins struct {
	Extensions []string // the unknown extensions that hold such a number, sorted
	used       []string // every extension that has an object in the world, sorted
	numbers    []ID     // sorted
	buffers    bool     // one of them may address the bytes of a buffer
}

// Has reports whether an unknown extension might index the items with this ID.
func (p Pins) Has(id ID) bool {
	_, found := slices.BinarySearch(p.numbers, id)
	return found
}

// Bytes reports whether an unknown extension may address the bytes of a buffer, which must then keep its layout.
func (p Pins) Bytes() bool { return p.buffers }

// last returns the highest pinned ID in a list of a size, or None.
func (p Pins) last(size int) ID {
	if i, _ := slices.BinarySearch(p.numbers, ID(size)); i > 0 {
		return p.numbers[i-1]
	}
	return None
}

// Pins looks through the world's extensions.
func (w *World) Pins() Pins {
	var p Pins
	k := reading(func(Ref) {})
	k.extension = func(name string, value JSON) {
		if !slices.Contains(p.used, name) {
			p.used = append(p.used, name)
		}
		if KnownExtension(name) {
			return
		}
		before := len(p.numbers)
		if p.numbers = appendIndices(p.numbers, value); len(p.numbers) > before {
			p.Extensions = append(p.Extensions, name)
			p.buffers = p.buffers || strings.Contains(string(value), `"buffer":`)
		}
	}
	w.walkColumns(k, func(c *column) bool {
		return c == w.components.columns["extensions"] || c == w.resources.columns["extensions"] || c.mentions(`"extensions"`)
	}, nil)
	slices.Sort(p.used)
	slices.Sort(p.numbers)
	slices.Sort(p.Extensions)
	p.numbers, p.Extensions = slices.Compact(p.numbers), slices.Compact(p.Extensions)
	return p
}

// Used returns the sorted names of the extensions that have an object somewhere in the world.
func (p Pins) Used() []string { return p.used }

func (c *column) mentions(text string) bool {
	for _, value := range c.all() {
		if strings.Contains(string(value), text) {
			return true
		}
	}
	return false
}

// appendIndices appends every number in value that is spelled as an index is, also as a step of a JSON pointer.
func appendIndices(list []ID, value JSON) []ID {
	for i := 0; i < len(value); {
		switch c := value[i]; {
		case c == '"':
			end := value.textEnd(i)
			if text := value[i:end].Text(); strings.HasPrefix(text, "/") {
				if _, from, to, ok := pointerIndex(text); ok && JSON(text[from:to]).ID() != None {
					list = append(list, JSON(text[from:to]).ID())
				}
			}
			i = end
		case c == '-' || c >= '0' && c <= '9':
			end := value.end(i)
			if id := value[i:end].ID(); id != None && !strings.ContainsAny(string(value[i:end]), ".eE") {
				list = append(list, id)
			}
			i = end
		default:
			i++
		}
	}
	return list
}
