package raster

import (
	"fmt"
	"image/color"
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

// BenchmarkSize shows whether cost grows in proportion: the rates should be alike.
func BenchmarkSize(b *testing.B) {
	role := Role{Color, AlphaUnused}
	for _, side := range []int{2048, 8192} {
		tile := must(painted(256, 256, waves).NRGBA())
		data := must(painted(side, side, func(x, y int) color.NRGBA { return tile.NRGBAAt(x%256, (x/256+y)%256) }).EncodePNG())
		for _, job := range []struct {
			name string
			do   func(*Image) ([]byte, error)
		}{
			{"halve", func(im *Image) ([]byte, error) { return im.Shrink(side/2, side/2, role).EncodePNG() }},
			{"png", (*Image).EncodePNG},
			{"jpeg", func(im *Image) ([]byte, error) { return im.EncodeJPEG(90, role) }},
			{"webp", func(im *Image) ([]byte, error) { return im.EncodeWebP(90, role) }},
			{"lossless-webp", func(im *Image) ([]byte, error) { return im.EncodeWebP(Lossless, role) }},
		} {
			b.Run(fmt.Sprint(job.name, "/", side), func(b *testing.B) {
				b.SetBytes(int64(4 * side * side))
				b.ReportAllocs()
				for b.Loop() {
					must(job.do(must(Open(data))))
				}
			})
		}
	}
}
