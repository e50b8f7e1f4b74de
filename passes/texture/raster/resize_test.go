package raster

import (
	"bytes"
	"image"
	"image/color"
	"image/png"
	"math"
	"math/rand/v2"
	"testing"
)

func painted(width, height int, paint func(x, y int) color.NRGBA) *Image {
	pixels := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range width * height {
		pixels.SetNRGBA(i%width, i/width, paint(i%width, i/width))
	}
	return FromNRGBA(pixels)
}

func flat(width, height int, c color.NRGBA) *Image {
	return painted(width, height, func(int, int) color.NRGBA { return c })
}

func TestHalvingByRole(t *testing.T) {
	c := func(r, g, b, a uint8) color.NRGBA { return color.NRGBA{r, g, b, a} }
	black, white, red, clearGreen := c(0, 0, 0, 255), c(255, 255, 255, 255), c(255, 0, 0, 255), c(0, 255, 0, 0)
	for name, test := range map[string]struct {
		a, b, want color.NRGBA
		role       Role
	}{
		"colour is light":            {black, white, c(188, 188, 188, 255), Role{Color, Opacity}},
		"data is numbers":            {black, white, c(128, 128, 128, 255), Role{Data, AlphaData}},
		"no fringe":                  {red, clearGreen, c(255, 0, 0, 128), Role{Color, Opacity}},
		"alpha as data":              {red, clearGreen, c(128, 128, 0, 128), Role{Data, AlphaData}},
		"colour among clear pixels":  {clearGreen, clearGreen, clearGreen, Role{Color, Opacity}},
		"normals are of unit length": {c(218, 128, 218, 255), c(37, 128, 218, 255), c(128, 128, 255, 255), Role{Normal, AlphaData}},
	} {
		checks := painted(4, 4, func(x, y int) color.NRGBA { return []color.NRGBA{test.a, test.b}[(x+y)%2] })
		if got := must(checks.Shrink(2, 2, test.role).NRGBA()).NRGBAAt(1, 1); got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}

// TestShrinkIsTheMeanOfEachArea compares every layout, at awkward ratios, with a slow sum in 64 bits.
func TestShrinkIsTheMeanOfEachArea(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	light := func(v uint16) float64 {
		if f := float64(v) / 65535; f > 0.04045 {
			return math.Pow((f+0.055)/1.055, 2.4)
		}
		return float64(v) / 65535 / 12.92
	}
	overlap := func(i, from, o, to int) float64 {
		return float64(max(0, min((i+1)*to, (o+1)*from)-max(i*to, o*from))) / float64(from)
	}
	for i := range 96 {
		f := pngFile{width: 1 + random.IntN(30), height: 1 + random.IntN(30), depth: 8 << (i % 2), color: i / 2 % 4 * 2}
		width, height := 1+random.IntN(f.width), 1+random.IntN(f.height)
		if i/8%3 == 0 {
			f.width, f.height = width*(2+i/48), height*2
		}
		data := pngOf(f, 255, random)
		source := pixelsOf(must(png.Decode(bytes.NewReader(data))), false)
		got := pixelsOf(must(png.Decode(bytes.NewReader(must(must(Open(data)).Shrink(width, height, Role{Color, Opacity}).EncodePNG())))), false)
		for o := range width * height {
			var blue, alpha float64
			for s := range f.width * f.height {
				p := source(s%f.width, s/f.width)
				weight := overlap(s%f.width, f.width, o%width, width) * overlap(s/f.width, f.height, o/width, height) * float64(p.A)
				blue, alpha = blue+weight*light(p.B), alpha+weight
			}
			p, step := got(o%width, o/width), []int{150, 1}[i%2]
			low, high := light(uint16(max(int(p.B)-step, 0))), light(uint16(min(int(p.B)+step, 65535)))
			if math.Abs(float64(p.A)-alpha) > float64(step) || alpha > 0 && (blue/alpha < low-1e-6 || blue/alpha > high+1e-6) {
				t.Fatalf("%+v to %d by %d: pixel %d is %v, want light %v and alpha %v", f, width, height, o, p, blue/alpha, alpha)
			}
		}
	}
}

func TestAFlatImageKeepsItsValue(t *testing.T) {
	for v := range 256 {
		want := color.NRGBA{uint8(v), uint8(255 - v), 1, uint8(v)}
		if got := must(flat(7, 5, want).Shrink(3, 2, Role{Color, Opacity}).NRGBA()).NRGBAAt(1, 1); got != want {
			t.Errorf("%v became %v", want, got)
		}
	}
}

func TestFit(t *testing.T) {
	for _, c := range [][5]int{{2048, 1024, 512, 512, 256}, {100, 300, 100, 33, 100}, {1000, 1, 10, 10, 1}, {8, 8, 64, 8, 8}} {
		if w, h := (&Image{Width: c[0], Height: c[1]}).Fit(c[2]); w != c[3] || h != c[4] {
			t.Errorf("%v: got %d by %d", c, w, h)
		}
	}
}
