// Package builtin lists the passes that come with Galley.
package builtin

import (
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/prune"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/texture"
)

// Registry returns a new registry of every built-in pass. A studio adds its own to it.
func Registry() *passes.Registry {
	var r passes.Registry
	if err := r.Add(
		prune.Pass(),
		texture.Resize(), texture.Encode(), texture.Embed(), texture.Extract(),
		state.Pass(),
	); err != nil {
		panic(err) // the declarations are constants, which the tests add too
	}
	return &r
}
