package mesh

import (
	"fmt"
	"strings"
	"testing"

	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/world"
)

// each times every pass over a world, for each unit of its size. Cost is in proportion when those times are alike across sizes.
func each(b *testing.B, w *world.World, size int, unit string) {
	const all = "dedup weld reorder flatten join instance uninstance quantize dequantize partition-grid{size=50} strip{extras=*}"
	for text := range strings.FieldsSeq(all) {
		b.Run(fmt.Sprint(text, "/", size), func(b *testing.B) {
			input := w.Clone()
			if first := map[string]string{"uninstance": "instance", "dequantize": "quantize", "reorder": "weld"}[text]; first != "" {
				run(b, input, first)
			}
			for b.Loop() {
				run(b, input.Clone(), text)
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*size), "ns/"+unit)
		})
	}
}

func BenchmarkTriangles(b *testing.B) {
	for _, side := range []int{224, 708} {
		w := terrain(side, false)
		run(b, w, "weld")
		twin := w.Spawn("", world.None)
		w.Set(twin, "mesh", "0")
		each(b, w, 2*side*side, "triangle")
		loose := terrain(side, false)
		b.Run(fmt.Sprint("weld-loose/", 2*side*side), func(b *testing.B) {
			for b.Loop() {
				run(b, loose.Clone(), "weld")
			}
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*2*side*side), "ns/triangle")
		})
	}
}

func BenchmarkPlacements(b *testing.B) {
	for _, side := range []int{70, 221} {
		w := terrain(1, true)
		for i := range side * side {
			group := w.Spawn(fmt.Sprint(i), world.None)
			w.Set(group, "translation", world.Floats(float64(i%side*5), 0, float64(i/side*5)))
			w.Set(w.Spawn("", group), "mesh", "0")
		}
		each(b, w, side*side, "placement")
	}
}

func BenchmarkKitModels(b *testing.B) {
	host := passtest.CorpusHost(b)
	var models []*world.World
	for _, name := range passtest.ModelNames(b) {
		if strings.HasPrefix(name, "kaykit-") || strings.HasPrefix(name, "kenney-") {
			models = append(models, must(host.Model(name)))
		}
	}
	for _, step := range steps(b, "dedup, weld, reorder") {
		b.Run(step.String(), func(b *testing.B) {
			for b.Loop() {
				for _, w := range models {
					must(passtest.Run(b, w.Clone(), host, step))
				}
			}
			b.ReportMetric(float64(b.Elapsed().Microseconds())/float64(b.N*len(models)), "µs/model")
		})
	}
}
