// Package prune is the pass that removes what nothing uses.
//
// It promises to keep what a game may look for by name: every entity in a scene, empty or not, and every material that is
// used, however like another. It reports what it removes.
package prune

import (
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// Pass returns the pass prune.
func Pass() *passes.Pass {
	return &passes.Pass{
		Name:    "prune",
		Version: "1",
		Doc: "Removes what no scene uses: entities outside every scene, meshes, materials, textures, images, skins, " +
			"cameras, lights, variants and their data. A model with no scene is a library, and keeps its entities, meshes and materials.",
		Options: []passes.Option{
			{Name: "empty", Type: passes.Bool, Doc: "Also remove entities that hold only a name and a transform, and that nothing refers to."},
		},
		Contract: passes.Contract{Modifies: world.Lists(), Despawns: true},
		World:    run,
	}
}

func run(ctx *passes.Context, w *world.World) error {
	if ctx.Options.Bool("empty") {
		ctx.Log.Drop("empty entities", removeEmpty(w))
	}
	pins := w.Pins()
	library := w.Count(world.Scene) == 0
	root := func(kind world.Kind, id world.ID) bool {
		return kind == world.Scene || kind == world.Animation || library && (kind == world.Node || kind == world.Mesh || kind == world.Material)
	}
	keep := reach(w, pins, root)
	if len(pins.Extensions) > 0 {
		ctx.Log.Pinned(pins.Extensions, keep.Len()-reach(w, world.Pins{}, root).Len())
	}
	for kind := range world.Root {
		before := w.Count(kind)
		for id := range w.Items(kind) {
			if !keep.Has(kind, id) {
				w.Delete(kind, id)
			}
		}
		ctx.Log.Drop(kind.String(), before-w.Count(kind))
	}
	return nil
}

// reach also keeps the ancestors of what it keeps, which place a joint or a level of detail that no scene shows.
func reach(w *world.World, pins world.Pins, root func(world.Kind, world.ID) bool) *world.Set {
	above := map[world.ID]bool{}
	for {
		keep := w.Reach(pins, func(kind world.Kind, id world.ID) bool { return root(kind, id) || kind == world.Node && above[id] })
		known := len(above)
		for e := range w.Items(world.Node) {
			if !keep.Has(world.Node, e) {
				continue
			}
			for p := w.Parent(e); p != world.None && !keep.Has(world.Node, p) && !above[p]; p = w.Parent(p) {
				above[p] = true
			}
		}
		if len(above) == known {
			return keep
		}
	}
}

func removeEmpty(w *world.World) (removed int) {
	pins := w.Pins()
	held := make([]bool, w.Len(world.Node))
	w.Refs(func(r world.Ref) {
		if r.To.Kind == world.Node {
			held[r.To.ID] = true
		}
	})
	for e := range w.Items(world.Node) {
		for name := range w.Components(e) {
			switch name {
			case "name", "translation", "rotation", "scale", "matrix":
			default:
				held[e] = true
			}
		}
		held[e] = held[e] || pins.Has(e)
	}
	for e := range w.Items(world.Node) {
		for p := w.Parent(e); held[e] && p != world.None && !held[p]; p = w.Parent(p) {
			held[p] = true
		}
	}
	removed = w.Count(world.Node)
	for e := range w.Items(world.Node) {
		if !held[e] {
			w.Despawn(e)
		}
	}
	return removed - w.Count(world.Node)
}
