package mesh

import (
	"fmt"
	"math"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/world"
)

// maxBakedBytes bounds the copies of meshes that one pass makes. A GLB file cannot hold more than 4 GiB in all.
const maxBakedBytes = 2 << 30

// A baker decodes the meshes that may take on a transform, each once.
type baker struct {
	*editor
	meshes map[world.ID][]primitive // nil for one that may not
	bytes  int
	err    error
}

func (e *editor) baker() *baker { return &baker{editor: e, meshes: map[world.ID][]primitive{}} }

// bakeable reports whether an entity's mesh can be moved into its frame.
func (b *baker) bakeable(n *node) bool {
	list, seen := b.meshes[n.mesh]
	if !seen && b.err == nil {
		var err error
		list, err = b.readMesh(n.mesh, nil)
		b.meshes[n.mesh], b.err = list, unlessLeftAlone(err)
	}
	det := determinant(&n.relative)
	return list != nil && det != 0 && !math.IsNaN(det) && !math.IsInf(det, 0) && (n.relative == world.Identity() || !b.hasVolume(list))
}

// hasVolume reports whether a material gives a thickness in the units of the mesh, which must then stay as they are.
func (e *editor) hasVolume(list []primitive) bool {
	return slices.Contains(e.pins.Used(), "KHR_materials_volume") && slices.ContainsFunc(list, func(p primitive) bool {
		return e.anyMaterial(p.json, func(material world.JSON) bool { return material.Get("extensions", "KHR_materials_volume") != "" })
	})
}

// reserve counts one more copy of a mesh against the limit.
func (b *baker) reserve(mesh world.ID) {
	for _, p := range b.meshes[mesh] {
		b.bytes += 4 * len(p.indices)
		for _, s := range p.vertices {
			b.bytes += 4 * s.Width() * min(s.Count, len(p.indices))
		}
	}
	if b.bytes > maxBakedBytes && b.err == nil {
		b.err = &diag.Error{
			Message: fmt.Sprintf("a copy of each mesh for each placement would take more than %d bytes", maxBakedBytes),
			Help:    "put the pass instance first, so that a mesh which is placed many times is stored once",
		}
	}
}

// bake returns a primitive under a transform. A mirror turns its triangles and tangents over.
func bake(p primitive, m *world.Matrix) primitive {
	if len(p.indices) < p.vertices.count() && renumber(&p) { // the rest belong to other primitives
		p.changed = true
	}
	if *m == world.Identity() {
		return p
	}
	sign := math.Copysign(1, determinant(m))
	x, y, z := axes(m)
	linear := [3]vector{x, y, z}
	inverse := [3]vector{scaled(cross(y, z), sign), scaled(cross(z, x), sign), scaled(cross(x, y), sign)} // transposed, up to scale
	p.vertices = slices.Clone(p.vertices)
	var lengths [2][]float64 // of each normal and tangent, by which their morph targets are divided too
	for i := range p.vertices {
		s := &p.vertices[i]
		if !spatial(s.name) {
			continue
		}
		values := s.Floats()
		switch s.name {
		case "NORMAL":
			lengths[0] = turn(values, s.Width(), &inverse, lengths[0])
		case "TANGENT":
			lengths[1] = turn(values, s.Width(), &linear, lengths[1])
			for w := 3; s.target == 0 && w < len(values); w += 4 {
				values[w] *= float32(sign)
			}
		default:
			var offset vector
			if s.target == 0 {
				offset = vector(m[12:])
			}
			for at := 0; at < len(values); at += 3 {
				for c, v := range apply(&linear, values[at:]) {
					values[at+c] = float32(v + offset[c])
				}
			}
		}
		s.Array, s.changed = world.FloatArray(s.Type, values), true
	}
	if sign < 0 && p.mode >= triangles {
		p.unstrip()
		p.indices, p.changed = slices.Clone(p.indices), true
		for t := p.indices; len(t) >= 3; t = t[3:] {
			t[1], t[2] = t[2], t[1]
		}
	}
	return p
}

func apply(m *[3]vector, v []float32) vector {
	x, y, z := scaled(m[0], float64(v[0])), scaled(m[1], float64(v[1])), scaled(m[2], float64(v[2]))
	return vector{x[0] + y[0] + z[0], x[1] + y[1] + z[1], x[2] + y[2] + z[2]}
}

// turn transforms directions and divides each by its length, which it returns. Given lengths, it divides by those.
func turn(values []float32, width int, m *[3]vector, lengths []float64) []float64 {
	measure := lengths == nil
	if measure {
		lengths = make([]float64, len(values)/width)
	}
	for i := range lengths {
		v := apply(m, values[i*width:])
		if measure {
			lengths[i] = math.Sqrt(dot(v, v))
		}
		for c := 0; c < len(v) && lengths[i] > 0; c++ {
			values[i*width+c] = float32(v[c] / lengths[i])
		}
	}
	return lengths
}
