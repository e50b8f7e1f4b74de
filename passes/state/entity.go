package state

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/world"
)

// A place is what an entity takes from those above it.
type place struct {
	scope *scope
	given Assignment // the state of its parent
	// gone: something above it goes, so it is only checked. moving: something above it may yet go.
	gone, moving bool
	departs      bool         // it is in a placed model that goes whole
	models       []world.JSON // the alternatives that its parent can still have
	several      bool         // its parent may yet change its model
}

func (r *resolver) visit(e world.ID, above place) error {
	w := r.w
	here, err := r.resolveEntity(e, above)
	if err != nil {
		return within(w.Describe(world.Node, e), err)
	}
	if here.departs {
		r.departed[e] = true
	}
	lower := levelsOf(w.Get(e, "extensions"))
	for _, other := range lower {
		if w.Exists(world.Node, other) && w.Parent(other) == world.None && !r.meshes.visit(other) {
			if err := r.visit(other, here); err != nil {
				return err
			}
			if here.gone {
				w.Despawn(other)
			}
		}
	}
	for _, child := range w.Children(e) {
		if err := r.visit(child, here); err != nil {
			return err
		}
	}
	if here.gone && !above.gone {
		count := w.Count(world.Node)
		w.Despawn(e)
		r.log.Drop("entities", count-w.Count(world.Node))
	}
	return nil
}

func (r *resolver) resolveEntity(e world.ID, above place) (here place, err error) {
	if r.cookOnly {
		return r.resolveOnCook(e, above)
	}
	w := r.w
	here = place{scope: above.scope, gone: above.gone, moving: above.moving, departs: above.departs}
	if placed := w.Get(e, Placed); placed != "" {
		if err := r.enterModel(e, placed, above, &here); err != nil {
			return here, err
		}
	}
	if state := w.Get(e, world.State); state != "" {
		if here.given, err = ParseAssignment([]byte(state)); err != nil {
			return here, err
		}
	}
	scoped, err := r.enterScope(e, &here)
	if err != nil {
		return here, err
	}
	when, err := r.reduce(here.scope, w.Get(e, world.When))
	if err != nil {
		return here, err
	}
	here.gone, here.moving = here.gone || when.never, here.moving || when.left != ""
	if !here.gone {
		for _, b := range scoped {
			if b.value == "" {
				return here, &diag.Error{Message: fmt.Sprintf("its own axis %q would stay unresolved, and only a global axis can", b.Key),
					Help: "give the axis a default or the entity a state, and do not keep it"}
			}
		}
		if w.Get(e, world.When) != when.left {
			w.Set(e, world.When, when.left)
		}
	}
	left, err := r.resolveOverrides(e, &here)
	if err != nil {
		return here, err
	}
	if here.given != nil || left != nil {
		if err := r.settleState(e, &here, scoped, left); err != nil {
			return here, err
		}
	}
	return here, r.resolveMeshOf(e, &here)
}

// enterScope binds the axes that are scoped to an entity.
func (r *resolver) enterScope(e world.ID, here *place) ([]binding, error) {
	declared := r.w.Get(e, world.Axes)
	if declared == "" {
		return nil, nil
	}
	axes, err := ParseAxes([]byte(declared))
	if err != nil {
		return nil, err
	}
	here.scope = &scope{outer: here.scope}
	for _, axis := range axes {
		b, err := r.bind(axis, here.given, nil)
		if err != nil {
			return nil, err
		}
		here.scope.bindings = append(here.scope.bindings, b)
	}
	r.w.Remove(e, world.Axes)
	if r.waiting && r.waitsBelow(e) { // the conditions of a model may be on these axes too
		for i, b := range here.scope.bindings {
			axes[i].Default = b.value
		}
		r.w.Set(e, world.Axes, world.JSON(axes.JSON()))
	}
	return here.scope.bindings, nil
}

func (r *resolver) waitsBelow(e world.ID) bool {
	return slices.ContainsFunc(r.w.Subtree(e), func(e world.ID) bool { return waits(r.w, e) })
}

// resolveOverrides applies the override that holds, or returns those that are left.
func (r *resolver) resolveOverrides(e world.ID, here *place) (Overrides, error) {
	w := r.w
	here.models = firstAlternative[:]
	if w.Get(e, world.States) == "" {
		return nil, nil
	}
	list, err := ParseOverrides([]byte(w.Get(e, world.States)))
	for i := 0; i < len(list) && err == nil; i++ {
		err = r.check(here.scope, list[i].When)
	}
	if err != nil || here.gone {
		return nil, err
	}
	now, left := list.Reduce(r.values(here.scope))
	possible := left
	if now != nil {
		possible = Overrides{*now}
		now.Apply(w, e)
		if now.Variant != "" {
			here.given = with(here.given, VariantKey, now.Variant)
		}
		if _, isRef := now.Model.Symbol(); isRef {
			w.Set(e, world.Model, now.Model)
		}
	} else if base := w.Get(e, world.Model); !slices.Contains(left.Models(base), base) {
		w.Remove(e, world.Model)
	}
	here.models = possible.Models(firstAlternative[0])
	here.several = slices.ContainsFunc(left, func(o Override) bool { return o.Model != "" })
	w.Set(e, world.States, left.JSON())
	return left, nil
}

func with(a Assignment, key, value string) Assignment {
	if a == nil {
		a = Assignment{}
	}
	a[key] = value
	return a
}

// settleState binds an entity's variant, and leaves of its state only what is still to be used.
func (r *resolver) settleState(e world.ID, here *place, scoped []binding, left Overrides) error {
	w, state := r.w, maps.Clone(here.given)
	if state == nil {
		state = Assignment{}
	}
	if !r.waiting || !r.waitsBelow(e) {
		known := []string{VariantKey}
		for _, b := range scoped {
			known = append(known, b.Key)
		}
		for _, child := range w.Children(e) {
			axes, _ := ParseAxes([]byte(w.Get(child, Placed).Get("axes"))) // enterModel reports a fault
			for _, axis := range axes {
				known = append(known, axis.Key)
			}
		}
		for _, key := range state.keys() {
			if !slices.Contains(known, key) && !here.gone {
				return &diag.Error{Message: fmt.Sprintf("its state assigns %q, which is no axis of its own, its prefab or its model", key),
					Help: diag.DidYouMean(key, known)}
			}
		}
		clear(state)
	}
	variant := binding{Axis: VariantAxis(w), value: here.given[VariantKey]}
	variant.value = cmp.Or(first(variant.Value(variant.value)), variant.value)
	if slices.ContainsFunc(left, func(o Override) bool { return o.Variant != "" }) {
		if outer := here.scope.find(VariantKey); variant.value == "" && outer != nil {
			variant.value = outer.value
		}
		if variant.value != "" {
			state[VariantKey], r.variants[variant.value] = variant.value, true
		}
		for _, o := range left {
			r.variants[o.Variant] = true
		}
		variant.value = ""
		here.scope = &scope{outer: here.scope, bindings: []binding{variant}}
	} else if variant.value != "" && !slices.ContainsFunc(scoped, func(b binding) bool { return b.Key == VariantKey }) {
		here.scope = &scope{outer: here.scope, bindings: []binding{variant}}
	}
	w.Set(e, world.State, world.JSON(state.JSON()).NonEmpty())
	return nil
}

func first(value string, _ bool) string { return value }
