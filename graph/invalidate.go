package graph

import "slices"

// readers knows the reverse of the reads that were made since the base was written. Like the base, it may name nodes
// that no longer read, which only costs them a check.
type readers struct {
	pending []*node // not yet indexed
	of      map[id][]id
	// wide nodes read so much that looking through their reads beats indexing them.
	wide map[id]*node
}

const wideReads = 2048

func (g *Graph) rewire(n *node, reads []edge) {
	n.reads = reads
	g.readers.pending = append(g.readers.pending, n)
}

func (r *readers) index() {
	if r.of == nil {
		r.of, r.wide = map[id][]id{}, map[id]*node{}
	}
	for _, n := range r.pending {
		if len(n.reads) > wideReads {
			r.wide[n.id] = n
			continue
		}
		for _, read := range n.reads {
			r.of[read.target()] = append(r.of[read.target()], n.id)
		}
	}
	r.pending = nil
}

// invalidate marks everything above some nodes as stale.
func (g *Graph) invalidate(pending []id) {
	if len(pending) == 0 {
		return
	}
	g.readers.index()
	var reached bitset
	mark := func(reader id) {
		if !g.stale.has(reader) {
			g.setStale(reader, true)
			pending = append(pending, reader)
		}
	}
	for len(pending) > 0 {
		for len(pending) > 0 {
			i := pending[len(pending)-1]
			pending = pending[:len(pending)-1]
			if !reached.has(i) {
				reached.flip(i)
			}
			g.damaged = !g.base.readers(i, mark) || g.damaged
			for _, reader := range g.readers.of[i] {
				mark(reader)
			}
		}
		for _, n := range g.readers.wide {
			if !g.stale.has(n.id) && slices.ContainsFunc(n.reads, func(read edge) bool { return reached.has(read.target()) }) {
				mark(n.id)
			}
		}
	}
}
