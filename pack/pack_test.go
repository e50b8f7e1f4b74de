package pack

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/testenv"
	"github.com/galley/galley/manifest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// release makes an output folder. What is under dlc/ is in that chunk, and everything references dlc/boss.
func release(t testing.TB, files map[string]string) Release {
	r := Release{Manifest: &manifest.Manifest{Level: "production", Profile: "default"}, Folder: t.TempDir()}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(r.Folder, path)), 0o777))
		must(t, os.WriteFile(filepath.Join(r.Folder, path), []byte(files[path]), 0o666))
		f := manifest.File{Path: path, Asset: path, Size: int64(len(files[path])), Digest: digest.Of([]byte(files[path])),
			Refs: []string{"dlc/boss"}, Chunks: []string{"main"}, Executable: strings.HasSuffix(path, ".sh")}
		if strings.HasPrefix(path, "dlc/") {
			f.Chunks = []string{"dlc"}
		}
		r.Manifest.Files = append(r.Manifest.Files, f)
	}
	return r
}

func prose(seed uint64, size int) string {
	random, words := rand.New(rand.NewPCG(seed, 0)), strings.Fields("gate lamp harbour crate barrel rope sail mast gull")
	var b strings.Builder
	for b.Len() < size {
		fmt.Fprint(&b, words[random.IntN(len(words))], random.IntN(100), " ")
	}
	return b.String()
}

func noise(size int) string {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return string(data)
}

func small() map[string]string {
	return map[string]string{"a.txt": prose(1, 5000), "žaba 1.png": "\x89PNG" + prose(2, 500), "empty": "", "run.sh": "x", "dlc/boss": prose(3, 99)}
}

func varied() map[string]string {
	files := small()
	files["big.txt"], files["big.bin"], files["big.ogg"] = prose(4, inMemory+1), noise(inMemory+1), "OggS"+prose(5, inMemory)
	files["model.glb"] = "glTF\x02\x00\x00\x00" + prose(6, 5*binaryBlock)
	for i := range 500 {
		files[fmt.Sprint("many/", i)] = prose(uint64(i), 20*i)
	}
	return files
}

func write(t testing.TB, dir string, r Release, entries Cache) []Pack {
	t.Helper()
	packs, err := Write(t.Context(), dir, r, entries, 0)
	must(t, err)
	return packs
}

func newStore(t testing.TB) *cache.Store {
	store := cache.Open(t.TempDir())
	t.Cleanup(func() { must(t, store.Close()) })
	return store
}

func unpack(t *testing.T, path string) (files map[string]string, methods map[string]uint16) {
	t.Helper()
	archive, err := zip.OpenReader(path)
	must(t, err)
	defer archive.Close()
	files, methods = map[string]string{}, map[string]uint16{}
	for _, f := range archive.File {
		r, err := f.Open()
		must(t, err)
		data, err := io.ReadAll(r)
		must(t, err)
		files[f.Name], methods[f.Name] = string(data), f.Method
	}
	return files, methods
}

func sumOf(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	must(t, err)
	return digest.Of(data).String()
}

func holds(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	must(t, err)
	var got []string
	for _, entry := range entries {
		got = append(got, entry.Name())
	}
	if !slices.Equal(got, want) {
		t.Fatalf("the folder holds %q, want %q", got, want)
	}
}

func TestContent(t *testing.T) {
	dir, want := t.TempDir(), varied()
	write(t, dir, release(t, want), nil)
	got, methods := unpack(t, filepath.Join(dir, "main.zip"))
	if strings.Contains(got[manifest.Name], "dlc") {
		t.Error("the base pack names the DLC")
	}
	delete(got, manifest.Name)
	delete(want, "dlc/boss")
	if !maps.Equal(got, want) {
		t.Error("the pack does not hold the files")
	}
	for path, method := range map[string]uint16{"a.txt": zip.Deflate, "big.txt": zip.Deflate, "žaba 1.png": zip.Store, "big.bin": zip.Store, "big.ogg": zip.Store} {
		if methods[path] != method {
			t.Errorf("%s has method %d", path, methods[path])
		}
	}
}

