// Package graph remembers computations, and repeats only those whose reads have changed. It knows no asset type.
//
// A node is a key and the bytes that computing it gave. Leaves are read from disk or set by the caller; every other
// node is a pure function of the nodes that it read. The package promises that a value it returns equals what
// computing everything afresh would give, that a failure is never remembered, and that a damaged snapshot is noticed
// before anything is concluded from it.
//
// A cook marks as stale whatever lies above a changed leaf. A stale node that is asked for brings its reads up to date,
// in the order in which it made them, and is computed again only if one of them changed.
package graph

import (
	"bytes"
	"errors"
	"sync"

	"github.com/galley/galley/internal/stamp"
)

// A Kind says how a node is computed. Kinds from FirstDerived up are the caller's.
type Kind uint8

const (
	// Disk nodes are named by a path, from the root or absolute, and hold what Config.Read makes of it.
	Disk Kind = iota
	// Input nodes hold what Set gave them, and nothing before that.
	Input
	// FirstDerived is the first kind that a Compute function makes.
	FirstDerived

	maxKinds = 32
)

// A Key names a node.
type Key struct {
	Kind Kind
	Name string
}

// A Value is the result of a node. Its first Shape bytes are its shape: a reader that asks only for those is not
// disturbed by a change in the rest. Data is shared and must not be changed.
type Value struct {
	Data  []byte
	Shape int
}

// Config describes a graph.
type Config struct {
	Root   string // the folder that Disk nodes are relative to
	Folder string // where the snapshot is kept; empty to keep none
	// Identity covers everything, other than leaves, that results depend on. A snapshot with another is ignored.
	Identity []byte
	// Read returns the value of a Disk node, and a stamp that vouches for it.
	Read func(path string) ([]byte, stamp.Stamp)
}

// ErrDamaged means that the snapshot proved unsound. Nothing returned since it was opened can be trusted: call Reset
// and start again.
var ErrDamaged = errors.New("the snapshot is damaged")

type (
	id       uint32
	revision uint32
	// An edge is a read: the node's id, shifted, and flags.
	edge uint32
)

const (
	shapeOnly edge = 1 << iota
	sameBatch      // made together with the read before it, so neither depends on the other's answer
	edgeShift = 2
)

func (e edge) target() id { return id(e >> edgeShift) }

type node struct {
	name   string
	value  []byte
	reads  []edge
	flight *flight // set while it is being brought up to date, and for the rest of the run if that failed
	id     id
	shape  uint32
	// computed is zero for a node that has no value yet.
	changed, reshaped, computed revision
	kind                        Kind
	volatile                    bool // computed again in every run
	unsaved                     change
}

// A change is what the journal does not know yet about a node.
type change uint8

const (
	newValue change = 1 << iota
	newReads
	newKey
)

func (n *node) key() Key { return Key{n.kind, n.name} }

// A Graph is the nodes of one checkout. One run at a time may use it.
type Graph struct {
	config Config

	lock     sync.Mutex
	base     *base
	nodes    []*node // by id; nil for those still only in the base
	byName   [maxKinds]map[string]*node
	stale    bitset        // whatever reads a stale node is stale too
	stamps   []stamp.Stamp // of the base's Disk nodes, which have the first ids
	added    map[id]stamp.Stamp
	readers  readers
	volatile map[id]struct{}
	failed   []*node
	revision revision
	damaged  bool

	journal journal
	files   [2]stamp.Stamp // of the base and the journal
}

// Open loads the snapshot, or as much of it as is sound.
func Open(config Config) *Graph {
	g := &Graph{config: config}
	g.load()
	return g
}

// Reset forgets everything.
func (g *Graph) Reset() {
	g.Close()
	g.adopt(emptyBase())
}

// Close releases the snapshot. Values that were returned stay valid.
func (g *Graph) Close() { g.base.close() }

func (g *Graph) adopt(b *base) {
	g.base, g.revision, g.damaged = b, b.revision, false
	g.nodes = make([]*node, b.count, b.count+b.count/16+64)
	g.byName = [maxKinds]map[string]*node{}
	g.stale, g.readers, g.failed = nil, readers{}, nil
	g.stamps, g.added = b.stamps(), map[id]stamp.Stamp{}
	g.volatile = map[id]struct{}{}
	for _, i := range b.volatile {
		g.volatile[i] = struct{}{}
	}
	g.journal = journal{}
}

