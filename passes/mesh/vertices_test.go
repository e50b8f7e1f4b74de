package mesh

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/world"
)

const twins = `"scenes": [{"nodes": [0, 1]}], "nodes": [{"mesh": 0}, {"mesh": 1, "translation": [3, 0, 0]}],
	"materials": [{"name": "m"}, {"name": "m"}], "meshes": [{"name": "a", "primitives": [{@, "material": 0}]},
		{"name": "b", "primitives": [{"attributes": {"NORMAL": 4, "POSITION": 3, "TANGENT": 5}, "material": 1}]}]`

func TestDedup(t *testing.T) {
	w := quads(t, twins)
	w.AddSources(world.Mesh, 1, "b.glb")
	runExact(t, w, "dedup")
	equal(t, "meshes and materials", [2]int{w.Count(world.Mesh), w.Count(world.Material)}, [2]int{1, 1})
	equal(t, "the twin's source is kept", slices.Contains(w.Sources(world.Mesh, 0), "b.glb"), true)

	w = quads(t, twins)
	w.Set(0, world.When, `{"cook.level":"development"}`)
	w.AddSources(world.Material, 0, "debug.glb", "kit.bin")
	w.AddSources(world.Material, 1, "game.glb", "kit.bin")
	run(t, w, "dedup")
	equal(t, "the one material's sources", fmt.Sprint(w.Count(world.Material), w.Sources(world.Material, 0)), "1 [kit.bin]")
	equal(t, "the mesh of what always ships", w.Item(world.Mesh, w.Get(1, "mesh").ID()).Get("name"), `"b"`)

	w = quads(t, twins+`, "animations": [{"samplers": [{"input": 6, "output": 7}], "channels": [{"sampler": 0,
		"target": {"path": "pointer", "extensions": {"KHR_animation_pointer": {"pointer": "/materials/0/emissiveFactor"}}}}]}]`)
	run(t, w, "dedup")
	equal(t, "materials, of which one is animated", w.Count(world.Material), 2)
}

func TestWeld(t *testing.T) {
	w := quads(t, `"scenes": [{"nodes": [0, 1]}], "nodes": [{"mesh": 0}, {"mesh": 1}],
		"meshes": [{"primitives": [{@}, {@, "mode": 1}]}, {"primitives": [{@, "targets": [{"POSITION": 8}]}]}]`)
	runExact(t, w, "weld")
	shared := primitivesOf(w, 0)
	equal(t, "vertices", attribute(w, shared[0], "TANGENT").Count, 4)
	equal(t, "shared vertices", shared[1].Get("attributes"), shared[0].Get("attributes"))
	equal(t, "vertices, of which a morph parts two", attribute(w, primitivesOf(w, 1)[0], "POSITION").Count, 5)

	w = terrain(260, false)
	run(t, w, "weld")
	indices := must(w.ReadAccessor(primitivesOf(w, 0)[0].Get("indices").ID()))
	equal(t, "the highest index", slices.Max(indices.Uints()), 261*261-1)
}

func missesPerTriangle(w *world.World) float64 {
	indices := must(w.ReadAccessor(primitivesOf(w, 0)[0].Get("indices").ID())).Uints()
	var loaded []uint32
	for _, v := range indices {
		if !slices.Contains(loaded[max(0, len(loaded)-cacheSize):], v) {
			loaded = append(loaded, v)
		}
	}
	return 3 * float64(len(loaded)) / float64(len(indices))
}

func TestReorder(t *testing.T) {
	w := terrain(50, true)
	before := missesPerTriangle(w)
	blended := w.Clone()
	runExact(t, w, "reorder")
	if after := missesPerTriangle(w); before < 1.9 || after > 0.7 {
		t.Errorf("%.2f misses a triangle became %.2f", before, after)
	}
	material := world.Int(blended.Add(world.Material, `{"alphaMode":"BLEND"}`))
	blended.SetItem(world.Mesh, 0, `{"primitives":[`+primitivesOf(blended, 0)[0].With("material", material)+`]}`)
	order := must(passtest.Triangles(blended))
	run(t, blended, "reorder")
	equal(t, "blended triangles keep their order", slices.Equal(must(passtest.Triangles(blended)), order), true)
}

func TestQuantize(t *testing.T) {
	w := terrain(20, true)
	before := must(passtest.Triangles(w))
	run(t, w, "quantize")
	if err := passtest.SameTriangles(before, must(passtest.Triangles(w)), 2e-5); err != nil {
		t.Error(err)
	}
	equal(t, "the entity's own scale", w.Get(0, "scale"), "[-1,2,1]")
	p := primitivesOf(w, w.Children(0)[0])[0]
	for name, want := range map[string]world.ComponentType{"POSITION": world.Uint16, "NORMAL": world.Int8, "TEXCOORD_0": world.Uint16} {
		equal(t, name, attribute(w, p, name).Component, want)
	}
	equal(t, "required", w.Resource("extensionsRequired"), `["KHR_mesh_quantization"]`)
	runExact(t, w, "dequantize")
	equal(t, "required after dequantize", w.Resource("extensionsRequired"), "")
}

func TestQuantizeRespectsMorphs(t *testing.T) {
	const morphing = `"scenes": [{"nodes": [0]}], "nodes": [{"name": "face", "mesh": 0, "weights": [1]}],
		"meshes": [{"primitives": [{@, "targets": [{"POSITION": 8}]}]}]`
	w := quads(t, morphing)
	runExact(t, w, "quantize")
	child := w.Children(0)[0]
	delta := must(w.ReadAccessor(primitivesOf(w, child)[0].Get("targets").Slice()[0].Get("POSITION").ID())).Floats()[0]
	equal(t, "the morph, in the world", float64(delta)*w.Local(child)[0], 1)
	equal(t, "weights", w.Get(child, "weights"), "[1]")

	w = quads(t, morphing+`, "animations": [{"samplers": [{"input": 6, "output": 6}], "channels": [{"sampler": 0, "target": {"node": 0, "path": "weights"}}]}]`)
	runExact(t, w, "quantize")
	equal(t, "positions under an animation", attribute(w, primitivesOf(w, 0)[0], "POSITION").Component, world.Float32)
}

func TestBakingAtThreeScales(t *testing.T) {
	w := quads(t, `"scenes": [{"nodes": [0, 1, 2]}], "meshes": [{"primitives": [{@, "targets": [{"POSITION": 8}]}]}],
		"nodes": [{"mesh": 0}, {"mesh": 0, "scale": [-1, 1, 1], "translation": [5, 0, 0]}, {"mesh": 0, "scale": [1, 3, 1]}]`)
	runExact(t, w, "flatten")
	half, tenth := float32(math.Sqrt(0.5)), float32(math.Sqrt(0.1))
	for e, want := range [][]float32{ // a normal, a tangent and a morph
		{0, half, half, 1, 0, 0, 1, 1},
		{0, half, half, -1, 0, 0, -1, -1},
		{0, tenth, 3 * tenth, 1, 0, 0, 1, 1},
	} {
		p := primitivesOf(w, world.ID(e))[0]
		morph := must(w.ReadAccessor(p.Get("targets").Slice()[0].Get("POSITION").ID()))
		if got := slices.Concat(attribute(w, p, "NORMAL").Floats()[:3], attribute(w, p, "TANGENT").Floats()[:4], morph.Floats()[:1]); !near(got, want) {
			t.Errorf("entity %d: got %v, want %v", e, got, want)
		}
		equal(t, "the transform", w.Local(world.ID(e)), world.Identity())
		equal(t, "it is rewound", p.Get("indices") != "", e == 1)
	}
}
