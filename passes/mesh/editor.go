// Package mesh is the passes over geometry and the hierarchy, a file for each.
//
// It promises that a pass leaves alone, and counts, what it could not change safely: compressed data, whatever an unknown
// extension might index, and the pose of an entity that is animated, is a joint, or depends on state. No pass removes an
// entity that has a name or a component, except strip at the user's word, and partition-grid into another file.
//
// Each product is converted before it is added, which keeps the compiler from fusing the two on some processors.
package mesh

import (
	"errors"
	"slices"
	"strings"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// An editor is a world in the hands of one pass.
type editor struct {
	*world.World
	ctx    *passes.Context
	pins   world.Pins
	before *world.Set // what was in use before the first edit
}

// editing makes a pass's function out of one that takes an editor, and deletes what its edits have orphaned.
func editing(run func(*editor) error) func(*passes.Context, *world.World) error {
	return func(ctx *passes.Context, w *world.World) error {
		e := &editor{World: w, ctx: ctx, pins: w.Pins()}
		if err := run(e); err != nil || e.before == nil {
			return err
		}
		for kind, n := range w.Sweep(e.before) {
			if kind := world.Kind(kind); kind != world.Accessor && kind != world.BufferView && kind != world.Buffer && kind != world.Mesh {
				ctx.Log.Drop(kind.String(), n) // the others are mostly replaced, not lost
			}
		}
		return nil
	}
}

// begin must come before an edit that may leave something unused.
func (e *editor) begin() {
	if e.before == nil {
		e.before = e.Used()
	}
}

// pinned reports, also in the log, whether an unknown extension might index the items with an ID.
func (e *editor) pinned(id world.ID) bool {
	if !e.pins.Has(id) {
		return false
	}
	e.ctx.Log.Pinned(e.pins.Extensions, 1)
	return true
}

// errLeftAlone reports something that a pass must not change. The log already says why.
var errLeftAlone = errors.New("it is left alone")

func (e *editor) leave(what string) error {
	e.ctx.Log.Count(what+" left alone", 1)
	return errLeftAlone
}

// unlessLeftAlone returns an error that should stop the pass.
func unlessLeftAlone(err error) error {
	if errors.Is(err, errLeftAlone) {
		return nil
	}
	return err
}

// hasExtension reports whether an "extensions" object has any but those given.
func hasExtension(extensions world.JSON, but ...string) bool {
	for name := range extensions.Members() {
		if !slices.Contains(but, name) {
			return true
		}
	}
	return false
}

// conditional reports whether a mesh, or a primitive of it, may have a condition.
func conditional(mesh world.JSON) bool { return strings.Contains(string(mesh), `"galley":`) }

// The names that the passes' contracts are made of.
func geometryNames() []string { return []string{"meshes", "accessors", "bufferViews", "buffers"} }
func poseNames() []string     { return []string{"translation", "rotation", "scale", "matrix"} }
