package prefab

import (
	"errors"
	"fmt"
	"strconv"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
)

// A body is what an entity is made of.
type body struct {
	name       string
	model      string
	pose       state.Pose
	when       state.Condition
	states     state.Overrides
	state      state.Assignment
	axes       state.Axes
	components world.JSON
}

// An entry is one entity of a file.
type entry struct {
	body
	file      *File
	index     int
	uid       int
	parent    int // -1 for a root
	prefab    string
	overrides world.JSON // by address, component and field
	children  []*entry
}

func (e *entry) path(below ...string) []string {
	return append([]string{"entities", strconv.Itoa(e.index)}, below...)
}

func (e *entry) describe() string {
	if e.name == "" {
		return "uid " + strconv.Itoa(e.uid)
	}
	return strconv.Quote(e.name)
}

func (e *entry) read(object world.JSON) *fault {
	if !object.IsObject() {
		return faultf(e.path(), `an entity is an object such as {"uid": 0, "name": "lamp"}, not %s`, object.Brief())
	}
	e.uid, e.parent = -1, -1
	for field, value := range object.Members() {
		if value == "null" {
			continue
		}
		if err := e.setField(field, value); err != nil {
			return &fault{e.path(field), err}
		}
	}
	switch {
	case e.uid < 0:
		return faultf(e.path(), `the entity has no "uid"; give it a number that no other in the file has`)
	case e.overrides.NonEmpty() != "" && e.prefab == "":
		return faultf(e.path("overrides"), `the entity has "overrides" but no "prefab" for them to change`)
	}
	return nil
}

func (e *entry) setField(field string, value world.JSON) (err error) {
	folder := names.Folder(e.file.Name)
	switch field {
	case "uid", "parent":
		n := int(value.ID())
		if n < 0 {
			return fmt.Errorf("%q is a whole number, not %s", field, value.Brief())
		}
		if field == "uid" {
			e.uid = n
		} else {
			e.parent = n
		}
	case "name":
		if e.name = value.Text(); !value.IsText() {
			return fmt.Errorf(`"name" is text, not %s`, value.Brief())
		}
	case "model":
		e.model, err = resolvePath(folder, field, value)
	case "prefab":
		e.prefab, err = resolvePath(folder, field, value)
	case "at", "rotation", "scale":
		err = e.pose.Set(field, value)
	case "when":
		e.when, err = state.ParseCondition([]byte(value))
	case "state":
		e.state, err = state.ParseAssignment([]byte(value))
	case "axes":
		e.axes, err = state.ParseAxes([]byte(value))
	case "states":
		e.states, err = state.ParseOverrides([]byte(value))
		for i := 0; i < len(e.states) && err == nil; i++ {
			if o := &e.states[i]; o.Model != "" {
				var model string
				model, err = resolvePath(folder, "model", o.Model)
				o.Model = modelRef(model)
			}
		}
	case "components":
		if !value.IsObject() {
			return fmt.Errorf(`"components" is an object such as {"light": {"intensity": 4}}, not %s`, value.Brief())
		}
		e.components, err = resolveRefs(folder, value)
	case "overrides":
		ok := value.IsObject()
		for _, components := range value.Members() {
			ok = ok && components.IsObject()
		}
		if !ok {
			return errors.New(`"overrides" is an object such as {"1": {"light": {"intensity": 6}}}: a uid or a name, a component, a field`)
		}
		e.overrides, err = resolveRefs(folder, value)
	default:
		return errUnknownField("an entity", field, "uid", "parent", "name", "model", "prefab", "at", "rotation", "scale",
			"when", "states", "state", "components", "overrides", "axes")
	}
	return err
}

func modelRef(name string) world.JSON {
	if name == "" {
		return ""
	}
	return world.Symbol{Form: world.HardRef, Name: name}.JSON()
}

// resolvePath takes text, or a reference that has not been resolved.
func resolvePath(folder, field string, value world.JSON) (string, error) {
	if s, ok := value.Symbol(); ok {
		return names.Resolve(folder, s.Name)
	}
	if !value.IsText() {
		return "", fmt.Errorf("%q is a path, not %s", field, value.Brief())
	}
	return names.Resolve(folder, value.Text())
}

func resolveRefs(folder string, value world.JSON) (resolved world.JSON, first error) {
	resolved = value.MapSymbols(func(s world.Symbol) world.JSON {
		var err error
		if s.Form != world.HardRef && s.Form != world.SoftRef {
			return ""
		}
		if s.Name, err = names.Resolve(folder, s.Name); first == nil {
			first = err
		}
		return s.JSON()
	})
	return resolved, first
}
