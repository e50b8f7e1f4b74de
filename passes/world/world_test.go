package world_test

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/world"
)

func TestJSON(t *testing.T) {
	j, err := world.Parse([]byte(`{ "a\u0062": [1, "x,]\"", {"c": 9007199254740993}], "d": {} }`))
	if err != nil {
		t.Fatal(err)
	}
	for got, want := range map[world.JSON]world.JSON{
		j.Get("ab").Slice()[2].Get("c"):                          "9007199254740993",
		world.JSON(j.Get("ab").Slice()[1].Text()):                `x,]"`,
		j.With("ab", "").WithPath("1", "d", "e", "f"):            `{"d":{"e":{"f":1}}}`,
		world.JSON(`{"a":{"b":1},"c":2}`).WithPath("", "a", "b"): `{"c":2}`,
		world.Floats(0.1, 1e-7, 3):                               "[0.1,1e-07,3]",
		world.Int(world.JSON("30e-1").Int()):                     "3",
		world.Int(world.JSON("1.5").ID()):                        "-1",
	} {
		if got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestExtrasNeverClashWithGlTF(t *testing.T) {
	const node = `{"name":"a","scale":[1,1,2],"extras":{"door":1,"galley.when":3,"scale":"big","galley":{"when":{"a":"b"}}}}`
	w := passtest.Read(t, `{"asset":{"version":"2.0"},"nodes":[`+node+`]}`)
	if w.Get(0, "scale") != "[1,1,2]" || w.Get(0, "extras.scale") != `"big"` || w.Get(0, world.When) != `{"a":"b"}` {
		t.Errorf("the components are %q", w.Names())
	}
	if got := string(w.AppendDocument(nil, "")); !strings.Contains(got, node) {
		t.Errorf("got %s", got)
	}
}

// counting is a store that notes what passes through it.
type counting struct {
	passtest.Store
	put, got int
}

func (c *counting) Put(d digest.Digest, data []byte) error {
	c.put += len(data)
	return c.Store.Put(d, data)
}

func (c *counting) Get(d digest.Digest) ([]byte, error) {
	c.got += len(c.Store[d])
	return c.Store.Get(d)
}

func TestSaveStoresOnlyWhatChanged(t *testing.T) {
	w, store := world.New(), &counting{Store: passtest.Store{}}
	accessor := w.AddAccessor(world.FloatArray("VEC3", make([]float32, 300_000)), world.Vertices, true)
	for i := range 1000 {
		w.Set(w.Spawn("", world.None), "translation", world.Floats(float64(i), 0, 0))
	}
	root, _, err := w.Save(store)
	if err == nil {
		w, err = world.Load(root, store)
	}
	if err != nil {
		t.Fatal(err)
	}
	store.put = 0
	w.Set(7, "name", `"seven"`)
	_, needs, err := w.Save(store)
	if err != nil || store.put > 1000 || store.got > 100_000 {
		t.Errorf("a new name put %d bytes after getting %d: %v", store.put, store.got, err)
	}
	if len(needs) != len(store.Store)-1 || slices.Contains(needs, root) {
		t.Errorf("the world needs %d of %d blobs", len(needs), len(store.Store))
	}
	clear(store.Store)
	if _, err := w.ReadAccessor(accessor); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("a lost blob gives %v", err)
	}
}

// Random edits agree with a plain list of parents, and give one digest whether or not the world is reloaded on the way.
func TestEditsSurviveSaving(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		direct, reloaded, store := world.New(), world.New(), passtest.Store{}
		parents := map[world.ID]world.ID{}
		for range rapid.IntRange(1, 80).Draw(t, "edits") {
			pick := rapid.SampledFrom(append(direct.Entities(), world.None))
			a, b, op := pick.Draw(t, "a"), pick.Draw(t, "b"), rapid.IntRange(0, 5).Draw(t, "op")
			name, value := rapid.StringMatching("[xy]").Draw(t, "name"), rapid.SampledFrom([]world.JSON{"", "1", "2"}).Draw(t, "value")
			below := direct.Subtree(a)
			for _, w := range []*world.World{direct, reloaded} {
				switch {
				case a == world.None || op < 2:
					parents[w.Spawn("", b)] = b
				case op == 2:
					w.Despawn(a)
					for _, e := range below {
						delete(parents, e)
					}
				case op == 3 && !slices.Contains(below, b):
					w.SetParent(a, b)
					parents[a] = b
				default:
					w.Set(a, name, value)
				}
			}
			root, _, err := reloaded.Save(store)
			if err == nil {
				reloaded, err = world.Load(root, store)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
		listed := len(direct.Roots(0))
		for e, parent := range parents {
			if listed += len(direct.Children(e)); direct.Parent(e) != parent {
				t.Fatalf("the parent of %d is %d, want %d", e, direct.Parent(e), parent)
			}
		}
		a, _, _ := direct.Save(store)
		b, _, _ := reloaded.Save(store)
		if a != b || listed != len(parents) || direct.Err() != nil {
			t.Fatalf("digests %s and %s; %d listed of %d; %v", a, b, listed, len(parents), direct.Err())
		}
	})
}

func TestRenumberingReachesEveryIndex(t *testing.T) {
	document := func(gap, index string) string {
		return strings.NewReplacer("GAP", gap, "N", index).Replace(`{"asset":{"version":"2.0"},
"extensionsUsed":["KHR_animation_pointer","KHR_lights_punctual","KHR_materials_sheen","KHR_materials_variants","MSFT_lod"],
"nodes":[GAP{"extensions":{"KHR_lights_punctual":{"light":N}},"extras":{"index":1,"extensions":{"MSFT_lod":{"ids":[1]}}}}],
"meshes":[{"primitives":[{"extensions":{"KHR_materials_variants":{"mappings":[{"material":N,"variants":[N]}]}}}]}],
"materials":[GAP{"normalTexture":{"index":N,"texCoord":1},"extensions":{"MSFT_lod":{"ids":[N]},"KHR_materials_sheen":{"sheenColorTexture":{"index":N}}}}],
"textures":[GAP{}],
"animations":[{"channels":[{"sampler":1,"target":{"extensions":{"KHR_animation_pointer":{"pointer":"/extensions/KHR_lights_punctual/lights/N/color"}}}},{"target":{"node":N}}]}],
"extensions":{"KHR_lights_punctual":{"lights":[GAP{}]},"KHR_materials_variants":{"variants":[GAP{}]}}}`)
	}
	w := passtest.Read(t, document("{},", "1"))
	for _, kind := range []world.Kind{world.Node, world.Material, world.Texture, world.Light, world.Variant} {
		w.Delete(kind, 0)
	}
	if got, want := string(w.AppendDocument(nil, "")), string(passtest.Read(t, document("", "0")).AppendDocument(nil, "")); got != want {
		t.Errorf(" got %s\nwant %s", got, want)
	}
}

func TestReadAccessor(t *testing.T) {
	w := world.New()
	strided := w.AddView([]byte{9, 0x80, 127, 9, 9, 0, 0x81, 9}, `{"byteStride":4}`, nil)
	sparse := w.AddView([]byte{1, 7, 0}, "", nil)
	matrix := w.AddView([]byte{1, 2, 9, 9, 3, 4}, "", nil)
	for accessor, want := range map[world.JSON][]float32{
		`{"bufferView":` + world.Int(strided) + `,"byteOffset":1,"componentType":5120,"normalized":true,"type":"VEC2","count":2}`: {-1, 1, 0, -1},
		`{"bufferView":` + world.Int(matrix) + `,"componentType":5121,"type":"MAT2","count":1}`:                                   {1, 2, 3, 4},
		`{"componentType":5123,"type":"SCALAR","count":3,"sparse":{"count":1,"indices":{"componentType":5121,"bufferView":` +
			world.Int(sparse) + `},"values":{"byteOffset":1,"bufferView":` + world.Int(sparse) + `}}}`: {0, 7, 0},
	} {
		a, err := w.ReadAccessor(w.Add(world.Accessor, accessor))
		if err != nil || !slices.Equal(a.Floats(), want) {
			t.Errorf("%s gives %v, %v", accessor, a.Floats(), err)
		}
	}
}

func FuzzAccessor(f *testing.F) {
	f.Add(`{"byteStride":4}`, `{"bufferView":0,"componentType":5121,"type":"MAT3","count":1,"byteOffset":0,"normalized":true}`)
	f.Add(`{}`, `{"componentType":5126,"type":"VEC2","count":3,"sparse":{"count":1,"indices":{"componentType":5123,"bufferView":0},"values":{"bufferView":0}}}`)
	f.Fuzz(func(t *testing.T, view, accessor string) {
		w := world.New()
		object, err := world.Parse([]byte(view))
		w.AddView(make([]byte, 64), object, nil)
		id := w.Add(world.Accessor, world.JSON(accessor))
		if err != nil || w.Err() != nil || w.Span(id).Count > 1<<16 {
			return
		}
		if a, err := w.ReadAccessor(id); err == nil && (len(a.Floats()) != a.Count*a.Width() || len(a.Uints()) != a.Count*a.Width()) {
			t.Errorf("%d numbers in %+v", len(a.Floats()), a.Layout)
		}
	})
}

func TestDecompose(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		v := rapid.SliceOfN(rapid.SampledFrom([]float64{-2, -1, -0.5, 0.01, 0.5, 1, 3}), 10, 10).Draw(t, "numbers")
		length := math.Sqrt(v[3]*v[3] + v[4]*v[4] + v[5]*v[5] + v[6]*v[6])
		m := world.Compose([3]float64(v), [4]float64{v[3] / length, v[4] / length, v[5] / length, v[6] / length}, [3]float64(v[7:]))
		for i, got := range world.Compose(m.Decompose()) {
			if math.Abs(got-m[i]) > 1e-9 {
				t.Fatalf("%v comes back as %v", m, world.Compose(m.Decompose()))
			}
		}
	})
}
