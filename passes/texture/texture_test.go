package texture

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/internal/testenv"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/texture/raster"
	"github.com/galley/galley/passes/world"
)

var black, white, red, clearGreen = color.NRGBA{A: 255}, color.NRGBA{255, 255, 255, 255}, color.NRGBA{R: 255, A: 255}, color.NRGBA{G: 255}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func steps(t *testing.T, text string) []*passes.Step {
	return passtest.Steps(t, text, Resize(), Encode(), Embed(), Extract())
}

func checks(side int, a, b color.NRGBA) []byte {
	pixels := image.NewNRGBA(image.Rect(0, 0, side, side))
	for i := range side * side {
		pixels.SetNRGBA(i%side, i/side, []color.NRGBA{a, b}[(i%side+i/side)%2])
	}
	return must(raster.FromNRGBA(pixels).EncodePNG())
}

func corner(data []byte) color.NRGBA { return must(must(raster.Open(data)).NRGBA()).NRGBAAt(0, 0) }

// A memoHost keeps the result of each piece of work.
type memoHost struct {
	passtest.Host
	results map[string][]byte
}

func (h *memoHost) Memo(key string, compute func() ([]byte, error)) (data []byte, err error) {
	if _, ok := h.results[key]; !ok {
		h.results[key], err = compute()
	}
	return h.results[key], err
}

func hostOf(data []byte) *memoHost {
	return &memoHost{Host: passtest.Host{Files: map[string][]byte{"a.png": data}}, results: map[string][]byte{}}
}

// cooked runs a pipeline over a model whose materials all use a.png, through texture 0.
func cooked(t *testing.T, host passes.Host, materials, text string) *world.World {
	w := passtest.Read(t, `{"asset": {"version": "2.0"}, "images": [{"uri": "a.png"}], "textures": [{"source": 0}], "materials": [`+materials+`]}`)
	must(passtest.Run(t, w, host, steps(t, text)...))
	return w
}

func shown(w *world.World, host passes.Host, material world.ID, slot ...string) []byte {
	var image world.ID
	w.RefsOf(world.Texture, w.Item(world.Material, material).Get(slot...).Get("index").ID(), func(r world.Ref) { image = r.To.ID })
	return must(w.ImageBytes(image, host.ReadFile))
}

const (
	pbr       = "pbrMetallicRoughness"
	bothRoles = `{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}, "metallicRoughnessTexture": {"index": 0}},
		"emissiveTexture": {"index": 0}, "occlusionTexture": {"index": 0}}`
	blendedAndOpaque = `{"alphaMode": "BLEND", "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}},
		{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}`
)

func TestOneImageInTwoRolesGivesTwo(t *testing.T) {
	for _, text := range []string{"resize-textures{max=4}", "embed-textures, resize-textures{max=4}", "embed-textures, extract-textures, resize-textures{max=4}"} {
		host := hostOf(checks(8, black, white))
		w := cooked(t, host, bothRoles, text)
		for slot, want := range map[string]uint8{pbr + " baseColorTexture": 188, pbr + " metallicRoughnessTexture": 128, "emissiveTexture": 188, "occlusionTexture": 128} {
			if got := corner(shown(w, host, 0, strings.Fields(slot)...)).G; got != want {
				t.Errorf("%s: %s is %d, want %d", text, slot, got, want)
			}
		}
		if w.Count(world.Image) != 2 || !slices.Equal(w.Sources(world.Image, 1), []string{"a.png"}) {
			t.Errorf("%s: %d images, the second from %v", text, w.Count(world.Image), w.Sources(world.Image, 1))
		}
	}
}

func TestAlphaIsOpacityOnlyWhereTheMaterialSaysSo(t *testing.T) {
	host := hostOf(checks(8, clearGreen, red))
	w := cooked(t, host, blendedAndOpaque, "resize-textures{max=4}")
	blended, opaque := corner(shown(w, host, 0, pbr, "baseColorTexture")), corner(shown(w, host, 1, pbr, "baseColorTexture"))
	if blended != (color.NRGBA{255, 0, 0, 128}) || opaque != (color.NRGBA{188, 188, 0, 128}) {
		t.Errorf("blended is %v and opaque is %v", blended, opaque)
	}
	w = cooked(t, host, blendedAndOpaque, "encode-textures{format=webp,quality=100}")
	if got := corner(shown(w, host, 1, pbr, "baseColorTexture")); got != clearGreen || w.Count(world.Image) != 1 {
		t.Errorf("the colour under alpha 0 is %v, in %d images", got, w.Count(world.Image))
	}
	host = hostOf(checks(8, clearGreen, clearGreen))
	w = cooked(t, host, blendedAndOpaque, "encode-textures{format=jpeg}")
	if got := corner(shown(w, host, 1, pbr, "baseColorTexture")); got.G < 250 || got.A != 255 || w.ImageSource(0) != "a.png" {
		t.Errorf("the JPEG is %v, and the blended material shows %s", got, w.Item(world.Image, 0))
	}
}

func TestWorkIsSharedByModelsAndLooseImages(t *testing.T) {
	host := hostOf(checks(8, red, clearGreen))
	for range 3 {
		cooked(t, host, blendedAndOpaque, "resize-textures{max=4}")
	}
	if _, _, err := steps(t, "resize-textures{max=4}")[0].RunFile(t.Context(), "b.png", host.Files["a.png"], host, nil); err != nil || len(host.results) != 2 {
		t.Errorf("%d pieces of work for two roles: %v", len(host.results), err)
	}
}

