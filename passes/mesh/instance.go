package mesh

import (
	"errors"
	"slices"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

const instancing = "EXT_mesh_gpu_instancing"

// Instance returns the pass instance.
func Instance() *passes.Pass {
	return &passes.Pass{
		Name:    "instance",
		Version: "1",
		Doc: "Draws the placements of a mesh that always show and move together as one entity, and so requires " + instancing +
			". Mirrored and sheared placements stay as they are. An entity with a name stays, without its mesh; " +
			"prune{empty=true} removes it.",
		Options: []passes.Option{
			{Name: "min", Type: passes.Int, Default: "2", Doc: "The fewest placements that are worth it."},
			{Name: "keep-named", Type: passes.Bool, Doc: "Leave an entity that has a name its own mesh."},
		},
		Check: func(options passes.Options) error {
			if options.Int("min") < 2 {
				return errors.New("min must be at least 2")
			}
			return nil
		},
		Contract: passes.Contract{
			Provides: []string{"mesh", "extensions"}, Removes: []string{"mesh"}, Despawns: true,
			Modifies: []string{"accessors", "bufferViews", "buffers"},
		},
		Approximates: "the transforms of instances are rounded to 32-bit floats",
		World:        editing(instance),
	}
}

func instance(e *editor) error {
	h, had := e.hierarchy(), e.occupancy()
	groups := gather(e, h, func(n *node) (world.ID, bool) {
		p, ok := decompose(&n.relative)
		// An engine picks the side to cull once for all instances, so a mirrored one would be inside out.
		return n.mesh, ok && p.scale[0] > 0 && (!e.ctx.Options.Bool("keep-named") || e.Get(n.id, "name") == "")
	})
	for _, group := range groups {
		if len(group) < e.ctx.Options.Int("min") {
			continue
		}
		entity := e.replace(group, group[0].mesh)
		var columns [3][]float32
		for _, n := range group {
			p, _ := decompose(&n.relative)
			for i, part := range p.parts() {
				for _, v := range part {
					columns[i] = append(columns[i], float32(v))
				}
			}
		}
		var attributes world.JSON
		rest := restPose()
		for i, standard := range rest.parts() {
			differs := i == 0 // the extension needs at least one
			for chunk := range slices.Chunk(columns[i], len(standard)) {
				differs = differs || !slices.EqualFunc(chunk, standard, func(a float32, b float64) bool { return float64(a) == b })
			}
			if differs {
				array := world.FloatArray("VEC"+string(world.Int(len(standard))), columns[i])
				attributes = attributes.With(instanceAttributes[i], world.Int(e.AddAccessor(array, world.NoTarget, false)))
			}
		}
		e.Set(entity, "extensions", world.JSON("").WithPath(attributes, instancing, "attributes"))
		e.RequireExtension(instancing)
		e.ctx.Log.Count("placements instanced", len(group))
	}
	e.removeEmptied(h, had)
	return nil
}

// instanceAttributes name the parts of a pose.
var instanceAttributes = [3]string{"TRANSLATION", "ROTATION", "SCALE"}

func (p *pose) parts() [3][]float64 { return [3][]float64{p.translation[:], p.rotation[:], p.scale[:]} }
