package scene

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
)

// Pass returns the pass place-models, which Plan adds to the pipeline of each world.
func Pass() *passes.Pass {
	resolve, everything := state.Pass(), []string{world.Anything}
	return &passes.Pass{
		Name:    "place-models",
		Version: "2." + resolve.Version,
		Doc:     "Puts each entity's model below it, then resolves the models' own axes as resolve-state does.",
		Options: append(resolve.Options, passes.Option{
			Name: "resolve", Type: passes.Bool, Default: "true", Doc: "Resolve now, rather than leave it to a later resolve-state.",
		}),
		Contract: passes.Contract{Provides: everything, Removes: everything, Modifies: everything, Despawns: true},
		Check:    resolve.Check,
		World:    place,
	}
}

// A model is ready to be placed.
type model struct {
	name      string
	world     *world.World
	copier    *world.Copier
	roots     []world.ID
	placement state.Placement
}

// An order is the models of one entity.
type order struct {
	entity    world.ID
	base      world.JSON
	overrides state.Overrides
	refs      []world.JSON
}

func place(ctx *passes.Context, w *world.World) error {
	// A model may place others, when it is a glTF scene with no pipeline. Only a cycle goes this deep.
	const maxRounds = 16
	models := map[world.JSON]*model{}
	for round := 0; state.Waiting(w); round++ {
		orders, err := ordersOf(w)
		if err != nil || len(orders) == 0 {
			return err
		}
		if round == maxRounds {
			s, _ := orders[0].refs[0].Symbol()
			return fmt.Errorf("models place each other more than %d deep, so %s may be placing itself", maxRounds, s.Name)
		}
		if err := load(ctx, w, orders, models); err != nil {
			return err
		}
		for _, o := range orders {
			if err := o.fill(ctx, w, models); err != nil {
				return err
			}
		}
		if !ctx.Options.Bool("resolve") {
			continue
		}
		request, err := state.ParseRequest(ctx.Options)
		if request.Quiet = true; err == nil {
			err = state.Resolve(w, request, ctx.Host, ctx.Log)
		}
		if err != nil {
			return err
		}
		clear(models) // resolving has changed what was copied
	}
	return nil
}

func ordersOf(w *world.World) ([]order, error) {
	entities := slices.Concat(w.Query(world.Model), w.Query(world.States))
	slices.Sort(entities)
	var orders []order
	for _, e := range slices.Compact(entities) {
		o := order{entity: e, base: w.Get(e, world.Model)}
		if states := w.Get(e, world.States); states != "" {
			var err error
			if o.overrides, err = state.ParseOverrides([]byte(states)); err != nil {
				return nil, fmt.Errorf("%s: %w", w.Describe(world.Node, e), err)
			}
		}
		o.refs = slices.DeleteFunc(o.overrides.Models(o.base), func(ref world.JSON) bool { return !ref.IsObject() })
		if len(o.refs) > 0 {
			orders = append(orders, o)
		}
	}
	return orders, nil
}

// load reads the models that are new, all at once, and reports every one that fails.
func load(ctx *passes.Context, w *world.World, orders []order, models map[world.JSON]*model) error {
	var fresh []*model
	var users []world.ID
	for _, o := range orders {
		for _, ref := range o.refs {
			if models[ref] == nil {
				s, _ := ref.Symbol()
				models[ref] = &model{name: s.Name}
				fresh, users = append(fresh, models[ref]), append(users, o.entity)
			}
		}
	}
	errs := make([]error, len(fresh))
	err := ctx.Host.Each(len(fresh), func(i int) error {
		var err error
		if fresh[i].world, err = ctx.Host.Model(fresh[i].name); err == nil {
			err = fresh[i].prepare(ctx.Log)
		}
		if err != nil {
			errs[i] = fmt.Errorf("the model of %s: %w", w.Describe(world.Node, users[i]), err)
		}
		return nil
	})
	if err = errors.Join(append(errs, err)...); err != nil {
		return err
	}
	for _, m := range fresh {
		m.copier = w.CopierFrom(m.world, m.name)
		for id := range m.world.Items(world.Variant) {
			m.copier.Copy(world.Variant, id)
		}
	}
	ctx.Log.Count("models", len(fresh))
	return nil
}

