package main

import (
	"bytes"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
)

// A project is a small one with every kind of step, which the oracle and the fault tests edit at random.
type project struct {
	t              *testing.T
	random         *rand.Rand
	root, store    string
	files          map[string]string // the sources, as they are on disk
	on             map[string]bool   // the switches of its BUILD files
	level, profile string
}

var switches = []string{"comment", "mark", "prune", "images", "sort", "exclude", "outrank", "nearer", "keep"}

func newProject(t *testing.T, seed uint64) *project {
	if runtime.GOOS == "windows" {
		t.Skip("the project's commands need a shell")
	}
	p := &project{t: t, random: rand.New(rand.NewPCG(seed, 0)), root: t.TempDir(), store: t.TempDir(),
		files: map[string]string{}, on: map[string]bool{}, level: "development", profile: "default"}
	p.write("PROJECT.galley", `project(profiles = [profile("web", overlays = ["web"])])`)
	for _, path := range []string{"a/0.txt", "a/1.txt", "b/0.txt", "b/1.txt", "debug/0.txt", "web/a/0.txt", "inc/0.txt", "inc/1.txt", "m/0.png", "m/1.png"} {
		p.write(path, p.text())
	}
	for i := range 3 {
		p.write(fmt.Sprintf("m/%d.gltf", i), model(i, i%2))
		p.write(fmt.Sprintf("m/%d.bin", i), strings.Repeat("A", 36))
	}
	p.write("m/lamp.prefab", prefab(1))
	p.writeBuildFiles()
	return p
}

// text is one of a few contents, all of one size, so that edits often go back to something earlier.
func (p *project) text() string { return fmt.Sprintf("text %d\n", p.random.IntN(4)) }

func model(n, image int) string {
	return fmt.Sprintf(`{"asset":{"version":"2.0"},"scene":0,"scenes":[{"nodes":[0]}],"nodes":[{"mesh":0,"name":"m%d"},{}],
"meshes":[{"primitives":[{"attributes":{"POSITION":0},"material":0}]}],"textures":[{"source":0}],"images":[{"uri":"%d.png"}],
"materials":[{"pbrMetallicRoughness":{"baseColorTexture":{"index":0}}}],"bufferViews":[{"buffer":0,"byteLength":36}],
"accessors":[{"bufferView":0,"componentType":5126,"count":3,"type":"VEC3","min":[0,0,0],"max":[1,1,1]}],
"buffers":[{"uri":"%[1]d.bin","byteLength":36}]}`, n, image)
}

func prefab(n int) string {
	return fmt.Sprintf(`{"version": 1, "nextUid": 1, "entities": [{"uid": 0, "name": "lamp", "model": "%d.gltf"}]}`, n)
}

func (p *project) pick(name, on, off string) string {
	if p.on[name] {
		return on
	}
	return off
}

