package main

import "math"

// A vec is a point in metres: x to the east, y up, z to the sea.
type vec [3]float64

func (v vec) plus(w vec) vec  { return vec{v[0] + w[0], v[1] + w[1], v[2] + w[2]} }
func (v vec) minus(w vec) vec { return vec{v[0] - w[0], v[1] - w[1], v[2] - w[2]} }

// A model is a few parts, each of flat triangles sorted by material. Shapes go into the last part.
type model struct {
	parts []*part
	frame func(vec) vec // nil for the model's own
}

type part struct {
	name     string
	time     string // "day" or "night" for a part that shows only then
	surfaces []*surface
	light    *light
}

type surface struct {
	material material
	corners  []vec
}

// A light is a point light, or a directional one when it has no range.
type light struct {
	colour           uint32
	intensity, reach float64
	at               vec // for a directional light, where it shines from
}

func (m *model) part(name, time string) *part {
	m.parts = append(m.parts, &part{name: name, time: time})
	return m.parts[len(m.parts)-1]
}

// at draws with the origin moved, and turned about the vertical by some degrees.
func (m *model) at(origin vec, degrees float64, draw func()) {
	outer := m.frame
	sin, cos := math.Sincos(degrees * math.Pi / 180)
	m.frame = func(v vec) vec {
		v = origin.plus(vec{cos*v[0] + sin*v[2], v[1], cos*v[2] - sin*v[0]})
		if outer != nil {
			return outer(v)
		}
		return v
	}
	draw()
	m.frame = outer
}

// face adds a convex polygon, whose corners run anticlockwise as seen from outside.
func (m *model) face(paint material, corners ...vec) {
	p := m.parts[len(m.parts)-1]
	var s *surface
	for _, other := range p.surfaces {
		if other.material == paint {
			s = other
		}
	}
	if s == nil {
		s = &surface{material: paint}
		p.surfaces = append(p.surfaces, s)
	}
	for i := 2; i < len(corners); i++ {
		a, b, c := m.place(corners[0]), m.place(corners[i-1]), m.place(corners[i])
		if a != b && b != c && a != c {
			s.corners = append(s.corners, a, b, c)
		}
	}
}

// place snaps to a fine grid, so that processors which round differently write the same files.
func (m *model) place(v vec) vec {
	if m.frame != nil {
		v = m.frame(v)
	}
	return snap(v, 512)
}

func snap(v vec, steps float64) vec {
	for i := range v {
		v[i] = math.Floor(v[i]*steps+0.4937) / steps // not 0.5: round figures would fall on the edge
	}
	return v
}

// sheet adds a triangle that shows from both sides.
func (m *model) sheet(paint material, a, b, c vec) {
	m.face(paint, a, b, c)
	m.face(paint, c, b, a)
}

// band joins two rings, which run anticlockwise as seen from above.
func (m *model) band(paint material, lower, upper []vec) {
	for i := range lower {
		next := (i + 1) % len(lower)
		m.face(paint, lower[i], lower[next], upper[next], upper[i])
	}
}

// box stands a box on a point.
func (m *model) box(paint material, base vec, width, height, depth float64) {
	ring := func(y float64) []vec {
		x, z := width/2, depth/2
		return []vec{base.plus(vec{-x, y, z}), base.plus(vec{x, y, z}), base.plus(vec{x, y, -z}), base.plus(vec{-x, y, -z})}
	}
	m.band(paint, ring(0), ring(height))
	m.face(paint, ring(height)...)
}

// lathe turns an outline about the vertical. The outline is a radius and a height, in turn, from the bottom up.
func (m *model) lathe(paint material, base vec, sides int, outline ...float64) {
	var lower []vec
	for ; len(outline) > 0; outline = outline[2:] {
		ring := make([]vec, sides)
		for i := range ring {
			sin, cos := math.Sincos((float64(i) + 0.5) * 2 * math.Pi / float64(sides))
			ring[i] = base.plus(vec{outline[0] * sin, outline[1], outline[0] * cos})
		}
		m.band(paint, lower, ring)
		lower = ring
	}
	m.face(paint, lower...)
}

// pane hangs a rectangle that faces the sea, by the middle of its lower edge.
func (m *model) pane(paint material, base vec, width, height float64) {
	x := width / 2
	m.face(paint, base.plus(vec{-x, 0, 0}), base.plus(vec{x, 0, 0}), base.plus(vec{x, height, 0}), base.plus(vec{-x, height, 0}))
}

// roof puts a pitched roof, with a gable to the sea, on walls that end at a height.
func (m *model) roof(tiles, gable material, eaves, width, rise, depth float64) {
	const overhang, thickness = 0.3, 0.18
	x, z := width/2+overhang, depth/2+overhang
	low, ridge := eaves-overhang*rise/(width/2), eaves+rise
	for _, turn := range []float64{0, 180} {
		m.at(vec{}, turn, func() {
			m.face(gable, vec{-width / 2, eaves, depth / 2}, vec{width / 2, eaves, depth / 2}, vec{0, ridge, depth / 2})
			slope := func(lift float64) []vec {
				return []vec{{0, ridge + lift, z}, {x, low + lift, z}, {x, low + lift, -z}, {0, ridge + lift, -z}}
			}
			under := slope(0)
			m.band(tiles, under, slope(thickness))
			m.face(tiles, slope(thickness)...)
			m.face(tiles, under[3], under[2], under[1], under[0])
		})
	}
}
