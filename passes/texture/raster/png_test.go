package raster

import (
	"bytes"
	"compress/zlib"
	"encoding/binary"
	"fmt"
	"image/color"
	"image/png"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// pngOf returns a file whose rows are noise under every filter in turn. Mask limits the noise, so that a key colour occurs.
func pngOf(f pngFile, mask byte, random *rand.Rand) []byte {
	var rows bytes.Buffer
	deflater := zlib.NewWriter(&rows)
	passes := [][4]int{{0, 0, 1, 1}}
	header := append(binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(f.width)), uint32(f.height)),
		byte(f.depth), byte(f.color), 0, 0, 0)
	if f.interlaced {
		header[12], passes = 1, [][4]int{{0, 0, 8, 8}, {4, 0, 8, 8}, {0, 4, 4, 8}, {2, 0, 4, 4}, {0, 2, 2, 4}, {1, 0, 2, 2}, {0, 1, 1, 2}}
	}
	for _, p := range passes {
		for y := p[1]; y < f.height && random != nil; y += p[3] {
			row := make([]byte, 1+((f.width-p[0]+p[2]-1)/p[2]*f.samples()*f.depth+7)/8)
			for i := range row {
				row[i] = byte(random.Uint32()) & mask
			}
			row[0] = byte(y % 5)
			must(deflater.Write(row))
		}
	}
	must(0, deflater.Close())
	out := appendChunk([]byte(pngSignature), "IHDR", header)
	if f.palette != nil {
		out = appendChunk(out, "PLTE", f.palette)
	}
	if f.transparency != nil {
		out = appendChunk(out, "tRNS", f.transparency)
	}
	half := rows.Len() / 2
	return appendChunk(appendChunk(appendChunk(out, "IDAT", rows.Bytes()[:half]), "IDAT", rows.Bytes()[half:]), "IEND", nil)
}

func TestEveryKindOfPNGKeepsItsPixels(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, kind := range []int{pngGrey, pngRGB, pngPalette, pngGreyAlpha, pngRGBA} {
		for _, depth := range []int{1, 2, 4, 8, 16} {
			for variant := range 8 {
				f := pngFile{width: 37, height: 21, depth: depth, color: kind, interlaced: variant&1 != 0}
				if f.samples() == 0 {
					continue
				}
				for i := 0; kind == pngPalette && i < 3<<depth; i++ {
					f.palette = append(f.palette, byte(random.Uint32()))
				}
				if variant&2 != 0 && kind == pngPalette {
					f.transparency = []byte{0, 99}
				} else if variant&2 != 0 && f.samples()%2 == 1 {
					f.transparency = make([]byte, 2*f.samples())
				}
				data := pngOf(f, []byte{255, 1}[variant/4], random)
				want := pixelsOf(must(png.Decode(bytes.NewReader(data))), false)
				got := pixelsOf(must(png.Decode(bytes.NewReader(must(must(Open(data)).EncodePNG())))), false)
				for i := range f.width * f.height {
					if x, y := i%f.width, i/f.width; got(x, y) != want(x, y) {
						t.Fatalf("type %d, depth %d, variant %d: pixel %d,%d is %v, not %v", kind, depth, variant, x, y, got(x, y), want(x, y))
					}
				}
			}
		}
	}
}

func TestPaethIsTheNearestOfThree(t *testing.T) {
	distance := func(a, b int) int { return max(a-b, b-a) }
	for i := range 1 << 24 {
		left, up, corner := i&255, i>>8&255, i>>16
		want, guess := left, left+up-corner
		for _, other := range [2]int{up, corner} {
			if distance(other, guess) < distance(want, guess) {
				want = other
			}
		}
		if got := paeth(left, up, corner); got != want {
			t.Fatalf("paeth(%d, %d, %d) = %d, want %d", left, up, corner, got, want)
		}
	}
}

