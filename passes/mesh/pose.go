package mesh

import (
	"math"

	"github.com/galley/galley/passes/world"
)

type vector = [3]float64

func dot(a, b vector) float64 { return float64(a[0]*b[0]) + float64(a[1]*b[1]) + float64(a[2]*b[2]) }

func cross(a, b vector) vector {
	return vector{
		float64(a[1]*b[2]) - float64(a[2]*b[1]), float64(a[2]*b[0]) - float64(a[0]*b[2]), float64(a[0]*b[1]) - float64(a[1]*b[0]),
	}
}

func scaled(v vector, by float64) vector {
	return vector{float64(v[0] * by), float64(v[1] * by), float64(v[2] * by)}
}

func axes(m *world.Matrix) (x, y, z vector) { return vector(m[0:]), vector(m[4:]), vector(m[8:]) }

func determinant(m *world.Matrix) float64 {
	x, y, z := axes(m)
	return dot(x, cross(y, z))
}

// A pose is a transform as an entity or an instance holds it.
type pose struct {
	translation vector
	rotation    [4]float64
	scale       vector
}

func restPose() pose { return pose{rotation: [4]float64{3: 1}, scale: vector{1, 1, 1}} }

func (p pose) matrix() world.Matrix { return world.Compose(p.translation, p.rotation, p.scale) }

// decompose returns the pose for a transform, unless it shears or has no volume.
func decompose(m *world.Matrix) (pose, bool) {
	det := determinant(m)
	if det == 0 || math.IsNaN(det) || math.IsInf(det, 0) {
		return pose{}, false
	}
	p := pose{translation: vector(m[12:])}
	var r [3]vector
	r[0], r[1], r[2] = axes(m)
	for i := range r {
		if p.scale[i] = math.Sqrt(dot(r[i], r[i])); i == 0 && det < 0 {
			p.scale[i] = -p.scale[i]
		}
		r[i] = scaled(r[i], 1/p.scale[i])
	}
	const square = 2e-6 // what 32-bit quaternions leave
	if max(math.Abs(dot(r[0], r[1])), math.Abs(dot(r[1], r[2])), math.Abs(dot(r[0], r[2]))) > square {
		return pose{}, false
	}
	p.rotation = unitQuaternion(world.Quaternion(r))
	return p, true
}

func unitQuaternion(q [4]float64) [4]float64 {
	length := math.Sqrt(dot(vector(q[:]), vector(q[:])) + float64(q[3]*q[3]))
	if length == 0 {
		return restPose().rotation
	}
	return [4]float64{q[0] / length, q[1] / length, q[2] / length, q[3] / length}
}

// setPose replaces an entity's transform.
func (e *editor) setPose(entity world.ID, p pose) {
	set := func(name string, differs bool, values []float64) {
		if differs {
			e.Set(entity, name, world.Floats(values...))
		} else {
			e.Remove(entity, name)
		}
	}
	rest := restPose()
	e.Remove(entity, "matrix")
	set("translation", p.translation != rest.translation, p.translation[:])
	set("rotation", p.rotation != rest.rotation, p.rotation[:])
	set("scale", p.scale != rest.scale, p.scale[:])
}
