package starlark

import (
	"errors"
	"maps"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/galley/galley/headless"
	"github.com/galley/galley/passes/world"
)

// A frameValue is the ctx that a system is handed. Paths in it are cooked paths, from the output folder.
type frameValue struct {
	opaque
	loop *headless.Loop
	vars *starlark.Dict // the system's own, from frame to frame
}

func (f *frameValue) Type() string          { return "ctx" }
func (f *frameValue) String() string        { return "<ctx>" }
func (f *frameValue) Hash() (uint32, error) { return unhashable(f) }

func (f *frameValue) AttrNames() []string {
	return []string{"ask_text", "axes", "display", "entities", "events", "exists", "facts", "find", "frame", "held", "load_asset", "loaded",
		"memory", "play", "pressed", "quit", "read", "released", "set_state", "state", "storage", "store", "suspended", "time",
		"unload_asset", "vars"}
}

func structOf(name string, fields starlark.StringDict) starlark.Value {
	return starlarkstruct.FromStringDict(starlark.String(name), fields)
}

// dictOf returns a fresh dict with sorted keys.
func dictOf[V any](m map[string]V, convert func(V) starlark.Value) *starlark.Dict {
	dict := starlark.NewDict(len(m))
	for _, key := range slices.Sorted(maps.Keys(m)) {
		_ = dict.SetKey(starlark.String(key), convert(m[key])) // a string is hashable
	}
	return dict
}

func textValue(text string) starlark.Value { return starlark.String(text) }

func eventList(events []headless.Event) starlark.Value {
	texts := make([]string, len(events))
	for i, event := range events {
		texts[i] = string(event)
	}
	return textList(texts)
}

func (f *frameValue) Attr(name string) (starlark.Value, error) {
	frame, platform := &f.loop.Frame, f.loop.Platform()
	switch name {
	case "frame":
		return starlark.MakeInt(frame.Number), nil
	case "pressed":
		return textList(frame.Pressed), nil
	case "released":
		return textList(frame.Released), nil
	case "held":
		return textList(frame.Held), nil
	case "axes":
		return dictOf(frame.Axes, func(v float64) starlark.Value { return starlark.Float(v) }), nil
	case "events":
		return eventList(frame.Events), nil
	case "suspended":
		return starlark.Bool(frame.Suspended), nil
	case "vars":
		return f.vars, nil
	case "time":
		if clock := platform.Clock(); clock != nil {
			return starlark.MakeInt64(clock.Now()), nil
		}
		return starlark.None, nil
	case "display":
		display := platform.Display()
		return structOf("display", starlark.StringDict{"width": starlark.MakeInt(display.Width), "height": starlark.MakeInt(display.Height)}), nil
	case "facts":
		facts := map[string]world.JSON{}
		for key, value := range platform.Facts() {
			var err error
			if facts[key], err = world.Parse(value); err != nil {
				return nil, err
			}
		}
		return dictOf(facts, fromJSON), nil
	case "storage":
		stored := dictOf(platform.Storage().All(), textValue)
		stored.Freeze()
		return stored, nil
	case "memory":
		return memoryValue(platform.Memory()), nil
	case "state":
		values := new(starlark.Dict)
		if scene := f.loop.Scene(); scene != nil {
			values = dictOf(scene.State(), textValue)
		}
		values.Freeze()
		return values, nil
	case "load_asset", "loaded", "unload_asset", "exists", "read", "play": // load is a keyword
		return method(name, f.withPath), nil
	case "entities", "find":
		return method(name, f.entities), nil
	case "ask_text":
		return method(name, f.askText), nil
	case "set_state":
		return method(name, f.setState), nil
	case "store":
		return method(name, f.store), nil
	case "quit":
		return method(name, func(u unpacker) (starlark.Value, error) { frame.Quit = true; return starlark.None, u.into() }), nil
	}
	return nil, nil
}

func memoryValue(memory headless.Memory) starlark.Value {
	if memory == nil {
		return starlark.None
	}
	stats := memory.Stats()
	size := func(n int64) starlark.Value { return starlark.MakeInt64(n) }
	return structOf("memory", starlark.StringDict{"live": size(stats.Live), "peak": size(stats.Peak), "allocations": size(stats.Allocations),
		"by_kind": dictOf(memory.Snapshot("kind"), size), "by_phase": dictOf(memory.Snapshot("phase"), size)})
}