func (m *model) prepare(log *passes.Log) error {
	w := m.world
	if attached := w.Attached(); len(attached) > 0 {
		return fmt.Errorf("the pipeline of %s makes several files of it, so it cannot be placed", m.name)
	}
	m.roots = w.Roots(w.MainScene())
	if w.Count(world.Scene) == 0 {
		m.roots = slices.DeleteFunc(w.Entities(), func(e world.ID) bool { return w.Parent(e) != world.None })
	}
	if len(m.roots) == 0 {
		log.Warnf("%s shows nothing: its scene is empty", m.name)
	}
	if err := m.checkUnknown(log); err != nil {
		return err
	}
	axes, err := state.ParseAxes([]byte(w.Resource(world.Axes)))
	if err == nil {
		m.placement.State, err = state.ParseAssignment([]byte(w.Resource(world.State)))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", m.name, err)
	}
	m.placement.Animated = w.Count(world.Animation) > 0
	m.placement.Axes, err = state.HandToOwners(w, axes)
	return err
}

// checkUnknown refuses a model whose unknown extensions might hold indices, which placing it would make wrong, and warns of
// what else Galley cannot read and does not carry over.
func (m *model) checkUnknown(log *passes.Log) error {
	w := m.world
	const apart = "ship the model as a file of its own, with ref() in a component"
	if w.Resource(world.Chunks) != "" {
		log.Warn(&diag.Error{Message: m.name + " has GLB chunks other than JSON and BIN, which a world leaves out", Help: apart})
	}
	unknown := slices.DeleteFunc(w.Pins().Used(), world.KnownExtension)
	if len(unknown) == 0 {
		return nil
	}
	var refused []string
	for _, extension := range unknown {
		lowest := w.LowestIndex(extension)
		onRoot := w.Resource("extensions").Get(extension) != "" // it may have lists of its own there
		indexes := lowest != world.None && onRoot
		for kind := range world.Root {
			indexes = indexes || lowest != world.None && int(lowest) < w.Len(kind)
		}
		if indexes {
			refused = append(refused, extension)
		} else if onRoot {
			log.Warn(&diag.Error{Message: fmt.Sprintf("%s has data of %s on its root, which a world leaves out", m.name, extension), Help: apart})
		}
	}
	if len(refused) == 0 {
		return nil
	}
	return &diag.Error{
		Message: fmt.Sprintf("%s cannot be placed: Galley does not know %s, whose numbers might be indices, which would be wrong in a world",
			m.name, strings.Join(refused, " or ")),
		Help: fmt.Sprintf("put strip{extensions=%s} in the model's own pipeline, or %s", strings.Join(refused, ";"), apart),
	}
}

func (o order) fill(ctx *passes.Context, w *world.World, models map[world.JSON]*model) error {
	if err := o.checkVariants(w, models); err != nil {
		return err
	}
	number := func(ref world.JSON) world.JSON {
		if ref == o.base {
			return "0"
		}
		return world.Int(slices.Index(o.refs, ref) + 1)
	}
	several := slices.ContainsFunc(o.overrides, func(override state.Override) bool { return override.Model != "" })
	for _, ref := range o.refs {
		m := models[ref]
		placement := m.placement
		if several {
			placement.Alternative = number(ref)
		}
		marker := placement.JSON()
		for _, root := range m.copier.Place(m.roots, o.entity) {
			if marker != "" {
				w.Set(root, state.Placed, marker)
			}
		}
		ctx.Log.Count("placements", 1)
	}
	for i, override := range o.overrides {
		if override.Model.IsObject() {
			o.overrides[i].Model = number(override.Model)
		}
	}
	w.Set(o.entity, world.States, o.overrides.JSON())
	w.Remove(o.entity, world.Model)
	return w.Err()
}

// checkVariants refuses a variant that none of the entity's models has. It turns an index into a name, since the index
// is the model's and not the world's.
func (o order) checkVariants(w *world.World, models map[world.JSON]*model) error {
	named := func(text string) (string, error) {
		var known []string
		for _, ref := range o.refs {
			axis := state.VariantAxis(models[ref].world)
			if declared, ok := models[ref].placement.Axes.Find(state.VariantKey); ok {
				axis = declared
			}
			if name, ok := axis.Value(text); ok {
				return name, nil
			}
			known = append(known, axis.Values...)
		}
		return "", &diag.Error{Help: diag.DidYouMean(text, known),
			Message: fmt.Sprintf("%s: its model %s has no variant %q", w.Describe(world.Node, o.entity), models[o.refs[0]].name, text)}
	}
	var err error
	for i := 0; i < len(o.overrides) && err == nil; i++ {
		if variant := &o.overrides[i].Variant; *variant != "" {
			*variant, err = named(*variant)
		}
	}
	if own := w.Get(o.entity, world.State); own != "" && err == nil {
		// resolve-state reports a state that does not parse.
		if given, _ := state.ParseAssignment([]byte(own)); given[state.VariantKey] != "" {
			given[state.VariantKey], err = named(given[state.VariantKey])
			w.Set(o.entity, world.State, world.JSON(given.JSON()))
		}
	}
	return err
}
