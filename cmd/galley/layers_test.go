package main

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the top folders. A package may import its own folder and those on earlier lines.
var layers = [][]string{
	{"rules/decl", "rules/scan"},
	{"cache", "graph", "cookrule", "manifest", "passes"},
	{"publish"},
	{"pack", "report", "headless"},
	{"rules/lang"},
	{"rules"},
	{"starlark", "daemon", "serve"},
	{"cli"},
	{"cmd"},
}

func layerOf(path string) (int, string) {
	top, _, _ := strings.Cut(path, "/")
	for _, name := range []string{path, top} {
		if i := slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, name) }); i >= 0 {
			return i, name
		}
	}
	return -1, top
}

func TestImportsPointOneWay(t *testing.T) {
	const module = "github.com/galley/galley/"
	out, err := exec.Command("go", "list", "-deps", "-f", `{{.ImportPath}} {{join .Imports " "}}`).Output()
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(out)) {
		paths := strings.Fields(line)
		importer, ours := strings.CutPrefix(paths[0], module)
		from, folder := layerOf(importer)
		if ours && from < 0 && folder != "internal" {
			t.Errorf("%s is in no layer", importer)
		}
		for _, path := range paths[1:] {
			imported, isOurs := strings.CutPrefix(path, module)
			if to, other := layerOf(imported); ours && isOurs && other != folder && to >= from && to >= 0 {
				t.Errorf("%s imports %s", importer, imported)
			}
		}
	}
}
