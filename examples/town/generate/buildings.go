package main

// A window is on the wall that faces the sea, once the building is turned by some degrees.
type window struct {
	turn float64
	at   vec
}

// glaze frames windows, and gives the model two more parts: the panes by day, and the panes by night, most of them lit.
func glaze(m *model, height float64, windows []window) {
	each := func(draw func(i int)) {
		for i, w := range windows {
			m.at(vec{}, w.turn, func() { m.at(w.at, 0, func() { draw(i) }) })
		}
	}
	panes := func(paint material) {
		m.pane(paint, vec{-0.16, 0, 0.06}, 0.26, height)
		m.pane(paint, vec{0.16, 0, 0.06}, 0.26, height)
	}
	each(func(int) { m.box(white, vec{0, -0.1, 0}, 0.78, height+0.2, 0.08) })
	m.part("dark windows", "day")
	each(func(int) { panes(glass) })
	m.part("lit windows", "night")
	each(func(i int) {
		if i%5 == 3 {
			panes(glass)
		} else {
			panes(glow)
		}
	})
}

func house(m *model, floors int, width, depth float64, tiles material) {
	eaves := 0.5 + 1.9*float64(floors)
	m.box(stone, vec{}, width+0.12, 0.4, depth+0.12)
	m.box(plaster, vec{}, width, eaves, depth)
	m.roof(tiles, plaster, eaves, width, width/2, depth)
	m.box(stone, vec{width / 4, eaves, -depth / 5}, 0.5, width/2+0.3, 0.5)
	m.box(timber, vec{-width / 4, 0, depth / 2}, 0.8, 1.8, 0.2)
	windows := []window{{0, vec{0, eaves + 0.1, depth / 2}}, {0, vec{width / 4, 1, depth / 2}}}
	for floor := range floors {
		y := 1 + 1.9*float64(floor)
		if floor > 0 {
			m.box(timber, vec{0, y - 0.7, 0}, width+0.1, 0.14, depth+0.1)
		}
		for _, side := range []float64{-1, 1} {
			windows = append(windows, window{90, vec{side * depth / 4, y, width / 2}}, window{-90, vec{side * depth / 4, y, width / 2}},
				window{180, vec{side * width / 4, y, depth / 2}})
			if floor > 0 {
				windows = append(windows, window{0, vec{side * width / 4, y, depth / 2}})
			}
		}
	}
	glaze(m, 0.8, windows)
}

func cottage(m *model)   { house(m, 1, 3.8, 4, slate) }
func townhouse(m *model) { house(m, 2, 3.4, 4, tile) }

func chapel(m *model) {
	m.box(white, vec{}, 4.2, 4, 6)
	m.roof(slate, white, 4, 4.2, 2.4, 6)
	m.at(vec{0, 0, 3}, 0, func() {
		m.box(white, vec{}, 2.4, 8, 2.4)
		m.box(timber, vec{0, 0, 1.2}, 1.1, 2.1, 0.2)
		m.box(stone, vec{0, 8, 0}, 2.7, 0.25, 2.7)
		for turn := 0.0; turn < 360; turn += 90 {
			m.at(vec{}, turn, func() { m.box(white, vec{0.95, 8.25, 0.95}, 0.45, 1.5, 0.45) })
		}
		m.lathe(gold, vec{0, 8.6, 0}, 8, 0.55, 0, 0.35, 0.3, 0.28, 0.8, 0.05, 1.1)
		m.lathe(slate, vec{0, 9.75, 0}, 4, 2.1, 0, 1.1, 0.9, 0, 3.8)
		m.lathe(gold, vec{0, 13.4, 0}, 6, 0, 0, 0.2, 0.2, 0, 0.5)
	})
	windows := []window{{0, vec{0, 3, 4.2}}, {0, vec{0, 5.8, 4.2}}, {90, vec{-3, 5.8, 1.2}}}
	for x := -1.8; x < 1; x += 1.3 {
		windows = append(windows, window{-90, vec{x, 1.5, 2.1}}, window{90, vec{-x, 1.5, 2.1}})
	}
	glaze(m, 1.4, windows)
}

func lighthouse(m *model) {
	m.lathe(granite, vec{}, 7, 3.6, -2, 3.2, -0.5, 2.5, 0)
	m.lathe(stone, vec{}, 10, 1.9, 0, 1.9, 0.5)
	for i, paint := range []material{white, red, white, red, white} {
		y := float64(i)
		m.lathe(paint, vec{0, 0.5 + 1.4*y, 0}, 10, 1.6-0.12*y, 0, 1.48-0.12*y, 1.4)
	}
	m.box(timber, vec{0, 0.5, 1.35}, 0.7, 1.3, 0.4)
	m.lathe(iron, vec{0, 7.3, 0}, 10, 1, 0, 1.5, 0.3, 1.5, 0.45)
	m.lathe(red, vec{0, 8.9, 0}, 10, 1.15, 0, 0.2, 0.9, 0, 1.4)
	m.part("dark lens", "day")
	m.lathe(glass, vec{0, 7.75, 0}, 10, 0.8, 0, 0.8, 1.15)
	m.part("lit lens", "night")
	m.lathe(glow, vec{0, 7.75, 0}, 10, 0.8, 0, 0.8, 1.15)
	m.part("beacon", "night").light = &light{colour: 0xffdc9a, intensity: 90, reach: 22, at: vec{0, 8.4, 0}}
}

func battlements(m *model, top vec, count int) {
	for i := range count {
		m.box(stone, top.plus(vec{float64(i) - float64(count-1)/2, 0, 0}), 0.6, 0.5, 0.4)
	}
}

func wall(m *model) {
	m.box(stone, vec{}, 4, 2.8, 1)
	battlements(m, vec{0, 2.8, 0.3}, 4)
}

func gatehouse(m *model) {
	for _, x := range []float64{-3, 3} {
		m.lathe(stone, vec{x, 0, 0}, 8, 1.6, 0, 1.4, 5.6, 1.7, 6, 1.7, 6.6)
		m.lathe(tile, vec{x, 6.6, 0}, 8, 1.95, 0, 0, 2.6)
		m.box(iron, vec{x, 9, 0}, 0.07, 1.3, 0.07)
		m.sheet(gold, vec{x, 9.6, 0}, vec{x + 1.2, 9.95, 0}, vec{x, 10.3, 0})
	}
	m.box(stone, vec{0, 3.2, 0}, 4, 2.2, 1.6)
	m.pane(red, vec{0, 3.6, 0.82}, 0.9, 1.5)
	battlements(m, vec{0, 5.4, 0.6}, 3)
	glaze(m, 0.8, []window{{0, vec{-3, 4, 1.35}}, {0, vec{3, 4, 1.35}}})
}

func portcullis(m *model) {
	for i := range 7 {
		m.box(iron, vec{float64(i-3) * 0.45, 0, 0}, 0.12, 3.2, 0.12)
		m.box(iron, vec{0, 0.3 + float64(i)*0.45, 0}, 3.2, 0.1, 0.08)
	}
}

func fountain(m *model) {
	m.lathe(stone, vec{}, 8, 1.7, 0, 1.7, 0.55, 1.4, 0.55, 1.4, 0.2)
	m.lathe(shallows, vec{}, 8, 1.4, 0.4)
	m.lathe(stone, vec{}, 8, 0.35, 0.4, 0.2, 1.2, 0.8, 1.5)
	m.lathe(shallows, vec{}, 8, 0.65, 1.52, 0.12, 1.6, 0.2, 2.1, 0, 2.3)
}
