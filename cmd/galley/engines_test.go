package main

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/internal/browser"
	"github.com/galley/galley/internal/testenv"
	"github.com/galley/galley/passes/passtest"
)

// A view is what an engine must show of a level in a state.
type view struct {
	name, state string
	entities    map[string]int // how many have each name
	textures    int
}

// shown is what an engine did show.
type shown struct {
	Names     []string `json:"names"`
	Textures  int      `json:"textures"`
	Triangles int      `json:"triangles"`
}

func TestKitLevelLoadsInEngines(t *testing.T) {
	project := copyFolder(t, "testdata/engines/level")
	for _, kit := range []string{"kaykit-city", "kenney-city"} {
		must(t, os.CopyFS(filepath.Join(project, kit), os.DirFS(filepath.Join(testenv.Corpus(t), kit))))
	}
	loadInEngines(t, project, "level.glb",
		view{"kits-day", `{"time": "day", "fair": "on"}`, map[string]int{"block_5_5": 1, "house": 36, "building_H": 4, "lamp": 72,
			"car": 72, "car_taxi": 36, "car_sedan": 36, "patrol": 0, "stall_11": 1, "radio": 1, "marker": 0}, 2},
		view{"kits-night", `{"time": "night", "fair": "off"}`, map[string]int{"house": 36, "car": 0, "car_police": 72, "stall_11": 0}, 1})
}

func TestTownLoadsInEngines(t *testing.T) {
	loadInEngines(t, copyFolder(t, "../../examples/town"), "harbour.glb",
		view{"town-day", `{"time": "day"}`, map[string]int{"sun": 1, "moon": 0, "unlit": 9, "flame": 0, "gate": 1, "waypoint": 0}, 1},
		view{"town-night", `{"time": "night"}`, map[string]int{"sun": 0, "moon": 1, "unlit": 0, "flame": 9, "lit windows": 10}, 1})
}

// loadInEngines cooks a project for production, and opens a level of it. With -artifacts, three.js's pictures are kept.
func loadInEngines(t *testing.T, project, level string, views ...view) {
	out := filepath.Join(t.TempDir(), "cooked")
	if text, err := exec.CommandContext(t.Context(), "galley", "-C", project, "cook", "--strict", "--no-cache", "--level", "production", "--out", out).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, text)
	}
	t.Run("validator", func(t *testing.T) {
		files, err := readTree(out)
		must(t, err)
		for name, codes := range passtest.Validate(t, files) {
			t.Errorf("%s: %v", name, codes)
		}
	})
	t.Run("godot", func(t *testing.T) {
		dir := copyFolder(t, "testdata/engines")
		must(t, os.WriteFile(filepath.Join(dir, "project.godot"), []byte("config_version=5\n"), 0o666))
		for _, v := range views {
			godot := exec.CommandContext(t.Context(), testenv.Program(t, "godot"), "--headless", "--path", dir, "--script", "show.gd",
				"--quit-after", "5", "--", filepath.Join(out, level), strings.ReplaceAll(v.state, " ", ""))
			godot.Env = []string{"HOME=" + t.TempDir()}
			text, err := godot.CombinedOutput()
			_, answer, found := strings.Cut(string(text), "shown ")
			if err != nil || !found || strings.Contains(string(text), "ERROR") {
				t.Fatalf("%v\n%s", err, text)
			}
			v.check(t, []byte(answer))
		}
	})
	t.Run("three", func(t *testing.T) {
		mux := http.NewServeMux()
		for prefix, dir := range map[string]string{"": "testdata/engines", "/three": testenv.NodeModule(t, "three"), "/cooked": out} {
			mux.Handle(prefix+"/", http.StripPrefix(prefix, http.FileServer(http.Dir(dir))))
		}
		server := httptest.NewServer(mux)
		t.Cleanup(server.Close)
		page := browser.Open(t)
		page.Visit(server.URL + "/three.html")
		for _, v := range views {
			if got := v.check(t, page.Eval(fmt.Sprintf("show('/cooked/%s', %s)", level, v.state))); got.Triangles < 5000 {
				t.Errorf("%s: only %d triangles were drawn", v.name, got.Triangles)
			}
			must(t, os.WriteFile(filepath.Join(t.ArtifactDir(), v.name+".png"), page.Screenshot(), 0o666))
		}
	})
}

func (v view) check(t *testing.T, answer []byte) (got shown) {
	t.Helper()
	must(t, json.Unmarshal(answer, &got))
	counts := map[string]int{}
	for _, name := range got.Names {
		counts[name]++
	}
	for name, want := range v.entities {
		if counts[name] != want {
			t.Errorf("%s: %d entities named %q show, want %d", v.name, counts[name], name, want)
		}
	}
	if got.Textures != v.textures {
		t.Errorf("%s: %d textures show, want %d", v.name, got.Textures, v.textures)
	}
	return got
}
