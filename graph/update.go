package graph

import (
	"slices"

	"github.com/galley/galley/internal/stamp"
)

// A flight is work in progress. Its fields are guarded by the graph's lock.
type flight struct {
	node    *node   // nil for the root and for exclusive sections
	parent  *flight // the one that started it
	waiters []*flight
	holds   []*flight // its exclusive sections
	done    chan struct{}
	landed  bool
	err     error
}

func (f *flight) land(err error) {
	f.landed, f.err, f.parent, f.waiters = true, err, nil, nil
	if f.done != nil {
		close(f.done)
	}
}

// chainTo returns flights from goal to f, of which each cannot finish before the next, or nil if there are none.
func (f *flight) chainTo(goal *flight) []*flight {
	needs := map[*flight]*flight{f: nil}
	for queue := []*flight{f}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		if at == goal {
			var chain []*flight
			for ; at != nil; at = needs[at] {
				chain = append(chain, at)
			}
			return chain
		}
		for _, above := range slices.Concat([]*flight{at.parent}, at.waiters, at.holds) {
			if _, seen := needs[above]; above != nil && !seen {
				needs[above] = at
				queue = append(queue, above)
			}
		}
	}
	return nil
}

// await releases the graph's lock and waits for a flight.
func (r *run) await(f, waiter *flight) {
	if f.done == nil {
		f.done = make(chan struct{})
	}
	f.waiters = append(f.waiters, waiter)
	r.graph.lock.Unlock()
	r.pool.park(func() { <-f.done })
}

// update brings a node up to date. It is called with the graph's lock held, and releases it.
func (r *run) update(n *node, caller *flight) error {
	g := r.graph
	switch f := n.flight; {
	case g.damaged:
		g.lock.Unlock()
		return ErrDamaged
	case !g.stale.has(n.id):
		g.lock.Unlock()
		return nil
	case f != nil && f.landed:
		g.lock.Unlock()
		return f.err
	case f != nil:
		if chain := caller.chainTo(f); chain != nil {
			g.lock.Unlock()
			return cycleOf(chain)
		}
		r.await(f, caller)
		return f.err
	}
	f := &flight{node: n, parent: caller}
	n.flight = f
	g.lock.Unlock()

	err := r.ctx.Err()
	sound := err == nil && n.computed != 0 && !n.volatile && r.readsHold(n, f)
	var value Value
	var seen stamp.Stamp
	t := &Task{run: r, flight: f, node: n}
	switch {
	case sound || err != nil || n.kind == Input:
	case n.kind == Disk:
		value.Data, seen = g.config.Read(n.name)
	default:
		value, err = r.compute(t, n.key())
	}

	g.lock.Lock()
	defer g.lock.Unlock()
	defer f.land(err) // last, since waiters read the value without the lock
	if err != nil {
		g.failed = append(g.failed, n)
		return err
	}
	n.flight = nil
	g.setStale(n.id, false)
	if sound {
		return nil
	}
	g.store(n, value)
	if n.kind == Disk {
		g.added[n.id] = seen
		g.journal.stamped = append(g.journal.stamped, n.id)
	}
	if !slices.Equal(n.reads, t.reads) {
		g.rewire(n, slices.Clone(t.reads))
		g.touch(n, newReads)
	}
	g.setVolatile(n, t.volatile)
	return nil
}

func (g *Graph) setVolatile(n *node, volatile bool) {
	if volatile {
		g.volatile[n.id] = struct{}{}
	} else {
		delete(g.volatile, n.id)
	}
	n.volatile = volatile
}

func (r *run) updateAll(nodes []*node, caller *flight) error {
	return r.each(len(nodes), func(i int) error {
		r.graph.lock.Lock()
		return r.update(nodes[i], caller)
	})
}

// readsHold reports whether all that a node read is as it was. It stops at the first batch that is not, since the node
// may no longer want what it read after that.
func (r *run) readsHold(n *node, f *flight) bool {
	g := r.graph
	g.lock.Lock()
	defer g.lock.Unlock()
	for rest := n.reads; len(rest) > 0; {
		size := 1
		for size < len(rest) && rest[size]&sameBatch != 0 {
			size++
		}
		batch := rest[:size]
		rest = rest[size:]

		var stale []*node
		for _, read := range batch {
			if g.stale.has(read.target()) {
				stale = append(stale, g.node(read.target()))
			}
		}
		if stale != nil {
			g.lock.Unlock()
			err := r.updateAll(stale, f)
			g.lock.Lock()
			if err != nil {
				return false
			}
		}
		for _, read := range batch {
			// Everything in the base was up to date together, so a node that was never loaded has not changed since.
			if m := g.nodes[read.target()]; m != nil && m.changed > n.computed && (read&shapeOnly == 0 || m.reshaped > n.computed) {
				return false
			}
		}
	}
	return true
}

func cycleOf(chain []*flight) *CycleError {
	cycle := &CycleError{}
	for _, f := range chain {
		if f.node != nil {
			cycle.Chain = append(cycle.Chain, f.node.key())
		}
	}
	return cycle
}
