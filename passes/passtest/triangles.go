package passtest

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/galley/galley/passes/world"
)

// A Triangle is one that a scene shows, wound counter-clockwise from its front.
type Triangle struct {
	Corners [3][3]float64
	UV      [3][2]float32
	Look    string // its scene and its material, apart from names, indices and images
}

// Triangles returns what a world's scenes show, in world space and at rest. It leaves out compressed primitives, and
// triangles with two corners in one place.
func Triangles(w *world.World) ([]Triangle, error) {
	var all []Triangle
	globals := w.Globals()
	for number, scene := range w.IDs(world.Scene) {
		for _, root := range w.Roots(scene) {
			for _, e := range w.Subtree(root) {
				placements, err := placementsOf(w, e, globals[e])
				for _, primitive := range w.Item(world.Mesh, w.Get(e, "mesh").ID()).Get("primitives").Elements() {
					if err == nil {
						look := fmt.Sprint(number, lookOf(w.Item(world.Material, primitive.Get("material").ID())))
						all, err = appendPrimitive(all, w, primitive, placements, look)
					}
				}
				if err != nil && !errors.Is(err, world.ErrCompressed) {
					return nil, err
				}
			}
		}
	}
	return all, nil
}

func lookOf(material world.JSON) string {
	if !material.IsObject() {
		return string(material)
	}
	members, look := maps.Collect(material.Members()), ""
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if name != "name" && name != "index" {
			look += name + "(" + lookOf(members[name]) + ")"
		}
	}
	return look
}

func placementsOf(w *world.World, e world.ID, global world.Matrix) ([]world.Matrix, error) {
	if w.Get(e, "skin") != "" {
		global = world.Identity()
	}
	values, count := map[string][]float32{}, 0
	for name, accessor := range w.Get(e, "extensions").Get("EXT_mesh_gpu_instancing", "attributes").Members() {
		a, err := w.ReadAccessor(accessor.ID())
		if err != nil {
			return nil, err
		}
		values[name], count = a.Floats(), a.Count
	}
	placements := make([]world.Matrix, max(count, 1))
	for i := range placements {
		t, q, s := [3]float64{}, [4]float64{3: 1}, [3]float64{1, 1, 1}
		for name, out := range map[string][]float64{"TRANSLATION": t[:], "ROTATION": q[:], "SCALE": s[:]} {
			for c := 0; c < len(out) && values[name] != nil; c++ {
				out[c] = float64(values[name][i*len(out)+c])
			}
		}
		placements[i] = global.Mul(world.Compose(t, q, s))
	}
	return placements, nil
}

func appendPrimitive(all []Triangle, w *world.World, primitive world.JSON, placements []world.Matrix, look string) ([]Triangle, error) {
	var arrays [3]world.Array
	for i, accessor := range []world.JSON{primitive.Get("attributes", "POSITION"), primitive.Get("attributes", "TEXCOORD_0"), primitive.Get("indices")} {
		if accessor != "" {
			var err error
			if arrays[i], err = w.ReadAccessor(accessor.ID()); err != nil {
				return all, err
			}
		}
	}
	positions, uv, indices := arrays[0].Floats(), arrays[1].Floats(), arrays[2].Uints()
	for i := 0; arrays[2].Count == 0 && i < arrays[0].Count; i++ {
		indices = append(indices, uint32(i))
	}
	for _, m := range placements {
		mirrored := m.Mirrors()
		for i := 0; i+2 < len(indices) && len(positions) > 0; i++ {
			corners := [3]uint32(indices[i:])
			switch primitive.Get("mode") {
			case "", "4":
				i += 2
			case "5": // a strip
				corners[1], corners[2] = corners[1+i%2], corners[2-i%2]
			case "6": // a fan
				corners[0] = indices[0]
			default:
				return all, nil
			}
			if mirrored {
				corners[1], corners[2] = corners[2], corners[1]
			}
			t := Triangle{Look: look}
			for c, v := range corners {
				t.Corners[c] = m.Point([3]float64{float64(positions[3*v]), float64(positions[3*v+1]), float64(positions[3*v+2])})
				if len(uv) > 0 {
					t.UV[c] = [2]float32(uv[2*v:])
				}
			}
			at := func(c int) [3]float32 { return [3]float32(positions[3*corners[c]:]) }
			if at(0) != at(1) && at(1) != at(2) && at(0) != at(2) {
				all = append(all, t)
			}
		}
	}
	return all, nil
}

// SameTriangles returns an error unless the two lists hold the same triangles, in any order. Tolerance is a share of the
// largest coordinate.
func SameTriangles(before, after []Triangle, tolerance float64) error {
	if len(before) != len(after) {
		return fmt.Errorf("%d triangles became %d", len(before), len(after))
	}
	largest := 1e-9
	for _, t := range before {
		for i := range 9 {
			largest = max(largest, math.Abs(t.Corners[i/3][i%3]))
		}
	}
	near := tolerance * largest
	// Triangles are found by a sum of their coordinates, weighted so that a regular grid does not collide.
	cell := func(t Triangle) int64 {
		sum := 0.0
		for _, p := range t.Corners {
			sum += p[0] + 0.7548*p[1] + 0.5698*p[2]
		}
		return int64(math.Floor(sum / (9 * near)))
	}
	left := map[int64][]Triangle{}
	for _, t := range after {
		left[cell(t)] = append(left[cell(t)], t)
	}
next:
	for _, t := range before {
		for _, c := range []int64{cell(t), cell(t) - 1, cell(t) + 1} {
			if i := slices.IndexFunc(left[c], func(u Triangle) bool { return t.matches(u, near, tolerance) }); i >= 0 {
				left[c] = slices.Delete(left[c], i, i+1)
				continue next
			}
		}
		return fmt.Errorf("the triangle %v is gone", t)
	}
	return nil
}

func (t Triangle) matches(u Triangle, near, nearUV float64) bool {
	for turn := 0; turn < 3 && t.Look == u.Look; turn++ {
		same := true
		for i := 0; i < 9 && same; i++ {
			a, b := i/3, (i/3+turn)%3
			same = math.Abs(t.Corners[a][i%3]-u.Corners[b][i%3]) <= near && math.Abs(float64(t.UV[a][i%2]-u.UV[b][i%2])) <= nearUV
		}
		if same {
			return true
		}
	}
	return false
}
