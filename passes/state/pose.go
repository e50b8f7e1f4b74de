package state

import (
	"cmp"
	"fmt"
	"math"

	"github.com/galley/galley/passes/world"
)

// A Pose is where an entity stands. Any part may be absent.
type Pose struct {
	At, Rotation, Scale world.JSON
}

// Set checks and sets the part "at", "rotation" or "scale". One number scales every way alike, and a quaternion is
// brought to length 1.
func (p *Pose) Set(field string, value world.JSON) error {
	var v [4]float64
	switch field {
	case "at":
		if !value.Floats(v[:3]) {
			return fmt.Errorf(`"at" is three numbers, not %s`, value.Brief())
		}
		p.At = value
	case "rotation":
		ok := value.Floats(v[:])
		length := math.Sqrt(float64(v[0]*v[0]) + float64(v[1]*v[1]) + float64(v[2]*v[2]) + float64(v[3]*v[3]))
		const rounded, exact = 0.1, 1e-7 // people write 0.7 for a quarter turn
		if !ok || math.Abs(length-1) > rounded {
			return fmt.Errorf(`"rotation" is a quaternion of length 1, [x, y, z, w], not %s`, value.Brief())
		}
		if p.Rotation = value; math.Abs(length-1) > exact {
			p.Rotation = world.Floats(v[0]/length, v[1]/length, v[2]/length, v[3]/length)
		}
	default:
		if _, one := value.Float(); one {
			value = world.List(value, value, value)
		}
		if !value.Floats(v[:3]) {
			return fmt.Errorf(`"scale" is one number or three, not %s`, value.Brief())
		}
		p.Scale = value
	}
	return nil
}

// Apply gives an entity the parts that p has, and leaves it the others.
func (p Pose) Apply(w *world.World, e world.ID) {
	if p == (Pose{}) {
		return
	}
	if w.Get(e, "matrix") != "" {
		t, q, s := w.Local(e).Decompose()
		p = Pose{cmp.Or(p.At, world.Floats(t[:]...)), cmp.Or(p.Rotation, world.Floats(q[:]...)), cmp.Or(p.Scale, world.Floats(s[:]...))}
		w.Remove(e, "matrix")
	}
	for _, part := range [...]struct {
		name  string
		value world.JSON
	}{{"translation", p.At}, {"rotation", p.Rotation}, {"scale", p.Scale}} {
		if part.value != "" {
			w.Set(e, part.name, part.value)
		}
	}
}
