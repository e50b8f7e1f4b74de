package mesh

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// Join returns the pass join.
func Join() *passes.Pass {
	return &passes.Pass{
		Name:    "join",
		Version: "1",
		Doc: "Merges primitives that have the same material, attributes and condition, to save draw calls: within each mesh, and " +
			"across entities that always show and move together. An entity with a name stays, without its mesh; " +
			"prune{empty=true} removes it.",
		Options: []passes.Option{
			{Name: "keep-named", Type: passes.Bool, Doc: "Leave an entity that has a name its own mesh."},
		},
		Contract:     passes.Contract{Provides: []string{"mesh"}, Removes: []string{"mesh"}, Modifies: geometryNames(), Despawns: true},
		Approximates: "vertices that move to another entity are rounded to 32-bit floats",
		World:        editing(join),
	}
}

func join(e *editor) error {
	h, b, had := e.hierarchy(), e.baker(), e.occupancy()
	groups := gather(e, h, func(n *node) (struct{}, bool) {
		mesh := e.Item(world.Mesh, n.mesh)
		kept := e.ctx.Options.Bool("keep-named") && e.Get(n.id, "name") != "" || mesh.Get("extras") != "" || mesh.Get("extensions") != ""
		return struct{}{}, !kept && b.bakeable(n) && b.meshes[n.mesh][0].json.Get("targets") == ""
	})
	groups = slices.DeleteFunc(groups, func(group []*node) bool { return !b.worthJoining(group) })
	for _, n := range slices.Concat(groups...) {
		b.reserve(n.mesh)
	}
	if b.err != nil {
		return b.err
	}
	meshes, moved := e.IDs(world.Mesh), map[world.ID]bool{}
	for _, group := range groups {
		var list []primitive
		var sources []string
		for _, n := range group {
			for _, p := range b.meshes[n.mesh] {
				list = append(list, bake(p, &n.relative))
			}
			sources, moved[n.mesh] = append(sources, e.Sources(world.Mesh, n.mesh)...), true
		}
		e.begin()
		mesh := e.Add(world.Mesh, e.withPrimitives("", e.merge(list)))
		e.AddSources(world.Mesh, mesh, sources...)
		e.replace(group, mesh)
	}
	e.removeEmptied(h, had)
	for _, mesh := range e.Column("mesh") {
		delete(moved, mesh.ID())
	}
	for _, id := range meshes {
		mesh := e.Item(world.Mesh, id)
		if moved[id] || len(mesh.Get("primitives").Slice()) < 2 {
			continue
		}
		list, err := e.readMesh(id, map[world.JSON]vertices{})
		if unlessLeftAlone(err) != nil {
			return err
		}
		if merged := e.merge(list); len(merged) < len(list) {
			e.SetItem(world.Mesh, id, e.withPrimitives(mesh, merged))
		}
	}
	return nil
}

// worthJoining reports whether two entities of a group have primitives that can be one.
func (b *baker) worthJoining(group []*node) bool {
	holders := map[string]world.ID{}
	for _, n := range group {
		for _, p := range b.meshes[n.mesh] {
			key := joinKey(&p)
			if holder, seen := holders[key]; seen && holder != n.id && key != "" {
				return true
			}
			holders[key] = n.id
		}
	}
	return false
}

// joinKey is equal for primitives that can be one, and empty for one that must stay alone.
func joinKey(p *primitive) string {
	mode := min(p.mode, triangles)
	whole := p.mode == points || p.mode == lines && len(p.indices)%2 == 0 || p.mode == triangles && len(p.indices)%3 == 0 ||
		(p.mode == triangleStrip || p.mode == triangleFan) && len(p.indices) >= 3
	if !whole {
		return ""
	}
	parts := make([]string, len(p.vertices))
	for i, s := range p.vertices {
		if spatial(s.name) { // these become floats where they differ
			s.Component, s.Normalized = world.Float32, false
		}
		parts[i] = fmt.Sprintln(s.target, s.name, s.Type, s.Component, s.Normalized)
	}
	slices.Sort(parts)
	return fmt.Sprint(mode, strings.Join(parts, ""), sorted(p.json.With("attributes", "").With("targets", "").With("indices", "").With("mode", "")))
}

// merge returns one primitive for each key, in order of first appearance.
func (e *editor) merge(list []primitive) []primitive {
	var sets [][]primitive
	numbers := map[string]int{}
	for i := range list {
		key := cmp.Or(joinKey(&list[i]), fmt.Sprint("alone ", i))
		if _, seen := numbers[key]; !seen {
			numbers[key], sets = len(sets), append(sets, nil)
		}
		sets[numbers[key]] = append(sets[numbers[key]], list[i])
	}
	merged := make([]primitive, len(sets))
	for i, set := range sets {
		if merged[i] = set[0]; len(set) > 1 {
			merged[i] = e.concatenate(set)
		}
	}
	e.ctx.Log.Count("draw calls saved", len(list)-len(merged))
	return merged
}

func (e *editor) concatenate(set []primitive) primitive {
	e.begin()
	var indices []uint32
	var indexed []world.ID
	count := 0
	for i := range set {
		p := &set[i]
		p.unstrip()
		renumber(p)
		indices = slices.Grow(indices, len(p.indices))
		for _, v := range p.indices {
			indices = append(indices, v+uint32(count))
		}
		count, indexed = count+p.vertices.count(), append(indexed, p.indexed)
	}
	distinct := func(ids []world.ID) []world.ID { slices.Sort(ids); return slices.Compact(ids) }
	out := primitive{json: set[0].json, mode: set[0].mode, vertices: slices.Clone(set[0].vertices), indices: indices}
	out.indexed = e.AddAccessor(world.IndexArray(indices), world.Indices, false, distinct(indexed)...)
	for i := range out.vertices {
		s := &out.vertices[i]
		mixed := slices.ContainsFunc(set, func(p primitive) bool {
			other := p.vertices.find(s.name, s.target)
			return other.Component != s.Component || other.Normalized != s.Normalized
		})
		if mixed {
			s.Component, s.Normalized = world.Float32, false
		}
		s.Data, s.Count = make([]byte, 0, count*s.ElementSize()), count
		from := make([]world.ID, len(set))
		for j, p := range set {
			part := *p.vertices.find(s.name, s.target)
			if from[j] = part.accessor; mixed {
				part.Array = world.FloatArray(part.Type, part.Floats())
			}
			s.Data = append(s.Data, part.Data...)
		}
		s.accessor, s.changed = e.AddAccessor(s.Array, world.Vertices, s.name == "POSITION", distinct(from)...), false
	}
	return out
}
