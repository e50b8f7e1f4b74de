package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A Literal holds when the axis Key has one of the Values.
type Literal struct {
	Key    string
	Values []string
}

// A Clause holds when all its literals do. They are sorted by key, and no key comes twice.
type Clause []Literal

// A Condition holds when any of its clauses does. The nil Condition is no condition, and always holds; an empty one
// that is not nil never does. Conditions share memory, so none is edited in place.
type Condition []Clause

// Always reports whether c holds whatever the state.
func (c Condition) Always() bool {
	return c == nil || slices.ContainsFunc(c, func(clause Clause) bool { return len(clause) == 0 })
}

// Never reports whether c has no clause left that could hold.
func (c Condition) Never() bool { return c != nil && len(c) == 0 }

// Values says which names the axis with a key answers to: none while it is unresolved, and otherwise its value. Only a
// profile answers to more: its ancestors.
type Values func(key string) []string

// Reduce drops the clauses that have a false literal, and the literals that are true. The result is nil when it always
// holds.
func (c Condition) Reduce(values Values) Condition {
	if c == nil {
		return nil
	}
	left := Condition{}
clauses:
	for _, clause := range c {
		var open Clause
		for _, literal := range clause {
			names := values(literal.Key)
			if len(names) == 0 {
				open = append(open, literal)
			} else if !slices.ContainsFunc(names, func(name string) bool { return slices.Contains(literal.Values, name) }) {
				continue clauses
			}
		}
		if len(open) == 0 {
			return nil
		}
		if !slices.ContainsFunc(left, open.equal) {
			left = append(left, open)
		}
	}
	return left
}

func (c Clause) equal(other Clause) bool {
	return slices.EqualFunc(c, other, func(a, b Literal) bool { return a.Key == b.Key && slices.Equal(a.Values, b.Values) })
}

// And returns the condition that holds when both c and other do.
func (c Condition) And(other Condition) Condition {
	if c.Always() {
		return other
	}
	if other.Always() {
		return c
	}
	both := Condition{}
	for _, a := range c {
		for _, b := range other {
			if clause, ok := a.and(b); ok && !slices.ContainsFunc(both, clause.equal) {
				both = append(both, clause)
			}
		}
	}
	return both
}

// and reports false when the two clauses cannot both hold.
func (c Clause) and(other Clause) (Clause, bool) {
	both := slices.Clone(c)
	for _, literal := range other {
		i, found := slices.BinarySearchFunc(both, literal, byKey)
		// A profile answers to its ancestors too, so two literals on it can both hold with no name in common.
		for found && isProfile(literal.Key) {
			literal.Key += ":"
			i, found = slices.BinarySearchFunc(both, literal, byKey)
		}
		if !found {
			both = slices.Insert(both, i, literal)
			continue
		}
		both[i].Values = slices.DeleteFunc(slices.Clone(both[i].Values), func(name string) bool {
			return !slices.Contains(literal.Values, name)
		})
		if len(both[i].Values) == 0 {
			return nil, false
		}
	}
	return both, true
}

// isProfile reports whether a key is cook.profile, or one of the further spellings that And gives it within a clause.
func isProfile(key string) bool { return strings.TrimRight(key, ":") == ProfileKey }

func byKey(a, b Literal) int { return strings.Compare(a.Key, b.Key) }

// ParseCondition reads a clause or a list of clauses. In a clause, true and false stand for "on" and "off".
func ParseCondition(data []byte) (Condition, error) {
	value, err := unwrap(data)
	if err != nil || value.Kind() == 'n' {
		return nil, err
	}
	objects, err := elements(value)
	if err != nil {
		return nil, err
	}
	condition := make(Condition, len(objects))
	for i, object := range objects {
		if object.Kind() != '{' {
			return nil, fmt.Errorf(`a condition is an object such as {"time": "night"}, or a list of them, not %s`, brief(object))
		}
		err := members(object, func(key string, value jsontext.Value) error {
			names, ok := valueNames(value)
			if !ok || len(names) == 0 {
				return fmt.Errorf("the condition on %q needs a value or a list of values, not %s", key, brief(value))
			}
			condition[i] = append(condition[i], Literal{key, names})
			return nil
		})
		if err != nil {
			return nil, err
		}
		slices.SortFunc(condition[i], byKey)
	}
	return condition, nil
}

// JSON returns the shortest spelling of c, which ParseCondition reads.
func (c Condition) JSON() jsontext.Value {
	if c == nil {
		return jsontext.Value("{}")
	}
	return appendList(nil, c, func(out []byte, clause Clause) []byte {
		out = append(out, '{')
		for i, literal := range clause {
			if i > 0 {
				out = append(out, ',')
			}
			out = appendList(append(appendString(out, literal.Key), ':'), literal.Values, appendString)
		}
		return append(out, '}')
	})
}

// appendList appends a JSON list, or its element when it has just one.
func appendList[T any](out []byte, list []T, appendOne func([]byte, T) []byte) []byte {
	if len(list) == 1 {
		return appendOne(out, list[0])
	}
	out = append(out, '[')
	for i, element := range list {
		if i > 0 {
			out = append(out, ',')
		}
		out = appendOne(out, element)
	}
	return append(out, ']')
}
