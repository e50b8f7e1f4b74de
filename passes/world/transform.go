package world

import "math"

// A Matrix is an affine transform, column by column, as in glTF.
//
// Each product in this file is converted to float64, which stops the compiler from fusing it into a sum on some
// processors and not on others.
type Matrix [16]float64

// Identity returns the transform that changes nothing.
func Identity() Matrix { return Matrix{0: 1, 5: 1, 10: 1, 15: 1} }

// Mul returns the transform that applies b and then m.
func (m Matrix) Mul(b Matrix) (out Matrix) {
	for i := range out {
		for k := range 4 {
			out[i] += float64(m[k*4+i%4] * b[i/4*4+k])
		}
	}
	return out
}

// Point transforms a position.
func (m Matrix) Point(p [3]float64) (out [3]float64) {
	for i := range out {
		out[i] = float64(m[i]*p[0]) + float64(m[4+i]*p[1]) + float64(m[8+i]*p[2]) + m[12+i]
	}
	return out
}

// Compose returns the transform that scales, then rotates by a quaternion, then translates.
func Compose(t [3]float64, q [4]float64, s [3]float64) Matrix {
	twice := func(a, b int) float64 { return float64(2 * q[a] * q[b]) }
	const x, y, z, w = 0, 1, 2, 3
	return Matrix{
		s[0] * (1 - twice(y, y) - twice(z, z)), s[0] * (twice(x, y) + twice(z, w)), s[0] * (twice(x, z) - twice(y, w)), 0,
		s[1] * (twice(x, y) - twice(z, w)), s[1] * (1 - twice(x, x) - twice(z, z)), s[1] * (twice(y, z) + twice(x, w)), 0,
		s[2] * (twice(x, z) + twice(y, w)), s[2] * (twice(y, z) - twice(x, w)), s[2] * (1 - twice(x, x) - twice(y, y)), 0,
		t[0], t[1], t[2], 1,
	}
}

// Decompose is the reverse of Compose, for a transform with no shear. A mirror becomes a negative scale in x.
func (m Matrix) Decompose() (t [3]float64, q [4]float64, s [3]float64) {
	var r [3][3]float64 // the rotation, by column
	for c := range r {
		x, y, z := m[4*c], m[4*c+1], m[4*c+2]
		if s[c] = math.Sqrt(float64(x*x) + float64(y*y) + float64(z*z)); c == 0 && m.Mirrors() {
			s[c] = -s[c]
		}
		if r[c][c] = 1; s[c] != 0 {
			r[c] = [3]float64{x / s[c], y / s[c], z / s[c]}
		}
	}
	q = Quaternion(r)
	length := math.Sqrt(float64(q[0]*q[0]) + float64(q[1]*q[1]) + float64(q[2]*q[2]) + float64(q[3]*q[3]))
	return [3]float64(m[12:15]), [4]float64{q[0] / length, q[1] / length, q[2] / length, q[3] / length}, s
}

// Quaternion returns the quaternion of a rotation that is given by column, not yet of unit length.
func Quaternion(r [3][3]float64) [4]float64 {
	// Each row is the quaternion times one of its own parts. The row of the largest part is the most exact.
	rows := [4][4]float64{
		{1 + r[0][0] - r[1][1] - r[2][2], r[0][1] + r[1][0], r[0][2] + r[2][0], r[1][2] - r[2][1]},
		{r[0][1] + r[1][0], 1 - r[0][0] + r[1][1] - r[2][2], r[1][2] + r[2][1], r[2][0] - r[0][2]},
		{r[0][2] + r[2][0], r[1][2] + r[2][1], 1 - r[0][0] - r[1][1] + r[2][2], r[0][1] - r[1][0]},
		{r[1][2] - r[2][1], r[2][0] - r[0][2], r[0][1] - r[1][0], 1 + r[0][0] + r[1][1] + r[2][2]},
	}
	best := 3
	for i := range rows {
		if rows[i][i] > rows[best][best] {
			best = i
		}
	}
	return rows[best]
}

// Mirrors reports whether m turns triangles over.
func (m Matrix) Mirrors() bool {
	minor := func(a, b, c, d int) float64 { return float64(m[a]*m[b]) - float64(m[c]*m[d]) }
	return float64(m[0]*minor(5, 10, 6, 9))-float64(m[4]*minor(1, 10, 2, 9))+float64(m[8]*minor(1, 6, 2, 5)) < 0
}

// Local returns an entity's transform within its parent.
func (w *World) Local(e ID) (m Matrix) {
	if w.Get(e, "matrix").Floats(m[:]) {
		return m
	}
	t, q, s := [3]float64{}, [4]float64{3: 1}, [3]float64{1, 1, 1}
	w.Get(e, "translation").Floats(t[:])
	w.Get(e, "rotation").Floats(q[:])
	w.Get(e, "scale").Floats(s[:])
	return Compose(t, q, s)
}

// Globals returns each entity's transform within the world, by ID.
func (w *World) Globals() []Matrix {
	all := make([]Matrix, w.Len(Node))
	for root := range w.Items(Node) {
		if w.Parent(root) != None {
			continue
		}
		for _, e := range w.Subtree(root) {
			if all[e] = w.Local(e); e != root {
				all[e] = all[w.Parent(e)].Mul(all[e])
			}
		}
	}
	return all
}
