package state_test

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
)

// document returns a file with root data under extras.galley, and more members.
func document(galley, members string) string {
	return `{"asset": {"version": "2.0"}, "extras": {"galley": {` + galley + `}}, ` + members + `}`
}

func node(name, galley string) string {
	return `{"name": "` + name + `", "extras": {"galley": {` + galley + `}}}`
}

func resolve(t testing.TB, w *world.World, options string) (*passes.Report, error) {
	var r passes.Registry
	if err := r.Add(state.Pass()); err != nil {
		return nil, err
	}
	steps, err := r.Steps("resolve-state{" + options + "}")
	if err != nil {
		return nil, err
	}
	reports, err := passtest.Run(t, w, &passtest.Host{CookLevel: "production", Lineage: []string{"demo", "web"}}, steps...)
	if err != nil {
		return nil, err
	}
	return reports[0], nil
}

// summary spells out the entities of a world and its state.
func summary(w *world.World) string {
	var parts []string
	for _, e := range w.Entities() {
		part := w.Name(e)
		for name, value := range w.Components(e) {
			if name != "name" {
				part += " " + strings.TrimPrefix(name, "galley.") + "=" + string(value)
			}
		}
		parts = append(parts, part)
	}
	for _, name := range []string{world.Axes, world.State} {
		if value := w.Resource(name); value != "" {
			parts = append(parts, string(value))
		}
	}
	return strings.ReplaceAll(strings.Join(parts, "; "), `"`, "")
}

func TestTable(t *testing.T) {
	const off = `"axes": [{"key": "p", "default": "off"}, {"key": "q", "default": "off"}, {"key": "r", "default": false}]`
	town := `"nodes": [` + node("whole", `"when": {"q": "off", "r": "off"}`) + "," + node("ruin", `"when": {"q": true}`) + "," + node("crowd", `"when": "{\"p\": \"on\"}"`) + `]`
	const ak = `"axes": [{"key": "a", "default": "off"}, {"key": "k", "default": "off"}]`
	moved := `"nodes": [` + node("e", `"states": [{"when": {"a": "on"}, "at": [1,0,0]}, {"when": {"k": "on", "a": "off"}, "at": [2,0,0]},
		{"at": [3,0,0]}, {"when": {"k": "on"}, "at": [4,0,0]}]`) + `]`
	const open = "whole when={q:off}; ruin when={q:on}; "
	for _, c := range []struct{ root, nodes, options, want, counters string }{
		{off, town, "", "whole", ""},
		{off, town, "assign=q:on", "ruin", ""},
		{off + `, "state": {"p": "on", "q": "on"}`, town, "assign=q:0", "whole; crowd", ""},
		{off, town, "keep=q", open + "[{key:q,default:off}]", ""},
		{off + `, "state": {"p": "off", "q": "on"}`, town, "keep=q", open + "[{key:q,default:off}]; {q:on}", ""},
		{strings.Replace(off, `"q", "default": "off"`, `"q"`, 1), town, "", open + "[{key:q}]", "axis q unresolved"},
		{off, town, "assign=zz:on,keep=yy", "whole", "key yy has no axis, key zz has no axis"},
		{strings.Replace(off, `"p",`, `"p", "class_name": "c",`, 1), town, "assign-class=c:on;d:1", "whole; crowd", "class d has no axis"},
		{ak, moved, "keep=k", "e states=[{when:{k:on},at:[2,0,0]},{at:[3,0,0]}]; [{key:k,default:off}]", ""},
		{ak, moved, "keep=k,assign=a:on", "e translation=[1,0,0]; [{key:k,default:off}]", ""},
		{ak, `"nodes": [{"name": "e", "matrix": [2,0,0,0, 0,2,0,0, 0,0,2,0, 5,5,5,1], "extras": {"galley": {"states": {"at": [1,2,3]}}}}]`, "",
			"e rotation=[0,0,0,1] scale=[2,2,2] translation=[1,2,3]", ""},
		{ak, `"nodes": [` + node("dev", `"when": {"cook.level": "development"}`) + "," + node("web", `"when": {"cook.profile": "web"}`) + `]`, "", "web", ""},
		{`"axes": {"key": "lit", "owner": "lamp", "default": "on"}`,
			`"nodes": [{"name": "lamp", "children": [1, 2]},` + node("glow", `"when": {"lit": true}`) + "," + node("dark", `"when": {"lit": false}`) + `]`, "", "lamp; glow", ""},
	} {
		w := passtest.Read(t, document(c.root, c.nodes))
		report, err := resolve(t, w, c.options)
		if err != nil {
			t.Fatalf("%s: %v", c.options, err)
		}
		if got, counters := summary(w), strings.Join(slices.Sorted(maps.Keys(report.Counters)), ", "); got != c.want || counters != c.counters {
			t.Errorf("%s:\n got %s (%s)\nwant %s (%s)", c.options, got, counters, c.want, c.counters)
		}
	}
}

