package graph

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/galley/galley/internal/stamp"
)

// Compute makes the value of a node of the caller's kinds.
type Compute func(t *Task, key Key) (Value, error)

type run struct {
	ctx     context.Context
	graph   *Graph
	compute Compute
	pool    pool
	shared  map[string]*flight // guarded by the graph's lock
}

// A Task is one computation. What it reads through its methods, which may be called at the same time, is recorded.
type Task struct {
	run    *run
	flight *flight
	node   *node // nil for the task that Run starts

	lock     sync.Mutex
	reads    []edge
	volatile bool
}

// Run calls root, which may ask for nodes. At most jobs computations work at a time.
func (g *Graph) Run(ctx context.Context, jobs int, compute Compute, root func(*Task) error) error {
	r := &run{ctx: ctx, graph: g, compute: compute, shared: map[string]*flight{}}
	r.pool.idle = jobs - 1
	err := root(&Task{run: r, flight: &flight{}})
	if g.damaged {
		return ErrDamaged
	}
	return err
}

// Context ends when the run is to stop.
func (t *Task) Context() context.Context { return t.run.ctx }

// Previous returns the value that this node had, if any. It may only inform messages, never the new value.
func (t *Task) Previous() []byte {
	if t.node == nil {
		return nil
	}
	return t.node.value
}

// Last returns the value that a node had when it was last computed, if that is known, however much has changed since.
func (t *Task) Last(key Key) []byte {
	g := t.run.graph
	g.lock.Lock()
	defer g.lock.Unlock()
	if n := g.find(key); n != nil {
		return n.value
	}
	return nil
}

// Stamp returns the stamp that vouches for the value of a Disk node that is up to date.
func (t *Task) Stamp(key Key) stamp.Stamp {
	g := t.run.graph
	g.lock.Lock()
	defer g.lock.Unlock()
	if n := g.find(key); n != nil {
		return g.stampOf(n.id)
	}
	return stamp.Unknown
}

// Unrecorded returns a task whose reads are not recorded, for what other reads of this task already vouch for.
func (t *Task) Unrecorded() *Task { return &Task{run: t.run, flight: t.flight} }

// Volatile says that the value depends on something unrecorded, so that every cook must compute it again.
func (t *Task) Volatile() {
	t.lock.Lock()
	defer t.lock.Unlock()
	t.volatile = true
}

// Get returns the value of a node.
func (t *Task) Get(key Key) ([]byte, error) { return t.get(key, 0) }

// Shape returns the shape of a node.
func (t *Task) Shape(key Key) ([]byte, error) { return t.get(key, shapeOnly) }

// GetAll computes nodes in parallel. The error joins those of all that failed, whose values are nil.
func (t *Task) GetAll(keys []Key) ([][]byte, error) { return t.getAll(keys, 0) }

// Shapes is to Shape as GetAll is to Get.
func (t *Task) Shapes(keys []Key) ([][]byte, error) { return t.getAll(keys, shapeOnly) }

func (n *node) facet(flags edge) []byte {
	if flags&shapeOnly != 0 {
		return n.value[:n.shape:n.shape]
	}
	return n.value
}

func (t *Task) get(key Key, flags edge) ([]byte, error) {
	g := t.run.graph
	g.lock.Lock()
	n := g.intern(key)
	err := t.run.update(n, t.flight)
	t.lock.Lock()
	defer t.lock.Unlock()
	if err != nil {
		t.volatile = true // if the task carries on, its value rests on a failure
		return nil, err
	}
	const recent = 8 // repeats are harmless, and come close together
	read := edge(n.id)<<edgeShift | flags
	if t.node != nil && !slices.Contains(t.reads[max(0, len(t.reads)-recent):], read) {
		t.reads = append(t.reads, read)
	}
	return n.facet(flags), nil
}

func (t *Task) getAll(keys []Key, flags edge) ([][]byte, error) {
	g := t.run.graph
	nodes := make([]*node, len(keys))
	var stale []*node
	g.lock.Lock()
	for i, key := range keys {
		if nodes[i] = g.intern(key); g.stale.has(nodes[i].id) {
			stale = append(stale, nodes[i])
		}
	}
	g.lock.Unlock()
	err := t.run.updateAll(stale, t.flight)

	values := make([][]byte, len(keys))
	t.lock.Lock()
	defer t.lock.Unlock()
	t.volatile = t.volatile || err != nil
	t.reads = slices.Grow(t.reads, len(keys))
	g.lock.Lock()
	defer g.lock.Unlock()
	for i, n := range nodes {
		if !g.stale.has(n.id) {
			values[i] = n.facet(flags)
			t.reads = append(t.reads, edge(n.id)<<edgeShift|flags)
			flags |= sameBatch
		}
	}
	return values, err
}

// Each calls do for 0 to n-1, in parallel as far as jobs are free, and joins the errors in order.
func (t *Task) Each(n int, do func(i int) error) error { return t.run.each(n, do) }

func (r *run) each(n int, do func(i int) error) error {
	if n == 1 {
		return do(0)
	}
	errs := make([]error, n)
	r.pool.each(n, func(i int) { errs[i] = do(i) })
	return errors.Join(errs...)
}

// Park calls wait, which must do no work of its own, and lets other computations have this task's job meanwhile.
func (t *Task) Park(wait func()) { t.run.pool.park(wait) }

// Exclusive calls do while no other task is in a call with the same name, so that work which several tasks need is
// done by the first and found in a cache by the rest. A task must not nest two calls with one name.
func (t *Task) Exclusive(name string, do func() error) error {
	r := t.run
	r.graph.lock.Lock()
	for other := r.shared[name]; other != nil; other = r.shared[name] {
		if t.flight.chainTo(other.parent) != nil {
			break // the holder may be waiting for this task; if that is a cycle, a read will report it
		}
		r.await(other, t.flight)
		r.graph.lock.Lock()
	}
	f := &flight{parent: t.flight}
	r.shared[name] = f
	t.flight.holds = append(t.flight.holds, f)
	r.graph.lock.Unlock()
	defer func() {
		r.graph.lock.Lock()
		defer r.graph.lock.Unlock()
		if r.shared[name] == f {
			delete(r.shared, name)
		}
		t.flight.holds = slices.DeleteFunc(t.flight.holds, func(held *flight) bool { return held == f })
		f.land(nil)
	}()
	return do()
}

// A CycleError is a chain of nodes in which each needs the next, and the last needs the first.
type CycleError struct{ Chain []Key }

func (e *CycleError) Error() string {
	var chain []string
	for _, key := range e.Chain {
		chain = append(chain, key.Name)
	}
	return "dependency cycle: " + strings.Join(append(chain, chain[0]), " → ")
}