func (f *frameValue) withPath(u unpacker) (result starlark.Value, err error) {
	var path string
	if err := u.into("path", &path); err != nil {
		return nil, err
	}
	switch result = starlark.None; u.name {
	case "loaded":
		result = starlark.Bool(f.loop.Loaded(path) != nil)
	case "unload_asset":
		f.loop.Unload(path)
	case "exists":
		_, err = f.loop.Platform().ReadFile(path)
		_, missing := errors.AsType[*headless.MissingError](err)
		if result = starlark.Bool(!missing); missing {
			err = nil
		}
	case "play":
		var taken bool
		taken, err = f.loop.Play(path)
		result = starlark.Bool(taken)
	default:
		var asset *headless.Asset
		if asset, err = f.loop.Load(path); err == nil && u.name == "read" {
			result = starlark.String(asset.Data)
		}
	}
	if err != nil {
		return nil, hostError{err}
	}
	return result, nil
}

// entities answers entities(*components) with those that are shown, and find(name) with the first of a name, shown or not.
func (f *frameValue) entities(u unpacker) (starlark.Value, error) {
	scene := f.loop.Scene()
	if scene == nil {
		return nil, errors.New("the playtest has no world")
	}
	value := func(e headless.Entity) starlark.Value {
		return structOf("entity", starlark.StringDict{"id": starlark.MakeInt(e.ID), "name": starlark.String(e.Name), "visible": starlark.Bool(e.Visible),
			"get": method("get", func(u unpacker) (starlark.Value, error) {
				return lookUp(u, func(name string) world.JSON { return scene.Component(e, name) })
			})})
	}
	if u.name == "find" {
		var name string
		err := u.into("name", &name)
		if i := slices.IndexFunc(scene.Entities(), func(e headless.Entity) bool { return e.Name == name }); i >= 0 {
			return value(scene.Entities()[i]), err
		}
		return starlark.None, err
	}
	components, err := u.texts()
	var list []starlark.Value
	for _, e := range scene.Entities() {
		if e.Visible && !slices.ContainsFunc(components, func(name string) bool { return scene.Component(e, name) == "" }) {
			list = append(list, value(e))
		}
	}
	return starlark.NewList(list), err
}

func (f *frameValue) askText(u unpacker) (starlark.Value, error) {
	var prompt string
	if err := u.into("prompt?", &prompt); err != nil {
		return nil, err
	}
	if text, entered := f.loop.AskText(prompt); entered {
		return starlark.String(text), nil
	}
	return starlark.None, nil
}

func (f *frameValue) setState(u unpacker) (starlark.Value, error) {
	var key, value string
	if err := u.into("axis", &key, "value", &value); err != nil {
		return nil, err
	}
	return starlark.None, f.loop.Switch(key, value)
}

func (f *frameValue) store(u unpacker) (starlark.Value, error) {
	var key string
	var value starlark.Value
	if err := u.into("key", &key, "value", &value); err != nil {
		return nil, err
	}
	switch value := value.(type) {
	case starlark.String:
		f.loop.Platform().Storage().Set(key, string(value))
	case starlark.NoneType:
		f.loop.Platform().Storage().Delete(key)
	default:
		return nil, errors.New("store: the value is a string, or None to delete it; json.encode makes a string of anything else")
	}
	return starlark.None, nil
}

// fedValue returns what an assimilation is handed.
func fedValue(fed headless.Fed) starlark.Value {
	var inputs []starlark.Value
	for _, input := range fed.Input {
		fields := map[string]starlark.Value{"axis": starlark.String(input.Axis), "value": starlark.Float(input.Value)}
		if input.Press != "" {
			fields = map[string]starlark.Value{"press": starlark.String(input.Press)}
		} else if input.Release != "" {
			fields = map[string]starlark.Value{"release": starlark.String(input.Release)}
		}
		inputs = append(inputs, dictOf(fields, func(v starlark.Value) starlark.Value { return v }))
	}
	var text starlark.Value = starlark.None
	if fed.Text != nil {
		text = starlark.String(*fed.Text)
	}
	return structOf("fed", starlark.StringDict{"loads": textList(fed.Load), "unloads": textList(fed.Unload), "input": starlark.NewList(inputs),
		"state": dictOf(fed.State, textValue), "system": eventList(fed.System), "text": text})
}
