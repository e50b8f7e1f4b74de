package prune_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/prune"
	"github.com/galley/galley/passes/world"
)

func TestConforms(t *testing.T) {
	passtest.Conform(t, passtest.Suite{Steps: passtest.Steps(t, "prune, prune{empty=true}", prune.Pass()), Tolerance: 1e-9})
}

func TestGolden(t *testing.T) { passtest.Golden(t, passtest.Steps(t, "prune", prune.Pass())...) }

func run(t *testing.T, text, document string) (*world.World, *passes.Report) {
	t.Helper()
	w := passtest.Read(t, document)
	reports, err := passtest.Run(t, w, &passtest.Host{}, passtest.Steps(t, text, prune.Pass())...)
	if err != nil {
		t.Fatal(err)
	}
	return w, reports[0]
}

const marked = `{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0, 1, 2]}],
	"nodes": [{"name": "marker", "extras": {"spawn": true}}, {"name": "socket"}, {"mesh": 0}, {"name": "stray"}],
	"meshes": [{"primitives": [{"attributes": {}, "material": 0}, {"attributes": {}, "material": 2}]}],
	"materials": [{"name": "left"}, {"name": "unused"}, {"name": "right"}]}`

func TestKeepsMarkersAndEqualMaterials(t *testing.T) {
	w, report := run(t, "prune", marked)
	if !slices.Equal(w.Entities(), []world.ID{0, 1, 2}) || !slices.Equal(w.IDs(world.Material), []world.ID{0, 2}) {
		t.Errorf("entities %v and materials %v are left", w.Entities(), w.IDs(world.Material))
	}
	if want := map[string]int{"nodes": 1, "materials": 1}; !maps.Equal(report.Drops, want) {
		t.Errorf("drops = %v, want %v", report.Drops, want)
	}
	if w, _ = run(t, "prune{empty=true}", marked); !slices.Equal(w.Entities(), []world.ID{0, 2}) {
		t.Errorf("with empty=true, entities %v are left", w.Entities())
	}
}

func TestLeavesWhatAnUnknownExtensionMightIndex(t *testing.T) {
	w, report := run(t, "prune", `{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}], "extensionsUsed": ["ACME_glow"],
		"nodes": [{"extensions": {"ACME_glow": {"with": 1, "gain": 2.0}}}],
		"materials": [{"name": "before"}, {"name": "glow"}, {"name": "after"}]}`)
	if got := string(w.AppendDocument(nil, "")); !strings.Contains(got, `"materials":[{},{"name":"glow"}]`) {
		t.Errorf("material 1 has not kept its place, alone: %s", got)
	}
	if want := map[string]int{"items left alone, which ACME_glow might index": 1}; !maps.Equal(report.Counters, want) {
		t.Errorf("counters = %v, want %v", report.Counters, want)
	}
}

func TestKeepsWhatPlacesAJoint(t *testing.T) {
	w, _ := run(t, "prune", `{"asset": {"version": "2.0"}, "scenes": [{"nodes": [0]}],
		"nodes": [{"skin": 0}, {"name": "rig", "children": [2]}, {"name": "joint"}], "skins": [{"joints": [2]}]}`)
	if w.Count(world.Node) != 3 {
		t.Errorf("entities %v are left", w.Entities())
	}
}
