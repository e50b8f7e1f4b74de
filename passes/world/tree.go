package world

import (
	"fmt"
	"slices"

	"github.com/galley/galley/internal/wire"
)

// A tree is the hierarchy. An entity that leaves a list stays in it, to be skipped, so that emptying a list of a
// million takes linear time.
type tree struct {
	parent   []ID // None for a root, gone after a despawn
	children [][]ID
	roots    [][]ID      // of each scene
	moved    map[ID]bool // lists that hold an entity which lives on elsewhere; None stands for the scenes
	edges    int
	saved    chunk
}

const gone ID = -2

func (t *tree) grow(kind Kind) {
	switch kind {
	case Node:
		t.parent, t.children, t.saved = append(t.parent, None), append(t.children, nil), chunk{}
	case Scene:
		t.roots, t.saved = append(t.roots, nil), chunk{}
	}
}

func (t *tree) members(list []ID, parent ID) []ID {
	var live []ID
	for i, e := range list {
		if t.parent[e] == parent {
			if live == nil {
				live = make([]ID, 0, len(list)-i)
			}
			live = append(live, e)
		}
	}
	return live
}

func (t *tree) link(e, parent ID, scenes []ID) {
	if t.moved[parent] {
		delete(t.moved, parent)
		if parent != None {
			t.children[parent] = t.members(t.children[parent], parent)
		}
		for s := 0; parent == None && s < len(t.roots); s++ {
			t.roots[s] = t.members(t.roots[s], None)
		}
	}
	t.parent[e], t.saved = parent, chunk{}
	if parent != None {
		t.children[parent] = append(t.children[parent], e)
		t.edges++
	}
	for _, s := range scenes {
		t.roots[s] = append(t.roots[s], e)
	}
}

func (t *tree) unlink(e ID) {
	if t.parent[e] != None {
		t.edges--
	}
	t.parent[e], t.saved = gone, chunk{}
}

func (t *tree) clone() tree {
	c := tree{parent: slices.Clone(t.parent), edges: t.edges, saved: t.saved}
	c.children, c.roots = make([][]ID, len(t.children)), make([][]ID, len(t.roots))
	for e, list := range t.children {
		c.children[e] = t.members(list, ID(e))
	}
	for s, list := range t.roots {
		c.roots[s] = t.members(list, None)
	}
	return c
}

func (t *tree) encode() []byte {
	out := make(wire.Writer, 0, 4*len(t.parent)+len(t.roots))
	id := func(w *wire.Writer, e ID) { w.Int(int(e)) }
	for e, list := range t.children {
		wire.WriteList(&out, t.members(list, ID(e)), id)
	}
	for _, list := range t.roots {
		wire.WriteList(&out, t.members(list, None), id)
	}
	return out
}

func (w *World) decodeTree(data []byte) error {
	t, r := &w.tree, wire.NewReader(data)
	t.parent, t.children, t.roots = make([]ID, w.Len(Node)), make([][]ID, w.Len(Node)), make([][]ID, w.Len(Scene))
	for e := range t.parent {
		if t.parent[e] = gone; w.Exists(Node, ID(e)) {
			t.parent[e] = None
		}
	}
	for i := range len(t.children) + len(t.roots) {
		for range r.Count() {
			switch e := ID(r.Int()); {
			case !w.Exists(Node, e):
				return wire.ErrDamaged
			case i < len(t.children):
				t.link(e, ID(i), nil)
			default:
				t.link(e, None, []ID{ID(i - len(t.children))})
			}
		}
	}
	return r.Err()
}

// Parent returns the parent of an entity, or None.
func (w *World) Parent(e ID) ID {
	if !w.Exists(Node, e) {
		return None
	}
	return w.tree.parent[e]
}

// Children returns the children of an entity, in order.
func (w *World) Children(e ID) []ID {
	if !w.Exists(Node, e) {
		return nil
	}
	return w.tree.members(w.tree.children[e], e)
}

// Roots returns the top entities of a scene, in order.
func (w *World) Roots(scene ID) []ID {
	if !w.Exists(Scene, scene) {
		return nil
	}
	return w.tree.members(w.tree.roots[scene], None)
}

// Subtree returns an entity and all below it, each parent before its children.
func (w *World) Subtree(e ID) []ID {
	if !w.Exists(Node, e) {
		return nil
	}
	list := []ID{e}
	for i := 0; i < len(list); i++ {
		for _, child := range w.tree.children[list[i]] {
			if w.tree.parent[child] == list[i] {
				list = append(list, child)
			}
		}
	}
	return list
}

// MainScene returns the scene that the world names, else the first, else None.
func (w *World) MainScene() ID {
	if scene := w.Resource("scene").ID(); w.Exists(Scene, scene) {
		return scene
	}
	for scene := range w.Items(Scene) {
		return scene
	}
	return None
}

// ScenesOf returns the scenes that show an entity.
func (w *World) ScenesOf(e ID) []ID {
	for w.Parent(e) != None {
		e = w.Parent(e)
	}
	var scenes []ID
	for s, list := range w.tree.roots {
		// Roots are mostly in order of ID, so the search by halves nearly always spares the scan.
		if _, found := slices.BinarySearch(list, e); found || slices.Contains(list, e) {
			scenes = append(scenes, ID(s))
		}
	}
	return scenes
}

// Spawn adds an entity as the last child of parent or, under None, as a root of the main scene. The name may be empty.
func (w *World) Spawn(name string, parent ID) ID {
	if parent != None {
		if !w.present(Node, parent) {
			return None
		}
		return w.spawn(name, parent, nil)
	}
	scene := w.MainScene()
	if scene == None {
		scene = w.add(Scene, "{}")
	}
	return w.spawn(name, None, []ID{scene})
}

// SpawnIn adds an entity as a root of each of the scenes, which may be none.
func (w *World) SpawnIn(name string, scenes ...ID) ID {
	for _, scene := range scenes {
		if !w.present(Scene, scene) {
			return None
		}
	}
	return w.spawn(name, None, scenes)
}

func (w *World) spawn(name string, parent ID, scenes []ID) ID {
	e := w.add(Node, "{}")
	if e != None {
		w.tree.link(e, parent, scenes)
		if name != "" {
			w.components.column("name").set(e, Text(name))
		}
	}
	return e
}

// SetParent makes an entity the last child of parent or, under None, a root of the scenes that showed it. Its own
// transform stays as it is. The contract must modify Children.
func (w *World) SetParent(e, parent ID) {
	if !w.present(Node, e) || parent != None && !w.present(Node, parent) || w.Parent(e) == parent ||
		!w.allowed(modify, Children, Node, e) {
		return
	}
	for above := parent; above != None; above = w.Parent(above) {
		if above == e {
			w.fail(fmt.Errorf("%s cannot be put below itself", w.Describe(Node, e)))
			return
		}
	}
	var scenes []ID
	if parent == None {
		scenes = w.ScenesOf(e)
	}
	if w.tree.moved == nil {
		w.tree.moved = map[ID]bool{}
	}
	w.tree.moved[w.tree.parent[e]] = true
	w.tree.unlink(e)
	w.tree.link(e, parent, scenes)
}

// Despawn removes an entity, if it is there, and all below it. It leaves its parent's or scene's list; any other
// reference to it dangles.
func (w *World) Despawn(e ID) {
	if !w.Exists(Node, e) || !w.allowed(despawn, "", Node, e) {
		return
	}
	for _, e := range w.Subtree(e) {
		w.drop(Node, e, w.Name(e))
		w.tree.unlink(e)
		w.tree.children[e] = nil
		for _, c := range w.components.sorted {
			c.set(e, "")
		}
	}
}
