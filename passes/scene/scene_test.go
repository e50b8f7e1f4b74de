package scene_test

import (
	"bytes"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/prune"
	"github.com/galley/galley/passes/scene"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/rules/decl"
)

func model(members string) []byte { return []byte(`{"asset": {"version": "2.0"}, ` + members + `}`) }

func kit() *passtest.Host {
	one := func(name string) []byte {
		return model(`"scenes": [{"nodes": [0]}], "nodes": [{"name": "` + name + `"}]`)
	}
	return &passtest.Host{CookLevel: "production", Files: map[string][]byte{
		"whole.gltf": one("whole"), "ruin.gltf": one("ruin"), "grid.gltf": one("grid"),
		"flag.gltf": model(`"scenes": [{"nodes": [0]}], "nodes": [{"name": "cloth"}], "animations": [{"channels": [{"target": {"node": 0}}]}]`),
		"shoe.gltf": model(`"scenes": [{"nodes": [0]}], "nodes": [{"name": "shoe", "mesh": 0}], "materials": [{"name": "plain"}, {"name": "gold"}, {"name": "fur"}],
			"meshes": [{"primitives": [{"material": 0, "extensions": {"KHR_materials_variants": {"mappings": [{"material": 1, "variants": [0]}, {"material": 2, "variants": [1]}]}}}]}],
			"extensions": {"KHR_materials_variants": {"variants": [{"name": "rich"}, {"name": "warm"}]}}`),
		"door.gltf": model(`"extras": {"galley": {"axes": {"key": "door", "values": ["shut", "open"], "default": "shut"}}}, "scenes": [{"nodes": [0, 1, 2]}], "nodes": [
			{"name": "shut", "extras": {"galley": {"when": {"door": "shut"}}}}, {"name": "open", "extras": {"galley": {"when": {"door": "open"}}}},
			{"name": "glow", "extras": {"galley": {"when": {"time": "night"}}}}]`),
		"team.prefab": []byte(`{"axes": [{"key": "team", "values": ["red", "blue"], "default": "blue"}], "entities": [{"uid": 0},
			{"uid": 1, "parent": 0, "name": "red", "model": "flag.gltf", "when": {"team": "red"}}, {"uid": 2, "parent": 0, "name": "blue", "when": {"team": "blue"}}]}`),
		"rig.gltf":  model(`"scenes": [{"nodes": [0]}], "nodes": [{"name": "rig", "extensions": {"ACME_rig": {"target": 0}}}]`),
		"body.gltf": model(`"scenes": [{"nodes": [0]}], "nodes": [{"name": "body", "extensions": {"ACME_body": {"mass": 70}}}]`),
		"hull.gltf": model(`"scenes": [{"nodes": [0]}], "nodes": [{"extensions": {"ACME_hull": {"shape": 1}}}], "extensions": {"ACME_hull": {"shapes": [{}, {}]}}`),
		"loop.gltf": model(`"scenes": [{"nodes": [0]}], "nodes": [{"extras": {"galley": {"model": "loop.gltf"}}}]`),
	}}
}

// cook builds a world with the axis time, and an entity for each list of fields.
func cook(t testing.TB, host passes.Host, pipeline string, entities ...string) (*world.World, error) {
	declared := decl.World{Axes: []byte(`[{"key": "time", "values": ["day", "night"], "default": "day"}]`)}
	for i, fields := range entities {
		declared.Entities = append(declared.Entities, decl.Entity{JSON: fmt.Appendf(nil, `{"uid": %d, "name": "e%[1]d", %s}`, i, fields)})
	}
	w, _, err := scene.Build("//:town", declared, host)
	if err == nil {
		_, err = passtest.Run(t, w, host, scene.Plan(passtest.Steps(t, pipeline, state.Pass(), prune.Pass()))...)
	}
	return w, err
}

