package mesh

import (
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// Flatten returns the pass flatten.
func Flatten() *passes.Pass {
	return &passes.Pass{
		Name:    "flatten",
		Version: "1",
		Doc: "Bakes transforms into vertices and lifts entities to the top, or to the nearest entity that is animated, is a joint, " +
			"or has a component or a condition. Such an entity, and a marker, keeps its place in the world. A mesh is copied for " +
			"each transform that it is placed with.",
		Contract: passes.Contract{
			Provides: poseNames(), Removes: poseNames(), Despawns: true,
			Modifies: append(append(geometryNames(), poseNames()...), "mesh", world.Children),
		},
		Approximates: "baked vertices are rounded to 32-bit floats",
		World:        editing(flatten),
	}
}

// A placement is a mesh under a transform.
type placement struct {
	mesh   world.ID
	matrix world.Matrix
}

func flatten(e *editor) error {
	h, b, had := e.hierarchy(), e.baker(), e.occupancy()
	stays, bakes := make([]bool, len(h.nodes)), make([]bool, len(h.nodes))
	baked := map[placement]world.ID{}
	for _, n := range h.order {
		bakes[n.id] = n.freedom == plain && !stays[n.id] && n.mesh != world.None && n.relative != world.Identity() && b.bakeable(n)
		if key := (placement{n.mesh, n.relative}); bakes[n.id] && baked[key] == 0 {
			baked[key] = world.None
			b.reserve(n.mesh)
		}
		_, posable := decompose(&n.relative)
		emptied := n.freedom == plain && n.mesh == world.None && had[n.id] && e.Get(n.id, "name") == ""
		stays[n.id] = stays[n.id] || n.freedom == fixed || !bakes[n.id] && !posable && !emptied
		if parent := e.Parent(n.id); stays[n.id] && parent != world.None {
			stays[parent] = true
		}
	}
	if b.err != nil {
		return b.err
	}
	for _, n := range h.order {
		if stays[n.id] {
			continue
		}
		if bakes[n.id] {
			key := placement{n.mesh, n.relative}
			if baked[key] == world.None {
				baked[key] = b.bakeMesh(key)
			}
			e.Set(n.id, "mesh", world.Int(baked[key]))
			e.setPose(n.id, restPose())
		} else if p, ok := decompose(&n.relative); ok && e.Parent(n.id) != n.frame {
			e.setPose(n.id, p)
		}
		e.SetParent(n.id, n.frame)
	}
	e.ctx.Log.Count("meshes baked", len(baked))
	e.removeEmptied(h, had)
	return nil
}

func (b *baker) bakeMesh(p placement) world.ID {
	list := make([]primitive, len(b.meshes[p.mesh]))
	for i, original := range b.meshes[p.mesh] {
		list[i] = bake(original, &p.matrix)
	}
	mesh := b.Add(world.Mesh, b.withPrimitives(b.Item(world.Mesh, p.mesh), list))
	b.AddSources(world.Mesh, mesh, b.Sources(world.Mesh, p.mesh)...)
	return mesh
}
