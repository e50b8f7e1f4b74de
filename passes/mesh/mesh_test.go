package mesh

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/world"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func steps(t testing.TB, text string) []*passes.Step {
	return passtest.Steps(t, text, Dedup(), Weld(), Reorder(), Flatten(), Join(), Instance(), Uninstance(), Quantize(), Dequantize(), PartitionGrid(), Strip())
}

// run returns the reports, as text.
func run(t testing.TB, w *world.World, text string) string {
	t.Helper()
	reports, err := passtest.Run(t, w, &passtest.Host{}, steps(t, text)...)
	if err != nil {
		t.Fatal(err)
	}
	return fmt.Sprint(reports)
}

// runExact also checks that the triangles stay.
func runExact(t *testing.T, w *world.World, text string) string {
	t.Helper()
	before := must(passtest.Triangles(w))
	report := run(t, w, text)
	after := must(passtest.Triangles(w))
	for _, a := range w.Attached() {
		if a.World != nil {
			after = append(after, must(passtest.Triangles(a.World))...)
		}
	}
	if err := passtest.SameTriangles(before, after, 1e-5); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return report
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// quads returns the world of some members of a document, in which @ stands for the attributes of a slanted square of six
// loose vertices: accessors 0 to 2. Accessors 3 to 5 equal those, 6 is two times, 7 two vectors, and 8 a morph target.
func quads(t testing.TB, members string) *world.World {
	const s = 0.70710678
	data := []world.Array{
		world.FloatArray("VEC3", []float32{0, 0, 0, 1, 0, 0, 1, 1, -1, 0, 0, 0, 1, 1, -1, 0, 1, -1}),
		world.FloatArray("VEC3", slices.Repeat([]float32{0, s, s}, 6)),
		world.FloatArray("VEC4", slices.Repeat([]float32{1, 0, 0, 1}, 6)),
	}
	data = append(append(data, data...), world.FloatArray("SCALAR", []float32{0, 1}), world.FloatArray("VEC3", make([]float32, 6)),
		world.FloatArray("VEC3", []float32{0: 1, 17: 0}))
	w := must(world.FromDocument(must(world.Parse([]byte(`{"asset": {"version": "2.0"},` +
		strings.ReplaceAll(members, "@", `"attributes": {"POSITION": 0, "NORMAL": 1, "TANGENT": 2}`) + `}`)))))
	for i, a := range data {
		if i == 6 || i == 7 {
			w.AddAccessor(a, world.NoTarget, true)
		} else {
			w.AddAccessor(a, world.Vertices, i%3 == 0 || i == 8)
		}
	}
	if err := w.Verify(); err != nil {
		t.Fatal(err)
	}
	return w
}

func named(w *world.World, name string) world.ID {
	for e := range w.Items(world.Node) {
		if w.Name(e) == name {
			return e
		}
	}
	return world.None
}

func primitivesOf(w *world.World, e world.ID) []world.JSON {
	return w.Item(world.Mesh, w.Get(e, "mesh").ID()).Get("primitives").Slice()
}

func attribute(w *world.World, p world.JSON, name string) world.Array {
	return must(w.ReadAccessor(p.Get("attributes", name).ID()))
}

// terrain returns a square of 2*side*side triangles in random order, placed once with a transform.
func terrain(side int, indexed bool) *world.World {
	random := rand.New(rand.NewPCG(1, 2))
	var indices []uint32
	var positions, normals, uv []float32
	vertex := func(v int) {
		x, z := float32(v%(side+1)), float32(v/(side+1))
		positions, normals, uv = append(positions, x, float32(v%7), z), append(normals, 0, 1, 0), append(uv, x/float32(side), z/float32(side))
	}
	for _, square := range random.Perm(side * side) {
		v := square/side*(side+1) + square%side
		for _, corner := range []int{v, v + side + 1, v + 1, v + 1, v + side + 1, v + side + 2} {
			if indices = append(indices, uint32(corner)); !indexed {
				vertex(corner)
			}
		}
	}
	w := world.New()
	var p world.JSON
	if indexed {
		for v := range (side + 1) * (side + 1) {
			vertex(v)
		}
		p = p.With("indices", world.Int(w.AddAccessor(world.IndexArray(indices), world.Indices, false)))
	}
	p = p.WithPath(world.Int(w.AddAccessor(world.FloatArray("VEC3", positions), world.Vertices, true)), "attributes", "POSITION")
	p = p.WithPath(world.Int(w.AddAccessor(world.FloatArray("VEC3", normals), world.Vertices, false)), "attributes", "NORMAL")
	p = p.WithPath(world.Int(w.AddAccessor(world.FloatArray("VEC2", uv), world.Vertices, false)), "attributes", "TEXCOORD_0")
	e := w.Spawn("ground", world.None)
	w.Set(e, "mesh", world.Int(w.Add(world.Mesh, `{"primitives":[`+p+`]}`)))
	w.Set(e, "scale", "[-1,2,1]")
	return w
}

const everything = "dedup, weld, reorder, instance, flatten, join, quantize, uninstance, dequantize, strip{components=none}"

func TestWhatIsNotUnderstoodSurvives(t *testing.T) {
	w := quads(t, `"scenes": [{"nodes": [0, 1, 2]}], "extensionsUsed": ["ACME_x"], "extensions": {"ACME_x": {"favourite": 1}},
		"nodes": [{"mesh": 0, "extensions": {"ACME_x": {"k": "v"}}, "extras": {"id": 9007199254740993}},
			{"mesh": 1, "scale": [2, 2, 2]}, {"mesh": 2, "translation": [1, 0, 0]}],
		"materials": [{"extensions": {"ACME_x": {"gloss": 0.5}}}, {"extensions": {"ACME_x": {"gloss": 0.5}}}],
		"meshes": [{"primitives": [{@, "material": 0}]}, {"primitives": [{@, "material": 1}]}, {"primitives": [{@, "material": 1}]}]`)
	before := w.Clone()
	if report := runExact(t, w, everything+", partition-grid{size=1}"); !strings.Contains(report, "which ACME_x might index") {
		t.Errorf("the reports do not say what was left: %s", report)
	}
	equal(t, "the root's extension", w.Resource("extensions"), `{"ACME_x":{"favourite":1}}`)
	equal(t, "the node's extension", w.Get(0, "extensions"), `{"ACME_x":{"k":"v"}}`)
	equal(t, "the big number", w.Get(0, "id"), "9007199254740993")
	equal(t, "the scale of entity 1", w.Get(1, "scale"), "[2,2,2]")
	for _, kind := range []world.Kind{world.Material, world.Mesh, world.Accessor} {
		equal(t, kind.String()+" 1", w.Item(kind, 1), before.Item(kind, 1))
	}
}

func TestMarkersAndNamedMaterialsRemain(t *testing.T) {
	w := quads(t, `"scenes": [{"nodes": [0]}], "nodes": [{"children": [1, 2, 3], "translation": [0, 5, 0]},
			{"name": "spawn", "translation": [1, 0, 0], "extras": {"team": "red"}}, {"mesh": 0}, {"mesh": 1}],
		"materials": [{"name": "ice", "doubleSided": true}, {"doubleSided": true, "name": "glass"}],
		"meshes": [{"primitives": [{@, "material": 0}]}, {"primitives": [{@, "material": 1}]}]`)
	run(t, w, everything)
	equal(t, "materials", w.Count(world.Material), 2)
	equal(t, "the marker", w.Get(named(w, "spawn"), "team")+w.Get(named(w, "spawn"), "translation"), `"red"[1,5,0]`)
	if report := run(t, w, "dedup{materials=true}"); w.Count(world.Material) != 1 || !strings.Contains(report, "materials: 1") {
		t.Errorf("%d materials are left, and the report is %s", w.Count(world.Material), report)
	}
}

func TestBadGeometryIsAnError(t *testing.T) {
	for primitive, want := range map[string]string{
		`"attributes": {"POSITION": 0, "NORMAL": 7}`:  "its NORMAL has 2 elements, but its POSITION has 6",
		`"attributes": {"POSITION": 0, "TANGENT": 1}`: "its TANGENT is VEC3, not VEC4",
		`@, "indices": 6`: "its indices are not whole numbers",
	} {
		_, err := passtest.Run(t, quads(t, `"meshes": [{"name": "m", "primitives": [{`+primitive+`}]}]`), &passtest.Host{}, steps(t, "weld")...)
		equal(t, primitive, fmt.Sprint(err), `weld: mesh "m", primitive 0: `+want)
	}
}

func TestNoModelCrashesAPass(t *testing.T) {
	host := passtest.CorpusHost(t)
	for _, name := range passtest.ModelNames(t) {
		w, err := host.Model(name)
		if err != nil || !strings.HasPrefix(name, "gltf-") {
			continue
		}
		for _, step := range steps(t, everything+", partition-grid{size=1}, strip{extras=*,extensions=KHR_animation_pointer}") {
			if _, err := passtest.Run(t, w.Clone(), host, step); err != nil && (strings.Contains(err.Error(), "crashed") || strings.Contains(err.Error(), "the pass")) {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

// TestRandomHierarchies covers what the corpus hardly has: deep trees of mirrored, sheared, flat, animated and conditional entities.
func TestRandomHierarchies(t *testing.T) {
	files := map[string][]byte{}
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 1))
		w := quads(t, `"scenes": [{}], "materials": [{}, {"doubleSided": true}], "meshes": [{"primitives": [{@, "material": 0}]},
			{"primitives": [{@, "material": 1, "mode": 5}, {@, "material": 0, "mode": 6}, {@, "material": 0}]},
			{"primitives": [{@, "targets": [{"POSITION": 8, "NORMAL": 8, "TANGENT": 8}]}]}]`)
		markers := map[string]world.ID{}
		for e := range world.ID(14) {
			w.Spawn("", world.ID(random.IntN(int(e)+1)-1))
			w.Set(e, "translation", world.Floats(float64(random.IntN(9)), 0, -float64(random.IntN(9))))
			w.Set(e, "rotation", []world.JSON{"", "[0.6,0,0,0.8]", "[0,1,0,0]", "[0.5,-0.5,0.5,0.5]"}[random.IntN(4)])
			w.Set(e, "scale", []world.JSON{"", "", "", "[-1,1,1]", "[1,2,1]", "[0.5,0.5,0.5]"}[random.IntN(6)])
			w.Set(e, "mesh", []world.JSON{"", "0", "0", "1", "2"}[random.IntN(5)])
			switch random.IntN(10) {
			case 0:
				w.Add(world.Animation, `{"samplers":[{"input":6,"output":7}],"channels":[{"sampler":0,"target":{"path":"translation","node":`+world.Int(e)+`}}]}`)
			case 1:
				markers[fmt.Sprint(e)] = e
				w.Set(e, "door", "true")
				fallthrough
			case 2, 3:
				w.Set(e, "name", world.Text(fmt.Sprint(e)))
			}
		}
		texts := []string{"dedup", "weld", "reorder", "flatten", "join", "instance", "uninstance", "quantize{normal=16}", "dequantize"}
		random.Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
		texts = texts[:5]
		before := w.Globals()
		for _, text := range texts {
			if strings.HasPrefix(text, "quantize") {
				run(t, w, text)
			} else {
				runExact(t, w, text)
			}
		}
		for name, e := range markers {
			if after := w.Globals()[e]; w.Name(e) != name || !near(after[:], before[e][:]) {
				t.Fatalf("seed %d, %v: entity %d moved from %v to %v", seed, texts, e, before[e], after)
			}
		}
		runExact(t, w, "partition-grid{size=4}")
		for path, data := range must(passtest.Write(w, fmt.Sprint(seed, ".glb"))) {
			files[path] = data
		}
	}
	if found := passtest.Validate(t, files); len(found) > 0 {
		t.Error(found)
	}
}

func near[T float32 | float64](a, b []T) bool {
	return slices.EqualFunc(a, b, func(a, b T) bool { return max(a-b, b-a) < 1e-5 })
}

func TestGolden(t *testing.T) {
	for _, text := range []string{
		"dedup", "weld", "weld, reorder", "flatten", "join", "instance", "instance, uninstance", "quantize", "quantize, dequantize",
		"partition-grid{size=10}", "strip{components=spawn}",
	} {
		passtest.Golden(t, steps(t, text)...)
	}
}
