package world

import (
	"fmt"
	"slices"
	"strings"
)

// checked returns a value that came from outside the package in the form that the package relies on.
func (w *World) checked(value JSON, name string, kind Kind, id ID) (JSON, bool) {
	if value == "" {
		return "", true
	}
	if value.nextSpace(0) == len(value) && check(value.view()) == nil {
		return value, true
	}
	parsed, err := Parse(value.view())
	if err != nil {
		w.fail(fmt.Errorf("%q of %s cannot be %s: it is not valid JSON", name, w.Describe(kind, id), value.Brief()))
	}
	return parsed, err == nil
}

func (w *World) present(kind Kind, id ID) bool {
	if !w.Exists(kind, id) {
		w.fail(fmt.Errorf("%s cannot be edited: it does not exist", w.Describe(kind, id)))
		return false
	}
	return true
}

// Set adds, changes or, with an absent value, removes a component.
func (w *World) Set(e ID, component string, value JSON) {
	if component == Children {
		w.fail(fmt.Errorf("the children of %s cannot be set; give each child its parent", w.Describe(Node, e)))
	} else if w.present(Node, e) {
		w.setNamed(&w.components, Node, e, component, value)
	}
}

// Remove takes a component from an entity, if it has it.
func (w *World) Remove(e ID, component string) { w.Set(e, component, "") }

// SetResource adds, changes or, with an absent value, removes a resource. It takes one of glTF's lists as Resource
// shows it: null deletes an item, and the list may grow.
func (w *World) SetResource(name string, value JSON) {
	kind, isList := KindNamed(name)
	if !isList {
		w.setNamed(&w.resources, Root, 0, name, value)
		return
	}
	value, ok := w.checked(value, name, Root, 0)
	if !ok {
		return
	}
	if kind == Node || value != "" && !value.IsList() {
		w.fail(fmt.Errorf("the resource %q cannot be set to %s", name, value.Brief()))
		return
	}
	items := value.Slice()
	for id := range ID(max(len(items), w.Len(kind))) {
		switch {
		case int(id) >= w.Len(kind):
			w.Add(kind, items[id])
		case int(id) >= len(items) || items[id] == "null":
			w.Delete(kind, id)
		default:
			w.SetItem(kind, id, items[id])
		}
	}
}

func (w *World) setNamed(n *named, holder Kind, id ID, name string, value JSON) {
	value, ok := w.checked(value, name, holder, id)
	old := n.columns[name].get(id)
	if !ok || old == value {
		return
	}
	if value != "" && !w.nameable(holder, id, name) {
		return
	}
	act := modify
	if old == "" {
		act = provide
	} else if value == "" {
		act = remove
	}
	if w.allowed(act, name, holder, id) {
		w.fail(n.set(id, name, value))
	}
}

// nameable refuses a name that would be written under the same key as another.
func (w *World) nameable(holder Kind, id ID, name string) bool {
	key, spelled := strings.CutPrefix(name, extrasPrefix)
	switch {
	case key == "galley":
		w.fail(fmt.Errorf(`%s cannot have "galley", which is the name of Galley's own data; choose another name`, w.Describe(holder, id)))
	case spelled && Extra(holder, key) != name:
		w.fail(fmt.Errorf("%s cannot have %q; call it %q", w.Describe(holder, id), name, key))
	default:
		return true
	}
	return false
}

// Add appends an object to one of glTF's lists. Entities come from Spawn.
func (w *World) Add(kind Kind, item JSON) ID {
	item, ok := w.object(kind, ID(w.Len(kind)), item)
	if !ok || !w.allowed(provide, kind.String(), Root, 0) {
		return None
	}
	return w.add(kind, item)
}

func (w *World) add(kind Kind, item JSON) ID {
	t := &w.tables[kind]
	if t.size >= MaxItems {
		w.fail(fmt.Errorf("a world holds at most %d %s", MaxItems, kind))
		return None
	}
	id := ID(t.size)
	t.size++
	t.rows.set(id, item)
	w.tree.grow(kind)
	return id
}

func (w *World) object(kind Kind, id ID, item JSON) (JSON, bool) {
	item, ok := w.checked(item, kind.String(), Root, 0)
	if ok && (!item.IsObject() || kind == Node || kind == Root) {
		w.fail(fmt.Errorf("%s cannot be set to %s", w.Describe(kind, id), item.Brief()))
		return "", false
	}
	return item, ok
}

// SetItem replaces an element of one of glTF's lists.
func (w *World) SetItem(kind Kind, id ID, item JSON) {
	if !w.present(kind, id) || item == w.Item(kind, id) {
		return
	}
	if item, ok := w.object(kind, id, item); ok && w.allowed(modify, kind.String(), kind, id) {
		w.tables[kind].rows.set(id, item)
	}
}

// Delete takes an item out of its list, if it is there. What refers to it is left to dangle. See also Pins and Sweep.
func (w *World) Delete(kind Kind, id ID) {
	if kind == Node {
		w.Despawn(id)
	} else if kind != Root && w.Exists(kind, id) && w.allowed(remove, kind.String(), kind, id) {
		w.drop(kind, id, w.Item(kind, id).Get("name").Text())
	}
}

func (w *World) drop(kind Kind, id ID, name string) {
	if name != "" {
		w.lastNames = append(w.lastNames, lastName{Item{kind, id}, name})
	}
	t := &w.tables[kind]
	t.rows.set(id, "")
	t.sources.set(id, "")
	delete(t.blobs, id)
	w.deleted = true
	if kind == Scene {
		w.tree.roots[id], w.tree.saved = nil, chunk{}
	}
}

// RequireExtension records that the world cannot be shown without an extension. No contract is needed. An extension
// that is merely used needs no call: Extensions lists those that it finds, and drops those that have gone.
func (w *World) RequireExtension(extension string) {
	w.listExtension("extensionsUsed", extension)
	w.listExtension("extensionsRequired", extension)
}

// ForgetExtension takes an extension off both lists. It is for those, such as KHR_mesh_quantization, that leave no
// object to find.
func (w *World) ForgetExtension(extension string) {
	for _, list := range []string{"extensionsUsed", "extensionsRequired", declaredOnly} {
		kept := slices.DeleteFunc(w.Resource(list).Slice(), func(j JSON) bool { return j.Text() == extension })
		w.fail(w.resources.set(0, list, List(kept...).NonEmpty()))
	}
}

func (w *World) listExtension(list, extension string) {
	if listed := w.Resource(list).Slice(); !slices.Contains(listed, Text(extension)) {
		w.resources.column(list).set(0, List(append(listed, Text(extension))...))
	}
}