func TestErrors(t *testing.T) {
	const gate = `"axes": [{"key": "gate", "values": ["shut", "open"], "default": "shut"}]`
	one := func(galley string) string { return `"nodes": [` + node("e", galley) + `]` }
	none := `"nodes": [{}]`
	for _, c := range []struct{ root, nodes, options, want string }{
		{gate, none, "assign=gate:open,keep=gate", `resolve-state{assign=gate:open,keep=gate}: the axis "gate" is both kept and assigned; choose one`},
		{gate, none, "assign=gate", `resolve-state{assign=gate}: assign takes key:value, not "gate"`},
		{gate, none, "assign=gate:opne", "resolve-state: the axis \"gate\" has no value \"opne\"\n  help: did you mean \"open\"?"},
		{gate, none, "assign=gate:2", "resolve-state: the axis \"gate\" has no value \"2\"\n  help: its values are shut, open"},
		{gate, none, "assign=cook.level:production", `resolve-state{assign=cook.level:production}: the axis "cook.level" is built in and cannot be assigned; choose it with --level`},
		{gate, none, "keep=cook.profile", `resolve-state{keep=cook.profile}: the axis "cook.profile" is built in and cannot be kept; choose it with --profile`},
		{`"state": {"cook.level": "production"}`, none, "", `resolve-state: the axis "cook.level" is built in and cannot be saved; choose it with --level`},
		{gate, one(`"when": {"gaet": "open"}`), "", "resolve-state: entity \"e\": the condition is on the axis \"gaet\", which is not declared\n  help: did you mean \"gate\"?"},
		{gate, one(`"when": {"cook.level": "debug"}`), "", "resolve-state: entity \"e\": the axis \"cook.level\" has no value \"debug\"\n  help: its values are development, production"},
		{gate, one(`"axes": {"key": "lit"}`), "", "resolve-state: entity \"e\": its own axis \"lit\" would stay unresolved, and only a global axis can\n" +
			"  help: give the axis a default or the entity a state, and do not keep it"},
		{gate, one(`"state": {"tema": "red"}`), "", `resolve-state: entity "e": its state assigns "tema", which is no axis of its own, its prefab or its model`},
		{gate, one(`"when": {"gate": "open"}`) + `, "animations": [{"name": "swing", "channels": [{"target": {"node": 0}}]}]`, "",
			`after the pass resolve-state, "node" of animation "swing" refers to entity "e", which does not exist`},
		{gate, one(`"when": {"gate": "ajar"}`), "", "resolve-state: entity \"e\": the axis \"gate\" has no value \"ajar\"\n  help: its values are shut, open"},
		{`"axes": {"key": "a", "values": ["x", "x"]}`, none, "", `resolve-state: the axes of the world: the axis "a" has the value "x" twice`},
		{`"axes": {"key": "a", "values": []}`, none, "", `resolve-state: the axes of the world: the axis "a" has 0 values; it needs 1 to 64`},
		{`"axes": {"key": "a", "values": ["x;y"]}`, none, "", `resolve-state: the axes of the world: the value "x;y" of the axis "a" holds ":" or ";"`},
		{`"axes": {"key": "a:b"}`, none, "", `resolve-state: the axes of the world: the axis key "a:b" holds ":" or ";"`},
	} {
		if _, err := resolve(t, passtest.Read(t, document(c.root, c.nodes)), c.options); fmt.Sprint(err) != c.want {
			t.Errorf(" got %v\nwant %s", err, c.want)
		}
	}
}

