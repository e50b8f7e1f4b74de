package state

import (
	"maps"
	"slices"
	"strings"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// earlier is the resource that remembers, while models wait to be placed, the saved state and the axes that have been
// resolved, each with its value as its default. The models' conditions may be on those.
const earlier = world.Private + "resolved"

type resolver struct {
	Request
	w    *world.World
	cook Cook
	log  *passes.Log

	saved    Assignment
	global   *scope
	open     Axes            // the declared axes that stay
	waiting  bool            // some model is yet to be placed
	met      map[string]bool // the keys that have an axis
	metClass map[string]bool
	counted  map[string]bool

	meshes   meshes
	departed map[world.ID]bool // entities that went with their whole model, so their animation goes too
	variants map[string]bool   // those that remaining overrides name
	chosen   bool              // some variant was chosen
}

// Resolve is the pass resolve-state. Cook may be nil for a world that is already cooked.
func Resolve(w *world.World, request Request, cook Cook, log *passes.Log) error {
	r := &resolver{Request: request, w: w, cook: cook, log: log, global: &scope{},
		met: map[string]bool{}, metClass: map[string]bool{}, counted: map[string]bool{},
		departed: map[world.ID]bool{}, variants: map[string]bool{}, waiting: Waiting(w)}
	if hasState(w) {
		if err := r.resolve(); err != nil {
			return err
		}
	}
	if r.waiting && !Waiting(w) { // every model has gone, and what was kept for them can go too
		request.Quiet = true
		if err := Resolve(w, request, cook, log); err != nil {
			return err
		}
	}
	if r.Quiet {
		return nil
	}
	for _, key := range slices.Concat(r.Assign.keys(), r.Keep, r.saved.keys()) {
		if !r.met[key] {
			r.met[key] = true
			log.Count("key "+key+" has no axis", 1)
		}
	}
	for _, class := range r.AssignClass.keys() {
		if !r.metClass[class] {
			log.Count("class "+class+" has no axis", 1)
		}
	}
	return nil
}

// Waiting reports whether some entity has a model that is yet to be placed.
func Waiting(w *world.World) bool {
	for range w.Column(world.Model) {
		return true
	}
	for _, states := range w.Column(world.States) {
		if strings.Contains(string(states), world.HardRef) {
			return true
		}
	}
	return false
}

func hasState(w *world.World) bool {
	if w.Count(world.Variant) > 0 || w.Resource(earlier) != "" || len(chains(w)) > 0 ||
		slices.ContainsFunc(w.Names(), func(name string) bool { return strings.HasPrefix(name, "galley.") }) {
		return true
	}
	for _, mesh := range w.Items(world.Mesh) {
		if meshHasState(mesh) {
			return true
		}
	}
	return false
}

func (r *resolver) resolve() error {
	before := take(r.w)
	if !r.cookOnly {
		if err := r.bindGlobals(); err != nil {
			return err
		}
		if err := r.resolveLODs(); err != nil {
			return err
		}
	}
	// A lower level of detail is visited with the entity that it stands in for.
	lower := lowerLevels(r.w)
	for _, e := range r.w.Entities() {
		if r.w.Exists(world.Node, e) && r.w.Parent(e) == world.None && !lower[e] {
			if err := r.visit(e, place{scope: r.global}); err != nil {
				return err
			}
		}
	}
	if err := r.finishMeshes(before.spare); err != nil {
		return err
	}
	for id, animation := range r.w.Items(world.Animation) {
		kept := world.KeepChannels(animation, func(target world.Item) bool { return target.Kind != world.Node || !r.departed[target.ID] })
		if kept != "" {
			r.w.SetItem(world.Animation, id, kept)
		} else if animation.Get("channels").NonEmpty() != "" {
			r.w.Delete(world.Animation, id)
			r.log.Drop(world.Animation.String(), 1)
		}
	}
	if err := r.sweep(before); err != nil || r.cookOnly {
		return err
	}
	r.storeGlobals()
	return nil
}

func (r *resolver) bindGlobals() error {
	w, before := r.w, r.w.Resource(earlier)
	declared, err := ParseAxes([]byte(w.Resource(world.Axes)))
	if err != nil {
		return within("the axes of the world", err)
	}
	if r.saved, err = ParseAssignment([]byte(w.Resource(world.State))); err != nil {
		return within("the saved state", err)
	}
	if r.saved == nil {
		r.saved = Assignment{}
	}
	for key, value := range before.Get("state").Members() {
		r.saved[key] = value.Text()
	}
	for _, key := range r.saved.keys() {
		if builtIn(key) {
			return errBuiltIn(key, "saved")
		}
	}
	resolved, _ := ParseAxes([]byte(before.Get("axes"))) // storeGlobals wrote them
	for _, axis := range resolved {
		r.global.bindings = append(r.global.bindings, binding{axis, axis.Default})
	}
	if declared, err = HandToOwners(w, declared); err != nil {
		return err
	}
	for _, axis := range declared {
		if err := r.bindGlobal(axis); err != nil {
			return err
		}
		if r.global.find(axis.Key).value == "" {
			r.open = append(r.open, axis)
			r.counted[axis.Key] = r.Quiet
			r.noteOpen(axis.Key)
		}
	}
	if r.global.find(VariantKey) == nil && w.Count(world.Variant) > 0 {
		return r.bindGlobal(VariantAxis(w))
	}
	return nil
}

func (r *resolver) bindGlobal(axis Axis) error {
	b, err := r.bind(axis, nil, nil)
	r.global.bindings = append(r.global.bindings, b)
	return err
}

// storeGlobals leaves the axes that stay open, and their saved state.
func (r *resolver) storeGlobals() {
	var axes, state, remembered world.JSON
	if r.waiting {
		resolved := Axes{}
		for _, b := range r.global.bindings {
			if b.Default = b.value; b.value != "" && b.Check() == nil {
				resolved = append(resolved, b.Axis)
			}
		}
		remembered = `{"axes":` + world.JSON(resolved.JSON()) + `,"state":` + world.JSON(r.saved.JSON()) + `}`
	}
	kept := maps.Clone(r.saved)
	maps.DeleteFunc(kept, func(key, _ string) bool { return !r.met[key] || !slices.Contains(r.Keep, key) })
	if len(r.open) > 0 {
		axes = world.JSON(r.open.JSON())
	}
	if len(kept) > 0 {
		state = world.JSON(kept.JSON())
	}
	r.w.SetResource(world.Axes, axes)
	r.w.SetResource(world.State, state)
	r.w.SetResource(earlier, remembered)
}
