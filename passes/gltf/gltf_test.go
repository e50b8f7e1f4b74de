package gltf_test

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/world"
)

func model(members string) []byte { return []byte(`{"asset": {"version": "2.0"}, ` + members + `}`) }

func read(t *testing.T, name string, data []byte, files map[string][]byte) *world.World {
	t.Helper()
	w, err := gltf.Read(name, data, (&passtest.Host{Files: files}).ReadFile)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func contains(t *testing.T, file []byte, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if !bytes.Contains(jsonOf(file), []byte(text)) {
			t.Errorf("%s is not in %s", text, jsonOf(file))
		}
	}
}

func same(name string) (string, bool) { return name, false }

func TestRefusals(t *testing.T) {
	const pointer = "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"
	host := &passtest.Host{Files: map[string][]byte{"m/lfs.bin": []byte(pointer), "m/short.bin": {1}}}
	buffer := func(uri string) string { return string(model(`"buffers": [{"byteLength": 9, "uri": "` + uri + `"}]`)) }
	for file, want := range map[string]string{
		pointer:                       "m/a.gltf is a Git LFS pointer, not the file itself\n  help: run: git lfs pull",
		buffer("lfs.bin"):             "m/a.gltf: buffer 0: m/lfs.bin is a Git LFS pointer, not the file itself\n  help: run: git lfs pull",
		buffer("short.bin"):           "m/a.gltf: buffer 0: m/short.bin should have 9 bytes, but has 1; export the model again",
		buffer("gone.bin"):            "m/a.gltf: buffer 0: m/gone.bin: file does not exist",
		buffer("..%2F..%2Fx.bin"):     `m/a.gltf: buffer 0: "../../x.bin" lies outside the project; move the file into it`,
		buffer("file:///x.bin"):       `m/a.gltf: buffer 0: "file:///x.bin" is an absolute path; write it relative to the file that names it`,
		"":                            "m/a.gltf: this is not a glTF or GLB file; export it again",
		"\xff\xfe{\x00":               "m/a.gltf: the file is in UTF-16; save it as UTF-8",
		"{\n  \"asset\": x}":          "m/a.gltf:2:12: the JSON is not valid: invalid character 'x' at start of value",
		`{"asset":{"version":"1.0"}}`: "m/a.gltf: it is glTF 1.0; export it as glTF 2.0",
		"glTF\x02\x00\x00\x00\xff\x00\x00\x00\x00\x00\x00\x00JSON":                                   "m/a.gltf: the GLB file is damaged: it should have 255 bytes, but has 20",
		string(model(`"nodes": [{"children": [1]}, {"children": [0]}]`)):                             "m/a.gltf: entity 0 is below itself",
		string(model(`"nodes": [{"name": "a", "mesh": 2}]`)):                                         `m/a.gltf: "mesh" of entity "a" refers to mesh 2, which does not exist`,
		string(model(`"accessors": [{"type": "MAT4", "componentType": 5126, "count": 4000000000}]`)): "m/a.gltf: accessor 0 has 4000000000 elements, which is over the limit of 1073741824 bytes",
	} {
		if _, err := gltf.Read("m/a.gltf", []byte(file), host.ReadFile); fmt.Sprint(err) != want {
			t.Errorf(" got %v\nwant %s", err, want)
		}
	}
}

func TestURIs(t *testing.T) {
	for uri, want := range map[string][2]string{
		"a b.png": {"m/a b.png", "a%20b.png"}, "a%20b.png": {"m/a b.png", "a%20b.png"}, "a+b.png": {"m/a+b.png", "a+b.png"},
		"100%.png": {"m/100%.png", "100%25.png"}, "a%2520.png": {"m/a%20.png", "a%2520.png"}, "n#1.png": {"m/n#1.png", "n%231.png"},
		"z\u030caba.png": {"m/žaba.png", "%C5%BEaba.png"}, `..\\t\\A.PNG`: {"t/A.PNG", "../t/A.PNG"},
	} {
		w := read(t, "m/a.gltf", append([]byte("\xef\xbb\xbf\r\n"), model(`"images": [{"uri": "`+uri+`"}]`)...), nil)
		out, err := gltf.Write(w, "m/a.glb", same)
		if got := w.ImageSource(0); err != nil || got != want[0] {
			t.Fatalf("%s is %q: %v", uri, got, err)
		}
		contains(t, out.GLB, `"uri":"`+want[1]+`"`)
	}
}

func TestVendorDataSurvives(t *testing.T) {
	parts := []string{`"ACME_a":{"node":1,"f":1.50}`, `"ACME_b":{"x":[]}`, `"ACME_c":{"s":"\u00e9"}`, `"big":18446744073709551617`}
	w := read(t, "a.gltf", model(fmt.Sprintf(`"extensions":{%s},"nodes":[{},{"name":"held","extensions":{%s}}],"materials":[{"extensions":{%s},"extras":{%s}}]`,
		parts[0], parts[1], parts[2], parts[3])), nil)
	w.Despawn(0)
	out, err := gltf.Write(w, "a.glb", same)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, out.GLB, append(parts, `"nodes":[{},{"name":"held"`)...)
}

