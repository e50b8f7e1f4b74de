package main

import "math"

// The town is a square of 48 metres. The streets are at height 0, and the quay runs from west to east.
const (
	edge    = 24
	quay    = 4
	seaTop  = -1.2
	bedrock = -4
)

// hills is the height of the ground, which rises behind the town wall but for the road from the gate.
func hills(x, z float64) float64 {
	rise := max(0, -z-15) / 9 * min(1, max(0, math.Abs(x)-2)/7)
	return rise * (3.4 + 1.8*math.Sin(x/4.5+4) + noise(int(x), int(z)))
}

// field lays a grid of triangles over the square between two lines, and closes its sides down to the bedrock.
func field(m *model, from, to float64, side material, height func(x, z float64) float64, paint func(x, z float64, half int) material) {
	const step = 2
	point := func(x, z float64) vec { return vec{x, height(x, z), z} }
	skirt := func(a, b vec) { m.face(side, vec{a[0], bedrock, a[2]}, vec{b[0], bedrock, b[2]}, b, a) }
	for z := from; z < to; z += step {
		for x := -float64(edge); x < edge; x += step {
			corners := []vec{point(x, z+step), point(x+step, z+step), point(x+step, z), point(x, z)}
			first := int(noise(int(x), int(z), 1) * 2)
			m.face(paint(x, z, 0), corners[first], corners[first+1], corners[first+2])
			m.face(paint(x, z, 1), corners[first+2], corners[(first+3)%4], corners[first])
			for i, outer := range []bool{z+step == edge, x+step == edge, z == -edge, x == -edge} {
				if outer {
					skirt(corners[i], corners[(i+1)%4])
				}
			}
		}
	}
}

func land(m *model) {
	field(m, -edge, quay, earth, hills, func(x, z float64, half int) material {
		switch road := x >= -2 && x < 2; {
		case z >= -4, road && z >= -14, x >= -6 && x < 6 && z >= -10:
			return paving
		case road:
			return sand
		case noise(int(x), int(z), half, 2) < 0.4:
			return meadow
		}
		return grass
	})
	m.box(granite, vec{0, bedrock, quay + 0.2}, 2*edge, -bedrock-0.2, 0.4)
	for x := -edge + 1.0; x < edge; x += 2 {
		m.box(stone, vec{x, -0.2, quay + 0.15}, 1.92, 0.32, 0.8)
	}
}

func sea(m *model) {
	swell := func(x, z float64) float64 { return seaTop + 0.3*noise(int(x), int(z), 3) - 0.15 }
	field(m, quay, edge, water, swell, func(x, z float64, half int) material {
		if noise(int(x), int(z), half, 4)*22 > z-2 {
			return shallows
		}
		return water
	})
}

func sky(m *model) {
	m.part("sun", "day").light = &light{colour: 0xfff1d8, intensity: 2.3, at: vec{2.5, 7, 5}}
	m.part("moon", "night").light = &light{colour: 0x9db8ff, intensity: 0.6, at: vec{-4, 7, 3}}
}

func pine(m *model) {
	m.lathe(timber, vec{}, 5, 0.22, -2, 0.18, 1)
	m.lathe(needles, vec{}, 7, 1.3, 0.9, 0.55, 2.2, 1, 2.2, 0.35, 3.3, 0.7, 3.3, 0, 4.6)
}

func oak(m *model) {
	m.lathe(timber, vec{}, 5, 0.3, 0, 0.18, 1.8)
	m.lathe(leaves, vec{0, 1.4, 0}, 7, 0.5, 0, 1.3, 0.7, 1.25, 1.6, 0.5, 2.3)
	m.lathe(meadow, vec{0.8, 1.3, 0.5}, 6, 0.3, 0, 0.8, 0.45, 0.75, 1, 0.3, 1.4)
}

func rock(m *model) {
	m.lathe(granite, vec{}, 6, 1, -0.6, 0.95, 0.35, 0.6, 0.8)
	m.lathe(granite, vec{0.8, 0, 0.45}, 5, 0.6, -0.6, 0.55, 0.2, 0.3, 0.45)
}
