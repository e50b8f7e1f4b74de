package state

import (
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// An Override changes an entity while its condition holds. What it leaves unset stays as it is.
type Override struct {
	When     Condition   `json:"when,omitzero"`
	At       *[3]float64 `json:"at,omitzero"`
	Rotation *[4]float64 `json:"rotation,omitzero"` // a quaternion: x, y, z, w
	Scale    *[3]float64 `json:"scale,omitzero"`
	Model    string      `json:"model,omitempty"`   // a path or a label; this package does not interpret it
	Variant  string      `json:"variant,omitempty"` // a material variant of the entity's model
}

// Overrides are an entity's list, of which the first that holds applies, and no other.
type Overrides []Override

// Reduce reduces each condition, drops the overrides that can no longer hold, and cuts the list after the first that
// always holds. When that one is first, Reduce returns it to apply now, and no list.
func (list Overrides) Reduce(values Values) (now *Override, left Overrides) {
	for _, override := range list {
		override.When = override.When.Reduce(values)
		if override.When.Never() {
			continue
		}
		if override.When == nil && left == nil {
			return &override, nil
		}
		left = append(left, override)
		if override.When == nil {
			break
		}
	}
	return nil, left
}

// ParseOverrides reads a list of overrides. One override needs no list around it.
func ParseOverrides(data []byte) (Overrides, error) {
	value, err := unwrap(data)
	if err != nil || value.Kind() == 'n' {
		return nil, err
	}
	entries, err := elements(value)
	if err != nil {
		return nil, err
	}
	list := make(Overrides, len(entries))
	for i, entry := range entries {
		if entry.Kind() != '{' {
			return nil, fmt.Errorf(`an override is an object such as {"when": {"gate": "open"}, "at": [0, 2, 0]}, not %s`, brief(entry))
		}
		if err := members(entry, list[i].setField); err != nil {
			return nil, err
		}
	}
	return list, nil
}

func (o *Override) setField(field string, value jsontext.Value) (err error) {
	var shape string
	switch field {
	case "when":
		o.When, err = ParseCondition(value)
		return err
	case "at":
		shape, err = "three numbers", json.Unmarshal(value, &o.At)
	case "rotation":
		shape, err = "a quaternion of four numbers", json.Unmarshal(value, &o.Rotation)
	case "scale":
		if value.Kind() == '0' {
			value = fmt.Appendf(nil, "[%[1]s,%[1]s,%[1]s]", []byte(value))
		}
		shape, err = "one number or three", json.Unmarshal(value, &o.Scale)
	case "model":
		shape, err = "a path", json.Unmarshal(value, &o.Model)
	case "variant":
		shape, err = "a name", json.Unmarshal(value, &o.Variant)
	default:
		return unknownField("an override", field, "when", "at", "rotation", "scale", "model", "variant")
	}
	if err != nil {
		return fmt.Errorf("the %q of an override is %s, not %s", field, shape, brief(value))
	}
	return nil
}

// UnmarshalJSON is ParseOverrides.
func (list *Overrides) UnmarshalJSON(data []byte) (err error) {
	*list, err = ParseOverrides(data)
	return err
}

// JSON returns what ParseOverrides reads. It fails on a number that is not finite.
func (list Overrides) JSON() (jsontext.Value, error) {
	return json.Marshal([]Override(list))
}
