package main

import (
	"bytes"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/internal/testenv"
	"github.com/galley/galley/passes/passtest"
)

// TestKits takes published asset kits through init and cook as they stand, then through a pipeline and an exclusion.
func TestKits(t *testing.T) {
	p := &project{t: t, root: t.TempDir(), store: t.TempDir(), files: map[string]string{}, level: "development", profile: "default"}
	for _, pattern := range []string{"kenney-*", "kaykit-*"} {
		kits, err := filepath.Glob(filepath.Join(testenv.Corpus(t), pattern))
		if must(t, err); len(kits) == 0 {
			t.Fatalf("the corpus has no %s", pattern)
		}
		for _, kit := range kits {
			must(t, os.CopyFS(filepath.Join(p.root, filepath.Base(kit)), os.DirFS(kit)))
		}
	}
	sources, err := readTree(p.root)
	must(t, err)
	cook := func(want map[string][]byte) map[string][]byte {
		t.Helper()
		if result := p.cook("--strict"); !result.OK {
			t.Fatalf("%+v %+v", result.Errors, result.Warnings)
		}
		got, err := readTree(p.out())
		must(t, err)
		delete(got, "galley-manifest.json")
		for _, name := range slices.Concat(slices.Sorted(maps.Keys(want)), slices.Sorted(maps.Keys(got))) {
			data, wanted := want[name]
			if _, shipped := got[name]; shipped != wanted || data != nil && !bytes.Equal(got[name], data) {
				t.Fatalf("%s: %s is wanted (%v) and shipped (%v), or its bytes differ", p.level, name, wanted, shipped)
			}
		}
		if again := p.cook(); len(again.Ran) > 0 {
			t.Errorf("a second cook ran %v", again.Ran)
		}
		return got
	}

	must(t, p.command("init").Run())
	cook(sources)

	p.write("BUILD", `assets(name = "models", srcs = glob(["**/*.gltf", "**/*.glb"]), pipeline = "prune")
cook_rule(name = "all", assets = ["//..."], rule = ALWAYS_COOK)
cook_rule(name = "city", assets = ["//kaykit-city/...", "//kenney-city/..."], rule = PRODUCTION_NEVER_COOK, priority = 2)
`)
	want, known := map[string][]byte{}, map[string][]string{} // nil content stands for any
	faults := passtest.Validate(t, sources)
	for name, data := range sources {
		switch ext := path.Ext(name); ext {
		case ".gltf", ".glb":
			cooked := strings.TrimSuffix(name, ext) + ".glb"
			want[cooked], known[cooked] = nil, faults[name]
		case ".bin": // packed into its model
		default:
			want[name] = data
		}
	}
	for _, p.level = range []string{"development", "production"} {
		for name, codes := range passtest.Validate(t, cook(want)) {
			if codes = slices.DeleteFunc(codes, func(code string) bool { return slices.Contains(known[name], code) }); len(codes) > 0 {
				t.Errorf("%s: %s has the new errors %v", p.level, name, codes)
			}
		}
		maps.DeleteFunc(want, func(name string, _ []byte) bool { return strings.Contains(name, "-city/") })
	}
}