// node returns the node with an id. The lock is held, as it is for all that follows in this file but Set.
func (g *Graph) node(i id) *node {
	if g.nodes[i] == nil {
		n, ok := g.base.node(i)
		if !ok {
			g.damaged = true
			n = &node{id: i, kind: Input, flight: &flight{err: ErrDamaged, landed: true}}
		}
		g.nodes[i] = n
	}
	return g.nodes[i]
}

// find returns the node with a key, or nil.
func (g *Graph) find(key Key) *node {
	if n := g.byName[key.Kind][key.Name]; n != nil {
		return n
	}
	var found *node
	sound := g.base.candidates(key, func(i id) bool {
		if n := g.node(i); n.key() == key {
			found = n
		}
		return found != nil
	})
	g.damaged = g.damaged || !sound
	return found
}

// intern returns the node with a key, which is stale if it is new.
func (g *Graph) intern(key Key) *node {
	n := g.find(key)
	if n == nil {
		n = g.add(key)
		g.setStale(n.id, true)
		g.touch(n, newKey)
	}
	return n
}

func (g *Graph) add(key Key) *node {
	n := &node{kind: key.Kind, name: key.Name, id: id(len(g.nodes))}
	g.nodes = append(g.nodes, n)
	if g.byName[key.Kind] == nil {
		g.byName[key.Kind] = map[string]*node{}
	}
	g.byName[key.Kind][key.Name] = n
	return n
}

func (g *Graph) setStale(i id, stale bool) {
	if g.stale.has(i) != stale {
		g.stale.flip(i)
		g.journal.flipped.flip(i)
	}
}

func (g *Graph) touch(n *node, what change) {
	if n.unsaved == 0 {
		g.journal.nodes = append(g.journal.nodes, n)
	}
	n.unsaved |= what
}

// store gives a node its value.
func (g *Graph) store(n *node, value Value) {
	first := n.computed == 0
	changed := first || !bytes.Equal(n.value, value.Data)
	if first || !bytes.Equal(n.value[:n.shape], value.Data[:value.Shape]) {
		n.reshaped = g.revision
	}
	if changed {
		n.changed, n.value = g.revision, value.Data
	}
	n.shape, n.computed = uint32(value.Shape), g.revision
	g.touch(n, newValue)
}

// Set gives an Input its value. It must not be called during Run.
func (g *Graph) Set(name string, data []byte) {
	if n := g.find(Key{Input, name}); n == nil || n.computed == 0 {
		g.SetMark(name, data)
	} else if !bytes.Equal(n.value, data) {
		g.SetMark(name, data)
		g.invalidate([]id{n.id})
		g.forgetFailures()
	}
}

// forgetFailures lets the nodes that failed be tried again. What they read is not known, so any change may mend them.
func (g *Graph) forgetFailures() {
	for _, n := range g.failed {
		n.flight = nil
	}
	g.failed = nil
}

// SetMark is Set for an Input that no node reads, and that only notes a moment for ChangedReads.
func (g *Graph) SetMark(name string, data []byte) {
	n := g.intern(Key{Input, name})
	g.revision++
	g.store(n, Value{Data: data})
	g.setStale(n.id, false)
}

// ChangedReads returns those reads of an up-to-date node that have changed since an Input was set to mark. It reports
// false if the node itself was computed again since, or the Input holds something else.
func (g *Graph) ChangedReads(key Key, input string, mark []byte) ([]Key, bool) {
	n, since := g.find(key), g.find(Key{Input, input})
	if n == nil || since == nil || len(mark) == 0 || !bytes.Equal(since.value, mark) || n.computed > since.changed {
		return nil, false
	}
	var keys []Key
	if then := since.changed; then < g.revision {
		for _, read := range n.reads {
			if i := read.target(); (g.nodes[i] != nil || then < g.base.revision) && g.node(i).changed > then {
				keys = append(keys, g.nodes[i].key())
			}
		}
	}
	return keys, !g.damaged
}
