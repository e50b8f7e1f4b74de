package atlas

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/passes/passtest"
)

func sprite(t testing.TB, name string, width, height int) (Sprite, *image.NRGBA) {
	pixels := image.NewNRGBA(image.Rect(0, 0, width, height))
	for i := range pixels.Pix {
		pixels.Pix[i] = byte(i*7 + width + len(name))
	}
	var data bytes.Buffer
	if err := png.Encode(&data, pixels); err != nil {
		t.Fatal(err)
	}
	return Sprite{name, data.Bytes()}, pixels
}

func assortment(t testing.TB, n int) (sprites []Sprite, pixels []*image.NRGBA) {
	random := rand.New(rand.NewPCG(1, uint64(n)))
	for i := range n {
		s, p := sprite(t, fmt.Sprintf(`ui/ž"%d.png`, i), 1+random.IntN(40), 1+random.IntN(40))
		sprites, pixels = append(sprites, s), append(pixels, p)
	}
	return sprites, pixels
}

func TestEachSpriteIsWhereItsFrameSays(t *testing.T) {
	for _, padding := range []int{0, 3} {
		sprites, pixels := assortment(t, 200)
		options := Options{Padding: padding, MaxSize: 512, StripPrefix: "ui", Image: `a"b.png`}
		sheet, err := Pack(sprites, options)
		if err != nil {
			t.Fatal(err)
		}
		type rect struct{ X, Y, W, H int }
		var index struct {
			Frames map[string]struct{ Frame, SourceSize rect }
			Meta   struct{ Size rect }
		}
		if err := json.Unmarshal(sheet.JSON, &index); err != nil {
			t.Fatal(err)
		}
		decoded, err := png.Decode(bytes.NewReader(sheet.PNG))
		if err != nil || decoded.Bounds() != image.Rect(0, 0, index.Meta.Size.W, index.Meta.Size.H) {
			t.Fatalf("the sheet is not of the size %v: %v", index.Meta.Size, err)
		}
		if got := string(sheet.JSON[sheet.ImageStart:sheet.ImageEnd]); got != `a\"b.png` {
			t.Errorf("the span holds %s", got)
		}
		var taken []image.Rectangle
		area := 0
		for i, s := range sprites {
			f := index.Frames[s.Name[len("ui/"):]].Frame
			r := image.Rect(f.X, f.Y, f.X+f.W, f.Y+f.H)
			if r.Size() != pixels[i].Rect.Size() || slices.ContainsFunc(taken, r.Inset(-padding).Overlaps) {
				t.Fatalf("%s at %v has the wrong size, or is too near another", s.Name, r)
			}
			for p := range f.W * f.H {
				if x, y := p%f.W, p/f.W; decoded.At(f.X+x, f.Y+y) != pixels[i].At(x, y) {
					t.Fatalf("%s differs at %d,%d", s.Name, x, y)
				}
			}
			taken, area = append(taken, r), area+(f.W+padding)*(f.H+padding)
		}
		if whole := index.Meta.Size.W * index.Meta.Size.H; area*100 < whole*85 {
			t.Errorf("only %d of %d pixels are used", area, whole)
		}
		slices.Reverse(sprites)
		if again, err := Pack(sprites, options); err != nil || !bytes.Equal(again.PNG, sheet.PNG) || !bytes.Equal(again.JSON, sheet.JSON) {
			t.Errorf("another order gives another sheet: %v", err)
		}
		passtest.GoldenFiles(t, fmt.Sprint("atlas, padding ", padding), Version, map[string][]byte{"png": sheet.PNG, "json": sheet.JSON})
	}
}

func TestWhatFitsAndWhatDoesNot(t *testing.T) {
	var four []Sprite
	for _, name := range []string{"a", "b", "x/a", "d"} {
		s, _ := sprite(t, name, 16, 16)
		four = append(four, s)
	}
	for _, c := range []struct {
		sprites []Sprite
		options Options
		want    string
	}{
		{four, Options{MaxSize: 32}, "<nil>"},
		{four, Options{MaxSize: 34, Padding: 2}, "<nil>"},
		{four[:1], Options{MaxSize: 16, Padding: 2}, "<nil>"},
		{four, Options{MaxSize: 33, Padding: 2}, "room for 1 of 4"},
		{four, Options{MaxSize: 15}, "x/a: it is 16 by 16 pixels"},
		{four, Options{MaxSize: 64, StripPrefix: "x/"}, `a and x/a would both be the frame "a"`},
		{four, Options{MaxSize: 1 << 20}, "max_size is from 1 to 16384"},
		{nil, Options{MaxSize: 64}, "no sprites"},
		{[]Sprite{{"notes.txt", []byte("hello")}}, Options{MaxSize: 64}, "notes.txt: it is not a PNG"},
	} {
		if _, err := Pack(c.sprites, c.options); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v, want %s", c.options, err, c.want)
		}
	}
}

func BenchmarkPack(b *testing.B) {
	for _, n := range []int{1000, 10000} {
		sprites, _ := assortment(b, n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				if _, err := Pack(sprites, Options{Padding: 2, MaxSize: 4096}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