func TestASmallImageStaysShared(t *testing.T) {
	w := cooked(t, hostOf(checks(8, black, white)), bothRoles, "resize-textures{max=8}, encode-textures{format=png}")
	if w.Count(world.Image) != 1 || w.ImageSource(0) != "a.png" {
		t.Errorf("the images are %s", w.Resource("images"))
	}
}

func TestFormatsBringAndTakeTheirExtensions(t *testing.T) {
	for text, want := range map[string]string{
		"encode-textures{format=webp}":                              "[EXT_texture_webp]",
		"encode-textures{format=webp}, encode-textures{format=png}": "[]",
	} {
		out := must(gltf.Write(cooked(t, hostOf(checks(8, black, white)), bothRoles, text), "m.glb", nil))
		if got := fmt.Sprint(out.Required); got != want || len(out.Extra) != 1 {
			t.Errorf("%s requires %s, with %d images", text, got, len(out.Extra))
		}
	}
}

func TestLooseImages(t *testing.T) {
	png := checks(8, red, clearGreen)
	jpeg := must(must(raster.Open(png)).EncodeJPEG(90, raster.Role{Alpha: raster.AlphaUnused}))
	for _, c := range []struct {
		text, path string
		data       []byte
		want       string
	}{
		{"resize-textures{max=4}", "a.PNG", png, "a.PNG .png 4 {255 0 0 128}"},
		{"resize-textures{max=4,role=data}", "a.png", png, "a.png .png 4 {128 128 0 128}"},
		{"resize-textures{max=2}", "a.jpeg", jpeg, "a.jpeg .jpg 2"},
		{"encode-textures{format=jpeg}", "a.jpeg", jpeg, "a.jpeg .jpg 8"},
		{"encode-textures{format=png}", "a.jpeg", jpeg, "a.png .png 8"},
		{"encode-textures{format=webp}", "a.png", png, "a.webp .webp 8"},
		{"encode-textures{format=jpeg,alpha=unused}", "a.png", png, "a.jpg .jpg 8"},
		{"embed-textures", "a.png", png, "a.png .png 8"},
		{"encode-textures{format=jpeg}", "a.png", png, "encode-textures: a.png: it uses alpha"},
		{"resize-textures{max=4}", "a.png", []byte("version https://git-lfs.github.com/spec/v1\n"), "resize-textures: a.png: it is a Git LFS pointer"},
	} {
		step := steps(t, c.text)[0]
		out, _, err := step.RunFile(t.Context(), c.path, c.data, hostOf(nil), nil)
		got := fmt.Sprint(err)
		if format, _ := world.FormatOfData(out); err == nil {
			got = fmt.Sprintln(step.Path(c.path), format.Ext, must(raster.Open(out)).Width, corner(out))
		}
		if !strings.HasPrefix(got, c.want) {
			t.Errorf("%s of %s: got %s, want %s", c.text, c.path, got, c.want)
		}
	}
}

func TestAModelsImageThatCannotBeRead(t *testing.T) {
	for _, step := range steps(t, "resize-textures{max=4}, embed-textures") {
		for data, want := range map[string]string{
			"version https://git-lfs.github.com/spec/v1\n": "a.png: it is a Git LFS pointer",
			"GIF89a": "a.png is left as it is",
		} {
			w := passtest.Read(t, `{"asset": {"version": "2.0"}, "images": [{"uri": "a.png"}]}`)
			reports, err := passtest.Run(t, w, hostOf([]byte(data)), step)
			got := fmt.Sprint(err)
			if err == nil {
				got = fmt.Sprint(reports[0].Warnings)
			}
			if !strings.Contains(got, want) {
				t.Errorf("%s: got %s, want %s", step, got, want)
			}
		}
	}
}

func TestKTX2(t *testing.T) {
	testenv.Program(t, "basisu")
	host := hostOf(checks(30, black, white))
	w := cooked(t, host, strings.Replace(bothRoles, "occlusion", "normal", 1), "encode-textures{format=ktx2}")
	const basisLZ, zstandard, linear, srgb = 1, 2, 1, 2
	for slot, want := range map[string][4]uint32{
		pbr + " baseColorTexture":         {32, 6, basisLZ, srgb},
		pbr + " metallicRoughnessTexture": {32, 6, zstandard, linear},
		"normalTexture":                   {32, 6, zstandard, linear},
	} {
		data := shown(w, host, 0, strings.Fields(slot)...)
		field := func(at int) uint32 { return binary.LittleEndian.Uint32(data[at:]) }
		if got := [4]uint32{field(20), field(40), field(44), uint32(data[field(48)+14])}; !bytes.HasPrefix(data, []byte("\xabKTX 20")) || got != want {
			t.Errorf("%s: width, levels, scheme and transfer are %v, want %v", slot, got, want)
		}
	}
	if _, required := w.Extensions(); !slices.Equal(required, []string{"KHR_texture_basisu"}) {
		t.Errorf("it requires %v", required)
	}
	if found := passtest.Validate(t, must(passtest.Write(w, "m.glb"))); len(found) > 0 {
		t.Error(found)
	}
}

func TestGolden(t *testing.T) {
	for _, text := range []string{
		"resize-textures{max=24}", "encode-textures{format=jpeg}", "encode-textures{format=webp}", "encode-textures{format=webp,quality=100}",
		"embed-textures", "embed-textures, extract-textures",
	} {
		passtest.Golden(t, steps(t, text)...)
	}
}
