package graph

import (
	"bytes"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/galley/galley/internal/stamp"
)

// Sweep starts a cook: it looks at every Disk node, and marks what depends on those that changed.
func (g *Graph) Sweep() {
	var suspects []id
	for _, i := range g.base.table.Sweep(g.config.Root, g.stamps) {
		suspects = append(suspects, id(i))
	}
	for i := range g.added {
		suspects = append(suspects, i)
	}
	g.review(suspects)
}

// Refresh starts a cook as Sweep does, for a caller that knows that nothing under the root has changed but paths.
// One that ends in a slash stands for all that is under it. It reports whether a file outside the root has moved.
func (g *Graph) Refresh(paths []string) (outside bool) {
	var suspects []id
	var trees []string
	for _, path := range paths {
		if strings.HasSuffix(path, "/") {
			trees = append(trees, path)
			for i, _ := g.base.table.Find(path); i < g.base.table.Len() && strings.HasPrefix(g.base.table.Path(i), path); i++ {
				suspects = append(suspects, id(i))
			}
		} else if n := g.find(Key{Disk, path}); n != nil && n.computed != 0 {
			suspects = append(suspects, n.id)
		}
	}
	for _, i := range g.base.table.Outside() {
		suspects = append(suspects, id(i))
	}
	// What could not be read, or was read too soon after a write, is read again as a sweep would.
	for i, seen := range g.stamps {
		if seen == stamp.Unknown {
			suspects = append(suspects, id(i))
		}
	}
	for i, seen := range g.added {
		name := g.nodes[i].name
		if seen == stamp.Unknown || filepath.IsAbs(name) || slices.ContainsFunc(trees, func(tree string) bool { return strings.HasPrefix(name, tree) }) {
			suspects = append(suspects, i)
		}
	}
	slices.Sort(suspects)
	before := len(g.journal.stamped)
	g.review(slices.Compact(suspects))
	return slices.ContainsFunc(g.journal.stamped[before:], func(i id) bool { return filepath.IsAbs(g.node(i).name) })
}

func (g *Graph) stampOf(i id) stamp.Stamp {
	if int(i) < len(g.stamps) {
		return g.stamps[i]
	}
	return g.added[i]
}

func (g *Graph) setStamp(i id, s stamp.Stamp) {
	if int(i) < len(g.stamps) {
		g.stamps[i] = s
	} else {
		g.added[i] = s
	}
}

// review reads the suspects whose stamps moved. One that holds what it held disturbs nothing.
func (g *Graph) review(suspects []id) {
	type reading struct {
		node  *node
		value []byte
		stamp stamp.Stamp
	}
	readings := make([]reading, len(suspects))
	for at, i := range suspects {
		readings[at] = reading{node: g.node(i), stamp: g.stampOf(i)}
	}
	var next atomic.Int64
	work := func() {
		for at := int(next.Add(1)) - 1; at < len(readings) && !g.damaged; at = int(next.Add(1)) - 1 {
			r := &readings[at]
			if r.stamp != stamp.Unknown {
				if info, _ := stamp.Of(stamp.Join(g.config.Root, r.node.name)); info.Stamp == r.stamp {
					r.value = r.node.value
					continue
				}
			}
			r.value, r.stamp = g.config.Read(r.node.name)
		}
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), len(readings)/4) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()

	g.forgetFailures()
	before := g.revision
	var changed []id
	for _, r := range readings {
		if r.stamp != g.stampOf(r.node.id) {
			g.setStamp(r.node.id, r.stamp)
			g.journal.stamped = append(g.journal.stamped, r.node.id)
		}
		if !bytes.Equal(r.value, r.node.value) {
			g.revision = before + 1
			g.store(r.node, Value{Data: r.value})
			changed = append(changed, r.node.id)
		}
	}
	for i := range g.volatile {
		g.revision = before + 1
		g.setStale(i, true)
		changed = append(changed, i)
	}
	g.invalidate(changed)
}
