package order

import (
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
)

// Chain returns phases that run in the order given.
func Chain(owner string, names ...string) []Item {
	items := make([]Item, len(names))
	for i, name := range names {
		items[i] = Item{Name: name, Owner: owner, After: names[max(i-1, 0):i]}
	}
	return items
}

// Phases returns the names of phases in the order that they run. Unlike an item, a phase may mention only what exists.
func Phases(phases []Item) ([]string, error) {
	known := make([]string, len(phases))
	for i, phase := range phases {
		known[i] = phase.Name
	}
	for _, phase := range phases {
		for _, name := range slices.Concat(phase.After, phase.Before) {
			if !slices.Contains(known, name) {
				return nil, unknownPhase("phase", phase, name, known)
			}
		}
	}
	sorted, err := Sort("phase", phases)
	names := make([]string, len(sorted))
	for place, i := range sorted {
		names[place] = known[i]
	}
	return names, err
}

func unknownPhase(what string, item Item, name string, known []string) error {
	help := diag.DidYouMean(name, known)
	if help == "" {
		help = "the phases are " + strings.Join(known, ", ")
	}
	return &diag.Error{Message: fmt.Sprintf("the %s %s names the phase %q, which does not exist", what, item.describe(), name), Help: help}
}

// Phased is Sort for items that each lie in one of some phases, which run in the order given.
func Phased(what string, phases []string, items []Item) ([]int, error) {
	index, err := indexOf(what, items)
	if err != nil {
		return nil, err
	}
	rank := make([]int, len(items))
	for i, item := range items {
		if rank[i] = slices.Index(phases, item.Phase); rank[i] < 0 {
			return nil, unknownPhase(what, item, item.Phase, phases)
		}
	}
	constraints(items, index, func(first, second int) {
		if rank[first] > rank[second] && err == nil {
			err = fmt.Errorf("the %s %s must come before %s, but its phase %q comes after %q", what,
				items[first].describe(), items[second].describe(), items[first].Phase, items[second].Phase)
		}
	})
	if err != nil {
		return nil, err
	}
	var all []int
	for _, phase := range phases {
		var members []Item
		var positions []int
		for i, item := range items {
			if item.Phase == phase {
				members, positions = append(members, item), append(positions, i)
			}
		}
		sorted, err := Sort(what, members)
		if err != nil {
			return nil, err
		}
		for _, i := range sorted {
			all = append(all, positions[i])
		}
	}
	return all, nil
}

// Plugins returns the positions of plugins, given in the order installed, in the order that they register: each after
// those that it requires, which are its After and must be installed too.
func Plugins(plugins []Item) ([]int, error) {
	for _, plugin := range plugins {
		for _, name := range plugin.After {
			if !slices.ContainsFunc(plugins, func(other Item) bool { return other.Name == name }) {
				return nil, &diag.Error{
					Message: fmt.Sprintf("the plugin %s requires %s, which is not installed", plugin.Name, name),
					Help:    fmt.Sprintf("add %q to the same plugins list", name),
				}
			}
		}
	}
	return Sort("plugin", plugins)
}
