package state

import (
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// CookPrefix starts the keys of the built-in axes, so JSON that lacks it has no condition on the cook.
const CookPrefix = "cook."

// CookPass returns resolve-state for cook.level and cook.profile alone. Every other axis stays as it is declared.
func CookPass() *passes.Pass {
	pass := Pass()
	pass.Options, pass.Check = nil, nil
	pass.World = func(ctx *passes.Context, w *world.World) error {
		return Resolve(w, Request{cookOnly: true, Quiet: true}, ctx.Host, ctx.Log)
	}
	return pass
}

// OnCook describes the first condition on the cook that a world holds, which no game can resolve:
// `entity "grid" has a condition on cook.level`. It returns "" if there is none.
func OnCook(w *world.World) string {
	describe := func(kind world.Kind, id world.ID, key string) string {
		return w.Describe(kind, id) + " has a condition on " + key
	}
	for e, when := range w.Column(world.When) {
		if key := cookKey(when); key != "" {
			return describe(world.Node, e, key)
		}
	}
	for e, states := range w.Column(world.States) {
		for _, override := range listOf(world.Unwrap(states)) {
			if key := cookKey(override.Get("when")); key != "" {
				return describe(world.Node, e, key)
			}
		}
	}
	for id, mesh := range w.Items(world.Mesh) {
		if !meshHasState(mesh) {
			continue
		}
		for _, object := range append(mesh.Get("primitives").Slice(), mesh) {
			if key := cookKey(world.Unwrap(object.Get("extras", "galley")).Get("when")); key != "" {
				return describe(world.Mesh, id, key)
			}
		}
	}
	for _, a := range w.Attached() {
		if a.World != nil {
			if found := OnCook(a.World); found != "" {
				return found
			}
		}
	}
	return ""
}

// cookKey returns a built-in axis that a condition names, or "". It does not ask that the condition be well formed.
func cookKey(when world.JSON) string {
	for _, clause := range listOf(world.Unwrap(when)) {
		for key := range clause.Members() {
			if key == LevelKey {
				return LevelKey
			} else if isProfile(key) {
				return ProfileKey
			}
		}
	}
	return ""
}

// listOf returns the elements of a list, of which a single one needs no list around it.
func listOf(value world.JSON) []world.JSON {
	if value.IsList() {
		return value.Slice()
	}
	return []world.JSON{value}
}

// resolveOnCook is resolveEntity for the built-in axes alone.
func (r *resolver) resolveOnCook(e world.ID, above place) (place, error) {
	w, here := r.w, place{scope: above.scope, gone: above.gone}
	when, err := r.reduce(here.scope, w.Get(e, world.When))
	if err != nil {
		return here, err
	}
	if here.gone = here.gone || when.never; !here.gone && w.Get(e, world.When) != when.left {
		w.Set(e, world.When, when.left)
	}
	left, err := r.resolveOverrides(e, &here)
	if err != nil {
		return here, err
	}
	for _, override := range left {
		r.variants[override.Variant] = true
	}
	if variant := here.given[VariantKey]; variant != "" { // of an override that now always holds
		w.Set(e, world.State, world.Unwrap(w.Get(e, world.State)).With(VariantKey, world.Text(variant)))
		r.variants[variant] = true
	}
	return here, r.resolveMeshOf(e, &here)
}
