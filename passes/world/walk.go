package world

import (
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

// An indexColumn is a component or a resource that can hold indices.
type indexColumn struct {
	*column
	name  string
	shape *shape
}

func (w *World) indexColumns(holder Kind) []indexColumn {
	var list []indexColumn
	for _, name := range indexed(holder) {
		if c := w.holder(holder).columns[name]; c != nil && c.count > 0 {
			list = append(list, indexColumn{c, name, theSchema().kinds[holder].members[name]})
		}
	}
	return list
}

func (k *walker) run(from Item, value JSON, s *shape, slot string) JSON {
	k.from, k.text, k.out, k.copied = from, value, nil, 0
	// Most values hold no index at all, and a search is quicker than a walk.
	if s == nil && slot != "extensions" && !strings.Contains(string(value), `"extensions"`) {
		return value
	}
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
	if inner == nil && name != "extensions" {
		if end := k.text.end(i); k.text[i] != '{' && k.text[i] != '[' || !strings.Contains(string(k.text[i:end]), `"extensions"`) {
			return end
		}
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

// walkItem walks one item. For an entity or the root it takes the indexColumns of its kind.
func (w *World) walkItem(k *walker, from Item, columns []indexColumn) {
	if from.Kind != Node && from.Kind != Root {
		if value := w.Item(from.Kind, from.ID); value != "" {
			k.item(from, value)
		}
		return
	}
	for _, c := range columns {
		if value := c.get(from.ID); value != "" {
			k.run(from, value, c.shape, c.name)
		}
	}
}

// walkColumns walks the columns that keep chooses, and tells changed, which may be nil, of each value that k changes.
// The name is empty for an element of a list.
func (w *World) walkColumns(k *walker, keep func(*column) bool, changed func(from Item, name string, value JSON)) {
	walk := func(kind Kind, c indexColumn) {
		if c.count == 0 || !keep(c.column) {
			return
		}
		for id, old := range c.all() {
			if value := k.run(Item{kind, id}, old, c.shape, c.name); changed != nil && k.out != nil {
				changed(Item{kind, id}, c.name, value)
			}
		}
	}
	for kind := range Root + 1 {
		if kind != Node && kind != Root {
			walk(kind, indexColumn{&w.tables[kind].rows, "", k.schema.kinds[kind]})
			continue
		}
		for _, c := range w.indexColumns(kind) {
			walk(kind, c)
		}
	}
}

func everyColumn(*column) bool { return true }

// Refs calls visit for every index in core glTF and in the known extensions.
func (w *World) Refs(visit func(Ref)) { w.walkColumns(reading(visit), everyColumn, nil) }

// RefsOf calls visit for every index that one item holds.
func (w *World) RefsOf(kind Kind, id ID, visit func(Ref)) {
	var columns []indexColumn
	if kind == Node || kind == Root {
		columns = w.indexColumns(kind)
	}
	w.walkItem(reading(visit), Item{kind, id}, columns)
}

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
