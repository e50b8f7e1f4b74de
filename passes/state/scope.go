package state

import (
	"fmt"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/world"
)

// A binding is an axis and its value, which is empty while it stays open.
type binding struct {
	Axis
	value string
}

// A scope is the axes that an entity sees.
type scope struct {
	outer    *scope
	bindings []binding
	reduced  map[world.JSON]reduction
}

// A reduction is what is left of a condition.
type reduction struct {
	never bool
	left  world.JSON // absent when it always holds
}

func (s *scope) find(key string) *binding {
	for ; s != nil; s = s.outer {
		for i := range s.bindings {
			if s.bindings[i].Key == key {
				return &s.bindings[i]
			}
		}
	}
	return nil
}

func (s *scope) keys() []string {
	keys := []string{LevelKey, ProfileKey}
	for ; s != nil; s = s.outer {
		for _, b := range s.bindings {
			keys = append(keys, b.Key)
		}
	}
	return keys
}

// lookup returns the domain of an axis and the names that it answers to.
func (r *resolver) lookup(s *scope, key string) (domain, names []string) {
	switch b := s.find(key); {
	case key == LevelKey && r.cook != nil:
		return r.cook.Levels(), []string{r.cook.Level()}
	case isProfile(key) && r.cook != nil:
		return r.cook.AllProfiles(), r.cook.Profiles()
	case b == nil:
		return nil, nil
	case b.value == "":
		return b.Domain(), nil
	default:
		return b.Domain(), []string{b.value}
	}
}

func (r *resolver) values(s *scope) Values {
	return func(key string) []string {
		_, names := r.lookup(s, key)
		return names
	}
}

// check refuses a condition on an axis or a value that is not declared.
func (r *resolver) check(s *scope, c Condition) error {
	for _, clause := range c {
		for _, literal := range clause {
			domain, _ := r.lookup(s, literal.Key)
			if domain == nil && r.cookOnly {
				continue
			} else if domain == nil {
				return &diag.Error{Message: fmt.Sprintf("the condition is on the axis %q, which is not declared", literal.Key),
					Help: diag.Suggest(literal.Key, s.keys(), "the axes here are")}
			}
			for _, value := range literal.Values {
				if !slices.Contains(domain, value) {
					return errNoValue(literal.Key, value, domain)
				}
			}
		}
	}
	return nil
}

func errNoValue(key, value string, domain []string) error {
	return &diag.Error{Message: fmt.Sprintf("the axis %q has no value %q", key, value), Help: diag.Suggest(value, domain, "its values are")}
}

// within says where an error was found.
func within(place string, err error) error {
	if d, ok := err.(*diag.Error); ok { //nolint:errorlint // only this package's own errors are reworded
		return &diag.Error{Message: place + ": " + d.Message, Help: d.Help}
	} else if err != nil {
		return fmt.Errorf("%s: %w", place, err)
	}
	return nil
}

// reduce checks and reduces the condition that some JSON spells.
func (r *resolver) reduce(s *scope, when world.JSON) (reduction, error) {
	result, known := s.reduced[when]
	if known || when == "" {
		return result, nil
	}
	c, err := ParseCondition([]byte(when))
	if err == nil {
		err = r.check(s, c)
	}
	if err != nil {
		return result, err
	}
	c = c.Reduce(r.values(s))
	if result.never = c.Never(); len(c) > 0 {
		result.left = world.JSON(c.JSON())
	}
	if s.reduced == nil {
		s.reduced = map[world.JSON]reduction{}
	}
	s.reduced[when] = result
	return result, nil
}

// bind gives an axis its value. Own is what the entity that it is scoped to says, and saved is the state that came
// with the axis in a placed model.
func (r *resolver) bind(axis Axis, own, saved Assignment) (binding, error) {
	r.met[axis.Key], r.metClass[axis.Class] = true, true
	text := own[axis.Key]
	if text == "" && slices.Contains(r.Keep, axis.Key) {
		return binding{Axis: axis}, nil
	}
	for _, candidate := range []string{text, r.Assign[axis.Key], r.saved[axis.Key], saved[axis.Key], r.AssignClass[axis.Class], axis.Default} {
		if candidate == "" {
			continue
		}
		value, ok := axis.Value(candidate)
		if !ok {
			return binding{}, errNoValue(axis.Key, candidate, axis.Domain())
		}
		return binding{axis, value}, nil
	}
	return binding{Axis: axis}, nil
}

// noteOpen counts an axis that stays open without being kept.
func (r *resolver) noteOpen(key string) {
	if !slices.Contains(r.Keep, key) && !r.counted[key] {
		r.counted[key] = true
		r.log.Count("axis "+key+" unresolved", 1)
	}
}
