package main

func post(m *model) { m.lathe(iron, vec{}, 6, 0.2, 0, 0.14, 0.4, 0.06, 0.5, 0.05, 2.3, 0.16, 2.4) }

func lantern(m *model) {
	m.lathe(iron, vec{0, 0.42, 0}, 4, 0.36, 0, 0, 0.26)
	m.part("unlit", "day")
	m.lathe(white, vec{}, 4, 0.17, 0, 0.27, 0.42)
	m.part("flame", "night")
	m.lathe(glow, vec{}, 4, 0.17, 0, 0.27, 0.42)
	m.part("lamplight", "night").light = &light{colour: 0xffb860, intensity: 16, reach: 9, at: vec{0, 0.2, 0}}
}

func stall(m *model) {
	m.box(wood, vec{}, 2.2, 0.8, 1.1)
	for _, x := range []float64{-1.1, 1.1} {
		m.box(timber, vec{x, 0, 0.6}, 0.1, 1.9, 0.1)
		m.box(timber, vec{x, 0, -0.6}, 0.1, 2.3, 0.1)
	}
	for i := range 7 {
		left, right, cloth := -1.4+0.4*float64(i), -1+0.4*float64(i), []material{plaster, white}[i%2]
		m.sheet(cloth, vec{left, 1.85, 0.9}, vec{right, 1.85, 0.9}, vec{right, 2.4, -0.8})
		m.sheet(cloth, vec{left, 1.85, 0.9}, vec{right, 2.4, -0.8}, vec{left, 2.4, -0.8})
		m.sheet(cloth, vec{left, 1.85, 0.9}, vec{left + 0.2, 1.6, 0.9}, vec{right, 1.85, 0.9})
	}
	for i, fruit := range []material{red, gold, leaves} {
		m.lathe(fruit, vec{0.7 * float64(i-1), 0.8, 0.15}, 6, 0.3, 0, 0.2, 0.2, 0, 0.28)
	}
}

func pier(m *model) {
	for i := range 20 {
		m.box(wood, vec{0.12 * noise(i), -0.2, 0.25 + 0.5*float64(i)}, 2.6, 0.14, 0.44)
	}
	for _, x := range []float64{-1.25, 1.35} {
		m.box(timber, vec{x * 0.7, -0.4, 5}, 0.2, 0.2, 10)
		for z := 0.8; z < 10; z += 3 {
			m.lathe(timber, vec{x, -2, z}, 6, 0.17, 0, 0.17, 2.4)
		}
	}
}

func barrel(m *model) {
	m.lathe(wood, vec{}, 8, 0.3, 0, 0.38, 0.3, 0.38, 0.6, 0.3, 0.9)
	for _, y := range []float64{0.24, 0.6} {
		m.lathe(iron, vec{0, y, 0}, 8, 0.39, 0, 0.39, 0.06)
	}
}

func crate(m *model) {
	m.box(wood, vec{}, 0.8, 0.8, 0.8)
	for turn := 0.0; turn < 360; turn += 90 {
		m.at(vec{}, turn, func() { m.box(timber, vec{0.36, 0, 0.36}, 0.12, 0.82, 0.12) })
	}
}

// hull draws a boat that points to the sea and floats at height 0.
func hull(m *model, paint material, length, beam, side float64) {
	ring := func(y, size float64) []vec {
		x, z := size*beam/2, (0.5+size/2)*length/2
		return []vec{{0, y, z}, {x * 0.8, y, z * 0.5}, {x, y, -z * 0.2}, {x * 0.7, y, -z}, {-x * 0.7, y, -z}, {-x, y, -z * 0.2}, {-x * 0.8, y, z * 0.5}}
	}
	m.band(paint, ring(-0.3, 0.55), ring(side*0.75, 0.97))
	m.band(white, ring(side*0.75, 0.97), ring(side, 1))
	m.band(white, ring(side, 1), ring(side, 0.85))
	m.band(wood, ring(side, 0.85), ring(side*0.55, 0.75))
	m.face(wood, ring(side*0.55, 0.75)...)
}

func rowboat(m *model) {
	hull(m, plaster, 3, 1.4, 0.5)
	m.box(timber, vec{0, 0.36, -0.6}, 1.1, 0.08, 0.3)
	m.box(timber, vec{0, 0.36, 0.4}, 1, 0.08, 0.3)
}

func sloop(m *model) {
	hull(m, plaster, 6, 2.4, 0.9)
	m.box(white, vec{0, 0.5, -1.4}, 1.1, 0.7, 1.3)
	m.lathe(timber, vec{0, 0.5, 0.6}, 6, 0.1, 0, 0.06, 6.3)
	m.box(timber, vec{0, 1.5, -1}, 0.1, 0.1, 3.3)
	belly := vec{0.4, 2.9, -0.6}
	m.sheet(white, vec{0, 1.65, 0.5}, vec{0, 6.2, 0.5}, belly)
	m.sheet(white, vec{0, 6.2, 0.5}, vec{0, 1.65, -2.6}, belly)
	m.sheet(white, vec{0, 1.65, -2.6}, vec{0, 1.65, 0.5}, belly)
	m.sheet(plaster, vec{0, 1, 2.9}, vec{0, 5.6, 0.7}, vec{0.35, 1.4, 0.8})
	m.sheet(red, vec{0, 6.35, 0.6}, vec{0, 6.8, 0.6}, vec{0, 6.55, -0.4})
}

func buoy(m *model) {
	m.lathe(red, vec{}, 8, 0.3, -0.3, 0.5, 0.15, 0.1, 0.7, 0.04, 1.8)
	m.sheet(gold, vec{0, 1.3, 0}, vec{0.8, 1.55, 0}, vec{0, 1.8, 0})
}

func waypoint(m *model) { m.lathe(gizmo, vec{}, 4, 0, 0, 0.2, 0.4, 0, 0.6) }