// outline spells out the hierarchy, with materials and whether any state is left.
func outline(w *world.World, list []world.ID) string {
	var parts []string
	for _, e := range list {
		part := w.Name(e)
		for _, primitive := range w.Item(world.Mesh, w.Get(e, "mesh").ID()).Get("primitives").Elements() {
			part += ":" + w.Item(world.Material, primitive.Get("material").ID()).Get("name").Text()
		}
		for name := range w.Components(e) {
			if strings.HasPrefix(name, "galley.") {
				part += "?"
				break
			}
		}
		if children := w.Children(e); children != nil {
			part += "(" + outline(w, children) + ")"
		}
		parts = append(parts, part)
	}
	return strings.Join(parts, " ")
}

func TestPlacing(t *testing.T) {
	unplaceable := func(name string) string {
		return fmt.Sprintf(`the model of entity "e0": %s.gltf cannot be placed: Galley does not know ACME_%[1]s, whose numbers might be indices, `+
			"which would be wrong in a world\n  help: put strip{extensions=ACME_%[1]s} in the model's own pipeline, "+
			"or ship the model as a file of its own, with ref() in a component", name)
	}
	const decays = `"model": "whole.gltf", "states": [{"when": {"time": "night"}, "model": "ruin.gltf"}]`
	const dresses = `"model": "shoe.gltf", "state": {"variant": "rich"}, "states": [{"when": {"time": "night"}, "variant": "warm"}]`
	for _, c := range []struct {
		pipeline string
		entities []string
		want     string
	}{
		{"", []string{decays}, "e0(whole)"},
		{"resolve-state{assign=time:night}", []string{decays}, "e0(ruin)"},
		{"resolve-state{keep=time}", []string{decays}, "e0?(whole? ruin?)"},
		{"", []string{`"model": "door.gltf"`, `"model": "door.gltf", "state": {"door": "open"}`}, "e0(shut) e1(open)"},
		{"resolve-state{assign=door:open;time:night}", []string{`"model": "door.gltf"`}, "e0(open glow)"},
		{"resolve-state{keep=door}", []string{`"model": "door.gltf"`, `"model": "door.gltf", "state": {"door": 1}`}, "e0(shut? open?) e1(open)"},
		{"", []string{`"model": "shoe.gltf", "state": {"variant": 1}`, dresses, `"model": "shoe.gltf"`}, "e0(shoe:fur) e1(shoe:gold) e2(shoe:plain)"},
		{"resolve-state{assign=time:night;variant:rich}", []string{dresses, `"model": "shoe.gltf"`}, "e0(shoe:fur) e1(shoe:gold)"},
		{"", []string{`"prefab": "team.prefab", "state": {"team": "red"}`, `"prefab": "team.prefab"`}, "e0(red(cloth)) e1(blue)"},
		{"", []string{`"prefab": "team.prefab", "state": {"team": "blue"}`}, "e0(blue)"},
		{"", []string{`"model": "flag.gltf", "when": {"time": "night"}`, `"model": "flag.gltf"`}, "e1(cloth)"},
		{"", []string{`"model": "shoe.gltf", "state": {"variant": "rcih"}`}, "place-models: entity \"e0\": its model shoe.gltf has no variant \"rcih\"\n  help: did you mean \"rich\"?"},
		{"", []string{`"model": "door.gltf", "state": {"dor": "open"}`},
			"place-models: entity \"e0\": its state assigns \"dor\", which is no axis of its own, its prefab or its model\n  help: did you mean \"door\"?"},
		{"", []string{`"model": "body.gltf"`}, "e0(body)"},
		{"", []string{`"model": "rig.gltf"`}, unplaceable("rig")},
		{"", []string{`"model": "hull.gltf"`}, unplaceable("hull")},
		{"", []string{`"model": "loop.gltf"`}, "place-models: models place each other more than 16 deep, so loop.gltf may be placing itself"},
	} {
		w, err := cook(t, kit(), c.pipeline, c.entities...)
		if err != nil {
			if err.Error() != c.want {
				t.Errorf("%q:\n got %v\nwant %s", c.entities, err, c.want)
			}
			continue
		}
		if got := outline(w, w.Roots(0)); got != c.want {
			t.Errorf("%q through %s:\n got %s\nwant %s", c.entities, c.pipeline, got, c.want)
		}
		if strings.Contains(c.pipeline, "keep") {
			continue
		}
		// The same must come of placing first, and of keeping the time for a second cook of the written file.
		pipeline := c.pipeline
		if pipeline == "" {
			pipeline = "resolve-state"
		}
		early, err := cook(t, kit(), "prune, "+pipeline, c.entities...)
		if err != nil || outline(early, early.Roots(0)) != c.want {
			t.Errorf("%q, placed first, gives %s, %v", c.entities, outline(early, early.Roots(0)), err)
		}
		first := strings.NewReplacer(";time:night", "", "time:night;", "", "time:night", "", "}", ",keep=time}").Replace(c.pipeline)
		if first == "" {
			first = "resolve-state{keep=time}"
		}
		half, err := cook(t, kit(), first, c.entities...)
		if err != nil {
			t.Fatal(err)
		}
		files, _ := passtest.Write(half, "a.glb")
		half = passtest.Read(t, string(files["a.glb"]))
		second := strings.Replace(pipeline, ";variant:rich", "", 1)
		if _, err := passtest.Run(t, half, kit(), passtest.Steps(t, second, state.Pass())...); err != nil || outline(half, half.Roots(0)) != c.want {
			t.Errorf("%q, in two steps, gives %s, %v", c.entities, outline(half, half.Roots(0)), err)
		}
	}
}

