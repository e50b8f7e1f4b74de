package prefab

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/world"
)

// A verdict is one override, and whether it applies.
type verdict struct {
	entry *entry
	path  []string // an address, a component, and a field unless the whole component is replaced
	value world.JSON
	part  int
	drift *diag.Error // why it does not apply; it has no place yet
}

func (v verdict) String() string { return strings.Join(v.path, ".") }

func (v verdict) warning() *diag.Error {
	return &diag.Error{
		Pos:     v.entry.file.pos(v.entry.path(append([]string{"overrides"}, v.path...)...)...),
		Message: fmt.Sprintf("the override %s of %s is not applied: %s", v, v.entry.describe(), v.drift.Message),
		Help:    v.drift.Help,
	}
}

func drifted(name string, known []string, format string, args ...any) *diag.Error {
	d := &diag.Error{Message: fmt.Sprintf(format, args...)}
	if near := diag.Nearest(name, known); len(near) > 0 {
		d.Help = "did you mean " + diag.Quoted(near[:min(len(near), 3)], " or ") + "?"
	} else if len(known) > 0 {
		d.Help = "it has " + diag.Quoted(known[:min(len(known), 8)], ", ")
	}
	return d
}

// find returns the part at an address: a uid or a name, then "/" and an address within that instance.
func (t *template) find(address string) (int, *diag.Error) {
	step, rest, nested := strings.Cut(address, "/")
	if uid, err := strconv.Atoi(step); err == nil && t.file.byUID[uid] != nil {
		return t.findWithin(uid, rest, nested)
	}
	// The file's own entities come first, so that a name in a nested prefab cannot take an override from them.
	var own, deep []int
	var known []string
	for _, e := range t.file.entries {
		if name := t.parts[t.at[e.uid]].name; name == address || name == step && t.inner[e.uid] != nil {
			own = append(own, e.uid)
		}
	}
	if len(own) == 1 {
		return t.findWithin(own[0], rest, t.parts[t.at[own[0]]].name != address)
	}
	for i, p := range t.parts {
		if p.name == address {
			deep = append(deep, i)
		}
	}
	if len(own) == 0 && len(deep) == 1 {
		return deep[0], nil
	}
	if len(own)+len(deep) > 0 {
		return 0, &diag.Error{Message: fmt.Sprintf("several entities of %s are named %q", t.file.Name, step), Help: "address it by its uid"}
	}
	for _, p := range t.parts {
		if p.name != "" {
			known = append(known, p.name)
		}
	}
	slices.Sort(known)
	return 0, drifted(step, slices.Compact(known), "%s has no entity %q", t.file.Name, step)
}

func (t *template) findWithin(uid int, rest string, nested bool) (int, *diag.Error) {
	if !nested {
		return t.at[uid], nil
	}
	if t.inner[uid] == nil {
		return 0, &diag.Error{Message: fmt.Sprintf("uid %d of %s is not an instance", uid, t.file.Name)}
	}
	i, drift := t.inner[uid].find(rest)
	return t.at[uid] + i, drift
}

// override applies the overrides of an entry to a copy of the template's parts.
func (t *template) override(parts []part, e *entry) []verdict {
	var verdicts []verdict
	for address, components := range e.overrides.Members() {
		i, drift := t.find(address)
		if drift != nil {
			verdicts = append(verdicts, verdict{entry: e, path: []string{address}, value: components, drift: drift})
			continue
		}
		b := new(*parts[i].body)
		parts[i].body = b
		for component, value := range components.Members() {
			judge := func(value world.JSON, drift *diag.Error, field ...string) bool {
				verdicts = append(verdicts, verdict{e, append([]string{address, component}, field...), value, i, drift})
				return drift == nil
			}
			old := b.components.Get(component)
			switch {
			case old == "" && isPlacing(component):
				judge(value, b.overridePlacing(component, value, i == 0, names.Folder(e.file.Name)))
			case old == "":
				judge(value, drifted(component, keysOf(b.components), "the entity has no component %q", component))
			case shapeOf(old) != "an object" || shapeOf(value) != "an object":
				if judge(value, compareShapes(old, value)) {
					old = value
				}
			default:
				for field, inner := range value.Members() {
					drift := compareShapes(old.Get(field), inner)
					if old.Get(field) == "" {
						drift = drifted(field, keysOf(old), "the component %q has no field %q", component, field)
					}
					if judge(inner, drift, field) {
						old = old.With(field, inner)
					}
				}
			}
			if old != "" {
				b.components = b.components.With(component, old)
			}
		}
	}
	return verdicts
}

// isPlacing reports whether an override of this name is of the entity's model or pose, when no component has the name.
func isPlacing(name string) bool {
	return name == "model" || name == "at" || name == "rotation" || name == "scale"
}

func (b *body) overridePlacing(field string, value world.JSON, isRoot bool, folder string) *diag.Error {
	var err error
	switch s, isRef := value.Symbol(); {
	case field == "model" && isRef:
		b.model = s.Name
	case field == "model":
		var model string
		if model, err = resolvePath(folder, field, value); err == nil {
			b.model = model
		}
	case isRoot:
		return &diag.Error{Message: "it is the pose of the prefab's root", Help: fmt.Sprintf("give the instance itself %q", field)}
	default:
		err = b.pose.Set(field, value)
	}
	if err != nil {
		return &diag.Error{Message: err.Error()}
	}
	return nil
}

func keysOf(object world.JSON) []string {
	var keys []string
	for key := range object.Members() {
		keys = append(keys, key)
	}
	return keys
}

// shapeOf names the shape of a value. Null has none, and so fits any.
func shapeOf(value world.JSON) string {
	switch _, isRef := value.Symbol(); {
	case value == "" || value == "null":
		return ""
	case isRef:
		return "a reference"
	case value.IsObject():
		return "an object"
	case value.IsText():
		return "text"
	case value == "true" || value == "false":
		return "true or false"
	case !value.IsList():
		return "a number"
	}
	return "a list"
}

func compareShapes(old, value world.JSON) *diag.Error {
	was, is := shapeOf(old), shapeOf(value)
	if was == is && was == "a list" {
		// Two to four numbers are a vector or a colour, whose length is its shape. Other lists may have any length.
		before, after := old.Slice(), value.Slice()
		if len(before) == 0 || len(after) == 0 {
			return nil
		}
		if was, is = shapeOf(before[0]), shapeOf(after[0]); was == is && was == "a number" && len(before) >= 2 && len(before) <= 4 {
			was, is = fmt.Sprint(len(before), " numbers"), fmt.Sprint(len(after), " numbers")
		} else if was != "" && is != "" {
			was, is = "a list that holds "+was, "a list that holds "+is
		}
	}
	if was == is || was == "" || is == "" {
		return nil
	}
	return &diag.Error{Message: fmt.Sprintf("the prefab has %s there, not %s", was, is)}
}
