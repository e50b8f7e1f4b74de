package prefab

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/state"
)

// A Library reads and expands prefabs, each once, and collects the drift that it meets. It is for one goroutine.
type Library struct {
	readFile  func(name string) ([]byte, error)
	files     map[string]*File
	sizes     map[string]size
	templates map[string]*template
	drift     []*diag.Error
}

// NewLibrary returns a library that reads files by name.
func NewLibrary(readFile func(name string) ([]byte, error)) *Library {
	return &Library{readFile: readFile, files: map[string]*File{}, sizes: map[string]size{}, templates: map[string]*template{}}
}

// Drift returns a warning for each override that was not applied, once however often its file was placed.
func (l *Library) Drift() []*diag.Error { return slices.Clone(l.drift) }

// A template is a prefab with every instance in it expanded: its root, then each part after its parent.
type template struct {
	file  *File
	parts []part
	at    map[int]int       // the part of each entry, by uid; the other parts of an instance follow it
	inner map[int]*template // of each entry that is an instance
}

type part struct {
	*body       // shared between instances, so it is copied to be changed
	parent  int // -1 for the root
	address string
	sources []string
}

type size struct{ entities, nesting int }

// measure reads the prefabs that a file needs, and refuses a cycle or an expansion over the limits before any is made.
func (l *Library) measure(f *File, chain []string) (size, error) {
	total := size{}
	chain = append(chain, f.Name)
	for _, e := range f.entries {
		inner, err := l.measureInstance(e, chain)
		if err != nil {
			return total, err
		}
		total = size{total.entities + inner.entities, max(total.nesting, inner.nesting)}
		if total.entities > MaxEntities {
			return total, f.report(faultf(e.path(), "the file expands to more than %d entities", MaxEntities))
		}
	}
	return total, nil
}

func (l *Library) measureInstance(e *entry, chain []string) (size, error) {
	if e.prefab == "" {
		return size{entities: 1}, nil
	}
	if i := slices.Index(chain, e.prefab); i >= 0 {
		return size{}, e.file.report(faultf(e.path("prefab"), "a prefab cannot contain itself: %s → %s", strings.Join(chain[i:], " → "), e.prefab))
	}
	inner, known := l.sizes[e.prefab]
	if len(chain)+inner.nesting > MaxNesting {
		return size{}, e.file.report(faultf(e.path("prefab"), "prefabs nest more than %d deep", MaxNesting))
	}
	if !known {
		data, err := l.readFile(e.prefab)
		if err != nil {
			return size{}, fmt.Errorf("%s: the prefab of %s: %w", e.file.pos(e.path("prefab")...), e.describe(), err)
		}
		f, err := Parse(e.prefab, data)
		if err != nil {
			return size{}, err
		}
		if len(f.roots) > 1 {
			return size{}, e.file.report(faultf(e.path("prefab"), "%s has %d roots, so it is no prefab", f.Name, len(f.roots)))
		}
		if inner, err = l.measure(f, chain); err != nil {
			return size{}, err
		}
		l.files[e.prefab], l.sizes[e.prefab] = f, inner
	}
	return size{inner.entities, inner.nesting + 1}, nil
}

// template expands a prefab that has been measured.
func (l *Library) template(name string) *template {
	if t := l.templates[name]; t != nil {
		return t
	}
	f := l.files[name]
	t := &template{file: f, at: map[int]int{}, inner: map[int]*template{}}
	own := []string{name}
	for _, e := range preorder(f.roots) {
		start, uid, parent := len(t.parts), strconv.Itoa(e.uid), -1
		if t.at[e.uid] = start; e.parent >= 0 {
			parent = t.at[e.parent]
		}
		if e.prefab == "" {
			t.parts = append(t.parts, part{&e.body, parent, uid, own})
			continue
		}
		t.inner[e.uid] = l.template(e.prefab)
		parts, verdicts := l.instance(e)
		l.note(verdicts)
		for i, p := range parts {
			p.parent, p.address, p.sources = p.parent+start, uid+"/"+p.address, append(slices.Clip(p.sources), name)
			if i == 0 {
				p.parent, p.address = parent, uid
			}
			t.parts = append(t.parts, p)
		}
	}
	t.parts[0].body = t.parts[0].under(&body{axes: f.Axes, state: f.State})
	l.templates[name] = t
	return t
}

// instance returns the parts of an entry that names a prefab, and what became of each of its overrides.
func (l *Library) instance(e *entry) ([]part, []verdict) {
	t := l.template(e.prefab)
	parts := slices.Clone(t.parts)
	verdicts := t.override(parts, e)
	parts[0].body = parts[0].under(&e.body)
	return parts, verdicts
}

func (l *Library) note(verdicts []verdict) {
	for _, v := range verdicts {
		if v.drift != nil {
			l.drift = append(l.drift, v.warning())
		}
	}
}

// under returns the root of a prefab as an instance leaves it.
func (b *body) under(instance *body) *body {
	merged := &body{
		name:       cmp.Or(instance.name, b.name),
		model:      cmp.Or(instance.model, b.model),
		pose:       cmp.Or(instance.pose, b.pose),
		when:       instance.when.And(b.when),
		states:     slices.Concat(instance.states, b.states),
		state:      state.Assignment{},
		axes:       slices.Clone(instance.axes),
		components: b.components,
	}
	maps.Copy(merged.state, b.state)
	maps.Copy(merged.state, instance.state)
	for _, axis := range b.axes {
		if _, replaced := merged.axes.Find(axis.Key); !replaced {
			merged.axes = append(merged.axes, axis)
		}
	}
	for name, value := range instance.components.Members() {
		merged.components = merged.components.With(name, value)
	}
	return merged
}
