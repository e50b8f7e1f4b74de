// Package world is the data that passes work on: entities that hold named components, named resources, and blobs.
// A model is a small world, and any glTF document is one with nothing lost.
//
// An entity is a node. Its components are the node's members ("name", "translation", "mesh", "extensions"), the keys
// of its extras, and Galley's own ("galley.when"). The resources are the root's members and extras, named likewise,
// and glTF's lists ("meshes", "accessors"), whose items are JSON objects as glTF defines them.
//
// It promises that:
//   - an ID is stable. Deleting leaves a gap, and only AppendDocument renumbers;
//   - values are immutable, so a world changes only through its methods, and under a contract each edit is checked;
//   - an edit that fails changes nothing and is kept for Err, where no pass can overlook it;
//   - references to other assets stay symbolic until the world is written;
//   - equal edits give equal digests, whether or not the world was saved and loaded between them.
//
// Any number of goroutines may read a world while none edits it.
package world

import (
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Limits on a world, far above real use.
const (
	MaxItems = 1 << 24 // of one kind
	MaxNames = 1 << 14 // distinct components, and distinct resources
	MaxDepth = 1 << 16 // of the hierarchy
)

// A World is a handle on one world. The handle that a pass is given knows its contract.
type World struct {
	*content
	guard *guard
	err   error
}

type content struct {
	tables      [Root + 1]table
	components  named
	resources   named
	tree        tree
	attachments []Attachment

	deleted   bool       // something went since the last Verify
	lastNames []lastName // of what went since then, for its message
}

type lastName struct {
	Item
	name string
}

// A table is the items of one kind. An entity's row only says that it exists.
type table struct {
	size    int
	rows    column
	sources column // a sorted list of names
	blobs   map[ID]*Blob
}

// A named is columns by name.
type named struct {
	columns map[string]*column
	names   []string  // sorted
	sorted  []*column // in the same order
}

func (n *named) column(name string) *column {
	c := n.columns[name]
	if c == nil {
		if n.columns == nil {
			n.columns = map[string]*column{}
		}
		c = &column{}
		n.columns[name] = c
		i, _ := slices.BinarySearch(n.names, name)
		n.names, n.sorted = slices.Insert(n.names, i, name), slices.Insert(n.sorted, i, c)
	}
	return c
}

func (n *named) set(id ID, name string, value JSON) error {
	c := n.columns[name]
	if c == nil {
		if value == "" {
			return nil
		}
		if len(n.names) >= MaxNames {
			return fmt.Errorf("more than %d different names are used in extras; gather them under one key", MaxNames)
		}
		c = n.column(name)
	}
	c.set(id, value)
	return nil
}

func (n *named) of(id ID) iter.Seq2[string, JSON] {
	return func(yield func(string, JSON) bool) {
		for i, c := range n.sorted {
			if value := c.get(id); value != "" && !strings.HasPrefix(n.names[i], Private) && !yield(n.names[i], value) {
				return
			}
		}
	}
}

func (n *named) clone() (copied named) {
	for i, c := range n.sorted {
		*copied.column(n.names[i]) = c.clone()
	}
	return copied
}

func empty() *World {
	w := &World{content: &content{}}
	w.add(Root, "{}")
	return w
}

// New returns a world with one scene and nothing in it.
func New() *World {
	w := empty()
	w.add(Scene, "{}")
	w.resources.column("asset").set(0, `{"version":"2.0","generator":"Galley"}`)
	w.resources.column("scene").set(0, "0")
	return w
}

// Clone returns a world of its own, under no contract, with the same content and IDs.
func (w *World) Clone() *World {
	c := &content{components: w.components.clone(), resources: w.resources.clone(), tree: w.tree.clone(),
		attachments: slices.Clone(w.attachments), deleted: w.deleted}
	for k := range w.tables {
		t := &w.tables[k]
		c.tables[k] = table{t.size, t.rows.clone(), t.sources.clone(), maps.Clone(t.blobs)}
	}
	return &World{content: c}
}

// Err returns the first edit through this handle that failed.
func (w *World) Err() error { return w.err }

func (w *World) fail(err error) {
	if w.err == nil {
		w.err = err
	}
}

// Len returns one more than the highest ID of a kind, gaps included.
func (w *World) Len(kind Kind) int { return w.tables[kind].size }

// Count returns how many items of a kind there are.
func (w *World) Count(kind Kind) int { return w.tables[kind].rows.count }

// Exists reports whether an item is there.
func (w *World) Exists(kind Kind, id ID) bool { return w.tables[kind].rows.get(id) != "" }

// Entities returns every entity, in order of ID.
func (w *World) Entities() []ID { return w.IDs(Node) }

// IDs returns every item of a kind, in order.
func (w *World) IDs(kind Kind) []ID {
	ids := make([]ID, 0, w.Count(kind))
	for id := range w.tables[kind].rows.all() {
		ids = append(ids, id)
	}
	return ids
}

// Query returns the entities that have all the components, in order of ID.
func (w *World) Query(components ...string) []ID {
	rarest := &w.tables[Node].rows
	for _, name := range components {
		if c := w.components.columns[name]; name != Children && (c == nil || c.count < rarest.count) {
			if rarest = c; c == nil {
				return nil
			}
		}
	}
	var ids []ID
	for e := range rarest.all() {
		if !slices.ContainsFunc(components, func(name string) bool { return w.Get(e, name) == "" }) {
			ids = append(ids, e)
		}
	}
	return ids
}

// Column ranges over the entities that have a component, with its value. The loop may edit the world.
func (w *World) Column(component string) iter.Seq2[ID, JSON] {
	return w.components.columns[component].all()
}

// Get returns a component of an entity.
func (w *World) Get(e ID, component string) JSON {
	if component == Children {
		return ListOf(w.Children(e), Int).NonEmpty()
	}
	return w.components.columns[component].get(e)
}

// Name returns the name of an entity.
func (w *World) Name(e ID) string { return w.Get(e, "name").Text() }

// Components ranges over what an entity holds, by name, apart from its children.
func (w *World) Components(e ID) iter.Seq2[string, JSON] { return w.components.of(e) }

// Resource returns a resource. For one of glTF's lists it is a view to read, with null in each gap.
func (w *World) Resource(name string) JSON {
	kind, ok := KindNamed(name)
	if !ok {
		return w.resources.columns[name].get(0)
	}
	items := make([]JSON, w.Len(kind))
	for id := range items {
		if items[id] = w.Item(kind, ID(id)); items[id] == "" {
			items[id] = "null"
		}
	}
	return List(items...).NonEmpty()
}

// Resources ranges over the resources by name, apart from glTF's lists.
func (w *World) Resources() iter.Seq2[string, JSON] { return w.resources.of(0) }

// Names returns the sorted names of the components that some entity has, and of the resources.
func (w *World) Names() []string {
	var list []string
	for _, n := range []*named{&w.components, &w.resources} {
		for _, name := range n.names {
			if n.columns[name].count > 0 && !strings.HasPrefix(name, Private) {
				list = append(list, name)
			}
		}
	}
	for k := range Root {
		if w.Count(k) > 0 {
			list = append(list, k.String())
		}
	}
	if w.tree.edges > 0 {
		list = append(list, Children)
	}
	slices.Sort(list)
	return slices.Compact(list)
}

// Item returns an element of one of glTF's lists. A scene's nodes are not in it: see Roots.
func (w *World) Item(kind Kind, id ID) JSON { return w.tables[kind].rows.get(id) }

// Items ranges over one of glTF's lists. The loop may edit the world, but may or may not meet what it adds.
func (w *World) Items(kind Kind) iter.Seq2[ID, JSON] { return w.tables[kind].rows.all() }

// Sources returns the sorted names of the assets that an item was made from, other than the file that the world itself
// was read from. Those of (Root, 0) belong to the whole world.
func (w *World) Sources(kind Kind, id ID) []string {
	var list []string
	for _, name := range w.tables[kind].sources.get(id).Elements() {
		list = append(list, name.Text())
	}
	return list
}

// AddSources records that an item holds content of more assets. No contract is needed.
func (w *World) AddSources(kind Kind, id ID, sources ...string) {
	if len(sources) > 0 && w.Exists(kind, id) {
		all := append(w.Sources(kind, id), sources...)
		slices.Sort(all)
		w.tables[kind].sources.set(id, ListOf(slices.Compact(all), Text))
	}
}

// ShareSources leaves an item only the sources that a twin has too. It is for an item that stands in for its exact equal,
// and so gives away nothing of an asset that only one of the two came from.
func (w *World) ShareSources(kind Kind, id, twin ID) {
	others := w.Sources(kind, twin)
	common := slices.DeleteFunc(w.Sources(kind, id), func(name string) bool { return !slices.Contains(others, name) })
	if w.Exists(kind, id) {
		w.tables[kind].sources.set(id, "")
		w.AddSources(kind, id, common...)
	}
}

// An Attachment is one more output file of a world. It is written at the world's own path, with Suffix in place of the
// extension. It is either a World or a JSON document, and references in either are linked.
type Attachment struct {
	Suffix string // ".cells/0_0.glb", ".cells.json"
	World  *World // not to be edited once attached
	JSON   JSON
}

// Compare orders an attachment against a suffix, for a search of Attached.
func (a Attachment) Compare(suffix string) int { return strings.Compare(a.Suffix, suffix) }

// Attachments is the name by which contracts know a world's extra files.
const Attachments = "attachments"

// Attach adds an output file, or replaces the one with its suffix. FileRef stands for its path.
func (w *World) Attach(a Attachment) {
	if !w.allowed(provide, Attachments, Root, 0) {
		return
	}
	if strings.Contains(a.Suffix, "..") || strings.Contains(a.Suffix, `\`) || a.Suffix == "" {
		w.fail(fmt.Errorf("%q cannot end the name of an output file", a.Suffix))
		return
	}
	i, found := slices.BinarySearchFunc(w.attachments, a.Suffix, Attachment.Compare)
	if found {
		w.attachments[i] = a
	} else {
		w.attachments = slices.Insert(w.attachments, i, a)
	}
}

// Detach takes away the output file with a suffix. The contract must allow Attach.
func (w *World) Detach(suffix string) {
	if i, found := slices.BinarySearchFunc(w.attachments, suffix, Attachment.Compare); found && w.allowed(provide, Attachments, Root, 0) {
		w.attachments = slices.Delete(w.attachments, i, i+1)
	}
}

// Attached returns the extra output files, in order of suffix.
func (w *World) Attached() []Attachment { return slices.Clone(w.attachments) }

// AllSources ranges over the sources of the items of a kind, each with the first item that has it.
func (w *World) AllSources(kind Kind) iter.Seq2[ID, string] {
	return func(yield func(ID, string) bool) {
		lists, names := map[JSON]bool{}, map[JSON]bool{}
		for id, list := range w.tables[kind].sources.all() {
			if lists[list] {
				continue
			}
			lists[list] = true
			for _, name := range list.Elements() {
				if !names[name] && !yield(id, name.Text()) {
					return
				}
				names[name] = true
			}
		}
	}
}
