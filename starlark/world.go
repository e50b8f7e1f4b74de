package starlark

import (
	"fmt"
	"slices"
	"strconv"

	"go.starlark.net/starlark"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/rules/decl"
)

func declareWorld(c *call, t *decl.Target) {
	t.World = &decl.World{Src: c.file("src"), Axes: c.axes(), Pipeline: c.pipeline("pipeline")}
	if v := c.get("state"); v != nil {
		saved, err := state.ParseAssignment(c.asJSON("state", nil, v))
		if c.check("state", err) && len(saved) > 0 {
			t.World.State = saved
		}
	}
	var list entityList
	list.gather(c, "entities", -1)
	list.number()
	for i := range list.entities {
		e := &list.entities[i]
		e.call.err = c.err
		t.World.Entities = append(t.World.Entities, decl.Entity{Pos: e.call.pos, JSON: list.write(e)})
		c.err = e.call.err
	}
}

// A listedEntity is one entity() of a world.
type listedEntity struct {
	call   call
	uid    int
	parent int // an index into the list, for one of another's children; otherwise -1
}

// An entityList is the entities of a world, each before its children.
type entityList struct {
	entities []listedEntity
	byName   map[string]int // an index, or -1 for a name that several have
	byUID    map[int]int
}

func (l *entityList) gather(c *call, param string, parent int) {
	for _, v := range c.items(param) {
		within(c, param, "entity", v, func(c *call) bool {
			l.entities = append(l.entities, listedEntity{*c, c.integer("uid", -1, 0), parent})
			l.gather(c, "children", len(l.entities)-1)
			return true
		})
	}
}

// number gives each entity that has no uid the lowest that is free.
func (l *entityList) number() {
	l.byUID = make(map[int]int, len(l.entities))
	for i, e := range slices.Backward(l.entities) {
		if e.uid >= 0 {
			l.byUID[e.uid] = i
		}
	}
	next := 0
	for i := range l.entities {
		for e := &l.entities[i]; e.uid < 0; next++ {
			if _, taken := l.byUID[next]; !taken {
				e.uid, l.byUID[next] = next, i
			}
		}
	}
}

// parentOf returns the uid of an entity's parent, or -1.
func (l *entityList) parentOf(e *listedEntity) int {
	c := &e.call
	switch v := c.get("parent").(type) {
	case nil:
		if e.parent >= 0 {
			return l.entities[e.parent].uid
		}
		return -1
	case starlark.String:
		if e.parent < 0 {
			return l.uidOf(c, string(v))
		}
	default:
		if e.parent < 0 {
			return c.integer("parent", -1, 0)
		}
	}
	c.failf("parent", "it is among another entity's children, so it has a parent already")
	return -1
}

func (l *entityList) uidOf(c *call, name string) int {
	if l.byName == nil {
		l.byName = map[string]int{}
		for i := range l.entities {
			name, _ := l.entities[i].call.get("name").(starlark.String)
			if _, twice := l.byName[string(name)]; twice {
				i = -1
			}
			l.byName[string(name)] = i
		}
	}
	i, found := l.byName[name]
	if found && i >= 0 {
		return l.entities[i].uid
	}
	if found {
		c.check("parent", &diag.Error{Message: fmt.Sprintf("several entities are named %q", name), Help: "put this one in its parent's children"})
		return -1
	}
	var known []string
	for name := range l.byName {
		known = append(known, name)
	}
	c.check("parent", &diag.Error{Message: fmt.Sprintf("the world has no entity %q", name), Help: diag.DidYouMean(name, known)})
	return -1
}

// write returns an entity as an entry of a .world file.
func (l *entityList) write(e *listedEntity) []byte {
	c := &e.call
	if first := &l.entities[l.byUID[e.uid]]; first != e {
		c.failf("uid", "the entity at %s has the uid %d too", first.call.pos.Short(), e.uid)
	}
	out := strconv.AppendInt(append(make([]byte, 0, 96), `{"uid":`...), int64(e.uid), 10)
	if parent := l.parentOf(e); parent >= 0 {
		out = strconv.AppendInt(field(out, "parent"), int64(parent), 10)
	}
	if c.get("model") != nil && c.get("prefab") != nil {
		c.check("", &diag.Error{Message: "an entity has a model or a prefab, not both", Help: "make one of them a child"})
	}
	out = c.appendText(out, "name")
	out = c.appendFile(c.appendFile(out, "model"), "prefab")
	out = c.appendWhen(c.appendPose(out))
	if states := eachPart(c, "states", "state", readState); states != nil {
		out = appendList(field(out, "states"), states)
	}
	if v := c.get("state"); v != nil {
		start := len(field(out, "state"))
		out = c.asJSON("state", field(out, "state"), v)
		_, err := state.ParseAssignment(out[start:])
		c.check("state", err)
	}
	if v := c.dict("components"); v != nil {
		out = c.asJSON("components", field(out, "components"), v)
	}
	if v := c.dict("overrides"); v != nil {
		out = c.asJSON("overrides", field(out, "overrides"), c.rootModels(v))
	}
	if axes := c.axes(); axes != nil {
		out = append(field(out, "axes"), axes...)
	}
	return append(out, '}')
}

