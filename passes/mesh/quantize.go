package mesh

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

const quantization = world.Quantization

// Quantize returns the pass quantize.
func Quantize() *passes.Pass {
	return &passes.Pass{
		Name:    "quantize",
		Version: "1",
		Doc: "Stores vertices as small integers, and so requires " + quantization + ". Each mesh's positions snap to a grid whose " +
			"step is a power of two, so pieces that met on round coordinates still meet. The mesh moves to a child entity that " +
			"undoes the grid; where it cannot, as under a skin, its positions stay floats.",
		Options: []passes.Option{
			{Name: "position", Type: passes.Int, Default: "16", Doc: "The bits in a coordinate, from 4 to 16."},
			{Name: "normal", Type: passes.Int, Default: "8", Doc: "The bits in a component of a normal or a tangent: 8 or 16."},
		},
		Check: func(options passes.Options) error {
			if position, normal := options.Int("position"), options.Int("normal"); position < 4 || position > 16 || normal != 8 && normal != 16 {
				return fmt.Errorf("position is from 4 to 16 and normal is 8 or 16, not %d and %d", position, normal)
			}
			return nil
		},
		Contract: passes.Contract{
			Provides: append(poseNames(), "mesh", "weights"), Removes: append(poseNames(), "mesh", "weights"),
			Modifies: append(geometryNames(), poseNames()...),
		},
		Approximates: "positions, normals and tangents are rounded to the bits given; colours and texture coordinates from 0 to 1, to 16",
		World:        editing(quantize),
	}
}

// A grid maps a stored position q to origin + step*q. The zero grid is none.
type grid struct {
	origin vector
	step   float64
}

type quantizer struct {
	*editor
	done map[quantized]stream // so that what primitives shared, they still share
}

type quantized struct {
	accessor world.ID
	name     string
	morph    bool
	grid     grid
}

func quantize(e *editor) error {
	q := &quantizer{e, map[quantized]stream{}}
	h, morphed := e.hierarchy(), e.morphed()
	users := make([][]*node, e.Len(world.Mesh))
	for _, n := range h.order {
		if n.mesh != world.None {
			users[n.mesh] = append(users[n.mesh], n)
		}
	}
	holdsOn := func(n *node) bool {
		return morphed[n.id] || e.Get(n.id, "skin") != "" || e.Get(n.id, world.States) != "" || e.pins.Has(n.id) ||
			hasExtension(e.Get(n.id, "extensions"), "KHR_lights_punctual", "KHR_xmp_json_ld")
	}
	for id, mesh := range e.Items(world.Mesh) {
		list, err := e.readMesh(id, nil)
		if err != nil {
			if unlessLeftAlone(err) != nil {
				return err
			}
			continue
		}
		var g grid
		if len(users[id]) > 0 && !slices.ContainsFunc(users[id], holdsOn) && !conditional(mesh) && !e.hasVolume(list) {
			g = gridFor(list, e.ctx.Options.Int("position"))
		}
		for _, p := range list {
			for i := range p.vertices {
				q.stream(&p.vertices[i], g)
			}
		}
		e.SetItem(world.Mesh, id, e.withPrimitives(mesh, list))
		if g.step == 0 {
			e.ctx.Log.Count("meshes whose positions were left alone", 1)
			continue
		}
		for _, n := range users[id] {
			q.undo(n, g)
		}
	}
	return nil
}

// gridFor returns the finest grid that spans a mesh, or none if its positions are not all finite floats.
func gridFor(list []primitive, bits int) grid {
	b := emptyBox()
	for _, p := range list {
		positions := p.vertices.find("POSITION", 0)
		if positions.Component != world.Float32 {
			return grid{}
		}
		for v := range slices.Chunk(positions.Floats(), 3) {
			b.add(vector{float64(v[0]), float64(v[1]), float64(v[2])})
		}
	}
	extent := max(b.high[0]-b.low[0], b.high[1]-b.low[1], b.high[2]-b.low[2])
	if math.IsNaN(extent) || math.IsInf(extent, 0) {
		return grid{}
	}
	_, exponent := math.Frexp(extent / float64(int(1)<<bits-2)) // one step is spare, for snapping the origin
	g := grid{step: math.Ldexp(1, exponent)}
	for c := range g.origin {
		if g.origin[c] = b.low[c]; extent > 0 {
			g.origin[c] = math.Floor(b.low[c]/g.step) * g.step
		}
	}
	return g
}

