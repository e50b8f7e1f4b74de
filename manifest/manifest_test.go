package manifest

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/galley/galley/internal/digest"
)

var version1 = &Manifest{"production", "web", []File{
	{"props/gate.glb", "props/gate.gltf", 2048, digest.Digest{1}, []string{"props/wood.png", "sfx/\"žaba\"\t.ogg"}, []string{"cave", "town"}, false},
	{"props/wood.png", "props/wood.png", 0, digest.Digest{2}, nil, []string{"main"}, false},
	{"run.sh", "//:launcher", 5e9, digest.Digest{3}, nil, nil, true},
}}

func encode(m *Manifest) []byte {
	var b bytes.Buffer
	_ = m.Write(&b)
	return b.Bytes()
}

func TestVersion1(t *testing.T) {
	stored, err := os.ReadFile("testdata/version1.json")
	if err != nil {
		t.Fatal(err)
	}
	if got := encode(version1); !bytes.Equal(got, stored) {
		t.Errorf("wrote\n%s\nwant\n%s", got, stored)
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, stored, "", "\t"); err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"as written":    string(stored),
		"indented":      indented.String(),
		"BOM":           "\ufeff" + string(stored),
		"CRLF":          strings.ReplaceAll(string(stored), "\n", "\r\n"),
		"unknown field": strings.ReplaceAll(string(stored), `"size"`, `"colour": [1], "size"`),
	} {
		if got, err := Parse([]byte(text)); err != nil || !reflect.DeepEqual(got, version1) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestRefused(t *testing.T) {
	sound := string(encode(version1))
	for text, want := range map[string]string{
		``:                                      "not a Galley manifest",
		`{"name": "x"}`:                         `needs "version"`,
		sound[:len(sound)/2]:                    "not a Galley manifest",
		`{"version": 2, "files": []}`:           "version 2, and this one reads up to 1",
		strings.Replace(sound, "2048", "-1", 1): "needs a size",
		strings.Replace(sound, `"0100`, `"zz00`, 1):      "not a Galley manifest",
		`{"version": 1, "files": {"a": {"asset": "a"}}}`: "needs a size and a blake3",
	} {
		if _, err := Parse([]byte(text)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
	if _, err := Parse([]byte(`{"version": 7}`)); !errors.Is(err, ErrNewer) {
		t.Errorf("got %v, want ErrNewer", err)
	}
	for _, path := range []string{"", ".", "../a", "a/../../b", "/etc/a", `..\a`, "a//b", "a/", "a\x00"} {
		text := encode(&Manifest{Files: []File{{Path: path, Digest: digest.Digest{1}}}})
		for _, text := range [][]byte{text, append(text, ' ')} {
			if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), "not a path inside") {
				t.Errorf("%q: got %v", path, err)
			}
		}
	}
}

func TestAnyNameIsReadBackAndFound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.String().Filter(func(s string) bool { return CheckPath(s) == nil })
		m := &Manifest{Level: rapid.String().Draw(t, "level"), Files: []File{}}
		for _, path := range rapid.SliceOfDistinct(name, rapid.ID).Draw(t, "paths") {
			m.Files = append(m.Files, File{Path: path, Asset: `\` + path, Digest: digest.Of([]byte(path)), Refs: []string{path}})
		}
		Sort(m.Files)
		text := encode(m)
		quick, ok := parseLines(string(text))
		general, err := parseJSON(text)
		if !ok || err != nil || !reflect.DeepEqual(quick, m) || !reflect.DeepEqual(general, m) {
			t.Fatalf("%s read as %+v (%v) and %+v (%v)", text, quick, ok, general, err)
		}
		for _, f := range m.Files {
			line, found := Search(text, f.Path)
			if !found || !reflect.DeepEqual(line.File, f) || !bytes.Equal(text[line.Start:line.End], AppendLine(nil, &f)) {
				t.Fatalf("%q: found %+v, %v", f.Path, line, found)
			}
		}
		other := name.Draw(t, "other")
		if _, found := Search(text, other); found != (m.Find(other) != nil) {
			t.Fatalf("%q: found is %v", other, found)
		}
	})
}

func TestDiff(t *testing.T) {
	file := func(path string, size int64, sum byte) File {
		return File{Path: path, Size: size, Digest: digest.Digest{sum}}
	}
	got := Diff(
		&Manifest{Files: []File{file("a", 1, 1), file("b", 2, 2), file("c", 4, 3), file("z", 8, 4)}},
		&Manifest{Files: []File{file("b", 2, 2), file("c", 5, 9), file("d", 16, 5)}})
	want := Difference{[]Change{{"d", 0, 16}}, []Change{{"a", 1, 0}, {"z", 8, 0}}, []Change{{"c", 4, 5}}, 1, 15, 23}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(encode(version1))
	f.Fuzz(func(t *testing.T, data []byte) {
		Search(data, "props/wood.png")
		m, err := Parse(data)
		if err != nil {
			return
		}
		if again, err := Parse(encode(m)); err != nil || len(again.Files) != len(m.Files) {
			t.Fatalf("what was read cannot be read again: %v", err)
		}
	})
}

func BenchmarkManifest(b *testing.B) {
	m := &Manifest{Level: "production", Profile: "default"}
	for i := range 100_000 {
		path := fmt.Sprintf("props/d%04d/file%06d.glb", i/100, i)
		m.Files = append(m.Files, File{path, path, int64(i), digest.Of([]byte(path)), []string{path}, []string{"main"}, false})
	}
	text := encode(m)
	b.Run("write", func(b *testing.B) {
		for b.Loop() {
			_ = m.Write(io.Discard)
		}
	})
	b.Run("parse", func(b *testing.B) {
		for b.Loop() {
			if _, err := Parse(text); err != nil {
				b.Fatal(err)
			}
		}
	})
}
