package headless

import (
	"archive/zip"
	"bytes"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func pack(t *testing.T, name string, pairs ...string) (*Pack, error) {
	t.Helper()
	var b bytes.Buffer
	w := zip.NewWriter(&b)
	for pair := range slices.Chunk(pairs, 2) {
		must(must(w.Create(pair[0])).Write([]byte(pair[1])))
	}
	file := filepath.Join(t.TempDir(), name)
	expect(t, "close", w.Close(), "<nil>")
	expect(t, "write", os.WriteFile(file, b.Bytes(), 0o666), "<nil>")
	p, err := OpenPack(file)
	if err == nil {
		t.Cleanup(func() { _ = p.Close() })
	}
	return p, err
}

func TestTheFirstLayerThatHoldsAPathWins(t *testing.T) {
	folder := t.TempDir()
	expect(t, "mkdir", os.Mkdir(filepath.Join(folder, "ui"), 0o777), "<nil>")
	for _, name := range []string{"ui/z\u030caba", "gone", "kept"} {
		expect(t, "write", os.WriteFile(filepath.Join(folder, name), []byte("folder"), 0o666), "<nil>")
	}
	b := NewBackend(Options{Layers: []Layer{
		must(pack(t, "main.patch.zip", patchList, `{"version":1,"removed":["gone","moved"]}`, "changed", "patch")),
		must(pack(t, "dlc.patch.zip", patchList, `{"version":1,"removed":[]}`, "moved", "dlc")),
		must(pack(t, "main.zip", "changed", "base", "gone", "base", "kept", "base", "moved", "base")),
		Folder(folder),
	}})
	for path, want := range map[string]string{
		"changed": "patch", "kept": "base", "moved": "dlc", "ui/žaba": "folder", `res://ui\žaba`: "folder",
		"gone": "", patchList: "", "UI/žaba": "", "ui": "", "ui/žaba/x": "", "../x": "",
	} {
		data, err := b.ReadFile(path)
		if expect(t, path, string(data), want); want == "" {
			expect(t, path, err, path+" is not in the output")
		}
	}
	if _, err := pack(t, "new.zip", patchList, `{"version":2}`); err == nil {
		t.Error("a patch of a newer version was opened")
	}
}