func TestOnlyWhatSurvivesIsReadOrNamed(t *testing.T) {
	entities := []string{
		`"model": "grid.gltf", "when": {"cook.level": "development"}, "components": {"a": {"$ref": "debug.wav"}}`,
		`"prefab": "team.prefab", "when": {"time": "night"}`,
		`"model": "shoe.gltf", "state": {"variant": "rich"}, "components": {"a": {"$ref": "step.wav"}}`,
	}
	for _, pipeline := range []string{"", "prune, resolve-state"} {
		host := kit()
		w, err := cook(t, host, pipeline, entities...)
		if err != nil {
			t.Fatal(err)
		}
		want := gltf.Needs{Hard: []gltf.Mention{{Name: "step.wav", Entity: "e2"}}, Embedded: []gltf.Mention{{Name: "shoe.gltf", Entity: "e2"}}}
		if got := gltf.Survey(w); !reflect.DeepEqual(got, want) || slices.Contains(host.Reads(), "grid.gltf") != (pipeline != "") {
			t.Errorf("%s needs %+v, having read %q", pipeline, got, host.Reads())
		}
		files, _ := passtest.Write(w, "a.glb")
		for _, trace := range []string{"grid", "team", "debug", "warm", "fur", "rich", "variant", "galley", "gltf", "cloth", "animations"} {
			if bytes.Contains(files["a.glb"], []byte(trace)) {
				t.Errorf("%q is in %s", trace, files["a.glb"])
			}
		}
	}
}

func TestPlan(t *testing.T) {
	tag := &passes.Pass{Name: "tag", Contract: passes.Contract{Provides: []string{"tag"}}, World: prune.Pass().World}
	for text, want := range map[string]string{
		"":                                  "[resolve-state place-models]",
		"tag, prune":                        "[resolve-state place-models tag prune]",
		"tag, resolve-state{keep=a}, tag":   "[tag resolve-state{keep=a} place-models{keep=a} tag]",
		"tag, prune, resolve-state{keep=a}": "[tag place-models{resolve=false} prune resolve-state{keep=a}]",
	} {
		if got := fmt.Sprint(scene.Plan(passtest.Steps(t, text, tag, prune.Pass(), state.Pass()))); got != want {
			t.Errorf("%s is planned as %s", text, got)
		}
	}
}

