package builtin

import (
	"flag"
	"hash/fnv"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/world"
)

// exact are the steps that keep every triangle where it is.
var exact = []string{
	"dedup", "dedup{materials=true}", "weld", "reorder", "flatten", "join", "instance", "uninstance", "dequantize",
	"partition-grid{size=2}", "strip{components=name}", "resize-textures{max=32}", "embed-textures", "extract-textures", "prune",
}

// inexact are those that move vertices or change materials.
var inexact = []string{
	"quantize", "quantize{normal=16,position=10}", "encode-textures{format=webp}", "encode-textures{format=jpeg}",
	"encode-textures{format=png}",
	"strip{extras=*,components=camera,extensions=KHR_lights_punctual;KHR_materials_variants;KHR_materials_ior;KHR_texture_transform;MSFT_lod}",
}

// A memoHost spares the suite from converting one texture for each of the hundreds of models that share it.
type memoHost struct {
	passes.Host
	results map[string][]byte
}

func (h memoHost) Memo(key string, compute func() ([]byte, error)) (data []byte, err error) {
	if _, ok := h.results[key]; !ok {
		h.results[key], err = compute()
	}
	return h.results[key], err
}

var memos = map[string][]byte{}

func bind(t *testing.T, text string) []*passes.Step {
	t.Helper()
	steps, err := Registry().Steps(text)
	if err != nil {
		t.Fatal(err)
	}
	for _, step := range steps {
		run := step.Pass.World
		step.Pass.World = func(ctx *passes.Context, w *world.World) error {
			ctx.Host = memoHost{ctx.Host, memos}
			return run(ctx, w)
		}
	}
	return steps
}

var full = flag.Bool("full", false, "run the passes over every model, and compile them for arm64")

func hashOf(text string) uint64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return h.Sum64()
}

// sample leaves out all but a share of the models, another for each seed, unless the run is full. Models with odd images stay.
func sample(seed string, share uint64) func(model string) bool {
	return func(model string) bool {
		return !*full && hashOf(seed+model)>>8%share != 0 && !strings.HasSuffix(model, "/image/valid.gltf") &&
			!strings.HasSuffix(model, "/unrecognized_format.gltf")
	}
}

func TestEachPassConforms(t *testing.T) {
	for _, text := range slices.Concat(exact, inexact) {
		t.Run(text, func(t *testing.T) {
			suite := passtest.Suite{Steps: bind(t, text), Skip: sample(text, 20)}
			if slices.Contains(exact, text) {
				suite.Tolerance = 1e-5
			}
			passtest.Conform(t, suite)
		})
	}
}

func TestRandomSequencesConform(t *testing.T) {
	for name, c := range map[string]struct {
		texts     []string
		tolerance float64
	}{"exact": {exact, 1e-5}, "any": {slices.Concat(exact, inexact), 0}} {
		t.Run(name, func(t *testing.T) {
			passtest.Conform(t, passtest.Suite{Tolerance: c.tolerance, Skip: sample(name, 6), StepsFor: func(model string) []*passes.Step {
				texts := slices.Clone(c.texts)
				rand.New(rand.NewPCG(hashOf(model), 1)).Shuffle(len(texts), func(i, j int) { texts[i], texts[j] = texts[j], texts[i] })
				return bind(t, strings.Join(texts[:7], ","))
			}})
		})
	}
}