// undo places an entity's mesh so that its grid does not show.
func (q *quantizer) undo(n *node, g grid) {
	p := restPose()
	p.translation, p.scale = g.origin, vector{g.step, g.step, g.step}
	whole := q.Local(n.id).Mul(p.matrix())
	if folded, ok := decompose(&whole); ok && n.freedom == plain && q.Get(n.id, "name") == "" && len(q.Children(n.id)) == 0 {
		q.setPose(n.id, folded)
		return
	}
	q.delegate(n.id, p)
	q.Remove(n.id, "weights")
	q.Remove(n.id, "mesh")
}

func (q *quantizer) stream(s *stream, g grid) {
	if s.name != "POSITION" {
		g = grid{}
	}
	key := quantized{s.accessor, s.name, s.target > 0, g}
	if done, ok := q.done[key]; ok {
		s.Array, s.accessor = done.Array, done.accessor
		return
	}
	a, ok := q.convert(s, g)
	if !ok {
		return
	}
	if spatial(s.name) {
		q.RequireExtension(quantization)
	}
	s.Array, s.accessor = a, q.addArray(a, world.Vertices, s.name == "POSITION", s.accessor)
	q.done[key] = *s
	q.ctx.Log.Count("attributes quantized", 1)
}

func (q *quantizer) convert(s *stream, g grid) (world.Array, bool) {
	switch {
	case g.step != 0 && s.target > 0:
		values := s.Floats()
		for i := range values {
			values[i] = float32(float64(values[i]) / g.step)
		}
		return world.FloatArray(s.Type, values), true
	case g.step != 0:
		return integers(s.Layout, s.Floats(), world.Uint16, false, func(c int, v float64) float64 { return (v - g.origin[c]) / g.step }), true
	case s.Component != world.Float32 || s.target > 0:
	case s.name == "NORMAL" || s.name == "TANGENT":
		component, top := world.Int8, 127.0
		if q.ctx.Options.Int("normal") == 16 {
			component, top = world.Int16, 32767
		}
		values := s.Floats()
		normalize(values, s.Width()) // an error in length would add to that of rounding
		return integers(s.Layout, values, component, true, func(_ int, v float64) float64 { return min(max(v, -1), 1) * top }), true
	case strings.HasPrefix(s.name, "TEXCOORD_") || strings.HasPrefix(s.name, "COLOR_"):
		if values := s.Floats(); slices.Min(values) >= 0 && slices.Max(values) <= 1 {
			return integers(s.Layout, values, world.Uint16, true, func(_ int, v float64) float64 { return v * 65535 }), true
		}
	}
	return world.Array{}, false
}

// integers returns what a function makes of each component of some elements, rounded. What is no number becomes 0.
func integers(s world.Layout, values []float32, component world.ComponentType, normalized bool, f func(c int, v float64) float64) world.Array {
	a := world.Array{Layout: world.Layout{Type: s.Type, Component: component, Normalized: normalized, Count: s.Count}}
	a.Data = make([]byte, 0, s.Count*a.ElementSize())
	for element := range slices.Chunk(values, s.Width()) {
		for c, v := range element {
			var n int32
			if rounded := math.RoundToEven(f(c, float64(v))); !math.IsNaN(rounded) {
				n = int32(rounded)
			}
			if component == world.Int8 {
				a.Data = append(a.Data, byte(n))
			} else {
				a.Data = binary.LittleEndian.AppendUint16(a.Data, uint16(n))
			}
		}
	}
	return a
}
