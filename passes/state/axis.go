package state

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The axes that no world declares.
const (
	LevelKey   = "cook.level"
	ProfileKey = "cook.profile"
	VariantKey = "variant" // of KHR_materials_variants
)

// lodClass is the class of the axes that MSFT_lod reads as.
const lodClass = "lod"

// maxValues is the most values that a declared axis may have.
const maxValues = 64

// An Axis is a variable of a world.
type Axis struct {
	Key     string   `json:"key"`
	Values  []string `json:"values,omitempty"` // nil for off and on
	Default string   `json:"default,omitempty"`
	Class   string   `json:"class_name,omitempty"`
	Owner   string   `json:"owner,omitempty"` // on the root alone: the name of the entity that it is scoped to
}

// Domain returns the values of a.
func (a Axis) Domain() []string {
	if a.Values == nil {
		return []string{"off", "on"}
	}
	return a.Values
}

// Value returns the value that text selects: a name or, when no name matches, an index.
func (a Axis) Value(text string) (string, bool) {
	domain := a.Domain()
	if slices.Contains(domain, text) {
		return text, true
	}
	if i, err := strconv.ParseUint(text, 10, 31); err == nil && int(i) < len(domain) {
		return domain[i], true
	}
	return "", false
}

// Check reports what is wrong with a declaration.
func (a Axis) Check() error {
	switch {
	case a.Key == "":
		return errors.New("an axis has no key")
	case builtIn(a.Key):
		return fmt.Errorf("the axis %q is built in and cannot be declared", a.Key)
	case strings.ContainsAny(a.Key, ":;"):
		return fmt.Errorf(`the axis key %q holds ":" or ";"`, a.Key)
	case strings.ContainsAny(a.Class, ":;"):
		return fmt.Errorf(`the class %q of the axis %q holds ":" or ";"`, a.Class, a.Key)
	case len(a.Domain()) == 0 || len(a.Values) > maxValues:
		return fmt.Errorf("the axis %q has %d values; it needs 1 to %d", a.Key, len(a.Values), maxValues)
	}
	for i, name := range a.Values {
		switch {
		case name == "":
			return fmt.Errorf("the axis %q has an empty value", a.Key)
		case strings.ContainsAny(name, ":;"):
			return fmt.Errorf(`the value %q of the axis %q holds ":" or ";"`, name, a.Key)
		case slices.Contains(a.Values[:i], name):
			return fmt.Errorf("the axis %q has the value %q twice", a.Key, name)
		}
	}
	if _, ok := a.Value(a.Default); a.Default != "" && !ok {
		return fmt.Errorf("the default %q of the axis %q is not one of its values: %s", a.Default, a.Key,
			strings.Join(a.Domain(), ", "))
	}
	return nil
}

func builtIn(key string) bool { return key == LevelKey || key == ProfileKey }

// Axes are declarations, in order.
type Axes []Axis

// Find returns the axis with a key.
func (list Axes) Find(key string) (Axis, bool) {
	for _, axis := range list {
		if axis.Key == key {
			return axis, true
		}
	}
	return Axis{}, false
}

// ParseAxes reads and checks a list of axes. One axis needs no list around it.
func ParseAxes(data []byte) (Axes, error) {
	value, err := unwrap(data)
	if err != nil || value.Kind() == 'n' {
		return nil, err
	}
	entries, err := elements(value)
	if err != nil {
		return nil, err
	}
	var list Axes
	seen := map[[2]string]bool{}
	for _, entry := range entries {
		axis, err := parseAxis(entry)
		if err != nil {
			return nil, err
		}
		id := [2]string{axis.Key, axis.Owner}
		if seen[id] {
			return nil, fmt.Errorf("the axis %q is declared twice", axis.Key)
		}
		seen[id] = true
		list = append(list, axis)
	}
	return list, nil
}

func parseAxis(entry jsontext.Value) (Axis, error) {
	var axis Axis
	if entry.Kind() != '{' {
		return axis, fmt.Errorf(`an axis is an object such as {"key": "time", "values": ["day", "night"]}, not %s`, brief(entry))
	}
	err := members(entry, func(field string, value jsontext.Value) error {
		if value.Kind() == 'n' {
			return nil
		}
		var text *string
		switch field {
		case "key":
			text = &axis.Key
		case "default":
			text = &axis.Default
		case "class_name", "class":
			text = &axis.Class
		case "owner":
			text = &axis.Owner
		case "values":
			names, ok := valueNames(value)
			if !ok || value.Kind() != '[' {
				return fmt.Errorf(`the "values" of an axis are a list of names, not %s`, brief(value))
			}
			axis.Values = names
			return nil
		default:
			return unknownField("an axis", field, "key", "values", "default", "class_name", "owner")
		}
		var ok bool
		if *text, ok = valueName(value); !ok {
			return fmt.Errorf("the %q of an axis is a name, not %s", field, brief(value))
		}
		return nil
	})
	if err == nil {
		err = axis.Check()
	}
	if axis.Default != "" {
		axis.Default, _ = axis.Value(axis.Default)
	}
	return axis, err
}

// valueNames reads one value or a list of them. The result is never nil.
func valueNames(value jsontext.Value) ([]string, bool) {
	list, err := elements(value)
	names := make([]string, len(list))
	ok := err == nil
	for i := 0; i < len(list) && ok; i++ {
		names[i], ok = valueName(list[i])
	}
	return names, ok
}

// JSON returns what ParseAxes reads.
func (list Axes) JSON() jsontext.Value {
	out, _ := json.Marshal([]Axis(list), jsontext.AllowInvalidUTF8(true)) // strings alone cannot fail
	return out
}

// An Assignment gives values to axes, by key. A value is a name or an index.
type Assignment map[string]string

// ParseAssignment reads an object of keys and values.
func ParseAssignment(data []byte) (Assignment, error) {
	object, err := unwrap(data)
	if err != nil || object.Kind() == 'n' {
		return nil, err
	}
	if object.Kind() != '{' {
		return nil, fmt.Errorf(`a state is an object such as {"time": "night"}, not %s`, brief(object))
	}
	assignment := Assignment{}
	err = members(object, func(key string, value jsontext.Value) error {
		name, ok := valueName(value)
		if !ok {
			return fmt.Errorf("the state of %q is one value, not %s", key, brief(value))
		}
		assignment[key] = name
		return nil
	})
	return assignment, err
}

// JSON returns what ParseAssignment reads, with sorted keys.
func (a Assignment) JSON() jsontext.Value {
	out, _ := json.Marshal(map[string]string(a), json.Deterministic(true), jsontext.AllowInvalidUTF8(true)) // as above
	return out
}

// String spells a as the option assign does: "gate:open;time:night".
func (a Assignment) String() string {
	pairs := a.keys()
	for i, key := range pairs {
		pairs[i] = key + ":" + a[key]
	}
	return strings.Join(pairs, ";")
}

func (a Assignment) keys() []string { return slices.Sorted(maps.Keys(a)) }
