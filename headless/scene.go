package headless

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
)

// A Scene is the world of a run, in the state that its kept axes are in.
type Scene struct {
	path     string
	cooked   *world.World
	shown    *world.World
	axes     state.Axes
	values   state.Assignment // those that were switched
	entities []Entity
	ids      map[place]int
}

// An Entity is a node of the scene.
type Entity struct {
	// ID stays the same across a reload for an entity that has the same name and the same parent as before.
	ID      int
	Name    string
	Parent  int // an ID, or 0
	Visible bool

	node world.ID
}

// A place is how an entity is known again after a reload.
type place struct {
	parent     int
	name       string
	occurrence int // among the parent's children of that name
}

// Entities returns every entity, hidden or not, each before its children. The caller must not change the list.
func (s *Scene) Entities() []Entity { return s.entities }

// Component returns a component of an entity of the current list, with any override that now applies.
func (s *Scene) Component(e Entity, name string) world.JSON {
	if s.shown.Exists(world.Node, e.node) {
		return s.shown.Get(e.node, name)
	}
	return s.cooked.Get(e.node, name)
}

// State returns the value of each kept axis that has one.
func (s *Scene) State() state.Assignment {
	saved, _ := state.ParseAssignment([]byte(s.cooked.Resource(world.State))) // set has resolved the world
	values := state.Assignment{}
	for _, axis := range s.axes {
		if value, ok := axis.Value(cmp.Or(s.values[axis.Key], saved[axis.Key], axis.Default)); ok {
			values[axis.Key] = value
		}
	}
	return values
}

// set shows a world with some more axes switched. When it fails, nothing has changed.
func (s *Scene) set(cooked *world.World, switched state.Assignment) error {
	if cooked == nil {
		return fmt.Errorf("%s is not a model, so it cannot be the world", s.path)
	}
	axes, err := state.Open(cooked)
	if err != nil {
		return err
	}
	values := state.Assignment{}
	for key, value := range s.values {
		// A reload may have taken the axis or its value away.
		if axis, ok := axes.Find(key); ok && slices.Contains(axis.Domain(), value) {
			values[key] = value
		}
	}
	maps.Copy(values, switched)
	shown, err := state.Preview(cooked, values)
	if err != nil {
		return err
	}
	if cooked != s.cooked {
		s.number(cooked)
	}
	s.cooked, s.shown, s.axes, s.values = cooked, shown, axes, values
	s.entities = slices.Clone(s.entities)
	for i, e := range s.entities {
		s.entities[i].Visible = shown.Exists(world.Node, e.node)
	}
	return nil
}

func (s *Scene) number(w *world.World) {
	if s.ids == nil {
		s.ids = map[place]int{}
	}
	s.entities = nil
	idOf, occurrences := map[world.ID]int{}, map[place]int{}
	for _, root := range w.Entities() {
		if w.Parent(root) != world.None {
			continue
		}
		for _, node := range w.Subtree(root) {
			at := place{parent: idOf[w.Parent(node)], name: w.Name(node)}
			occurrences[at]++
			if at.occurrence = occurrences[at]; s.ids[at] == 0 {
				s.ids[at] = len(s.ids) + 1
			}
			idOf[node] = s.ids[at]
			s.entities = append(s.entities, Entity{ID: s.ids[at], Name: at.name, Parent: at.parent, node: node})
		}
	}
}

// Switch gives a kept axis of the world a value, by name or index, and shows and hides entities as resolve-state would.
func (l *Loop) Switch(key, value string) error {
	s := l.scene
	if s == nil {
		return errors.New("the run has no world, so it has no axis " + key)
	}
	axis, ok := s.axes.Find(key)
	if !ok {
		var keys []string
		for _, axis := range s.axes {
			keys = append(keys, axis.Key)
		}
		return &diag.Error{Message: fmt.Sprintf("%s has no kept axis %q", s.path, key),
			Help: cmp.Or(diag.DidYouMean(key, keys), fmt.Sprintf("keep it in the world's pipeline, with resolve-state{keep=%s}", key))}
	}
	name, ok := axis.Value(value)
	if !ok {
		return &diag.Error{Message: fmt.Sprintf("the axis %q has no value %q", key, value), Help: "its values are " + strings.Join(axis.Domain(), ", ")}
	}
	before := s.entities
	if err := s.set(s.cooked, state.Assignment{key: name}); err != nil {
		return err
	}
	l.tracef("state %s:%s", key, name)
	for i, e := range s.entities {
		if e.Visible && !before[i].Visible {
			l.tracef("show %d %q", e.ID, e.Name)
		} else if !e.Visible && before[i].Visible {
			l.tracef("hide %d %q", e.ID, e.Name)
		}
	}
	return nil
}
