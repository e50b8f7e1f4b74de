package prefab

import (
	"fmt"
	"maps"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/world"
)

// What a world remembers of its instances. Neither is written.
const (
	instanceComponent = world.Private + "instance" // on the root: the prefab and the overrides
	addressComponent  = world.Private + "address"  // on every entity of an instance
)

// Slots say which entity each address of an instance is. An address is a uid, or "1/4" for uid 4 in the instance at uid 1.
type Slots map[string]world.ID

// An Instance is a prefab and what is changed in it.
type Instance struct {
	Prefab    string     // a name
	Overrides world.JSON // as in a file in the project's root
}

// Build adds the entities of a file to a world, as roots of its main scene, with every instance expanded. Each entity
// has the prefabs that made it as sources. The file's axes and state are left to the caller.
func (l *Library) Build(w *world.World, f *File) error {
	if _, err := l.measure(f, nil); err != nil {
		return err
	}
	ids := make([]world.ID, len(f.entries))
	for _, e := range preorder(f.roots) {
		parent := world.None
		if e.parent >= 0 {
			parent = ids[f.byUID[e.parent].index]
		}
		ids[e.index] = w.Spawn("", parent)
		if e.prefab == "" {
			e.fill(w, ids[e.index])
		} else {
			l.buildInstance(w, ids[e.index], e, nil)
		}
		if err := w.Err(); err != nil {
			return f.report(&fault{e.path(), err})
		}
	}
	return nil
}

func (b *body) fill(w *world.World, e world.ID) {
	if b.name != "" {
		w.Set(e, "name", world.Text(b.name))
	}
	b.pose.Apply(w, e)
	if b.model != "" {
		w.Set(e, world.Model, modelRef(b.model))
	}
	if !b.when.Always() {
		w.Set(e, world.When, world.JSON(b.when.JSON()))
	}
	if len(b.states) > 0 {
		w.Set(e, world.States, b.states.JSON())
	}
	if len(b.state) > 0 {
		w.Set(e, world.State, world.JSON(b.state.JSON()))
	}
	if len(b.axes) > 0 {
		w.Set(e, world.Axes, world.JSON(b.axes.JSON()))
	}
	for name, value := range b.components.Members() {
		w.Set(e, world.Extra(world.Node, name), value)
	}
}

func (l *Library) buildInstance(w *world.World, root world.ID, e *entry, slots Slots) {
	parts, verdicts := l.instance(e)
	l.note(verdicts)
	ids := make([]world.ID, len(parts))
	for i, p := range parts {
		id, reused := slots[p.address]
		switch {
		case i == 0:
			id = root
		case reused && id != root && w.Exists(world.Node, id):
			w.SetParent(id, world.None) // its new parent may be among its old children
			w.SetParent(id, ids[p.parent])
			for name := range maps.Collect(w.Components(id)) {
				w.Remove(id, name)
			}
		default:
			id = w.Spawn("", ids[p.parent])
		}
		ids[i] = id
		p.fill(w, id)
		w.Set(id, addressComponent, world.Text(p.address))
		w.AddSources(world.Node, id, p.sources...)
	}
	w.Set(root, instanceComponent, world.JSON("").With("prefab", world.Text(e.prefab)).With("overrides", hide(e.overrides)).With("file", world.Text(e.file.Name)))
	for _, id := range slots {
		if !slices.Contains(ids, id) {
			w.Despawn(id)
		}
	}
}

// hide turns JSON into text, so that the references of an override that does not apply are not the world's.
func hide(value world.JSON) world.JSON { return world.Text(string(value)) }

// entryOf returns an entry for an instance that is in no file.
func (l *Library) entryOf(prefab, file string, overrides world.JSON) (*entry, error) {
	e := &entry{file: &File{Name: file, positions: []diag.Pos{{File: file}}}, prefab: prefab, overrides: overrides}
	_, err := l.measureInstance(e, nil)
	return e, err
}

// BuildInto builds an instance with an existing entity as its root, which keeps its own pose, and its name if it has one.
// Given the slots of an earlier build, it puts each entity back in its slot, and despawns those that the prefab has lost.
func (l *Library) BuildInto(w *world.World, root world.ID, instance Instance, slots Slots) error {
	overrides, err := resolveRefs("", instance.Overrides)
	if err != nil {
		return err
	}
	e, err := l.entryOf(instance.Prefab, "", overrides)
	if err != nil {
		return err
	}
	e.name = w.Name(root)
	pose := []string{"translation", "rotation", "scale", "matrix"}
	own := make([]world.JSON, len(pose))
	for i, name := range pose {
		own[i] = w.Get(root, name)
	}
	l.buildInstance(w, root, e, slots)
	for i, name := range pose {
		w.Set(root, name, own[i])
	}
	return w.Err()
}

// Root returns the root of the instance that an entity belongs to, or None. Of nested instances it is the outermost,
// the one that the world placed.
func Root(w *world.World, e world.ID) world.ID {
	for ; w.Get(e, addressComponent) != ""; e = w.Parent(e) {
		if w.Get(e, instanceComponent) != "" {
			return e
		}
	}
	return world.None
}

// Inside reports whether an entity belongs to an instance without being its root.
func Inside(w *world.World, e world.ID) bool {
	root := Root(w, e)
	return root != world.None && root != e
}

// SlotsOf returns the slots of the instance with a root.
func SlotsOf(w *world.World, root world.ID) Slots {
	slots := Slots{}
	for _, e := range w.Subtree(root) {
		if Root(w, e) == root {
			slots[w.Get(e, addressComponent).Text()] = e
		}
	}
	return slots
}

// AllSlots returns the slots of every instance, by its root.
func AllSlots(w *world.World) map[world.ID]Slots {
	all := map[world.ID]Slots{}
	for root := range w.Column(instanceComponent) {
		all[root] = SlotsOf(w, root)
	}
	return all
}

// Defines reports whether a prefab gives the entity at an address a component.
func (l *Library) Defines(prefab, address, component string) (bool, error) {
	if _, err := l.entryOf(prefab, "", ""); err != nil {
		return false, err
	}
	t := l.template(prefab)
	i, drift := t.find(address)
	return drift == nil && t.parts[i].components.Get(component) != "", nil
}

// Reread gives an entity of an instance one component afresh: as its prefab has it, with the overrides that remain once
// those of some fields are dropped. The instance forgets those.
func (l *Library) Reread(w *world.World, e world.ID, component string, dropFields ...string) error {
	root := Root(w, e)
	if root == world.None {
		return fmt.Errorf("%s is not part of an instance", w.Describe(world.Node, e))
	}
	record := w.Get(root, instanceComponent)
	instance, err := l.entryOf(record.Get("prefab").Text(), record.Get("file").Text(), world.JSON(record.Get("overrides").Text()))
	if err != nil {
		return err
	}
	t := l.template(instance.prefab)
	i, drift := t.find(w.Get(e, addressComponent).Text())
	if drift != nil {
		return drift
	}
	for address := range instance.overrides.Members() {
		if other, drift := t.find(address); drift == nil && other == i {
			for _, field := range dropFields {
				instance.overrides = instance.overrides.WithPath("", address, component, field)
			}
		}
	}
	parts, _ := l.instance(instance)
	w.Set(e, world.Extra(world.Node, component), parts[i].components.Get(component))
	w.Set(root, instanceComponent, record.With("overrides", hide(instance.overrides)))
	return w.Err()
}