// field starts a member of the object that is open.
func field(out []byte, name string) []byte {
	return append(append(append(comma(out), '"'), name...), `":`...)
}

func appendList(out []byte, items [][]byte) []byte {
	out = append(out, '[')
	for _, item := range items {
		out = append(comma(out), item...)
	}
	return append(out, ']')
}

func (c *call) dict(param string) *starlark.Dict {
	v := c.get(param)
	dict, ok := v.(*starlark.Dict)
	if !ok && v != nil {
		c.mismatch(param, "a dict", v)
	}
	return dict
}

// rootModels returns overrides with the path of each model that they replace written from the root.
func (c *call) rootModels(overrides *starlark.Dict) *starlark.Dict {
	result := starlark.NewDict(overrides.Len())
	for address, v := range overrides.Entries() {
		v = c.plain("overrides", v)
		if v == nil {
			continue
		}
		fields, ok := v.(*starlark.Dict)
		if !ok {
			c.mismatch("overrides", `a dict of components, as in {"bulb": {"light": {"intensity": 6}}}`, v)
			continue
		}
		model, _, _ := fields.Get(starlark.String("model"))
		if path, ok := c.plain("overrides", model).(starlark.String); ok {
			fields = fields.Union(new(starlark.Dict))
			_ = fields.SetKey(starlark.String("model"), c.asWorldPath("overrides", path)) // a fresh dict takes any string
		}
		_ = result.SetKey(address, fields) // the key came from a dict
	}
	return result
}

func (c *call) appendText(out []byte, param string) []byte {
	if text := c.text(param); text != "" {
		return c.asJSON(param, field(out, param), starlark.String(text))
	}
	return out
}

func (c *call) appendFile(out []byte, param string) []byte {
	if c.file(param) != "" {
		return c.asJSON(param, field(out, param), c.asWorldPath(param, c.items(param)[0]))
	}
	return out
}

func (c *call) appendPose(out []byte) []byte {
	out = c.appendNumbers(out, "at", 3, "three numbers (x, y, z)")
	out = c.appendNumbers(out, "rotation", 4, "a quaternion (x, y, z, w), such as (0, 0.7071, 0, 0.7071) for a quarter turn about y")
	return c.appendNumbers(out, "scale", 3, "one number or three")
}

func (c *call) appendNumbers(out []byte, param string, count int, want string) []byte {
	v := c.get(param)
	if v == nil {
		return out
	}
	numbers := c.items(param)
	if param == "scale" && isNumber(v) {
		numbers = slices.Repeat(numbers, count)
	}
	if len(numbers) != count || slices.ContainsFunc(numbers, func(v starlark.Value) bool { return !isNumber(v) }) {
		c.mismatch(param, want, v)
	}
	return c.asJSON(param, field(out, param), starlark.Tuple(numbers))
}

func isNumber(v starlark.Value) bool {
	_, ok := starlark.AsFloat(v)
	return ok
}

func (c *call) appendWhen(out []byte) []byte {
	v := c.get("when")
	if v == nil {
		return out
	}
	condition, err := state.ParseCondition(c.asJSON("when", nil, v))
	c.check("when", err)
	return append(field(out, "when"), condition.JSON()...)
}

func readState(c *call) []byte {
	out := c.appendPose(c.appendWhen([]byte("{")))
	return append(c.appendText(c.appendFile(out, "model"), "variant"), '}')
}

// axes returns a checked list of axes, or nil for none.
func (c *call) axes() []byte {
	list := eachPart(c, "axes", "axis", func(c *call) []byte {
		out := []byte("{")
		for _, param := range c.params {
			if v := c.get(param); v != nil {
				out = c.asJSON(param, field(out, param), v)
			}
		}
		out = append(out, '}')
		_, err := state.ParseAxes(out)
		c.check("", err)
		return out
	})
	if list == nil || c.err != nil {
		return nil
	}
	axes, err := state.ParseAxes(appendList(nil, list))
	c.check("axes", err)
	return axes.JSON()
}