func (p *project) writeBuildFiles() {
	p.write("defs.star", p.pick("mark", `MARK = "!"`, `MARK = "?"`)+`
def tag(data, options, log):
    return data + MARK * options.n
`)
	p.write("a/BUILD", p.pick("nearer", `assets(name = "plain", srcs = glob(["1*.txt"], allow_empty = True))`, ""))
	p.write("BUILD", p.pick("comment", "# A comment\n", "")+`load(":defs.star", "tag")
file_pass(name = "tag", impl = tag, ext = ".out", options = {"n": 1})
assets(name = "texts", srcs = glob(["a/**/*.txt"], allow_empty = True), pipeline = [step(":tag", n = select({"web": 2, "default": 1}))])
command(name = "join", srcs = glob(["b/*.txt"], allow_empty = True), outs = ["joined"], cmd = "`+p.pick("sort", "sort", "cat")+` $in /dev/null > $out")
command(name = "split", srcs = [":join"], outs = ["lines/"], cmd = "mkdir -p lines; split -l 1 $in lines/")
command(name = "include", outs = ["included"], may_read = ["inc"], depfile = True, cmd = "cat inc/0.txt > $out && echo x: inc/0.txt > $depfile")
assets(name = "models", srcs = glob(["m/*.gltf"]), pipeline = `+p.pick("prune", `"prune"`, "None")+`)
assets(name = "images", srcs = glob(["m/*.png"]), pipeline = `+p.pick("images", `":webp"`, "None")+`)
file_pass(name = "webp", impl = tag, ext = ".webp", options = {"n": 1})
world(name = "level", axes = [axis("time", ["day", "night"], default = "day")], pipeline = "resolve-state`+p.pick("keep", "{keep=time}", "")+`", entities = [
    entity("hero", model = "m/0.gltf", components = {"notes": soft_ref("debug/0.txt")}),
    entity("lamp", prefab = "m/lamp.prefab", when = {"time": "night"}),
    entity("grid", model = "m/2.gltf", when = {"cook.level": "development"}),
])
cook_rule(name = "all", assets = ["//..."], rule = ALWAYS_COOK)
cook_rule(name = "game", assets = [":level"], rule = ALWAYS_COOK, priority = `+p.pick("outrank", "3", "1")+`)
cook_rule(name = "debug", assets = ["//debug/...", "m/2.gltf"], rule = `+p.pick("exclude", "UNKNOWN", "PRODUCTION_NEVER_COOK")+`, priority = 2)
`)
}

func (p *project) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatal(err)
	}
}

func (p *project) write(path, text string) {
	if old, exists := p.files[path]; !exists || old != text {
		p.check(os.MkdirAll(filepath.Dir(filepath.Join(p.root, path)), 0o777))
		p.check(os.WriteFile(filepath.Join(p.root, path), []byte(text), 0o666))
		p.files[path] = text
	}
}

func choose[T any](p *project, list ...T) T { return list[p.random.IntN(len(list))] }

// somePath is one that may or may not exist, and that nothing names outright.
func (p *project) somePath() string {
	return choose(p, "a/", "a/deep/", "b/", "web/a/", "web/b/", "debug/", "inc/") + choose(p, "1", "2", "10") + ".txt"
}

// edit changes the project in one random way, and says how.
func (p *project) edit() string {
	switch path := p.somePath(); p.random.IntN(12) {
	case 0, 1:
		p.write(path, p.text())
		return "write " + path
	case 2:
		path = choose(p, "a/0.txt", "b/0.txt", "inc/0.txt", "m/0.png", "debug/0.txt")
		before, err := os.Stat(filepath.Join(p.root, path))
		p.check(err)
		p.write(path, p.text())
		p.check(os.Chtimes(filepath.Join(p.root, path), before.ModTime(), before.ModTime()))
		return "rewrite with the same size and time " + path
	case 3:
		delete(p.files, path)
		p.check(os.RemoveAll(filepath.Join(p.root, path)))
		return "remove " + path
	case 4:
		to := p.somePath()
		if text, exists := p.files[path]; exists && to != path {
			p.write(to, "")
			p.check(os.Rename(filepath.Join(p.root, path), filepath.Join(p.root, to)))
			p.files[to] = text
			delete(p.files, path)
		}
		return "rename " + path + " to " + to
	case 5:
		path = fmt.Sprintf("m/%d.bin", p.random.IntN(3))
		p.write(path, strings.Repeat(choose(p, "A", "B", "C"), choose(p, 36, 36, 36, 36, 36, 36, 36, 4)))
		return "write " + path
	case 6:
		n := p.random.IntN(3)
		p.write(fmt.Sprintf("m/%d.gltf", n), model(n, p.random.IntN(2)))
		p.write("m/lamp.prefab", prefab(p.random.IntN(2)))
		return "change a model and the prefab"
	case 7:
		p.level, p.profile = choose(p, "development", "production"), choose(p, "default", "web")
		return "switch to " + p.profile + "-" + p.level
	case 8:
		for i := range 3 {
			p.write(fmt.Sprintf("m/%d.bin", i), strings.Repeat("A", 36))
		}
		return "restore the buffers"
	}
	name := choose(p, switches...)
	p.on[name] = !p.on[name]
	p.writeBuildFiles()
	return "flip " + name
}

