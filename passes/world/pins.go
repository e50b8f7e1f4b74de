package world

import (
	"slices"
	"strings"
)

// Pins are what the unknown extensions of a world might index: any item whose ID is a whole number found in one. A pass
// leaves such an item where it is, and AppendDocument keeps its number.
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

// LowestIndex returns the lowest number that might be an index in an extension's objects, or None. It looks at what a
// Copier can copy, so not at the root or the scenes.
func (w *World) LowestIndex(extension string) ID {
	var numbers []ID
	k := reading(func(Ref) {})
	k.extension = func(name string, value JSON) {
		if name == extension && k.from.Kind != Root && k.from.Kind != Scene {
			numbers = appendIndices(numbers, value)
		}
	}
	if w.walkColumns(k, everyColumn, nil); len(numbers) == 0 {
		return None
	}
	return slices.Min(numbers)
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
