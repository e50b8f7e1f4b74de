package world

import "strings"

// A Symbol is a reference that is not yet a path. In JSON it is an object with one member, such as {"$ref": name}.
type Symbol struct {
	Form string // one of the forms below
	Name string
}

// The forms of a Symbol.
const (
	HardRef = "$ref"      // to an asset: a path from the project's root, or a label
	SoftRef = "$soft_ref" // likewise
	FileRef = "$file"     // to an Attachment, by its suffix
	// ImageRef is the uri of an image whose own blob is written as a file. Its name is the file's extension.
	ImageRef = "$image"
)

// JSON returns s as it stands in a world.
func (s Symbol) JSON() JSON { return `{"` + JSON(s.Form) + `":` + Text(s.Name) + `}` }

// Symbol returns the symbol that j is, if it is one.
func (j JSON) Symbol() (Symbol, bool) {
	s, end := j.symbolAt(0)
	return s, end > 0
}

// symbolAt returns the symbol that starts at i and the position after it, or 0.
func (j JSON) symbolAt(i int) (Symbol, int) {
	if !strings.HasPrefix(string(j[i:]), `{"$`) {
		return Symbol{}, 0
	}
	colon := j.textEnd(i + 1)
	form := j[i+1 : colon].Text()
	if form != HardRef && form != SoftRef && form != FileRef && form != ImageRef || colon+1 >= len(j) || j[colon+1] != '"' {
		return Symbol{}, 0
	}
	end := j.textEnd(colon + 1)
	if end >= len(j) || j[end] != '}' {
		return Symbol{}, 0
	}
	name := j[colon+1 : end].Text()
	if name == "#" || strings.Contains(name, "#/") || strings.Contains(name, "://") { // JSON Schema has a $ref too
		return Symbol{}, 0
	}
	return Symbol{form, name}, end + 1
}

// MapSymbols returns j with each symbol in it replaced by what replace returns; absent leaves one as it is.
func (j JSON) MapSymbols(replace func(Symbol) JSON) JSON {
	if !strings.Contains(string(j), `{"$`) {
		return j
	}
	var out []byte
	copied := 0
	for i := 0; i < len(j); {
		if j[i] == '"' {
			i = j.textEnd(i)
		} else if s, end := j.symbolAt(i); end > 0 {
			if value := replace(s); value != "" {
				out, copied = append(append(out, j[copied:i]...), value...), end
			}
			i = end
		} else {
			i++
		}
	}
	if copied == 0 {
		return j
	}
	return freeze(append(out, j[copied:]...))
}

// MapSymbols calls replace for each symbol in the world, with its holder, and edits the world as JSON.MapSymbols would.
// It leaves attachments out.
func (w *World) MapSymbols(replace func(holder Item, s Symbol) JSON) {
	each := func(kind Kind, name string, c *column) {
		for id, old := range c.all() {
			value := old.MapSymbols(func(s Symbol) JSON { return replace(Item{kind, id}, s) })
			if value != old && w.allowed(modify, name, kind, id) {
				c.set(id, value)
			}
		}
	}
	for kind := range Root + 1 {
		if kind != Node && kind != Root {
			each(kind, kind.String(), &w.tables[kind].rows)
			continue
		}
		for _, name := range w.holder(kind).names {
			if name == "extras" || name == "extensions" || name == "asset" || !core(kind, name) {
				each(kind, name, w.holder(kind).columns[name])
			}
		}
	}
}
