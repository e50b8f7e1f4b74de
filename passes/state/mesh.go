package state

import (
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/passes/world"
)

const variantsExtension = "KHR_materials_variants"

// meshes tracks what becomes of each mesh. Entities in different scopes may need different meshes out of one; those
// share their data.
type meshes struct {
	original map[world.ID]world.JSON // of each mesh that has been replaced; absent for one with no state
	outcomes map[meshInScope]outcome
	ids      map[meshAs]world.ID
	taken    map[world.ID]bool // the mesh's own ID has gone to one outcome
	visited  map[world.ID]bool // lower levels of detail
}

type meshInScope struct {
	mesh  world.ID
	scope *scope
}

type meshAs struct {
	mesh   world.ID
	result world.JSON
}

// An outcome is a resolved mesh, absent when it goes, and a counter for each primitive that it lost.
type outcome struct {
	mesh     world.JSON
	counters []string
}

// visit reports whether a lower level of detail has been visited before.
func (m *meshes) visit(e world.ID) bool {
	seen := m.visited[e]
	put(&m.visited, e, true)
	return seen
}

func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func meshHasState(mesh world.JSON) bool {
	return strings.Contains(string(mesh), `"galley"`) || strings.Contains(string(mesh), variantsExtension)
}

func (r *resolver) resolveMeshOf(e world.ID, here *place) error {
	id := r.w.Get(e, "mesh").ID()
	if id == world.None {
		return nil
	}
	if b := here.scope.find(VariantKey); b != nil && b.value != "" && !here.gone && !r.waiting && !slices.Contains(b.Domain(), b.value) {
		return errNoValue(VariantKey, b.value, b.Domain())
	}
	resolved, err := r.resolveMesh(id, here.scope, here.gone)
	if here.gone = here.gone || resolved == world.None; !here.gone && resolved != id {
		r.w.Set(e, "mesh", world.Int(resolved))
	}
	return err
}

// resolveMesh returns the mesh that stands for another in a scope, or None. For an entity that goes, it only checks.
func (r *resolver) resolveMesh(id world.ID, s *scope, gone bool) (world.ID, error) {
	m, w := &r.meshes, r.w
	original, known := m.original[id]
	if !known {
		if original = w.Item(world.Mesh, id); !meshHasState(original) {
			original = ""
		}
		put(&m.original, id, original)
	}
	if original == "" {
		return id, nil
	}
	result, known := m.outcomes[meshInScope{id, s}]
	if !known {
		var err error
		if result, err = r.reduceMesh(original, s); err != nil {
			return id, within(w.Describe(world.Mesh, id), err)
		}
		put(&m.outcomes, meshInScope{id, s}, result)
	}
	if resolved, known := m.ids[meshAs{id, result.mesh}]; known || gone {
		return resolved, nil
	}
	for _, counter := range result.counters {
		r.log.Count(counter, 1)
	}
	resolved := id
	if result.mesh == "" {
		resolved = world.None
	} else if m.taken[id] {
		resolved = w.Add(world.Mesh, result.mesh)
		w.AddSources(world.Mesh, resolved, w.Sources(world.Mesh, id)...)
	} else {
		w.SetItem(world.Mesh, id, result.mesh)
		put(&m.taken, id, true)
	}
	put(&m.ids, meshAs{id, result.mesh}, resolved)
	return resolved, nil
}

// reduceObject returns a mesh or a primitive with its condition reduced, or absent when it goes, and that condition.
func (r *resolver) reduceObject(object world.JSON, s *scope) (reduced, when world.JSON, err error) {
	own := world.Unwrap(object.Get("extras", "galley"))
	if when = own.Get("when"); when == "" {
		return object, "", nil
	}
	result, err := r.reduce(s, when)
	if err != nil || result.never {
		return "", when, err
	}
	return object.WithPath(own.With("when", result.left).NonEmpty(), "extras", "galley"), when, nil
}

func (r *resolver) reduceMesh(original world.JSON, s *scope) (result outcome, err error) {
	mesh, _, err := r.reduceObject(original, s)
	if err != nil {
		return result, err
	}
	var kept []world.JSON
	for i, before := range original.Get("primitives").Elements() {
		primitive, when, err := r.reduceObject(before, s)
		if err != nil {
			return result, within(fmt.Sprintf("primitive %d", i), err)
		}
		if primitive != "" {
			kept = append(kept, r.chooseMaterial(primitive, s))
		} else {
			result.counters = append(result.counters, r.blame(when, s)+" primitives dropped")
		}
	}
	if mesh != "" && len(kept) > 0 {
		result.mesh = mesh.With("primitives", world.List(kept...))
	}
	return result, nil
}

// blame returns "axis=value" for the first axis that makes a condition false.
func (r *resolver) blame(when world.JSON, s *scope) string {
	c, _ := ParseCondition([]byte(when)) // reduce has parsed it
	values := r.values(s)
	for _, clause := range c {
		for _, literal := range clause {
			if (Condition{{literal}}).Reduce(values).Never() {
				return literal.Key + "=" + values(literal.Key)[0]
			}
		}
	}
	return "impossible"
}

func (r *resolver) chooseMaterial(primitive world.JSON, s *scope) world.JSON {
	b := s.find(VariantKey)
	if b == nil || b.value == "" {
		return primitive
	}
	r.chosen = true
	for _, mapping := range primitive.Get("extensions", variantsExtension, "mappings").Elements() {
		for _, variant := range mapping.Get("variants").Elements() {
			if r.w.Item(world.Variant, variant.ID()).Get("name").Text() == b.value {
				primitive = primitive.With("material", mapping.Get("material"))
			}
		}
	}
	return primitive.WithPath("", "extensions", variantsExtension)
}

// finishMeshes resolves the meshes that no entity shows.
func (r *resolver) finishMeshes(spare []world.ID) error {
	for _, id := range spare {
		if resolved, err := r.resolveMesh(id, r.global, false); err != nil {
			return err
		} else if resolved == world.None {
			r.w.Delete(world.Mesh, id)
			r.log.Drop(world.Mesh.String(), 1)
		}
	}
	return nil
}
