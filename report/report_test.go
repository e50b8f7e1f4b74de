package report

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"slices"
	"testing"
	"time"
)

const markup = `</script><script>window.ran=1</script><img src=x onerror="window.ran=1"><!--{{data}}.txt`

func sample() *Data {
	const game = "//:game (BUILD:3)"
	main := []string{"main"}
	fromTown := Ref{"//town:town", Hard, `entity "gate"`}
	return &Data{
		Project: markup, Profile: "default", Level: "development", OtherLevel: "production",
		Chunks: []Chunk{{"cave", main, 4000}, {"dlc", main, 0}},
		Assets: []Asset{
			{Name: "//town:town", Path: "town/town.glb", Size: 5000, Chunks: main, Rule: game, Other: &Output{Size: 4000},
				Refs:   []Ref{{"props/wood.png", Hard, ""}, {"props/gate.gltf", Embed, ""}, {"secret.ogg", Soft, ""}},
				Passes: []Pass{{"prune", []string{"dropped 2 meshes"}}}},
			{Name: "props/gate.gltf", Status: Embedded, From: Ref{"//town:town", Embed, ""}},
			{Name: "props/wood.png", Path: "props/wood.png", Size: 9000, Chunks: main, Rule: game, From: fromTown, Other: &Output{9000, true}},
			{Name: "props/rock.glb", Path: "props/rock.glb", Size: 2000, Chunks: []string{"cave", "dlc"}, Rule: game, Other: &Output{2000, true}},
			{Name: "secret.ogg", Status: Excluded, Rule: "//:secrets (BUILD:9)"},
			{Name: markup, Path: markup, Size: 1000, Chunks: main, Rule: markup, Passes: []Pass{{markup, []string{markup}}}},
		},
		Steps: []Step{
			{"props/gate.gltf", "read", 0, 4 * time.Millisecond, nil}, {"props/rock.glb", "read", 0, 6 * time.Millisecond, nil},
			{"//town:town", "prune", 7 * time.Millisecond, 3 * time.Millisecond, []string{"props/gate.gltf"}},
		},
		Read: func(*Asset) ([]byte, error) {
			pixels := image.NewNRGBA(image.Rect(0, 0, 256, 128))
			_, _ = rand.NewChaCha8([32]byte{}).Read(pixels.Pix)
			var b bytes.Buffer
			err := png.Encode(&b, pixels)
			return b.Bytes(), err
		},
	}
}

func huge() *Data {
	d := &Data{Project: "huge", Profile: "default", Level: "development"}
	for i := range 100_000 {
		path := fmt.Sprintf("d%d/f%06d.glb", i/50_000, i)
		d.Assets = append(d.Assets, Asset{Name: path, Path: path, Size: int64(1000 + i%7000), Chunks: []string{"main"}, Rule: "//:all (BUILD:1)"})
		d.Steps = append(d.Steps, Step{path, "cp", time.Duration(i) * time.Millisecond, 2 * time.Millisecond, nil})
	}
	return d
}

const firstCells = "#assets .row > :first-child"

func TestPage(t *testing.T) {
	b := newBrowser(t)
	run := func(name string, data *Data, test func()) {
		t.Run(name, func(t *testing.T) {
			b.T = t
			b.open(data)
			test()
		})
	}
	run("search and choose", sample(), func() {
		b.search("PROPS .png")
		b.Shows(firstCells, "props/wood.png")
		b.Press("ArrowDown")
		b.Shows("#detail h2", "props/wood.png")
		b.Shows(".chain li", `//:game (BUILD:3)|//town:town|props/wood.pngentity "gate"`)
		b.Expect(`await document.querySelector("#detail img").decode() ?? document.querySelector("#detail img").naturalWidth`, "128")
		b.Click(".chain .link")
		b.Shows("#detail .entry", "props/wood.png9.0 kB|props/gate.gltfembedded|secret.oggexcluded")
		b.Shows("#detail ul.quiet", "dropped 2 meshes")
		b.Eval(`new Promise((done) => { addEventListener("hashchange", () => done(0)); history.back(); })`)
		b.Shows("#detail h2", "props/wood.png")
	})
	run("zoom", sample(), func() {
		b.Click("#treemap > button")
		b.Shows("#crumbs button", "Everything|props")
		b.Shows(firstCells, "props/wood.png|props/rock.glb")
		b.Press("ArrowRight", "Enter")
		b.Shows("#detail h2", "props/rock.glb")
		b.Press("Backspace", "ArrowRight", "Enter")
		b.Shows("#crumbs button", "Everything|town")
		b.Click("#grouping > :nth-child(3)")
		b.Shows("#treemap > button > .label b", "main|cave|dlc")
	})
	run("other views", sample(), func() {
		b.Click("#tabs button")
		b.Press("ArrowRight")
		b.Shows("#levels .row > :nth-child(4)", "−1.0 kB|−1.0 kB")
		b.Press("ArrowRight")
		b.Shows("#chunks .row", "props/rock.glb2.0 kB2.0 kBcave, dlc")
		b.Press("ArrowRight")
		b.Shows("#timeline .row > :first-child", "props/gate.gltf|//town:town")
	})
	run("names are text", sample(), func() {
		b.search("onerror")
		b.Press("Enter")
		b.Shows("#detail h2", markup)
		b.Shows("h1", markup)
		b.Expect(`[window.ran, document.scripts.length, document.images.length]`, ",2,0")
	})
	run("empty", &Data{Error: markup}, func() {
		b.Shows("#failure:not([hidden]) pre", markup)
		b.Click("#tabs button")
		b.Press("ArrowRight", "ArrowRight", "ArrowRight")
		b.Shows("#matches", "0 assets, 0 B")
	})
	run("huge", huge(), func() {
		b.Click("#treemap > button")
		b.Press("Enter")
		b.Expect(`[document.querySelectorAll("#crumbs button").length, document.querySelectorAll("*").length < 8000]`, "3,true")
		b.Press("Backspace", "Backspace")
		b.search("f09999")
		b.Press("Enter", "End")
		b.Shows("#detail h2", "d1/f099990.glb")
	})
}

func TestSameDataGivesTheSamePage(t *testing.T) {
	var first, second bytes.Buffer
	reversed := sample()
	slices.Reverse(reversed.Assets)
	if Write(&first, sample()) != nil || Write(&second, reversed) != nil || !bytes.Equal(first.Bytes(), second.Bytes()) {
		t.Error("the pages differ")
	}
}

func BenchmarkWrite100000(b *testing.B) {
	data := huge()
	for b.Loop() {
		if err := Write(io.Discard, data); err != nil {
			b.Fatal(err)
		}
	}
}
