package mesh

import (
	"errors"
	"math"

	"github.com/galley/galley/passes/world"
)

// A box is bounds along the axes.
type box struct{ low, high vector }

func emptyBox() box {
	inf := math.Inf(1)
	return box{vector{inf, inf, inf}, vector{-inf, -inf, -inf}}
}

func (b *box) empty() bool { return b.low[0] > b.high[0] }

func (b *box) add(p vector) {
	for c, v := range p {
		b.low[c], b.high[c] = min(b.low[c], v), max(b.high[c], v)
	}
}

func (b *box) include(other box) {
	if !other.empty() {
		b.add(other.low)
		b.add(other.high)
	}
}

// orOrigin returns the box or, in place of an empty one, the point where a transform puts an entity.
func (b *box) orOrigin(m world.Matrix) box {
	if b.empty() {
		return box{vector(m[12:]), vector(m[12:])}
	}
	return *b
}

// under returns the bounds of a box after a transform.
func (b *box) under(m world.Matrix) box {
	out, ends := emptyBox(), [2]vector{b.low, b.high}
	for corner := 0; corner < 8 && !b.empty(); corner++ {
		out.add(m.Point(vector{ends[corner&1][0], ends[corner>>1&1][1], ends[corner>>2][2]}))
	}
	return out
}

// meshBounds goes by what the accessors state, which compressed ones do too.
func (e *editor) meshBounds(mesh world.JSON) box {
	b := emptyBox()
	for _, p := range mesh.Get("primitives").Elements() {
		id := p.Get("attributes", "POSITION").ID()
		accessor, span, unit := e.Item(world.Accessor, id), e.Span(id), 1.0
		if bits := 8 * span.Component.Size(); span.Normalized {
			if span.Component == world.Int8 || span.Component == world.Int16 {
				bits--
			}
			unit = 1 / float64(int(1)<<bits-1)
		}
		var stated box
		if accessor.Get("min").Floats(stated.low[:]) && accessor.Get("max").Floats(stated.high[:]) {
			b.include(box{scaled(stated.low, unit), scaled(stated.high, unit)})
		}
	}
	return b
}

// subtreeBounds returns, by ID, the bounds in the world of the meshes at and below each entity, at rest.
func (e *editor) subtreeBounds(h hierarchy, globals []world.Matrix) ([]box, error) {
	meshes, all := make([]box, e.Len(world.Mesh)), make([]box, len(h.nodes))
	for id, mesh := range e.Items(world.Mesh) {
		meshes[id] = e.meshBounds(mesh)
	}
	for id := range all {
		all[id] = emptyBox()
	}
	for _, n := range h.order {
		if n.mesh != world.None {
			instances, err := e.readInstances(n.id)
			if err != nil && !errors.Is(err, world.ErrCompressed) {
				return nil, err
			}
			if instances.poses == nil {
				all[n.id].include(meshes[n.mesh].under(globals[n.id]))
			}
			for _, p := range instances.poses {
				all[n.id].include(meshes[n.mesh].under(globals[n.id].Mul(p.matrix())))
			}
		}
		if parent := e.Parent(n.id); parent != world.None {
			all[parent].include(all[n.id])
		}
	}
	return all, nil
}
