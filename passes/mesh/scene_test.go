package mesh

import (
	"fmt"
	"strings"
	"testing"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/world"
)

// street has three plain placements, two under a condition, and two under an animation.
const street = `"scenes": [{"nodes": [0, 4, 7]}], "meshes": [{"primitives": [{@}]}],
	"extras": {"galley": {"axes": [{"key": "lit"}]}},
	"nodes": [{"children": [1, 2, 3], "translation": [0, 0, 0.5]},
		{"mesh": 0, "name": "house"}, {"mesh": 0, "translation": [20, 0, 0]}, {"mesh": 0, "translation": [-20, 0, 0], "scale": [-1, 1, 1]},
		{"name": "lamps", "children": [5, 6], "translation": [40, 0, 5], "extras": {"galley": {"when": {"lit": "on"}}}},
		{"mesh": 0}, {"mesh": 0, "translation": [2, 0, 0]},
		{"name": "cart", "children": [8, 9], "translation": [20, 0, 5]}, {"mesh": 0}, {"mesh": 0, "translation": [2, 0, 0]}],
	"animations": [{"samplers": [{"input": 6, "output": 7}], "channels": [{"sampler": 0, "target": {"node": 7, "path": "translation"}}]}]`

// outline spells the hierarchy: a name or a dash, then * for a mesh, + for instances, and the children in brackets.
func outline(w *world.World, entities []world.ID) string {
	var parts []string
	for _, e := range entities {
		text := w.Name(e)
		if text == "" {
			text = "-"
		}
		if w.Get(e, "mesh") != "" {
			text += "*"
		}
		if w.Get(e, "extensions").Get(instancing) != "" {
			text += "+"
		}
		if children := w.Children(e); children != nil {
			text += "(" + outline(w, children) + ")"
		}
		parts = append(parts, text)
	}
	return strings.Join(parts, " ")
}

func TestNothingCrossesAConditionOrAnAnimation(t *testing.T) {
	for text, want := range map[string]string{
		"flatten":                   "lamps(-* -*) cart(-* -*) house* -* -*",
		"join":                      "-(house) lamps(-*) cart(-*) -*",
		"join{keep-named=true}":     "-(house*) lamps(-*) cart(-*) -*",
		"instance":                  "-(house -*) lamps(-*+) cart(-*+) -*+",
		"instance{min=3}":           "-(house* -* -*) lamps(-* -*) cart(-* -*)",
		"instance, uninstance":      "-(house -*) lamps(-(-* -*)) cart(-(-* -*)) -(-* -*)",
		"instance{keep-named=true}": "-(house* -* -*) lamps(-*+) cart(-*+)",
	} {
		w := quads(t, street)
		runExact(t, w, text)
		equal(t, text, outline(w, w.Roots(0)), want)
		equal(t, text+": the cart's own place", w.Get(7, "translation"), "[20,0,5]")
		_, required := w.Extensions()
		equal(t, text+" requires an extension", len(required) > 0, strings.Contains(want, "+"))
	}
}

func TestJoinKeepsConditionsApartAndSourcesTogether(t *testing.T) {
	const night = `{@, "extras": {"galley": {"when": {"time": "night"}}}}`
	w := quads(t, `"scenes": [{"nodes": [0]}], "nodes": [{"mesh": 0}], "meshes": [{"primitives": [{@}, `+night+`, {@}, `+night+`]}]`)
	runExact(t, w, "join")
	equal(t, "primitives", len(primitivesOf(w, 0)), 2)

	w = quads(t, twins)
	w.AddSources(world.Node, 1, "placed.prefab")
	w.AddSources(world.Accessor, 3, "secret.glb")
	runExact(t, w, "strip{components=name}, dedup{materials=true}, join, weld, flatten")
	equal(t, "entities", w.Count(world.Node), 1)
	equal(t, "sources", fmt.Sprint(gltf.Survey(w).Embedded), "[{placed.prefab } {secret.glb }]")
}

func TestBakingRefusesMoreThanAFileHolds(t *testing.T) {
	w := terrain(200, true)
	for i := range 2000 {
		e := w.Spawn("", world.None)
		w.Set(e, "mesh", "0")
		w.Set(e, "translation", world.Floats(float64(i), 0, 0))
	}
	for _, step := range steps(t, "flatten, join") {
		if _, err := passtest.Run(t, w.Clone(), &passtest.Host{}, step); !strings.Contains(fmt.Sprint(err), "put the pass instance first") {
			t.Errorf("%s: got %v", step, err)
		}
	}
}

func TestUninstanceKeepsOwnAttributes(t *testing.T) {
	w := quads(t, `"scenes": [{"nodes": [0]}], "meshes": [{"primitives": [{@}]}],
		"nodes": [{"mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {"attributes": {"TRANSLATION": 7, "_ID": 6}}}}]`)
	runExact(t, w, "uninstance")
	equal(t, "the second instance's _ID", w.Get(w.Children(0)[1], "_ID"), "1")
}

