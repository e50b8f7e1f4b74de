package mesh

import (
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// Dequantize returns the pass dequantize.
func Dequantize() *passes.Pass {
	return &passes.Pass{
		Name:     "dequantize",
		Version:  "1",
		Doc:      "Stores as floats the vertices that only " + quantization + " allows as integers, for an engine that lacks the extension.",
		Contract: passes.Contract{Modifies: geometryNames()},
		World:    editing(dequantize),
	}
}

func dequantize(e *editor) error {
	known, all := map[world.JSON]vertices{}, true
	for id, mesh := range e.Items(world.Mesh) {
		list, err := e.readMesh(id, known)
		if err != nil {
			if all = false; unlessLeftAlone(err) != nil {
				return err
			}
			continue
		}
		for _, p := range list {
			for i := range p.vertices {
				if s := &p.vertices[i]; s.Quantized(s.name, s.target > 0) {
					values := s.Floats()
					if s.target == 0 && (s.name == "NORMAL" || s.name == "TANGENT") { // a float must be nearer to unit length
						normalize(values, s.Width())
					}
					s.Array, s.changed = world.FloatArray(s.Type, values), true
					e.ctx.Log.Count("attributes made floats", 1)
				}
			}
		}
		e.SetItem(world.Mesh, id, e.withPrimitives(mesh, list))
	}
	if all {
		e.ForgetExtension(quantization)
	}
	return nil
}

// normalize brings directions to unit length.
func normalize(values []float32, width int) {
	turn(values, width, &[3]vector{{0: 1}, {1: 1}, {2: 1}}, nil)
}