// A countingCache counts the entries that were compressed, and can lose its blobs.
type countingCache struct {
	*cache.Store
	compressed atomic.Int64
	lost       bool
}

func (c *countingCache) Record(key cache.Key, result cache.Result) error {
	if len(result.Data) > 0 {
		c.compressed.Add(1)
	}
	return c.Store.Record(key, result)
}

func (c *countingCache) WriteTo(d digest.Digest, w io.Writer) error {
	if c.lost {
		_, _ = io.WriteString(w, "half")
		return &cache.LostError{Digest: d}
	}
	return c.Store.WriteTo(d, w)
}

func TestSameBytesWhateverIsCached(t *testing.T) {
	const golden = "6c9cf11f2bd5246edcdb7bb9ccc6d98313d6ad0d52395f41d8d68469fcac5aa6"
	r, store := release(t, varied()), &countingCache{Store: newStore(t)}
	for i, entries := range []Cache{nil, store, store, &countingCache{Store: store.Store, lost: true}} {
		dir := t.TempDir()
		_, err := Write(t.Context(), dir, r, entries, 1+7*(i%2))
		must(t, err)
		if got := sumOf(t, filepath.Join(dir, "main.zip")); got != golden {
			t.Errorf("run %d gave %s; if the format or the compressor changed, change version too", i, got)
		}
	}
}

func TestOnlyWhatChangedIsRedone(t *testing.T) {
	dir, files, store := t.TempDir(), small(), &countingCache{Store: newStore(t)}
	write(t, dir, release(t, files), store)
	store.compressed.Store(0)
	files["a.txt"] += "!"
	r := release(t, files)
	if packs := write(t, dir, r, store); store.compressed.Load() != 1 || packs[0].Written || !packs[1].Written {
		t.Errorf("compressed %d entries for %+v", store.compressed.Load(), packs)
	}
	path := filepath.Join(dir, "main.zip")
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, make([]byte, len(data)), 0o666))
	if write(t, dir, r, store); sumOf(t, path) != digest.Of(data).String() {
		t.Error("a damaged pack was kept")
	}
}

func TestBasePlusPatchIsTheNewPack(t *testing.T) {
	dir, files := t.TempDir(), small()
	old := release(t, files)
	write(t, dir, old, nil)
	must(t, os.WriteFile(filepath.Join(dir, "mine.zip"), []byte(prose(1, 200)), 0o666))
	files["a.txt"], files["new"] = "changed", "added"
	delete(files, "empty")
	delete(files, "dlc/boss")
	next := release(t, files)
	next.Since = old.Manifest
	packs := write(t, dir, next, nil)
	if packs[0].Removed != 1 || packs[1].Files != 2 || packs[1].Removed != 1 {
		t.Errorf("got %+v", packs)
	}
	_, err := Verify(t.Context(), dir, next)
	must(t, err)
	holds(t, dir, "dlc.patch.zip", "dlc.zip", "main.patch.zip", "main.zip", "mine.zip")
	patched, _ := unpack(t, filepath.Join(dir, "main.zip"))
	patch, _ := unpack(t, filepath.Join(dir, "main.patch.zip"))
	if want := `{"version":1,"removed":["empty"]}` + "\n"; patch[PatchName] != want || len(patch) != 4 {
		t.Errorf("the patch holds %q", patch)
	}
	maps.Copy(patched, patch)
	delete(patched, "empty")
	delete(patched, PatchName)

	next.Since = nil
	write(t, dir, next, nil)
	if fresh, _ := unpack(t, filepath.Join(dir, "main.zip")); !maps.Equal(patched, fresh) {
		t.Errorf("patched %q, fresh %q", patched, fresh)
	}
	holds(t, dir, "main.patch.zip", "main.zip", "mine.zip")
	write(t, dir, release(t, map[string]string{"a": "later"}), nil)
	holds(t, dir, "main.zip", "mine.zip")
}

