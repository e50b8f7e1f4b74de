package headless

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/galley/galley/internal/order"
)

// The phases that every loop has, in order. The first three are step phases, and the others frame phases.
const (
	InputPhase   = "input"
	LoadPhase    = "load"
	UpdatePhase  = "update"
	AudioPhase   = "audio"
	PresentPhase = "present"
)

// A PhaseKind says whether a phase advances the game or shows it. A frame runs all step phases, then all frame phases.
type PhaseKind string

// The kinds of phase.
const (
	StepPhase  PhaseKind = "step"
	FramePhase PhaseKind = "frame"
)

// A Phase is one more stage of a frame.
type Phase struct {
	Name string
	// Kind, when empty, is that of the first phase that this one mentions, and otherwise StepPhase.
	Kind          PhaseKind
	After, Before []string
}

// A System is code that runs once a frame.
type System struct {
	Name          string
	Phase         string // UpdatePhase when empty
	After, Before []string
	// Exactly one of Run and Assimilate is set.
	Run func(*Loop) error
	// Assimilate makes it a system of InputPhase, which is handed what the record fed into the frame once the frame's
	// input is in place.
	Assimilate func(*Loop, Fed) error
}

// A Plugin is phases and systems that are added, and withdrawn, together.
type Plugin struct {
	Name     string
	Requires []string // the names of other plugins
	Phases   []Phase
	Systems  []System
}

// A registration is a plugin in a loop. The loop's own phases and systems are one too.
type registration struct {
	Plugin
	own bool
}

// A stage is a phase with its systems, in order.
type stage struct {
	name    string
	systems []System
}

// Add registers a system, which runs from the next frame on. It refuses one that cannot be placed.
func (l *Loop) Add(system System) (withdraw func() error, err error) {
	return l.register(&registration{Plugin{Name: l.name, Systems: []System{system}}, true})
}

// Install is Add for a plugin. Withdrawing one that another requires is refused.
func (l *Loop) Install(plugin Plugin) (withdraw func() error, err error) {
	return l.register(&registration{Plugin: plugin})
}

func (l *Loop) register(r *registration) (func() error, error) {
	if err := l.arrange(append(slices.Clone(l.registered), r)); err != nil {
		return nil, err
	}
	return func() error {
		return l.arrange(slices.DeleteFunc(slices.Clone(l.registered), func(other *registration) bool { return other == r }))
	}, nil
}

// arrange makes some registrations those of the next frame, if they can be ordered.
func (l *Loop) arrange(registered []*registration) error {
	var owners, plugins []Plugin
	var requirements []order.Item
	for _, r := range registered {
		if r.own {
			owners = append(owners, r.Plugin)
		} else {
			plugins = append(plugins, r.Plugin)
			requirements = append(requirements, order.Item{Name: r.Name, Owner: l.name, After: r.Requires})
		}
	}
	installed, err := order.Plugins(requirements)
	if err != nil {
		return err
	}
	for _, i := range installed {
		owners = append(owners, plugins[i])
	}
	phases, err := orderPhases(owners)
	if err != nil {
		return err
	}
	var systems []System
	var items []order.Item
	for _, owner := range owners {
		for _, system := range owner.Systems {
			phase := cmp.Or(system.Phase, UpdatePhase)
			if (system.Run == nil) == (system.Assimilate == nil) {
				return fmt.Errorf("the system %q of %s needs exactly one of Run and Assimilate", system.Name, owner.Name)
			} else if system.Assimilate != nil {
				if phase = cmp.Or(system.Phase, InputPhase); phase != InputPhase {
					return fmt.Errorf("the system %q of %s is an assimilation, so its phase is %q, not %q", system.Name, owner.Name, InputPhase, phase)
				}
			}
			systems = append(systems, system)
			items = append(items, order.Item{Name: system.Name, Owner: owner.Name, Phase: phase, After: system.After, Before: system.Before})
		}
	}
	sorted, err := order.Phased("system", phases, items)
	if err != nil {
		return err
	}
	stages := make([]stage, len(phases))
	for i, name := range phases {
		stages[i].name = name
		for ; len(sorted) > 0 && items[sorted[0]].Phase == name; sorted = sorted[1:] {
			stages[i].systems = append(stages[i].systems, systems[sorted[0]])
		}
	}
	l.registered, l.stages = registered, stages
	return nil
}

// orderPhases returns the step phases in order, then the frame phases. It sorts them as one list with a boundary in it,
// so that a constraint across the kinds is checked like any other.
func orderPhases(owners []Plugin) ([]string, error) {
	const boundary = "the end of the step phases"
	items := order.Chain("Galley", InputPhase, LoadPhase, UpdatePhase)
	later := order.Chain("Galley", boundary, AudioPhase, PresentPhase)
	kinds := map[string]PhaseKind{InputPhase: StepPhase, LoadPhase: StepPhase, UpdatePhase: StepPhase, AudioPhase: FramePhase, PresentPhase: FramePhase}
	later[0].After = []string{UpdatePhase}
	for _, owner := range owners {
		for _, phase := range owner.Phases {
			kind := phase.Kind
			for _, other := range slices.Concat(phase.After, phase.Before) {
				kind = cmp.Or(kind, kinds[other])
			}
			item := order.Item{Name: phase.Name, Owner: owner.Name, After: slices.Clip(phase.After), Before: slices.Clip(phase.Before)}
			switch kinds[phase.Name] = cmp.Or(kind, StepPhase); kinds[phase.Name] {
			case StepPhase:
				item.Before = append(item.Before, boundary)
				items = append(items, item)
			case FramePhase:
				item.After = append(item.After, boundary)
				later = append(later, item)
			default:
				return nil, fmt.Errorf("the phase %q of %s has the kind %q; a phase is a %q or a %q phase", phase.Name, owner.Name, kind, StepPhase, FramePhase)
			}
		}
	}
	phases, err := order.Phases(append(items, later...))
	return slices.DeleteFunc(phases, func(name string) bool { return name == boundary }), err
}