var linked = model(`"images": [{"uri": "wood.png"}], "textures": [{"source": 0}], "materials": [{"normalTexture": {"index": 0}}],
	"meshes": [{"primitives": [{"material": 0}]}], "buffers": [{"uri": "a.bin", "byteLength": 1}],
	"nodes": [{"name": "gate", "mesh": 0, "extras": {"door": {"sound": {"$ref": "../creak.wav"}, "to": {"$soft_ref": "//cave:cave"}, "type": {"$ref": "#/defs/x"}}}}]`)

func cooked(name string) (string, bool) {
	return strings.NewReplacer(".png", ".webp", ".wav", ".ogg").Replace(name), name == "//cave:cave"
}

func TestSurveyAndLink(t *testing.T) {
	w := read(t, "m/a.gltf", linked, map[string][]byte{"m/a.bin": {0}})
	want := gltf.Needs{
		Hard:     []gltf.Mention{{Name: "creak.wav", Entity: "gate"}, {Name: "m/wood.png", Entity: "gate"}},
		Soft:     []gltf.Mention{{Name: "//cave:cave", Entity: "gate"}},
		Embedded: []gltf.Mention{{Name: "m/a.bin"}},
	}
	if got := gltf.Survey(w); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v", got)
	}
	out, err := gltf.Write(w, "out/a.glb", cooked)
	if err != nil || out.Dropped != 1 || !reflect.DeepEqual(out.Required, []string{"EXT_texture_webp"}) || bytes.Contains(out.GLB, []byte("a.bin")) {
		t.Fatalf("got %+v, %v", out, err)
	}
	contains(t, out.GLB, `{"sound":"creak.ogg","to":null,"type":{"$ref":"#/defs/x"}}`, `{"uri":"../m/wood.webp","mimeType":"image/webp"}`,
		`"textures":[{"extensions":{"EXT_texture_webp":{"source":0}}}]`)
}

func TestSelfContainedKeepsReferences(t *testing.T) {
	host := &passtest.Host{Files: map[string][]byte{"m/a.bin": {0}, "m/wood.png": []byte("\x89PNG…")}}
	w := read(t, "m/a.gltf", linked, host.Files)
	glb, err := gltf.SelfContained(w, host.ReadFile)
	if err != nil {
		t.Fatal(err)
	}
	again := read(t, "else/where/b.glb", glb, nil)
	if image, _ := again.ImageBytes(0, nil); again.Get(0, "door") != w.Get(0, "door") || string(image) != "\x89PNG…" {
		t.Errorf("got %s and %q", again.Get(0, "door"), image)
	}
}

func TestRelink(t *testing.T) {
	plain := model(`"images": [{"uri": "a b.png"}]`)
	if out, err := gltf.Relink("m/a.gltf", plain, "m/a.gltf", same); err != nil || !bytes.Equal(out, plain) {
		t.Errorf("a file whose targets stayed became %s, %v", out, err)
	}
	out, err := gltf.Relink("m/a.gltf", linked, "m/a.gltf", cooked)
	if err != nil {
		t.Fatal(err)
	}
	contains(t, out, `"sound":{"$ref":"../creak.ogg"},"to":null`, `"uri":"wood.webp"`, `"uri":"a.bin"`, `"extensionsRequired":["EXT_texture_webp"]`)
}

func TestDeletedDataLeavesTheBuffer(t *testing.T) {
	data := "keepSECRETSECRETalso" + "onlyHIDEthisHIDE"
	accessor := func(view, offset, count int) string {
		return fmt.Sprintf(`{"bufferView":%d,"byteOffset":%d,"count":%d,"componentType":5121,"type":"VEC4"}`, view, offset, count)
	}
	w := read(t, "a.gltf", model(`"buffers": [{"byteLength": 36, "uri": "data:;base64,`+base64.StdEncoding.EncodeToString([]byte(data))+`"}],
		"bufferViews": [{"buffer": 0, "byteLength": 20}, {"buffer": 0, "byteOffset": 20, "byteLength": 16, "byteStride": 8}],
		"accessors": [`+strings.Join([]string{accessor(0, 0, 1), accessor(0, 4, 3), accessor(0, 16, 1), accessor(1, 0, 2), accessor(1, 4, 2)}, ",")+`]`), nil)
	w.Delete(world.Accessor, 1)
	w.Delete(world.Accessor, 4)
	out, err := gltf.Write(w, "a.glb", same)
	if err != nil || !bytes.HasSuffix(out.GLB, []byte("BIN\x00keepalsoonly\x00\x00\x00\x00this\x00\x00\x00\x00")) {
		t.Fatalf("got %q, %v", out.GLB, err)
	}
	if got := dataOf(read(t, "a.glb", out.GLB, nil)); !reflect.DeepEqual(got, []string{"keep", "also", "onlythis"}) {
		t.Errorf("the accessors hold %q", got)
	}
}

