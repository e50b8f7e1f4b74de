// Package builtin lists the passes that come with Galley. It promises that each one takes care of the cells of a world
// that has been split, and that no caller shares its registry with another.
package builtin

import (
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/mesh"
	"github.com/galley/galley/passes/prune"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/texture"
)

// Registry returns a new registry of every built-in pass. A studio adds its own to it.
func Registry() *passes.Registry {
	var r passes.Registry
	for _, p := range []*passes.Pass{
		prune.Pass(),
		mesh.Dedup(), mesh.Weld(), mesh.Reorder(), mesh.Flatten(), mesh.Join(), mesh.Instance(), mesh.Uninstance(),
		mesh.Quantize(), mesh.Dequantize(), mesh.PartitionGrid(), mesh.Strip(),
		texture.Resize(), texture.Encode(), texture.Embed(), texture.Extract(),
		reindexing(state.Pass()),
	} {
		if err := r.Add(throughCells(p)); err != nil {
			panic(err) // the declarations are constants, which the tests add too
		}
	}
	return &r
}