func TestPrimitivesTakeTheirData(t *testing.T) {
	w := passtest.Read(t, document(`"axes": {"key": "boss", "default": "off"}`, `"materials": [{"name": "secret"}]`))
	const secret = 1234.5
	pool := world.Int(w.AddAccessor(world.FloatArray("VEC3", []float32{0, 0, 0, 1, 0, 0, 0, 1, 0, secret, 0, 0}), world.Vertices, true))
	primitive := func(extra world.JSON, indices ...uint32) world.JSON {
		return `{"attributes":{"POSITION":` + pool + `},"indices":` + world.Int(w.AddAccessor(world.IndexArray(indices), world.Indices, false)) + extra + `}`
	}
	const hidden = `,"material":0,"extras":{"galley":{"when":{"boss":"on"}}}`
	w.Set(w.Spawn("wall", world.None), "mesh", world.Int(w.Add(world.Mesh, `{"primitives":[`+primitive("", 0, 1, 2)+`,`+primitive(hidden, 0, 1, 3)+`]}`)))
	w.Set(w.Spawn("lair", world.None), "mesh", world.Int(w.Add(world.Mesh, `{"primitives":[`+primitive(hidden, 3, 1, 2)+`]}`)))
	report, err := resolve(t, w, "")
	if err != nil {
		t.Fatal(err)
	}
	if got := summary(w); got != "wall mesh=0" || report.Counters["boss=off primitives dropped"] != 2 {
		t.Errorf("got %s, with %v", got, report.Counters)
	}
	files, err := passtest.Write(w, "a.glb")
	if err != nil {
		t.Fatal(err)
	}
	for _, trace := range []string{"secret", "lair", "galley", "1234.5", string(world.FloatArray("SCALAR", []float32{secret}).Data)} {
		if bytes.Contains(files["a.glb"], []byte(trace)) {
			t.Errorf("%q is in %q", trace, files["a.glb"])
		}
	}
}

func TestVariantsAndLODs(t *testing.T) {
	const shoe = `{"asset":{"version":"2.0"},"extensionsUsed":["KHR_materials_variants","MSFT_lod"],"scenes":[{"nodes":[0]}],` +
		`"nodes":[{"name":"shoe","extensions":{"MSFT_lod":{"ids":[1]}},"mesh":0,"extras":{"MSFT_screencoverage":[0.5,0]}},{"name":"far","mesh":1}],` +
		`"meshes":[{"primitives":[{"material":0,"extensions":{"KHR_materials_variants":{"mappings":[{"material":1,"variants":[1]}]}}}]},{"primitives":[{"material":0}]}],` +
		`"materials":[{"name":"plain"},{"name":"gold"}],"extensions":{"KHR_materials_variants":{"variants":[{"name":"cheap"},{"name":"rich"}]}}}`
	plain := func(material string) string {
		return `{"asset":{"version":"2.0"},"scenes":[{"nodes":[0]}],"nodes":[{"name":"shoe","mesh":0}],` +
			`"meshes":[{"primitives":[{"material":0}]}],"materials":[{"name":"` + material + `"}]}`
	}
	for options, want := range map[string]string{
		"":                                       shoe,
		"assign=variant:rich,assign-class=lod:0": plain("gold"),
		"assign=variant:0;lod.shoe:0":            plain("plain"),
		"assign=variant:rich,assign-class=lod:1": plain("plain"),
	} {
		w := passtest.Read(t, shoe)
		if _, err := resolve(t, w, options); err != nil {
			t.Fatal(err)
		}
		if got := string(w.AppendDocument(nil, "")); got != want {
			t.Errorf("%s:\n got %s\nwant %s", options, got, want)
		}
	}
}

func TestPreview(t *testing.T) {
	w, _ := passtest.Sample(t)
	axes, err := state.Open(w)
	if err != nil || len(axes) != 1 {
		t.Fatal(axes, err)
	}
	moon := w.Query(world.When)[0]
	for value, want := range map[string]bool{"day": false, "night": true} {
		if shown, err := state.Preview(w, state.Assignment{axes[0].Key: value}); err != nil || shown.Exists(world.Node, moon) != want {
			t.Errorf("by %s the moon is not shown=%v: %v", value, want, err)
		}
	}
}