func TestExtraFiles(t *testing.T) {
	w, host := passtest.Sample(t)
	w.ExtractImage(0, host.Files["checks.png"])
	w.Attach(world.Attachment{Suffix: ".cells/0.glb", World: w.Clone()})
	w.Attach(world.Attachment{Suffix: ".json", JSON: world.List(world.Symbol{Form: world.FileRef, Name: ".cells/0.glb"}.JSON())})
	files, err := passtest.Write(w, "town/a.glb")
	image := "_images/" + w.Blob(world.Image, 0).Digest().String() + ".png"
	if err != nil || len(files) != 4 || string(files["town/a.json"]) != "[\"town/a.cells/0.glb\"]\n" || files[image] == nil {
		t.Fatalf("got %d files and the index %s: %v", len(files), files["town/a.json"], err)
	}
	contains(t, files["town/a.cells/0.glb"], `"uri":"../../`+image)
	if got := gltf.Survey(w); len(got.Hard) != 0 || len(got.Embedded) != 1 || got.Embedded[0].Name != "checks.png" {
		t.Errorf("an extracted image gives %+v", got)
	}
}

// Whatever can be read can be written, and read again.
func FuzzRead(f *testing.F) {
	w, host := passtest.Sample(f)
	glb, err := gltf.SelfContained(w, host.ReadFile)
	if err != nil {
		f.Fatal(err)
	}
	f.Add(glb)
	f.Add(jsonOf(glb))
	f.Add(linked)
	readFile := func(string) ([]byte, error) { return make([]byte, 64), nil }
	f.Fuzz(func(t *testing.T, data []byte) {
		if _, err := gltf.Scan("m/a.glb", data); err == nil {
			_, _ = gltf.Relink("m/a.glb", data, "a.glb", cooked) // it may refuse, but not panic
		}
		w, err := gltf.Read("m/a.glb", data, readFile)
		if err != nil {
			return
		}
		gltf.Survey(w)
		out, err := gltf.Write(w, "m/a.glb", same)
		if err == nil {
			_, err = gltf.Read("m/a.glb", out.GLB, readFile)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestOtherChunksSurvive(t *testing.T) {
	const note = "\x08\x00\x00\x00NOTEsee here"
	for _, members := range []string{
		`"nodes": [{}]`,
		`"buffers": [{"byteLength": 3, "uri": "data:;base64,AQID"}], "bufferViews": [{"name": "kept", "buffer": 0, "byteLength": 3}]`,
	} {
		plain, err := gltf.Write(read(t, "a.gltf", model(members), nil), "a.glb", same)
		if err != nil {
			t.Fatal(err)
		}
		file := append(plain.GLB, note...)
		binary.LittleEndian.PutUint32(file[8:], uint32(len(file)))
		if again, err := gltf.Write(read(t, "a.glb", file, nil), "a.glb", same); err != nil || !bytes.Equal(again.GLB, file) {
			t.Errorf("%q became %v, %v", file, again, err)
		}
	}
}

func TestAnImageWithNoTypeKeepsItsExtension(t *testing.T) {
	w := read(t, "a.gltf", model(`"extensionsUsed": ["EXT_texture_webp"], "images": [{"uri": "a.WEBP"}],
		"textures": [{"extensions": {"EXT_texture_webp": {"source": 0}}}]`), nil)
	for _, c := range []struct {
		goes     world.Kind
		declared bool
	}{{world.Texture, true}, {world.Image, false}} {
		w.Delete(c.goes, 0)
		out, err := gltf.Write(w, "a.glb", same)
		if err != nil || bytes.Contains(out.GLB, []byte("EXT_texture_webp")) != c.declared {
			t.Errorf("with no %s: %v, %v", c.goes, out, err)
		}
	}
}

func TestQuantizationGoesWithTheLastMeshThatNeedsIt(t *testing.T) {
	w := read(t, "a.gltf", model(`"extensionsUsed": ["KHR_mesh_quantization"], "extensionsRequired": ["KHR_mesh_quantization"],
		"meshes": [{"primitives": [{"attributes": {"NORMAL": 0}}]}, {"primitives": [{"attributes": {"NORMAL": 1}}]}],
		"accessors": [{"componentType": 5120, "normalized": true, "type": "VEC3", "count": 3}, {"componentType": 5126, "type": "VEC3", "count": 3}]`), nil)
	for _, want := range [][]string{{world.Quantization}, nil} {
		if out, err := gltf.Write(w, "a.glb", same); err != nil || !reflect.DeepEqual(out.Required, want) {
			t.Errorf("got %v, %v; want %v", out, err, want)
		}
		w.Delete(world.Mesh, 0)
	}
}
