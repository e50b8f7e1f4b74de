package state

import (
	"slices"
	"strconv"

	"github.com/galley/galley/passes/world"
)

const (
	lodExtension   = "MSFT_lod"
	screenCoverage = "MSFT_screencoverage" // in extras, beside the extension
)

// A chain is an entity or a material with levels of detail. It is level 0, and its axis is "lod.<its name>", or
// "lod.<its index>" when it has none.
type chain struct {
	world.Item
	lower []world.ID
	axis  Axis
}

func levelsOf(extensions world.JSON) []world.ID {
	var ids []world.ID
	for _, id := range extensions.Get(lodExtension, "ids").Elements() {
		ids = append(ids, id.ID())
	}
	return ids
}

func chains(w *world.World) []chain {
	var list []chain
	add := func(kind world.Kind, id world.ID, name string, extensions world.JSON) {
		c := chain{Item: world.Item{Kind: kind, ID: id}, lower: levelsOf(extensions)}
		if c.lower == nil {
			return
		}
		if name == "" {
			name = strconv.Itoa(int(id))
		}
		c.axis = Axis{Key: lodClass + "." + name, Class: lodClass}
		for level := range len(c.lower) + 1 {
			c.axis.Values = append(c.axis.Values, strconv.Itoa(level))
		}
		list = append(list, c)
	}
	for e, extensions := range w.Column("extensions") {
		add(world.Node, e, w.Name(e), extensions)
	}
	for id, material := range w.Items(world.Material) {
		add(world.Material, id, material.Get("name").Text(), material.Get("extensions"))
	}
	return list
}

// lowerLevels returns the entities that stand in for another.
func lowerLevels(w *world.World) map[world.ID]bool {
	lower := map[world.ID]bool{}
	for e, extensions := range w.Column("extensions") {
		for _, id := range levelsOf(extensions) {
			lower[id] = lower[id] || id != e
		}
	}
	return lower
}

func (r *resolver) resolveLODs() error {
	w := r.w
	var spare []world.ID
	for _, c := range chains(w) {
		b, err := r.bind(c.axis, nil, nil)
		if err != nil {
			return err
		}
		if b.value == "" {
			r.noteOpen(b.Key)
			continue
		}
		chosen := append([]world.ID{c.ID}, c.lower...)[slices.Index(b.Values, b.value)]
		if c.Kind == world.Material {
			material := w.Item(world.Material, chosen).WithPath("", "extensions", lodExtension).WithPath("", "extras", screenCoverage)
			w.SetItem(world.Material, c.ID, material.With("name", w.Item(world.Material, c.ID).Get("name")))
		} else if w.Exists(world.Node, c.ID) && w.Exists(world.Node, chosen) {
			r.takeLevel(c.ID, chosen)
			spare = append(spare, c.lower...)
		}
	}
	if len(spare) == 0 {
		return nil
	}
	needed := lowerLevels(w)
	for scene := range w.Items(world.Scene) {
		for _, e := range w.Roots(scene) {
			needed[e] = true
		}
	}
	for _, e := range spare {
		if !needed[e] && w.Parent(e) == world.None {
			r.depart(e)
		}
	}
	return nil
}

// takeLevel gives an entity the looks, pose and children of one of its levels. It keeps its name and its own components.
func (r *resolver) takeLevel(e, level world.ID) {
	w := r.w
	w.Set(e, "extensions", w.Get(e, "extensions").With(lodExtension, "").NonEmpty())
	w.Remove(e, screenCoverage)
	if level == e {
		return
	}
	for _, name := range []string{"mesh", "skin", "weights", "translation", "rotation", "scale", "matrix"} {
		w.Set(e, name, w.Get(level, name))
	}
	for _, child := range w.Children(e) {
		r.depart(child)
	}
	for _, child := range w.Children(level) {
		w.SetParent(child, e)
	}
}

// depart despawns an entity together with its animation.
func (r *resolver) depart(e world.ID) {
	subtree := r.w.Subtree(e)
	for _, below := range subtree {
		r.departed[below] = true
	}
	r.w.Despawn(e)
	r.log.Drop("entities", len(subtree))
}