func TestConforms(t *testing.T) {
	steps := passtest.Steps(t, "resolve-state, resolve-state{assign=variant:0,assign-class=lod:1}", state.Pass())
	passtest.Conform(t, passtest.Suite{Steps: steps})
}

func TestGolden(t *testing.T) {
	passtest.Golden(t, passtest.Steps(t, "resolve-state", state.Pass())...)
}

// twoMeshes is a wall and a lair that is resolved away, with their vertices in one view.
func twoMeshes(t *testing.T, view, more string) *world.World {
	return passtest.Read(t, document(`"axes": {"key": "boss", "default": "off"}`, `"scenes": [{"nodes": [0, 1]}],
		"nodes": [{"mesh": 0}, {"mesh": 1, "extras": {"galley": {"when": {"boss": "on"}}}}],
		"meshes": [{"primitives": [{"attributes": {"_A": 0}}]}, {"primitives": [{"attributes": {"_A": 1}}]}],
		"accessors": [{"bufferView": 0, "componentType": 5126, "type": "SCALAR", "count": 1},
			{"bufferView": 0, "byteOffset": 4, "componentType": 5126, "type": "SCALAR", "count": 1}],
		"buffers": [{"byteLength": 8, "uri": "data:;base64,d2FsbGxhaXI="}], "bufferViews": [{"buffer": 0, "byteLength": 8`+view+`}]`+more))
}

func TestAViewThatIsWrittenWholeHidesNothing(t *testing.T) {
	const want = "resolve-state: part of buffer view 0 is resolved away, but cannot be removed: ACME_x might index it\n" +
		"  help: put strip{extensions=ACME_x} before resolve-state, or keep the axis"
	for _, w := range []*world.World{
		twoMeshes(t, "", `, "extensions": {"ACME_x": {"view": 0}}`),
		twoMeshes(t, `, "extensions": {"ACME_x": {"packed": true}}`, ""),
	} {
		if _, err := resolve(t, w, ""); fmt.Sprint(err) != want {
			t.Errorf(" got %v\nwant %s", err, want)
		}
	}
	w := twoMeshes(t, "", `, "extensions": {"ACME_x": {"year": 2020}}`)
	w.SetResource(world.Chunks, `"AAAAAE5PVEU="`)
	report, err := resolve(t, w, "")
	if err != nil || len(report.Warnings) != 1 {
		t.Fatal(report, err)
	}
	if files, err := passtest.Write(w, "a.glb"); err != nil || bytes.Contains(files["a.glb"], []byte("lair")) {
		t.Errorf("got %q, %v", files, err)
	}
}

func TestVerticesGoThoughTheirIndicesStay(t *testing.T) {
	w := passtest.Read(t, document(`"axes": {"key": "boss", "default": "off"}`, `"scenes": [{}]`))
	const secret = 1234.5
	points := func(values ...float32) world.JSON {
		return `{"mode":0,"attributes":{"_A":` + world.Int(w.AddAccessor(world.FloatArray("SCALAR", values), world.Vertices, false)) + `},"indices":`
	}
	only := func(vertex uint32) world.JSON {
		return world.Int(w.AddAccessor(world.IndexArray([]uint32{vertex}), world.Indices, false))
	}
	pool, other, first, second := points(1, secret), points(2, 3), only(0), only(1)
	w.Set(w.Spawn("wall", world.None), "mesh", world.Int(w.Add(world.Mesh,
		`{"primitives":[`+pool+first+`},`+other+second+`},`+pool+second+`,"extras":{"galley":{"when":{"boss":"on"}}}}]}`)))
	if _, err := resolve(t, w, ""); err != nil {
		t.Fatal(err)
	}
	files, err := passtest.Write(w, "a.glb")
	if err != nil || bytes.Contains(files["a.glb"], world.FloatArray("SCALAR", []float32{secret}).Data) {
		t.Errorf("got %q, %v", files, err)
	}
}
