package gltf

import (
	"slices"
	"strings"

	"github.com/galley/galley/passes/world"
)

// A Mention is an asset that a world needs.
type Mention struct {
	Name   string
	Entity string `json:",omitempty"` // the first named entity that holds it, where there is one
}

// Needs are the assets that a world refers to or holds. Each list is sorted, and has each name once.
type Needs struct {
	Hard     []Mention `json:",omitempty"`
	Soft     []Mention `json:",omitempty"` // without those that are hard too
	Embedded []Mention `json:",omitempty"`
}

// Survey returns what the files that Write makes of a verified world will refer to and hold. Write asks its Link about
// exactly the hard and soft names.
func Survey(w *world.World) Needs {
	var n Needs
	n.add(w)
	for _, list := range []*[]Mention{&n.Hard, &n.Soft, &n.Embedded} {
		slices.SortStableFunc(*list, byName)
		*list = slices.CompactFunc(*list, func(a, b Mention) bool { return a.Name == b.Name })
	}
	n.Soft = slices.DeleteFunc(n.Soft, func(m Mention) bool {
		_, hard := slices.BinarySearchFunc(n.Hard, m, byName)
		return hard
	})
	return n
}

func byName(a, b Mention) int { return strings.Compare(a.Name, b.Name) }

func (n *Needs) add(w *world.World) {
	type key struct {
		list *[]Mention
		name string
	}
	seen := map[key]bool{}
	holders := holders{w: w}
	note := func(list *[]Mention, name string, item world.Item) {
		if !seen[key{list, name}] {
			seen[key{list, name}] = true
			*list = append(*list, Mention{name, holders.of(item)})
		}
	}
	symbol := func(holder world.Item, s world.Symbol) world.JSON {
		switch s.Form {
		case world.HardRef:
			note(&n.Hard, s.Name, holder)
		case world.SoftRef:
			note(&n.Soft, s.Name, holder)
		}
		return ""
	}
	w.MapSymbols(symbol)
	// A buffer counts even when none of its bytes are used, since its name and extras are written.
	for kind := range world.Root + 1 {
		for id, source := range w.AllSources(kind) {
			note(&n.Embedded, source, world.Item{Kind: kind, ID: id})
		}
	}
	for _, a := range w.Attached() {
		a.JSON.MapSymbols(func(s world.Symbol) world.JSON { return symbol(world.Item{Kind: world.Root}, s) })
		if a.World != nil {
			n.add(a.World)
		}
	}
}

// holders finds the entity that an item belongs to.
type holders struct {
	w     *world.World
	first map[world.Item]world.ID
}

func (h *holders) of(item world.Item) string {
	e := item.ID
	if item.Kind == world.Root {
		return ""
	}
	if item.Kind != world.Node {
		if h.first == nil {
			h.index()
		}
		var ok bool
		if e, ok = h.first[item]; !ok {
			return ""
		}
	}
	// What came with a model belongs to the entity that placed it.
	for h.w.Parent(e) != world.None && (h.w.Name(e) == "" || slices.ContainsFunc(h.w.Sources(world.Node, e), isModel)) {
		e = h.w.Parent(e)
	}
	return h.w.Name(e)
}

func isModel(source string) bool { return !strings.HasSuffix(strings.ToLower(source), ".prefab") }

func (h *holders) index() {
	h.first = map[world.Item]world.ID{}
	var e world.ID
	var visit func(world.Ref)
	visit = func(r world.Ref) {
		if _, seen := h.first[r.To]; !seen && r.To.Kind != world.Node {
			h.first[r.To] = e
			h.w.RefsOf(r.To.Kind, r.To.ID, visit)
		}
	}
	for e = range h.w.Items(world.Node) {
		h.w.RefsOf(world.Node, e, visit)
	}
}
