package mesh

import (
	"slices"

	"github.com/galley/galley/passes/world"
)

// A freedom is how much a pass may do with an entity.
type freedom uint8

const (
	// A plain entity is a name, a transform and perhaps a mesh. Only where its triangles end up matters.
	plain freedom = iota
	// A meaningful entity has a component or a condition. It may get another parent, but keeps its place in the world, its
	// mesh, and what is below it.
	meaningful
	// A fixed entity also keeps its parent and its own transform: something animates, overrides or refers to it.
	fixed
)

// A node is what the passes know of an entity's place in the hierarchy.
type node struct {
	id       world.ID
	mesh     world.ID
	freedom  freedom
	frame    world.ID     // the nearest entity above it that is not plain, or None
	root     world.ID     // the top entity above it, or itself
	relative world.Matrix // to the frame
}

// A hierarchy is every entity, by ID and in order.
type hierarchy struct {
	nodes []node
	order []*node // children before their parent, and otherwise as in the file
}

func (e *editor) hierarchy() hierarchy {
	h := hierarchy{nodes: make([]node, e.Len(world.Node))}
	animatedMeshes := map[world.ID]bool{}
	e.Refs(func(r world.Ref) {
		if r.To.Kind == world.Node {
			h.nodes[r.To.ID].freedom = fixed
		} else if r.To.Kind == world.Mesh && r.From.Kind != world.Node {
			animatedMeshes[r.To.ID] = true
		}
	})
	stack := slices.DeleteFunc(e.Entities(), func(id world.ID) bool { return e.Parent(id) != world.None })
	for len(stack) > 0 {
		id := stack[len(stack)-1]
		stack = append(stack[:len(stack)-1], e.Children(id)...)
		n := &h.nodes[id]
		*n = node{id, e.Get(id, "mesh").ID(), max(n.freedom, e.freedomOf(id)), e.Parent(id), id, e.Local(id)}
		if animatedMeshes[n.mesh] {
			n.freedom = fixed
		}
		if n.frame != world.None {
			parent := &h.nodes[n.frame]
			if n.root = parent.root; parent.freedom == plain {
				n.frame, n.relative = parent.frame, parent.relative.Mul(n.relative)
			}
		}
		h.order = append(h.order, n)
	}
	slices.Reverse(h.order)
	return h
}

func (e *editor) freedomOf(id world.ID) freedom {
	if e.pinned(id) {
		return fixed
	}
	f := plain
	for name, value := range e.Components(id) {
		switch name {
		case "name", "translation", "rotation", "scale", "matrix":
		case "mesh":
			if conditional(e.Item(world.Mesh, value.ID())) { // the entity goes when its mesh does
				f = meaningful
			}
		case "skin", world.States, world.Model:
			return fixed
		default:
			if name == "extensions" && hasExtension(value, "KHR_lights_punctual", "KHR_xmp_json_ld") {
				return fixed
			}
			f = meaningful
		}
	}
	return f
}

// A space is where entities that always show and move together lie.
type space struct {
	frame  world.ID
	scenes world.JSON // where there is no frame
}

// gather sorts the plain entities that show a mesh by their space and by a key, in order of first appearance.
func gather[K comparable](e *editor, h hierarchy, key func(*node) (K, bool)) [][]*node {
	type bin struct {
		space
		key K
	}
	var groups [][]*node
	numbers, scenes := map[bin]int{}, make([]world.JSON, len(h.nodes))
	for scene := range e.Items(world.Scene) {
		for _, root := range e.Roots(scene) {
			scenes[root] += world.Int(scene) + " "
		}
	}
	for _, n := range h.order {
		// What is in no scene, and in no frame, is a library's, whose parts are used one by one.
		if n.freedom != plain || n.mesh == world.None || n.frame == world.None && scenes[n.root] == "" {
			continue
		}
		if k, ok := key(n); ok {
			b := bin{space{n.frame, scenes[n.root]}, k}
			if _, seen := numbers[b]; !seen {
				numbers[b], groups = len(groups), append(groups, nil)
			}
			groups[numbers[b]] = append(groups[numbers[b]], n)
		}
	}
	return groups
}

// replace spawns the entity that is to draw what a group from gather drew, and takes their meshes from them.
func (e *editor) replace(group []*node, mesh world.ID) world.ID {
	e.begin()
	var entity world.ID
	if first := group[0]; first.frame == world.None {
		entity = e.SpawnIn("", e.ScenesOf(first.root)...)
	} else {
		entity = e.Spawn("", first.frame)
	}
	e.Set(entity, "mesh", world.Int(mesh))
	var sources []string
	for _, n := range group {
		sources = append(sources, e.Sources(world.Node, n.id)...)
		e.Remove(n.id, "mesh")
	}
	e.AddSources(world.Node, entity, sources...)
	return entity
}

// removeEmptied despawns the plain entities with no name that the pass has left with no mesh and no children. Had says,
// by ID, which had either before.
func (e *editor) removeEmptied(h hierarchy, had []bool) {
	for _, n := range h.order {
		if had[n.id] && n.freedom == plain && e.Get(n.id, "name") == "" && !e.occupied(n.id) {
			e.Despawn(n.id)
			e.ctx.Log.Drop("emptied entities with no name", 1)
		}
	}
}

func (e *editor) occupied(id world.ID) bool {
	return e.Get(id, "mesh") != "" || len(e.Children(id)) > 0
}

// occupancy is for removeEmptied.
func (e *editor) occupancy() []bool {
	had := make([]bool, e.Len(world.Node))
	for id := range e.Items(world.Node) {
		had[id] = e.occupied(id)
	}
	return had
}
