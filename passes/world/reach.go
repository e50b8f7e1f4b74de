package world

// A Set is some items of one world.
type Set [Root + 1][]bool

// Has reports whether an item is in the set.
func (s *Set) Has(kind Kind, id ID) bool { return uint(id) < uint(len(s[kind])) && s[kind][id] }

// Len returns how many items the set has.
func (s *Set) Len() (n int) {
	for _, members := range s {
		for _, in := range members {
			if in {
				n++
			}
		}
	}
	return n
}

// Reach returns the items that root chooses, those that are pinned, and all that they or the world's resources refer to.
// The hierarchy counts as references from above.
func (w *World) Reach(pins Pins, root func(Kind, ID) bool) *Set {
	var set Set
	for kind := range Root + 1 {
		set[kind] = make([]bool, w.Len(kind))
	}
	var stack []Item
	mark := func(item Item) {
		if w.Exists(item.Kind, item.ID) && !set[item.Kind][item.ID] {
			set[item.Kind][item.ID] = true
			stack = append(stack, item)
		}
	}
	columns := [...][]indexColumn{Node: w.indexColumns(Node), Root: w.indexColumns(Root)}
	k := reading(func(r Ref) { mark(r.To) })
	for kind := range Root + 1 {
		for id := range w.Items(kind) {
			if kind == Root || pins.Has(id) || root(kind, id) {
				mark(Item{kind, id})
			}
			for len(stack) > 0 {
				item := stack[len(stack)-1]
				stack = stack[:len(stack)-1]
				w.walkItem(k, item, columns[item.Kind])
				var below []ID
				switch item.Kind {
				case Node:
					below = w.Children(item.ID)
				case Scene:
					below = w.Roots(item.ID)
				}
				for _, e := range below {
					mark(Item{Node, e})
				}
			}
		}
	}
	return &set
}

// Standing reports whether the items of a kind are content in their own right, with nothing referring to them.
func Standing(kind Kind, _ ID) bool { return kind == Scene || kind == Node || kind == Animation }

// Used returns what the entities, scenes and animations use now, for Sweep.
func (w *World) Used() *Set { return w.Reach(Pins{}, Standing) }

// Sweep deletes what a pass has orphaned: the items that were used before it, by Used, and are no longer. What was
// already unused stays, with all that it refers to, and so does what is pinned. It returns how many of each kind went.
// The contract must allow the deletions.
func (w *World) Sweep(before *Set) (deleted [Root]int) {
	keep := w.Reach(w.Pins(), func(kind Kind, id ID) bool {
		return Standing(kind, id) || int(id) < len(before[kind]) && !before[kind][id]
	})
	for kind := range Root {
		for id := range w.Items(kind) {
			if !keep[kind][id] {
				w.Delete(kind, id)
				deleted[kind]++
			}
		}
	}
	return deleted
}

// Lists returns the names of all of glTF's lists, for the contract of a pass that sweeps.
func Lists() []string {
	list := make([]string, 0, Root)
	for kind := range Root {
		list = append(list, kind.String())
	}
	return list
}
