package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// The name of the pass, and its version, which changes whenever it would make another world.
const (
	Name    = "resolve-state"
	Version = "4"
)

// Pass returns the pass resolve-state.
func Pass() *passes.Pass {
	edited := []string{world.When, world.Axes, world.State, world.States, world.Model, Placed, "extensions",
		"translation", "rotation", "scale", "matrix", "mesh", "skin", "camera", "weights", screenCoverage}
	return &passes.Pass{
		Name:    Name,
		Version: Version,
		Doc: "Gives axes their values, and removes what those rule out. An axis takes its assigned value, else the " +
			"saved state, else the value of its class, else its default; one that is kept, or gets no value, stays open.",
		Options: []passes.Option{
			{Name: "assign", Type: passes.List, Doc: "Values for axes: gate:open;time:night. A value is a name or an index."},
			{Name: "assign-class", Type: passes.List, Doc: "Values for all the axes of a class: lod:1."},
			{Name: "keep", Type: passes.List, Doc: "Axes to leave open, for the game to switch."},
		},
		Contract: passes.Contract{
			Provides: edited, Removes: edited, Despawns: true,
			Modifies: slices.Concat(edited, world.Lists(), []string{world.Children, earlier}),
		},
		Check: func(options passes.Options) error {
			_, err := ParseRequest(options)
			return err
		},
		World: func(ctx *passes.Context, w *world.World) error {
			request, err := ParseRequest(ctx.Options)
			if err != nil {
				return err
			}
			return Resolve(w, request, ctx.Host, ctx.Log)
		},
	}
}

// A Request is the options of resolve-state.
type Request struct {
	Assign      Assignment
	AssignClass Assignment
	Keep        []string
	// Quiet leaves out the counts of keys and axes, for a second round with the same request.
	Quiet bool

	cookOnly bool // see CookPass
}

// ParseRequest reads and checks the options of resolve-state.
func ParseRequest(options passes.Options) (request Request, err error) {
	request.Keep = options.List("keep")
	if request.Assign, err = parsePairs("assign", options); err != nil {
		return request, err
	}
	if request.AssignClass, err = parsePairs("assign-class", options); err != nil {
		return request, err
	}
	for _, key := range request.Assign.keys() {
		if builtIn(key) {
			return request, errBuiltIn(key, "assigned")
		}
	}
	for _, key := range request.Keep {
		if builtIn(key) {
			return request, errBuiltIn(key, "kept")
		}
		if _, assigned := request.Assign[key]; assigned {
			return request, fmt.Errorf("the axis %q is both kept and assigned; choose one", key)
		}
	}
	return request, nil
}

func errBuiltIn(key, how string) error {
	return fmt.Errorf("the axis %q is built in and cannot be %s; choose it with --%s", key, how, strings.TrimPrefix(key, CookPrefix))
}

func parsePairs(option string, options passes.Options) (Assignment, error) {
	pairs := Assignment{}
	for _, item := range options.List(option) {
		key, value, _ := strings.Cut(item, ":")
		key, value = strings.TrimSpace(key), strings.TrimSpace(value)
		if key == "" || value == "" {
			return nil, fmt.Errorf("%s takes key:value, not %q", option, item)
		}
		if _, twice := pairs[key]; twice {
			return nil, fmt.Errorf("%s gives %q twice", option, key)
		}
		pairs[key] = value
	}
	return pairs, nil
}

// A Cook says what is being cooked. It is asked only about a world that mentions cook.level or cook.profile.
// A passes.Host is one.
type Cook interface {
	Level() string
	Levels() []string
	Profiles() []string
	AllProfiles() []string
}

// Preview returns a copy of a cooked world as a game shows it in some state: exactly what resolve-state leaves with
// those values assigned. IDs are the same in both, so an entity is shown when it exists in the copy. The open axes that
// the state leaves out take the saved state or their defaults.
func Preview(w *world.World, values Assignment) (*world.World, error) {
	shown := w.Clone()
	if err := Resolve(shown, Request{Assign: values}, nil, &passes.Log{}); err != nil {
		return nil, err
	}
	return shown, shown.Err()
}

// Open returns the global axes of a world, those of variants and levels of detail included.
func Open(w *world.World) (Axes, error) {
	axes, err := ParseAxes([]byte(w.Resource(world.Axes)))
	axes = slices.DeleteFunc(axes, func(a Axis) bool { return a.Owner != "" })
	if _, declared := axes.Find(VariantKey); !declared && w.Count(world.Variant) > 0 {
		axes = append(axes, VariantAxis(w))
	}
	for _, chain := range chains(w) {
		if _, twice := axes.Find(chain.axis.Key); !twice {
			axes = append(axes, chain.axis)
		}
	}
	return axes, err
}

// VariantAxis returns the axis that a world's material variants read as.
func VariantAxis(w *world.World) Axis {
	axis := Axis{Key: VariantKey, Values: []string{}}
	for _, variant := range w.Items(world.Variant) {
		axis.Values = append(axis.Values, variant.Get("name").Text())
	}
	return axis
}
