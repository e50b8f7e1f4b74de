package main

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

var (
	oracleSteps = flag.Int("steps", 150, "how many random steps TestOracle takes")
	firstSeed   = flag.Uint64("seed", 1, "the first seed of the random tests")
)

// stepsPerSeed keeps the history of a failure short enough to read.
const stepsPerSeed = 75

// seen returns the content of a source as the profile sees it.
func (p *project) seen(path string) string {
	if text, ok := p.files["web/"+path]; ok && p.profile == "web" {
		return text
	}
	return p.files[path]
}

// inputs returns, from the test's own knowledge of the project, all that an asset's steps may depend on.
func (p *project) inputs(asset string) string {
	var parts []string
	folder := func(prefix string) {
		for _, path := range slices.Sorted(maps.Keys(p.files)) {
			if logical := strings.TrimPrefix(path, "web/"); strings.HasPrefix(logical, prefix) && !strings.HasSuffix(path, ".png") {
				parts = append(parts, logical, p.seen(logical))
			}
		}
	}
	flags := func(names ...string) {
		for _, name := range names {
			parts = append(parts, fmt.Sprint(p.on[name]))
		}
	}
	switch {
	case asset == "//:join" || asset == "//:split":
		folder("b/")
		flags("sort")
	case asset == "//:include":
		parts = append(parts, p.files["inc/0.txt"])
	case asset == "//:level":
		folder("m/")
		flags("prune", "images", "keep", "exclude", "outrank")
		parts = append(parts, p.level)
	case strings.HasSuffix(asset, ".gltf"):
		parts = append(parts, p.files[asset], p.files[strings.TrimSuffix(asset, "gltf")+"bin"])
		flags("prune", "images")
	default:
		parts = append(parts, p.seen(asset), p.profile)
		flags("mark")
	}
	return fmt.Sprintf("%s %q", asset, parts)
}

// TestOracle checks after each random step that an incremental cook equals a clean one, and that it ran no step of an
// asset whose inputs it had cooked before.
func TestOracle(t *testing.T) {
	for n := 0; n*stepsPerSeed < *oracleSteps; n++ {
		seed := *firstSeed + uint64(n)
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			p := newProject(t, seed)
			shared, done := filepath.Join(p.root, "dist"), map[string]int{}
			var history []string
			for range stepsPerSeed {
				out := choose(p, p.out(), p.out(), shared)
				history = append(history, p.edit(), p.disturb(out))
				result := p.cookAndCompare(out, strings.Join(history, "\n"))
				for _, ran := range result.Ran {
					// A soft reference is linked on a guess at whether its target ships, and again if that was wrong.
					key, allowed := ran.Step+" "+p.inputs(ran.Asset), 1
					if ran.Asset == "//:level" && ran.Step == "write" && p.level == "production" {
						allowed = 2
					}
					if done[key]++; done[key] > allowed {
						t.Fatalf("%s\n%s ran again", strings.Join(history, "\n"), key)
					}
				}
			}
		})
	}
}

// disturb now and then does something between cooks that must not matter.
func (p *project) disturb(out string) string {
	switch p.random.IntN(14) {
	case 0, 1:
		files, _ := readTree(out)
		delete(files, "galley-manifest.json") // without it, Galley could not know which files are its own
		if len(files) == 0 {
			return ""
		}
		path := filepath.Join(out, choose(p, slices.Sorted(maps.Keys(files))...))
		info, err := os.Stat(path)
		p.check(err)
		p.check(os.WriteFile(path, make([]byte, info.Size()), 0o666))
		p.check(os.Chtimes(path, info.ModTime(), info.ModTime()))
		if p.random.IntN(2) == 0 {
			p.check(os.Remove(path))
		}
		return "  tamper with " + path
	case 2:
		p.check(os.RemoveAll(choose(p, out, filepath.Join(p.root, ".galley"))))
		return "  remove the outputs or the snapshot"
	case 3:
		target := choose(p, ":level", ":split", "a/0.txt")
		p.cook("--out", out, target)
		return "  cook " + target + ", then " + p.edit()
	case 4:
		_ = p.command("ls").Run()
		return "  ls, then " + p.edit()
	case 5:
		p.cook("--out", out, "--keep-going")
		return "  cook and keep going, then " + p.edit()
	}
	return ""
}
