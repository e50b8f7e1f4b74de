package main

import (
	"bytes"
	"fmt"
	"image/png"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/galley/galley/internal/browser"
	"github.com/galley/galley/internal/testenv"
)

// serve starts galley serve on a free port, and returns its address.
func (l live) serve(args ...string) string {
	printed := l.start(append([]string{"serve", "--addr", "127.0.0.1:0"}, args...)...)
	printed.await(l.T, "serving ")
	return printed.await(l.T, ";")
}

func (l live) replace(name, old, text string) {
	l.Helper()
	data, err := os.ReadFile(l.path(name))
	if err != nil || !bytes.Contains(data, []byte(old)) {
		l.Fatalf("%s does not hold %q: %v", name, old, err)
	}
	l.write(name, strings.Replace(string(data), old, text, 1))
}

func TestServe(t *testing.T) {
	t.Parallel()
	l := newLive(t, shipData+`cook_rule(name = "debug", assets = ["data/debug"], rule = PRODUCTION_NEVER_COOK, priority = 2)`)
	for _, name := range []string{"data/a", "data/b", "data/debug", "source"} {
		l.write(name, "first")
	}
	l.run(l.command("cook", "--out", "dist"))
	url := l.serve("--level", "production", "--out", "dist")
	gives := func(path string, status int, want string) {
		t.Helper()
		reply, err := http.Get(url + path)
		must(t, err)
		defer reply.Body.Close()
		if got, _ := io.ReadAll(reply.Body); reply.StatusCode != status || status == http.StatusOK && string(got) != want {
			t.Fatalf("%s gave %s %q, want %d %q", path, reply.Status, got, status, want)
		}
	}
	gives("data/a", 200, "first")
	for _, path := range []string{"data/debug", "source", "BUILD", "data/"} {
		gives(path, 404, "")
	}
	for round := range 50 {
		l.write("data/a", fmt.Sprint(round))
		gives("data/a", 200, fmt.Sprint(round))
	}
	l.write("dist/data/b", "wrong")
	gives("data/b", 200, "first")

	stream, err := http.Get(url + "_galley/events")
	must(t, err)
	defer stream.Body.Close()
	events := &transcript{}
	go io.Copy(events, stream.Body) //nolint:errcheck // it ends with the test
	events.await(t, "event: status\n"+`data: {"ok":true,"level":"production"`)
	l.write("data/a", "saved")
	events.await(t, "event: change\n"+`data: {"changed":["data/a"],"removed":[],"affected":["data/a"]}`)

	// A broken asset keeps its last good output, and does not hold up an exclusion.
	l.write("data/a", "version https://git-lfs.github.com/spec/v1")
	events.await(t, "data/a is a Git LFS pointer")
	l.replace("BUILD", `"data/debug"`, `"data/debug", "data/b"`)
	gives("data/b", 404, "")
	gives("data/a", 200, "saved")
	l.write("data/a", "mended")
	events.await(t, `"ok":true`)

	// Nor does a cook that cannot be published.
	l.write("data/c", "first")
	gives("data/c", 200, "first")
	l.write("dist/data/mine", "in the way")
	l.write("data/mine", "new")
	l.replace("BUILD", `"data/debug"`, `"data/debug", "data/c"`)
	events.await(t, `"ok":false`)
	gives("data/c", 404, "")
	gives("data/a", 200, "mended")
}

// roofs returns which of red and green cover some of the page.
func roofs(t *testing.T, page *browser.Page) string {
	picture, err := png.Decode(bytes.NewReader(page.Screenshot()))
	must(t, err)
	areas := map[string]int{}
	for y := range picture.Bounds().Dy() {
		for x := range picture.Bounds().Dx() {
			if r, g, b, _ := picture.At(x, y).RGBA(); r > 0x7000 && r > 2*g && r > 2*b {
				areas["red"]++
			} else if g > 0x6000 && 2*g > 3*r && 2*g > 3*b {
				areas["green"]++
			}
		}
	}
	var found []string
	for _, colour := range []string{"red", "green"} {
		if areas[colour] > 3000 {
			found = append(found, colour)
		}
	}
	return strings.Join(found, " ")
}

func TestPagesFollowSaves(t *testing.T) {
	three := testenv.NodeModule(t, "three")
	for name, errors := range map[string]string{"viewer": ".error", "three.js": "pre"} {
		t.Run(name, func(t *testing.T) {
			l := live{t, copyFolder(t, "../../examples/three-live"), t.TempDir()}
			url := l.serve()
			if name != "viewer" {
				files := http.NewServeMux()
				files.Handle("/", http.FileServer(http.Dir(l.path("page"))))
				files.Handle("/node_modules/three/", http.StripPrefix("/node_modules/three/", http.FileServer(http.Dir(three))))
				game := httptest.NewServer(files)
				t.Cleanup(game.Close)
				url = game.URL + "/?galley=" + url
			}
			page := browser.Open(t)
			shows := func(want string, problem bool) {
				t.Helper()
				eventually(t, fmt.Sprint("the roofs are ", want, " and an error is ", problem), func() bool {
					return strings.Contains(string(page.Eval("all('"+errors+"')")), "tower.prefab") == problem && roofs(t, page) == want
				})
			}
			page.Visit(url)
			shows("red", false)
			page.Eval("window.sameLoad = true")
			l.replace("tower.prefab", `"red"`, `"green"`)
			shows("green", false)
			l.replace("tower.prefab", `"green"`, `<b>red`)
			shows("green", true)
			l.replace("tower.prefab", `<b>red`, `"red"`)
			shows("red", false)
			page.Expect("window.sameLoad", "true")
		})
	}
}

func TestViewerSwitchesAxes(t *testing.T) {
	l := live{t, copyFolder(t, "../../examples/three-live"), t.TempDir()}
	l.write("BUILD", `
def block(x, colour, **more):
    return entity("block", model = "block.gltf", at = (x, 0, 0), state = {"variant": colour}, **more)

world(
    name = "a switch #1",
    axes = [axis("time", ["day", "night", "never"], default = "day")],
    entities = [block(0, "red", when = {"time": "day"}), block(0, "green", when = {"time": ["night", "never"]},
                      states = [state(when = {"time": "never"}, at = (0, 100, 0))])],
    pipeline = "resolve-state{keep=time}",
)
world(name = "packed", entities = [block(x, "green") for x in range(0, 16, 2)], pipeline = "quantize, instance")
cook_rule(name = "all", assets = [":a switch #1", ":packed"], rule = ALWAYS_COOK)
`)
	page := browser.Open(t)
	shows := func(want string) {
		t.Helper()
		eventually(t, "the scene is "+want, func() bool { return roofs(t, page) == want })
	}
	page.Visit(l.serve())
	shows("red")
	page.Shows("#axes [name=time]", "day|night|never")
	page.Click("[value=night]")
	shows("green")
	page.Click("[value=never]")
	shows("")
	page.Click("a[title='packed.glb']")
	shows("green")
	page.Expect("all('#counts').split('· ')[1]", "96 triangles")
	for _, extension := range []string{"EXT_mesh_gpu_instancing", "KHR_mesh_quantization"} {
		if !strings.Contains(l.output("packed.glb"), extension) {
			t.Errorf("the world does not use %s", extension)
		}
	}
}