func TestPartitionGrid(t *testing.T) {
	w := quads(t, street)
	w.Set(w.Spawn("eye", world.None), "camera", world.Int(w.Add(world.Camera, `{"type":"perspective","perspective":{"yfov":1,"znear":1}}`)))
	runExact(t, w, "partition-grid{size=10}")
	equal(t, "what is left", fmt.Sprint(outline(w, w.Roots(0)), w.Count(world.Mesh), w.Count(world.Animation)), "eye0 0")
	var cells []string
	for _, a := range w.Attached() {
		if a.World != nil {
			cells = append(cells, fmt.Sprintln(a.Suffix, outline(a.World, a.World.Roots(0)), a.World.Count(world.Animation), a.World.Resource(world.Axes)))
		}
	}
	equal(t, "cells", strings.Join(cells, ""), `.cells/-3_0.glb -(-*) 0 [{"key":"lit"}]
.cells/0_0.glb -(house*) 0 [{"key":"lit"}]
.cells/2_0.glb cart(-* -*) -(-*) 1 [{"key":"lit"}]
.cells/4_0.glb lamps(-* -*) 0 [{"key":"lit"}]
`)
	index := must(world.Parse(must(passtest.Write(w, "maps/town.glb"))["maps/town.cells.json"]))
	equal(t, "the first cell", index.Get("cells").Slice()[0], `{"x":-3,"z":0,"file":"maps/town.cells/-3_0.glb","min":[-21,0,-0.5],"max":[-20,1,0.5]}`)
}

func TestPartitionGridKeepsTogetherWhatRefersToEachOther(t *testing.T) {
	w := quads(t, `"scenes": [{"nodes": [0, 1, 2]}], "meshes": [{"primitives": [{@}]}], "skins": [{"joints": [1]}],
		"nodes": [{"name": "body", "mesh": 0, "skin": 0}, {"name": "bone", "translation": [50, 0, 0]},
			{"name": "tree", "mesh": 0, "extensions": {"MSFT_lod": {"ids": [3]}}}, {"name": "far tree", "mesh": 0}]`)
	run(t, w, "partition-grid{size=10}")
	equal(t, "what is left", outline(w, w.Entities()), "body* bone")
	cell := w.Attached()[1].World
	equal(t, "the cell", outline(cell, cell.Entities()), "tree* far tree*")
}

func TestStrip(t *testing.T) {
	const document = `"scenes": [{"nodes": [0]}], "extras": {"note": 1, "keep": 2},
		"extensionsUsed": ["KHR_lights_punctual", "KHR_materials_sheen"], "extensionsRequired": ["KHR_materials_sheen"],
		"extensions": {"KHR_lights_punctual": {"lights": [{"type": "point"}]}},
		"nodes": [{"name": "n", "mesh": 0, "extensions": {"KHR_lights_punctual": {"light": 0}},
			"extras": {"note": 1, "scale": 2, "debug": 3, "galley": {"when": {"a": "on"}}}}],
		"textures": [{}], "materials": [{"extensions": {"KHR_materials_sheen": {"sheenColorTexture": {"index": 0}}}}],
		"meshes": [{"primitives": [{@, "material": 0, "extras": {"note": 1, "galley": {"when": {"b": "on"}}}}]}]`
	for text, gone := range map[string]string{
		"strip{components=debug;absent}":                            `"debug"`,
		"strip{extras=note;scale}":                                  `"note" "scale"`,
		"strip{extras=*}":                                           `"note" "scale" "debug" "keep"`,
		"strip{extensions=KHR_materials_sheen;KHR_lights_punctual}": `"textures" sheen "point" "extensions`,
	} {
		w := quads(t, document)
		run(t, w, text)
		written := string(w.AppendDocument(nil, ""))
		for word := range strings.FieldsSeq(`"note" "scale" "debug" "keep" "textures" sheen "point" "extensions {"a":"on"} {"b":"on"}`) {
			equal(t, text+" leaves "+word, strings.Contains(written, word), !strings.Contains(gone, word))
		}
	}
	for _, options := range []map[string]string{nil, {"components": world.When}, {"components": "mesh"}, {"extensions": quantization}} {
		if _, err := Strip().Bind(options); err == nil {
			t.Errorf("strip takes %v", options)
		}
	}
}

func TestOptionsOutOfRangeAreRefused(t *testing.T) {
	for p, options := range map[*passes.Pass]map[string]string{Instance(): {"min": "1"}, Quantize(): {"normal": "10"}, PartitionGrid(): {"size": "0"}} {
		if _, err := p.Bind(options); err == nil {
			t.Errorf("%s takes %v", p.Name, options)
		}
	}
}

func TestStripChunks(t *testing.T) {
	for pipeline, stay := range map[string]bool{"strip{extras=*}": true, "strip{chunks=true}": false} {
		w := world.New()
		w.SetResource(world.Chunks, `"AAAAAE5PVEU="`)
		if _, err := passtest.Run(t, w, &passtest.Host{}, passtest.Steps(t, pipeline, Strip())...); err != nil || (w.Resource(world.Chunks) != "") != stay {
			t.Errorf("%s leaves %s, %v", pipeline, w.Resource(world.Chunks), err)
		}
	}
}