func TestSources(t *testing.T) {
	host := kit()
	host.Files["A.WORLD"] = []byte(`{"axes": [{"key": "time", "values": ["day", "night"]}], "state": {"time": "day"},
		"entities": [{"uid": 0, "name": "a", "model": "door.gltf"}, {"uid": 1, "name": "b"}]}`)
	host.Files["blender.gltf"] = model(`"extras": {"galley": "{\"axes\": {\"key\": \"time\", \"values\": [\"day\", \"night\"]}}"}, "scenes": [{"nodes": [0, 1]}],
		"nodes": [{"name": "a", "extras": {"galley": {"model": "door.gltf"}}}, {"name": "b"}]`)
	for _, src := range []string{"A.WORLD", "blender.gltf"} {
		w, _, err := scene.Build("//:town", decl.World{Src: src, State: map[string]string{"time": "night", "door": "open"},
			Entities: []decl.Entity{{JSON: []byte(`{"uid": 0, "name": "c"}`)}}}, host)
		if err == nil {
			_, err = passtest.Run(t, w, host, scene.Plan(nil)...)
		}
		if err != nil {
			t.Fatal(err)
		}
		if got := outline(w, w.Roots(0)); got != "a(open glow) b c" || !slices.Contains(gltf.Survey(w).Embedded, gltf.Mention{Name: src}) {
			t.Errorf("%s gives %s, which needs %v", src, got, gltf.Survey(w))
		}
	}
}

// Every valid model, placed twice behind another, is valid, shows its triangles twice, and has its data stored once.
func TestCorpusPlaces(t *testing.T) {
	host, files := passtest.CorpusHost(t), map[string][]byte{}
	host.Files = map[string][]byte{"first.gltf": model(`"scenes": [{"nodes": [0]}], "nodes": [{"camera": 0}],
		"cameras": [{"type": "perspective", "perspective": {"yfov": 1, "znear": 1}}]`)}
	for _, m := range passtest.ValidModels(t) {
		place := `"model": ` + string(world.Text("//"+m.Name))
		w, err := cook(t, host, "", `"model": "first.gltf"`, place, place)
		alone, _ := host.Model(m.Name)
		if err != nil && len(alone.Pins().Extensions) > 0 && strings.Contains(err.Error(), "might be indices") {
			continue
		} else if err != nil {
			t.Errorf("%s: %v", m.Name, err)
			continue
		}
		written, err := passtest.Write(w, m.Name+".glb")
		if err != nil {
			t.Fatal(err)
		}
		files[m.Name+".glb"] = written[m.Name+".glb"]
		if w.Count(world.Accessor) > alone.Count(world.Accessor) {
			t.Errorf("%s: %d accessors became %d", m.Name, alone.Count(world.Accessor), w.Count(world.Accessor))
		}
		if alone.Count(world.Scene) == 1 {
			once, _ := passtest.Triangles(alone)
			twice, _ := passtest.Triangles(w)
			if err := passtest.SameTriangles(append(once, once...), twice, 1e-9); err != nil {
				t.Errorf("%s: %v", m.Name, err)
			}
		}
	}
	for name, codes := range passtest.Validate(t, files, host.Dir) {
		t.Errorf("%s: %v", name, codes)
	}
}

func TestGolden(t *testing.T) {
	w, err := cook(t, kit(), "resolve-state{keep=time}", `"prefab": "team.prefab", "state": {"team": "red"}`, `"model": "door.gltf", "at": [1, 2, 3]`, `"model": "shoe.gltf"`)
	if err != nil {
		t.Fatal(err)
	}
	files, err := passtest.Write(w, "a.glb")
	if err != nil {
		t.Fatal(err)
	}
	passtest.GoldenFiles(t, "a world", scene.Version+" "+scene.Pass().Version, files)
}

func TestConditionsOfAnInstanceAndItsRootBothHold(t *testing.T) {
	host := kit()
	host.Lineage = []string{"demo", "web"}
	host.Files["web.prefab"] = []byte(`{"entities": [{"uid": 0, "when": {"cook.profile": "web", "time": "day"}}]}`)
	var entities []string
	for _, when := range []string{`{"cook.profile": "demo"}`, `{"cook.profile": "default"}`, `{"time": "night"}`, `{"time": ["day", "night"]}`} {
		entities = append(entities, `"prefab": "web.prefab", "when": `+when)
	}
	w, err := cook(t, host, "", entities...)
	if err != nil {
		t.Fatal(err)
	}
	if got := outline(w, w.Roots(0)); got != "e0 e3" {
		t.Errorf("got %s", got)
	}
}