func TestRefused(t *testing.T) {
	for want, spoil := range map[string]func(*Release){
		"does not match the manifest": func(r *Release) { must(t, os.WriteFile(filepath.Join(r.Folder, "run.sh"), []byte("y"), 0o666)) },
		"is missing":                  func(r *Release) { must(t, os.Remove(filepath.Join(r.Folder, "a.txt"))) },
		"cannot be patched":           func(r *Release) { r.Since = &manifest.Manifest{Level: "development", Profile: "default"} },
		`"../x" cannot give its name`: func(r *Release) { r.Manifest.Files[0].Chunks = []string{"../x"} },
		`"main" cannot give its name`: func(r *Release) { r.Manifest.Files[0].Chunks = []string{"Main"} },
		"packs keep for Galley":       func(r *Release) { r.Manifest.Files = []manifest.File{{Path: PatchName}} },
	} {
		dir, r := t.TempDir(), release(t, small())
		spoil(&r)
		if _, err := Write(t.Context(), dir, r, nil, 0); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		holds(t, dir)
	}
}

func TestVerify(t *testing.T) {
	dir, files := t.TempDir(), small()
	r := release(t, files)
	write(t, dir, r, nil)
	check := func(r Release, wants ...string) {
		t.Helper()
		_, err := Verify(t.Context(), dir, r)
		for _, want := range wants {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		}
	}
	_, err := Verify(t.Context(), dir, r)
	must(t, err)
	check(release(t, map[string]string{"run.sh": "y", "b": ""}), "run.sh has other content", "a.txt should not be in it", "b is missing", "dlc.zip is left over")
	path := filepath.Join(dir, "main.zip")
	data, err := os.ReadFile(path)
	must(t, err)
	data[bytes.Index(data, []byte("\x89PNG"))+9]++
	must(t, errors.Join(os.WriteFile(path, data, 0o666), os.Remove(filepath.Join(dir, "dlc.zip"))))
	check(r, "žaba 1.png has other content", "dlc.zip is missing")
	must(t, os.Truncate(path, 100))
	check(r, "main.zip cannot be read")
}

func TestUnzipAccepts(t *testing.T) {
	unzip := testenv.Program(t, "unzip")
	crowded := release(t, map[string]string{"f": "x"})
	var archive bytes.Buffer
	l := wholePack("main", crowded.Manifest)
	for i := range 70_000 { // more than a zip file can count without Zip64
		l.entries = append(l.entries, ownEntry(fmt.Sprint(i), []byte("OggS")))
	}
	dir := t.TempDir()
	must(t, (&job{Release: crowded, workers: 2}).writeZip(t.Context(), &archive, l))
	write(t, dir, release(t, varied()), nil)
	must(t, os.WriteFile(filepath.Join(dir, "crowded.zip"), archive.Bytes(), 0o666))
	for _, name := range []string{"main.zip", "dlc.zip", "crowded.zip"} {
		if out, err := exec.Command(unzip, "-tq", filepath.Join(dir, name)).CombinedOutput(); err != nil {
			t.Errorf("%s: %v\n%s", name, err, out)
		}
	}
}

func BenchmarkPack10000(b *testing.B) {
	files := map[string]string{}
	for i := range 10_000 {
		files[fmt.Sprintf("d%d/f%d", i/100, i)] = prose(uint64(i), 1000+i%7000)
	}
	r := release(b, files)
	b.Run("cold", func(b *testing.B) {
		for b.Loop() {
			write(b, b.TempDir(), r, newStore(b))
		}
	})
	b.Run("cached", func(b *testing.B) {
		store := newStore(b)
		write(b, b.TempDir(), r, store)
		for b.Loop() {
			write(b, b.TempDir(), r, store)
		}
	})
}
