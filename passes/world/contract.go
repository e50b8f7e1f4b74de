package world

import (
	"fmt"
	"maps"
	"slices"

	"github.com/galley/galley/internal/diag"
)

// Anything, in Provides, Removes or Modifies, stands for every name.
const Anything = "*"

// A Contract is what a pass needs and may do. Its names are those of components and resources.
type Contract struct {
	Requires []string // must be present before it runs
	// MayLackInputs skips the pass when none of Requires is present.
	MayLackInputs bool
	Provides      []string // it may add them to an entity or the world, and add items to these lists
	Removes       []string // it may take them away, and delete items of these lists
	// RemovesByLog also lets it remove the components that it records in its log.
	RemovesByLog bool
	// Modifies are the components that it may change, and the resources that it may write in any way.
	Modifies []string
	Despawns bool
	Settles  []string // it brings them to their final form
}

type action uint8

const (
	provide action = iota
	modify
	remove
	despawn
)

type guard struct {
	pass     string
	contract Contract
	byLog    map[string]ID      // components removed without a declaration, and from which entity first
	provided map[component]bool // what the pass itself added, which it may go on to change
	spawned  ID                 // entities from here on are the pass's own
}

type component struct {
	entity ID
	name   string
}

// Under returns a handle on the same world whose every edit is checked against the contract of a pass.
func (w *World) Under(pass string, contract Contract) *World {
	if w.guard != nil {
		w.fail(fmt.Errorf("the pass %s cannot exchange its contract for another", w.guard.pass))
		return w
	}
	return &World{content: w.content, guard: &guard{pass: pass, contract: contract, spawned: ID(w.Len(Node))}}
}

func has(list []string, name string) bool {
	return slices.Contains(list, name) || slices.Contains(list, Anything)
}

func (w *World) allowed(act action, name string, holder Kind, id ID) bool {
	g := w.guard
	if g == nil {
		return true
	}
	c := &g.contract
	if holder != Node && has(c.Modifies, name) {
		return true
	}
	switch act {
	case provide:
		if has(c.Provides, name) {
			if id < g.spawned || holder != Node {
				g.noteProvided(holder, id, name)
			}
			return true
		}
	case modify:
		if has(c.Modifies, name) || has(c.Provides, name) && g.isOwn(holder, id, name) {
			return true
		}
	case remove:
		if has(c.Removes, name) {
			return true
		}
		if c.RemovesByLog && holder == Node {
			if g.byLog == nil {
				g.byLog = map[string]ID{}
			}
			if _, seen := g.byLog[name]; !seen {
				g.byLog[name] = id
			}
			return true
		}
	case despawn:
		if c.Despawns {
			return true
		}
	}
	w.fail(w.breach(act, name, holder, id))
	return false
}

func (g *guard) noteProvided(holder Kind, id ID, name string) {
	if has(g.contract.Modifies, name) {
		return
	}
	if g.provided == nil {
		g.provided = map[component]bool{}
	}
	if holder != Node {
		id = None
	}
	g.provided[component{id, name}] = true
}

func (g *guard) isOwn(holder Kind, id ID, name string) bool {
	if holder == Node {
		return id >= g.spawned || g.provided[component{id, name}]
	}
	return holder == Root && g.provided[component{None, name}]
}

func (w *World) breach(act action, name string, holder Kind, id ID) error {
	subject := w.Describe(holder, id)
	did, declaration := fmt.Sprintf("added %q to %s", name, subject), "provides"
	switch act {
	case modify:
		did, declaration = fmt.Sprintf("changed %q of %s", name, subject), "modifies"
	case remove:
		did, declaration = fmt.Sprintf("removed %q from %s", name, subject), "removes"
	}
	help := fmt.Sprintf("add %q to its %s", name, declaration)
	if act == despawn {
		did, help = "despawned "+subject, "declare that it despawns"
	} else if holder != Node && holder != Root {
		did = fmt.Sprintf("edited %s of %q", subject, name)
	}
	return &diag.Error{Message: fmt.Sprintf("the pass %s %s, which its contract does not allow", w.guard.pass, did), Help: help}
}

// Finish returns the first failed edit, or else the first component that was removed by log and is not among logged.
func (w *World) Finish(logged []string) error {
	if w.err != nil || w.guard == nil {
		return w.err
	}
	for _, name := range slices.Sorted(maps.Keys(w.guard.byLog)) {
		if !slices.Contains(logged, name) {
			return &diag.Error{
				Message: fmt.Sprintf("the pass %s removed %q from %s without recording it in its log", w.guard.pass, name,
					w.Describe(Node, w.guard.byLog[name])),
				Help: fmt.Sprintf("record it, or add %q to its removes", name),
			}
		}
	}
	return nil
}
