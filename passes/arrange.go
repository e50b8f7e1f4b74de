package passes

import (
	"cmp"
	"slices"

	"github.com/galley/galley/internal/order"
	"github.com/galley/galley/rules/decl"
)

// A Plugin is an installed plugin.
type Plugin struct {
	Label string
	decl.Plugin
}

// An Owned is a step, and the label of the pipeline or plugin that registered it.
type Owned struct {
	decl.Step
	Owner string
}

// Arrange returns the steps of a pipeline and of its plugins, in the order that they run. The plugins are the project's,
// then those of pipeline.Plugins; one that comes twice counts once.
//
// A step with no name of its own answers to the name of its pass, unless another step does. A step that is itself a
// pipeline is ordered as one step; the caller arranges that pipeline in turn.
func Arrange(owner string, pipeline decl.Pipeline, plugins []Plugin) ([]Owned, error) {
	phases := order.Chain("Galley", "prepare", "main", "finish")
	var steps []Owned
	register := func(owner string, own []decl.Step, ownPhases []decl.Phase) {
		for _, phase := range ownPhases {
			// A phase with a kind is for playtests.
			if phase.Kind == "" {
				phases = append(phases, order.Item{Name: phase.Name, Owner: owner, After: phase.After, Before: phase.Before})
			}
		}
		for _, step := range own {
			steps = append(steps, Owned{step, owner})
		}
	}
	register(owner, pipeline.Steps, pipeline.Phases)

	var installed []Plugin
	var requirements []order.Item
	for _, plugin := range plugins {
		if !slices.ContainsFunc(installed, func(other Plugin) bool { return other.Label == plugin.Label }) {
			installed = append(installed, plugin)
			requirements = append(requirements, order.Item{Name: plugin.Label, Owner: owner, After: plugin.Requires})
		}
	}
	sorted, err := order.Plugins(requirements)
	if err != nil {
		return nil, err
	}
	for _, i := range sorted {
		// The phases of a plugin that has only systems are placed among a playtest's, which a pipeline does not have.
		if plugin := installed[i]; len(plugin.Steps) > 0 || len(plugin.Systems) == 0 {
			register(plugin.Label, plugin.Steps, plugin.Phases)
		}
	}
	phaseNames, err := order.Phases(phases)
	if err != nil {
		return nil, err
	}

	uses := map[string]int{}
	for _, step := range steps {
		uses[cmp.Or(step.Order.Name, step.Pass)]++
	}
	items := make([]order.Item, len(steps))
	for i, step := range steps {
		o := step.Order
		if o.Name == "" && uses[step.Pass] == 1 {
			o.Name = step.Pass
		}
		items[i] = order.Item{Name: o.Name, Owner: step.Owner, Phase: cmp.Or(o.Phase, "main"), After: o.After, Before: o.Before}
	}
	if sorted, err = order.Phased("step", phaseNames, items); err != nil {
		return nil, err
	}
	arranged := make([]Owned, len(steps))
	for place, i := range sorted {
		arranged[place] = steps[i]
	}
	return arranged, nil
}