func (p *project) command(args ...string) *exec.Cmd {
	return exec.Command("galley", append([]string{"-C", p.root, "--cache-dir", p.store, "--level", p.level, "--profile", p.profile}, args...)...)
}

// A cooked is what cook --json prints.
type cooked struct {
	OK               bool
	Ran              []struct{ Asset, Step string }
	Warnings, Errors []struct{ Message string }
}

func (p *project) cook(args ...string) cooked {
	p.t.Helper()
	var stderr bytes.Buffer
	command := p.command(append([]string{"cook", "--json"}, args...)...)
	command.Stderr = &stderr
	out, _ := command.Output()
	var result cooked
	if err := json.Unmarshal(out, &result, json.MatchCaseInsensitiveNames(true)); err != nil {
		p.t.Fatalf("cook printed no result: %v\n%s", err, stderr.Bytes())
	}
	return result
}

func (p *project) out() string { return filepath.Join(p.root, "cooked", p.profile+"-"+p.level) }

// cookAndCompare cooks into a folder, and fails unless that goes exactly as a cook from nothing does.
func (p *project) cookAndCompare(out, history string) cooked {
	p.t.Helper()
	before, _ := readTree(out)
	sound := true
	for i := range 3 {
		sound = sound && len(p.files[fmt.Sprintf("m/%d.bin", i)]) == 36
	}
	result := p.cook("--out", out)
	fresh, err := os.MkdirTemp("", "clean")
	p.check(err)
	defer os.RemoveAll(fresh)
	clean := p.cook("--no-cache", "--out", fresh)
	if result.OK != clean.OK || !slices.Equal(result.Errors, clean.Errors) || !slices.Equal(result.Warnings, clean.Warnings) {
		p.t.Fatalf("%s\nthe cook gave %+v\nand a clean one %+v", history, result, clean)
	}
	if sound && !result.OK {
		p.t.Fatalf("%s\nthe cook of a sound project failed: %+v", history, result.Errors)
	}
	got, _ := readTree(out)
	want, _ := readTree(fresh)
	if !clean.OK {
		want = before
	}
	if !maps.EqualFunc(got, want, bytes.Equal) {
		for _, path := range slices.Concat(slices.Collect(maps.Keys(got)), slices.Collect(maps.Keys(want))) {
			if _, there := got[path]; !bytes.Equal(got[path], want[path]) || !there {
				p.t.Fatalf("%s\n%s is %.400q, want %.400q", history, path, got[path], want[path])
			}
		}
		p.t.Fatalf("%s\nthe folder holds %q", history, slices.Collect(maps.Keys(got)))
	}
	return result
}

// damage truncates, flips a bit of, or deletes a random file under a folder.
func (p *project) damage(folder string) string {
	files, _ := readTree(folder)
	if len(files) == 0 {
		return "damage nothing"
	}
	path := choose(p, slices.Sorted(maps.Keys(files))...)
	data, full := files[path], filepath.Join(folder, path)
	root, err := os.OpenRoot(folder) // which refuses to reach anything outside the folder
	p.check(err)
	defer root.Close()
	p.check(root.Chmod(path, 0o644))
	switch at := p.random.IntN(len(data) + 1); {
	case at == len(data) || p.random.IntN(4) == 0:
		p.check(root.Remove(path))
		return "delete " + full
	case p.random.IntN(3) == 0:
		p.check(root.WriteFile(path, data[:at], 0o644))
		return "truncate " + full
	default:
		data[at] ^= 1 << p.random.IntN(8)
		p.check(root.WriteFile(path, data, 0o644))
		return fmt.Sprintf("flip byte %d of %s", at, full)
	}
}