func TestBadFilesAreNamedForWhatTheyAre(t *testing.T) {
	good := pngOf(pngFile{width: 8, height: 8, depth: 8, color: pngRGB}, 255, rand.New(rand.NewPCG(1, 2)))
	flipped := bytes.Clone(good)
	flipped[60]++
	hugeJPEG := must(flat(8, 8, color.NRGBA{A: 255}).EncodeJPEG(50, Role{}))
	copy(hugeJPEG[bytes.Index(hugeJPEG, []byte{0xff, 0xc0})+5:], "\xff\xff\xff\xff")
	for i, c := range []struct{ data, want string }{
		{"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n", "git lfs pull"},
		{"GIF89a", "not a PNG, JPEG or WebP"},
		{"", "not a PNG, JPEG or WebP"},
		{string(good[:len(good)-20]), "ends too soon"},
		{string(flipped), "checksum"},
		{string(pngOf(pngFile{width: 8, height: 8, depth: 8, color: pngRGB}, 0, nil)), "ends too soon"},
		{string(pngOf(pngFile{width: 8, height: 8, depth: 3, color: pngRGB}, 0, nil)), "header is not valid"},
		{string(pngOf(pngFile{width: 0, height: 8, depth: 8, color: pngRGB}, 0, nil)), "no pixels"},
		{string(pngOf(pngFile{width: 20000, height: 20000, depth: 8, color: pngRGB}, 0, nil)), "over the limit"},
		{string(pngOf(pngFile{width: 1 << 31, height: 1, depth: 8, color: pngRGB}, 0, nil)), "over the limit"},
		{string(hugeJPEG), "over the limit"},
	} {
		im, err := Open([]byte(c.data))
		if err == nil {
			_, err = im.EncodePNG()
		}
		if !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("case %d: got %v, want %q", i, err, c.want)
		}
	}
}

func TestMemoryFollowsRows(t *testing.T) {
	data := must(flat(4096, 4096, color.NRGBA{R: 9, A: 255}).EncodePNG())
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	must(must(Open(data)).Shrink(2048, 2048, Role{Color, Opacity}).EncodePNG())
	runtime.ReadMemStats(&after)
	if used := after.TotalAlloc - before.TotalAlloc; used > 4<<20 {
		t.Errorf("halving 64 MiB of pixels allocated %d bytes", used)
	}
}

func FuzzOpen(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	f.Add(pngOf(pngFile{width: 5, height: 5, depth: 2, color: pngPalette, palette: make([]byte, 6), transparency: []byte{1}}, 255, random))
	f.Add(pngOf(pngFile{width: 5, height: 5, depth: 16, color: pngRGB, transparency: make([]byte, 6)}, 255, random))
	f.Add(pngOf(pngFile{width: 9, height: 9, depth: 8, color: pngGrey, interlaced: true}, 255, random))
	small := flat(5, 5, color.NRGBA{R: 200, A: 100})
	f.Add(must(small.EncodeJPEG(50, Role{Alpha: AlphaUnused})))
	f.Add(must(small.EncodeWebP(50, Role{})))
	f.Add(must(small.EncodeWebP(Lossless, Role{})))
	f.Fuzz(func(t *testing.T, data []byte) {
		data = bytes.Clone(data)
		// Checksums are put right, or hardly any change would get past them.
		for at := len(pngSignature); bytes.HasPrefix(data, []byte(pngSignature)) && at+12 <= len(data); {
			end := at + 8 + int(binary.BigEndian.Uint32(data[at:]))
			if end+4 > len(data) {
				break
			}
			at += copy(data[at:], appendChunk(nil, string(data[at+4:at+8]), data[at+8:end]))
		}
		im, err := Open(data)
		if err != nil || im.Width*im.Height > 1<<16 {
			return
		}
		width, height := im.Fit(3)
		if out, err := im.Shrink(width, height, Role{Normal, Opacity}).EncodePNG(); err == nil {
			if _, err := png.Decode(bytes.NewReader(out)); err != nil {
				t.Fatal(err)
			}
		}
	})
}
