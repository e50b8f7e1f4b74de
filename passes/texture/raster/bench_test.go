package raster

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/galley/galley/internal/testenv"
)

func BenchmarkHalveFivePNGs(b *testing.B) {
	paths, _ := filepath.Glob(filepath.Join(testenv.Corpus(b), "textures-pbr-2k", "*.png"))
	var files [][]byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			b.Fatal(err)
		}
		files = append(files, data)
	}
	size := 0
	for b.Loop() {
		size = 0
		for _, data := range files {
			im, err := Open(data)
			if err != nil {
				b.Fatal(err)
			}
			out, err := im.Shrink(1024, 1024, Role{Color, Opacity}).EncodePNG()
			if err != nil {
				b.Fatal(err)
			}
			size += len(out)
		}
	}
	b.ReportMetric(float64(size), "bytes")
}
