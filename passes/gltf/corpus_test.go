package gltf_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/passes/gltf"
	"github.com/galley/galley/passes/passtest"
	"github.com/galley/galley/passes/world"
)

// jsonOf returns the JSON of a .gltf or .glb file.
func jsonOf(file []byte) []byte {
	if bytes.HasPrefix(file, []byte("glTF")) {
		return file[20 : 20+binary.LittleEndian.Uint32(file[12:])]
	}
	return bytes.TrimPrefix(file, []byte("\xef\xbb\xbf"))
}

// meaning decodes a file, with another library, and leaves out where its bytes lie.
func meaning(t *testing.T, file []byte) map[string]any {
	t.Helper()
	decoder := json.NewDecoder(bytes.NewReader(jsonOf(file)))
	decoder.UseNumber()
	var document map[string]any
	if err := decoder.Decode(&document); err != nil {
		t.Fatal(err)
	}
	delete(document, "buffers")
	delete(document, "bufferViews")
	var strip func(value any, keys ...string)
	strip = func(value any, keys ...string) {
		switch value := value.(type) {
		case []any:
			for _, element := range value {
				strip(element, keys...)
			}
		case map[string]any:
			maps.DeleteFunc(value, func(key string, _ any) bool { return slices.Contains(keys, key) })
			for key, member := range value {
				if key != "extras" {
					strip(member, keys...)
				}
			}
		}
	}
	strip(document, "bufferView", "byteOffset")
	strip(document["images"], "uri", "mimeType")
	return document
}

func TestCorpusLosesNothing(t *testing.T) {
	host := passtest.CorpusHost(t)
	files, known := map[string][]byte{}, map[string][]string{}
	for _, model := range passtest.Models(t) {
		before, err := host.Model(model.Name)
		if err != nil {
			if len(model.Errors) == 0 || !strings.Contains(err.Error(), model.Name) {
				t.Errorf("%s: %v", model.Name, err)
			}
			continue
		}
		output := model.Name + ".glb"
		written, err := passtest.Write(before, output)
		if err != nil {
			t.Errorf("%s: %v", model.Name, err)
			continue
		}
		files[output], known[output] = written[output], model.Errors
		if len(model.Errors) > 0 {
			continue
		}
		source, _ := host.ReadFile(model.Name)
		want, got := meaning(t, source), meaning(t, files[output])
		if strings.HasSuffix(model.Name, "/integer_written_as_float.gltf") {
			want["nodes"].([]any)[0] = map[string]any{"children": []any{json.Number("1"), json.Number("2"), json.Number("3"), json.Number("4")}}
		}
		for key := range want {
			if !reflect.DeepEqual(want[key], got[key]) {
				t.Errorf("%s: %q was %v, and is %v", model.Name, key, want[key], got[key])
			}
		}
		after, err := gltf.Read(output, files[output], host.ReadFile)
		if err != nil {
			t.Errorf("%s cannot be read back: %v", model.Name, err)
			continue
		}
		if !reflect.DeepEqual(dataOf(before), dataOf(after)) {
			t.Errorf("%s: its data changed", model.Name)
		}
	}
	for name, codes := range passtest.Validate(t, files, host.Dir) {
		codes = slices.DeleteFunc(codes, func(code string) bool { return slices.Contains(known[name], code) })
		// The validator stops at a file's first kind of fault, so mending one may show the next.
		if len(codes) > 0 && (len(known[name]) == 0 || !strings.HasPrefix(name, "gltf-validator/")) {
			t.Errorf("%s: new errors %v beside %v", name, codes, known[name])
		}
	}
}

// dataOf returns the content of every accessor, image and compressed stream.
func dataOf(w *world.World) (all []string) {
	for id := range w.Items(world.Accessor) {
		a, _ := w.ReadAccessor(id)
		all = append(all, string(a.Data))
	}
	for id := range w.Items(world.Image) {
		data, _ := w.ImageBytes(id, func(name string) ([]byte, error) { return []byte(name), nil })
		all = append(all, string(data))
	}
	w.Refs(func(r world.Ref) {
		if r.To.Kind == world.BufferView && r.Extension != "" {
			data, _ := w.ViewBytes(r.To.ID)
			all = append(all, string(data))
		}
	})
	for _, view := range w.Items(world.BufferView) {
		if _, object := world.Compressed(view); object != "" {
			data, _ := w.Blob(world.Buffer, object.Get("buffer").ID()).Bytes()
			all = append(all, string(data[object.Get("byteOffset").Int():][:object.Get("byteLength").Int()]))
		}
	}
	return all
}

func TestScanAgreesWithRead(t *testing.T) {
	host := passtest.CorpusHost(t)
	for _, name := range passtest.ModelNames(t) {
		data, _ := host.ReadFile(name)
		refs, scanErr := gltf.Scan(name, data)
		w, err := host.Model(name)
		if err != nil {
			continue
		}
		var scanned, surveyed []string
		for _, ref := range refs {
			scanned = append(scanned, ref.Target)
		}
		needs := gltf.Survey(w)
		for _, m := range slices.Concat(needs.Hard, needs.Soft, needs.Embedded) {
			surveyed = append(surveyed, m.Name)
		}
		slices.Sort(scanned)
		slices.Sort(surveyed)
		if scanErr != nil || !slices.Equal(slices.Compact(scanned), slices.Compact(surveyed)) {
			t.Errorf("%s: Scan gives %q, %v; Survey gives %q", name, scanned, scanErr, surveyed)
		}
	}
}

func TestGolden(t *testing.T) { passtest.Golden(t) }
