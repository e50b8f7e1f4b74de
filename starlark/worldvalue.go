package starlark

import (
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/galley/galley/passes/world"
)

// A worldValue is the world that a scripted pass is handed. A component becomes a Starlark value only when the script
// asks for it, and each such value is a copy: nothing changes until set is called, which the contract checks.
type worldValue struct {
	opaque
	*world.World
	json jsonWriter
}

func (w *worldValue) Type() string          { return "world" }
func (w *worldValue) String() string        { return "<world>" }
func (w *worldValue) Hash() (uint32, error) { return unhashable(w) }

func (w *worldValue) AttrNames() []string {
	return []string{"despawn", "entities", "find", "query", "remove_resource", "resource", "resources", "set_resource", "spawn"}
}

func (w *worldValue) Attr(name string) (starlark.Value, error) {
	var body func(unpacker) (starlark.Value, error)
	switch name {
	case "entities":
		body = func(u unpacker) (starlark.Value, error) { return w.list(w.Entities()), u.into() }
	case "query":
		body = w.query
	case "find":
		body = w.find
	case "spawn":
		body = w.spawn
	case "despawn":
		body = w.despawn
	case "resources":
		body = w.resourceNames
	case "resource":
		body = w.resource
	case "set_resource", "remove_resource":
		body = w.setResource
	default:
		return nil, nil
	}
	return method(name, body), nil
}

func (w *worldValue) list(ids []world.ID) *starlark.List {
	items := make([]starlark.Value, len(ids))
	for i, id := range ids {
		items[i] = entityValue{w: w, id: id}
	}
	return starlark.NewList(items)
}

func (w *worldValue) encode(v starlark.Value) (world.JSON, error) {
	data, err := w.json.append(nil, v, 0)
	return world.JSON(data), err
}

func (w *worldValue) query(u unpacker) (starlark.Value, error) {
	components, err := u.texts()
	return w.list(w.Query(components...)), err
}

func (w *worldValue) find(u unpacker) (starlark.Value, error) {
	var name string
	if err := u.into("name", &name); err != nil {
		return nil, err
	}
	for id, value := range w.Column("name") {
		if value.Text() == name {
			return entityValue{w: w, id: id}, nil
		}
	}
	return starlark.None, nil
}

func (w *worldValue) spawn(u unpacker) (starlark.Value, error) {
	var name string
	var components *starlark.Dict
	parent := entityValue{w: w, id: world.None}
	if err := u.into("name??", &name, "parent??", &parent, "components??", &components); err != nil {
		return nil, err
	}
	e := entityValue{w: w, id: w.Spawn(name, parent.id)}
	if components == nil || w.Err() != nil {
		return e, w.Err()
	}
	for _, item := range components.Items() {
		if _, err := e.set(unpacker{name: u.name, args: item}); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (w *worldValue) despawn(u unpacker) (starlark.Value, error) {
	var e entityValue
	if err := u.into("entity", &e); err != nil {
		return nil, err
	}
	w.Despawn(e.id)
	return starlark.None, w.Err()
}

func (w *worldValue) resourceNames(u unpacker) (starlark.Value, error) {
	var list []string
	for name := range w.Resources() {
		list = append(list, name)
	}
	return textList(list), u.into()
}

// lookUp answers a call of (name, default=None).
func lookUp(u unpacker, get func(name string) world.JSON) (starlark.Value, error) {
	var name string
	var fallback starlark.Value = starlark.None
	if err := u.into("name", &name, "default?", &fallback); err != nil {
		return nil, err
	}
	if value := get(name); value != "" {
		return fromJSON(value), nil
	}
	return fallback, nil
}

func (w *worldValue) resource(u unpacker) (starlark.Value, error) { return lookUp(u, w.Resource) }

func (w *worldValue) setResource(u unpacker) (starlark.Value, error) {
	return w.store(u, u.name == "remove_resource", w.SetResource)
}

// store answers a call of (name, value), or of (name) to remove.
func (w *worldValue) store(u unpacker, remove bool, set func(name string, value world.JSON)) (starlark.Value, error) {
	var name string
	var v starlark.Value
	var value world.JSON
	var err error
	if remove {
		err = u.into("name", &name)
	} else if err = u.into("name", &name, "value", &v); err == nil {
		value, err = w.encode(v)
	}
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(name, world.Private) {
		return nil, fmt.Errorf("%s: a name that starts with %q is Galley's own; for that key of extras, write %q", u.name, world.Private, world.Extra(world.Node, name))
	}
	set(name, value)
	return starlark.None, w.Err()
}

// An entityValue is one entity of a worldValue. Two are equal when they are the same entity.
type entityValue struct {
	opaque
	w  *worldValue
	id world.ID
}

func (e entityValue) Type() string          { return "entity" }
func (e entityValue) String() string        { return "<" + e.w.Describe(world.Node, e.id) + ">" }
func (e entityValue) Hash() (uint32, error) { return uint32(e.id), nil }

// Unpack makes an entity an argument.
func (e *entityValue) Unpack(v starlark.Value) error {
	entity, ok := v.(entityValue)
	if !ok {
		return fmt.Errorf("got %s, want an entity of the world", v.Type())
	}
	*e = entity
	return nil
}

func (e entityValue) AttrNames() []string {
	return []string{"children", "components", "get", "has", "id", "name", "parent", "remove", "set", "set_parent"}
}

func (e entityValue) Attr(name string) (starlark.Value, error) {
	if !e.w.Exists(world.Node, e.id) {
		return nil, fmt.Errorf("the entity was despawned, or lay below one that was, so it has no %s; an entity that is gone is False", name)
	}
	switch name {
	case "id":
		return starlark.MakeInt(int(e.id)), nil
	case "name":
		return starlark.String(e.w.Name(e.id)), nil
	case "parent":
		if parent := e.w.Parent(e.id); parent != world.None {
			return entityValue{w: e.w, id: parent}, nil
		}
		return starlark.None, nil
	case "children":
		return e.w.list(e.w.Children(e.id)), nil
	case "components":
		var list []string
		for name := range e.w.Components(e.id) {
			list = append(list, name)
		}
		return textList(list), nil
	case "get":
		return method(name, e.get), nil
	case "has":
		return method(name, e.has), nil
	case "set", "remove":
		return method(name, e.set), nil
	case "set_parent":
		return method(name, e.setParent), nil
	}
	return nil, nil
}

// Truth reports whether the entity is still in the world.
func (e entityValue) Truth() starlark.Bool { return starlark.Bool(e.w.Exists(world.Node, e.id)) }

func (e entityValue) get(u unpacker) (starlark.Value, error) {
	return lookUp(u, func(name string) world.JSON { return e.w.Get(e.id, name) })
}

func (e entityValue) has(u unpacker) (starlark.Value, error) {
	var name string
	err := u.into("name", &name)
	return starlark.Bool(e.w.Get(e.id, name) != ""), err
}

func (e entityValue) set(u unpacker) (starlark.Value, error) {
	return e.w.store(u, u.name == "remove", func(name string, value world.JSON) { e.w.Set(e.id, name, value) })
}

func (e entityValue) setParent(u unpacker) (starlark.Value, error) {
	parent := entityValue{w: e.w, id: world.None}
	if err := u.into("parent??", &parent); err != nil {
		return nil, err
	}
	e.w.SetParent(e.id, parent.id)
	return starlark.None, e.w.Err()
}
