package raster

import (
	"bytes"
	"errors"
	"image"
	"image/color"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/galley/galley/internal/testenv"
)

func decibels(a, b *image.NRGBA) float64 {
	sum := 0.0
	for i := range a.Pix {
		if i%4 != 3 {
			sum += math.Pow(float64(a.Pix[i])-float64(b.Pix[i]), 2)
		}
	}
	return 10 * math.Log10(255*255*float64(len(a.Pix)*3/4)/sum)
}

func waves(x, y int) color.NRGBA {
	v := uint8(110 + 60*math.Sin(float64(x)/3) + 40*math.Cos(float64(x*y)/200))
	return color.NRGBA{v, v + uint8(x/4), v + uint8(y/4), uint8(x / 20 * 60)}
}

// noise returns images with from one colour to all, and with runs, since each takes other paths through an encoder.
func noise(random *rand.Rand) *Image {
	palette := make([]color.NRGBA, 1<<random.IntN(10))
	for i := range palette {
		v := random.Uint32() >> (8 * random.IntN(2))
		palette[i] = color.NRGBA{uint8(v), uint8(v >> 8), uint8(v >> 16), uint8(v >> 24)}
	}
	c, run := palette[0], 1<<random.IntN(12)
	return painted(1+random.IntN(1<<random.IntN(8)), 1+random.IntN(1<<random.IntN(8)), func(int, int) color.NRGBA {
		if random.IntN(run) == 0 {
			c = palette[random.IntN(1+random.IntN(len(palette)))]
		}
		return c
	})
}

func TestWebPKeepsWhatItPromises(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for i := range 600 {
		im := noise(random)
		want := must(im.NRGBA())
		for _, quality := range []int{Lossless, 1 + random.IntN(99)} {
			back := must(Open(must(im.EncodeWebP(quality, Role{Color, Opacity}))))
			got, err := back.NRGBA()
			if err != nil || back.Lossy != (quality < Lossless) {
				t.Fatalf("image %d at quality %d: lossy %v, %v", i, quality, back.Lossy, err)
			}
			for at := range want.Pix {
				if got.Pix[at] != want.Pix[at] && (quality == Lossless || at%4 == 3) {
					t.Fatalf("image %d at quality %d: byte %d is %d, not %d", i, quality, at, got.Pix[at], want.Pix[at])
				}
			}
		}
	}
}

func TestQualityBuysAccuracy(t *testing.T) {
	im := painted(99, 70, waves)
	for name, encode := range map[string]func(int, Role) ([]byte, error){"JPEG": im.EncodeJPEG, "WebP": im.EncodeWebP} {
		size := 0
		for _, c := range [][2]int{{10, 25}, {75, 35}, {98, 43}} {
			data := must(encode(c[0], Role{Color, AlphaUnused}))
			if got := decibels(must(im.NRGBA()), must(must(Open(data)).NRGBA())); got < float64(c[1]) || len(data) <= size {
				t.Errorf("%s at %d: %.1f dB in %d bytes, want %d dB in more than %d", name, c[0], got, len(data), c[1], size)
			}
			size = len(data)
		}
	}
}

func TestLibwebpReadsTheSamePixels(t *testing.T) {
	vips, dir, im := testenv.Program(t, "vips"), t.TempDir(), painted(99, 70, waves)
	for _, quality := range []int{30, 90, Lossless} {
		data, in, out := must(im.EncodeWebP(quality, Role{Color, Opacity})), filepath.Join(dir, "a.webp"), filepath.Join(dir, "a.png")
		must(0, os.WriteFile(in, data, 0o600))
		if text, err := exec.CommandContext(t.Context(), vips, "copy", in, out).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, text)
		}
		theirs, ours := must(must(Open(must(os.ReadFile(out)))).NRGBA()), must(must(Open(data)).NRGBA())
		// The two differ in how they enlarge chroma.
		if got := decibels(theirs, ours); got < 45 || quality == Lossless && !bytes.Equal(theirs.Pix, ours.Pix) || theirs.Pix[4*98+3] != 240 {
			t.Errorf("quality %d: %.1f dB apart, alpha %d", quality, got, theirs.Pix[4*98+3])
		}
	}
}

func TestJPEGDoesNotDropAlphaThatMatters(t *testing.T) {
	if _, err := painted(40, 8, waves).EncodeJPEG(90, Role{Color, Opacity}); !errors.Is(err, ErrAlpha) {
		t.Errorf("got %v", err)
	}
}
