package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/world"
)

// Placed is the component that holds a Placement. It goes once it has nothing left to say.
const Placed = "galley.placed"

// firstAlternative is the entity's own model, where overrides name others.
var firstAlternative = [...]world.JSON{"0"}

// A Placement is what a root of a placed model carries for resolve-state.
type Placement struct {
	Axes  Axes       // the model's own
	State Assignment // saved in the model
	// Animated says that animations came with the model, and go when it goes.
	Animated bool
	// Alternative, unless absent, is the number by which the overrides of the parent name this model. The parent's own is 0.
	Alternative world.JSON
}

// JSON returns the component, which is absent when there is nothing to say.
func (p Placement) JSON() world.JSON {
	out := world.JSON("").With("alternative", p.Alternative)
	if len(p.Axes) > 0 {
		out = out.With("axes", world.JSON(p.Axes.JSON()))
	}
	if len(p.State) > 0 {
		out = out.With("state", world.JSON(p.State.JSON()))
	}
	if p.Animated {
		out = out.With("animated", "true")
	}
	return out.NonEmpty()
}

func waits(w *world.World, e world.ID) bool {
	return w.Get(e, world.Model) != "" || strings.Contains(string(w.Get(e, world.States)), world.HardRef)
}

// enterModel binds the axes of a placed model, and decides whether this alternative stays.
func (r *resolver) enterModel(e world.ID, placed world.JSON, above place, here *place) error {
	left := Placement{Animated: placed.Get("animated") != "" && (above.moving || above.several)}
	if alternative := placed.Get("alternative"); alternative != "" {
		here.gone = here.gone || !slices.Contains(above.models, alternative)
		if above.several {
			left.Alternative, here.moving = alternative, true
		}
	}
	here.departs = here.gone
	r.w.Set(e, Placed, left.JSON())

	axes, err := ParseAxes([]byte(placed.Get("axes")))
	if err != nil || len(axes) == 0 {
		return err
	}
	saved, err := ParseAssignment([]byte(placed.Get("state")))
	if err != nil {
		return err
	}
	here.scope = &scope{outer: here.scope}
	for _, axis := range axes {
		if outer := above.scope.find(axis.Key); outer != nil && above.given[axis.Key] == "" {
			for _, value := range axis.Domain() {
				if !slices.Contains(outer.Domain(), value) {
					return &diag.Error{Message: fmt.Sprintf("the axis %q of its model has the value %q, which the world's axis of that key lacks", axis.Key, value),
						Help: "add the value to the world's axis, or rename one of them"}
				}
			}
			continue
		}
		b, err := r.bind(axis, above.given, saved)
		if err == nil && b.value == "" && !here.gone {
			err = r.hoist(axis, saved[axis.Key])
		}
		if err != nil {
			return err
		}
		here.scope.bindings = append(here.scope.bindings, b)
	}
	return nil
}

// hoist makes an open axis of a model an axis of the world.
func (r *resolver) hoist(axis Axis, saved string) error {
	i := slices.IndexFunc(r.open, func(other Axis) bool { return other.Key == axis.Key })
	if i < 0 {
		r.open = append(r.open, axis)
		r.noteOpen(axis.Key)
	} else if other := r.open[i]; !slices.Equal(other.Domain(), axis.Domain()) || other.Default != axis.Default || other.Class != axis.Class {
		return &diag.Error{Message: fmt.Sprintf("the axis %q of its model stays open, and another model declares it differently", axis.Key),
			Help: "declare the axis in the world, with the values of both"}
	}
	if saved != "" && r.saved[axis.Key] == "" {
		r.saved[axis.Key] = saved
	}
	return nil
}

// HandToOwners moves each axis that names its owner onto that entity, and returns the others.
func HandToOwners(w *world.World, axes Axes) (global Axes, err error) {
	var owners map[string][]world.ID
	for _, axis := range axes {
		if axis.Owner == "" {
			global = append(global, axis)
			continue
		}
		if owners == nil {
			owners = map[string][]world.ID{}
			for e, name := range w.Column("name") {
				owners[name.Text()] = append(owners[name.Text()], e)
			}
		}
		found := owners[axis.Owner]
		if len(found) != 1 {
			return nil, fmt.Errorf("the owner of the axis %q is %q, but %d entities have that name", axis.Key, axis.Owner, len(found))
		}
		own, err := ParseAxes([]byte(w.Get(found[0], world.Axes)))
		if err != nil {
			return nil, within(w.Describe(world.Node, found[0]), err)
		}
		axis.Owner = ""
		w.Set(found[0], world.Axes, world.JSON(append(own, axis).JSON()))
	}
	return global, nil
}
