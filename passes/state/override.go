package state

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/galley/galley/passes/world"
)

// An Override changes an entity while its condition holds. What it leaves unset stays as it is.
type Override struct {
	When Condition
	Pose
	// Model is a path as it was written, a world.HardRef, or, once the model is placed, the number of its alternative.
	Model   world.JSON
	Variant string // a material variant of the entity's model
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

func (o *Override) setField(field string, text jsontext.Value) error {
	value, err := world.Parse(text)
	if err != nil || value == "null" {
		return err
	}
	switch field {
	case "when":
		o.When, err = ParseCondition(text)
	case "at", "rotation", "scale":
		err = o.Set(field, value)
	case "model":
		if _, isRef := value.Symbol(); !isRef && !value.IsText() && value.ID() == world.None {
			return fmt.Errorf(`the "model" of an override is a path, not %s`, value.Brief())
		}
		o.Model = value
	case "variant":
		var ok bool
		if o.Variant, ok = valueName(text); !ok {
			return fmt.Errorf(`the "variant" of an override is a name, not %s`, value.Brief())
		}
	default:
		return unknownField("an override", field, "when", "at", "rotation", "scale", "model", "variant")
	}
	return err
}

// JSON returns what ParseOverrides reads, or absent for an empty list.
func (list Overrides) JSON() world.JSON {
	return world.ListOf(list, func(o Override) world.JSON {
		var when, variant world.JSON
		if o.When != nil {
			when = world.JSON(o.When.JSON())
		}
		if o.Variant != "" {
			variant = world.Text(o.Variant)
		}
		return world.JSON("").With("when", when).With("at", o.At).With("rotation", o.Rotation).With("scale", o.Scale).
			With("model", o.Model).With("variant", variant)
	}).NonEmpty()
}

// Models returns each model that the list can leave an entity with, given the one that it has, which may be absent.
func (list Overrides) Models(base world.JSON) []world.JSON {
	var models []world.JSON
	add := func(model world.JSON) {
		if model != "" && !slices.Contains(models, model) {
			models = append(models, model)
		}
	}
	if len(list) == 0 || !list[len(list)-1].When.Always() {
		add(base)
	}
	for _, o := range list {
		add(cmp.Or(o.Model, base))
	}
	return models
}
