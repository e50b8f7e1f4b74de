package publish

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/manifest"
)

// A tree is the text of files by path. Text that starts with "#!" is executable.
type tree map[string]string

var texts sync.Map // by digest

func content(f manifest.File, w io.Writer) error {
	text, _ := texts.Load(f.Digest)
	_, err := io.WriteString(w, text.(string))
	return err
}

func (files tree) release() Release {
	r := Release{Level: "development", Profile: "default"}
	for path, text := range files {
		sum := digest.Of([]byte(text))
		texts.Store(sum, text)
		r.Files = append(r.Files, manifest.File{Path: path, Asset: "src/" + path, Size: int64(len(text)), Digest: sum,
			Chunks: []string{"main"}, Executable: strings.HasPrefix(text, "#!")})
	}
	manifest.Sort(r.Files)
	return r
}

func (files tree) with(more tree) tree {
	all := maps.Clone(files)
	maps.Copy(all, more)
	return all
}

// published returns what a folder holds after a publish of the files.
func (files tree) published() tree {
	var text strings.Builder
	r := files.release()
	_ = r.Write(&text)
	return files.with(tree{manifest.Name: text.String()})
}

type fixture struct {
	testing.TB
	dir, state string
}

func newFixture(t testing.TB) fixture {
	root := t.TempDir()
	return fixture{t, filepath.Join(root, "out"), filepath.Join(root, "state")}
}

func (x fixture) open() *Folder { return Open(x.dir, x.state) }

func (x fixture) at(path string) string { return filepath.Join(x.dir, path) }

func (x fixture) must(err error) {
	x.Helper()
	if err != nil {
		x.Fatal(err)
	}
}

func (x fixture) fails(err error, want string) {
	x.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		x.Fatalf("got the error %v, want %q", err, want)
	}
}

func (x fixture) replace(files tree) Changes {
	x.Helper()
	changes, err := x.open().Replace(files.release(), content, []byte("mark"))
	x.must(err)
	return changes
}

func (x fixture) update(files tree) Changes {
	x.Helper()
	changes, err := x.open().Update(files.release().Files, content, []byte("updated"))
	x.must(err)
	return changes
}

func (x fixture) put(files tree) {
	x.Helper()
	for path, text := range files {
		x.must(os.MkdirAll(filepath.Dir(x.at(path)), 0o777))
		x.must(os.WriteFile(x.at(path), []byte(text), 0o666))
	}
}

// read shows a link as "link", and an empty folder as its path and a slash.
func (x fixture) read() tree {
	files := tree{}
	_ = fs.WalkDir(os.DirFS(x.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || path == ".":
		case entry.IsDir():
			if entries, _ := os.ReadDir(x.at(path)); len(entries) == 0 {
				files[path+"/"] = ""
			}
		case entry.Type()&fs.ModeSymlink != 0:
			files[path] = "link"
		default:
			data, _ := os.ReadFile(x.at(path))
			files[path] = string(data)
			if info, _ := entry.Info(); hasExecutableBit && (info.Mode()&0o100 != 0) != strings.HasPrefix(files[path], "#!") {
				files[path] += " (wrong mode)"
			}
		}
		return nil
	})
	return files
}

func (x fixture) holds(want tree) {
	x.Helper()
	if got := x.read(); !maps.Equal(got, want) {
		x.Fatalf("the folder holds\n%q\nwant\n%q", got, want)
	}
}

func (x fixture) changed(got Changes, written, removed string) {
	x.Helper()
	if !slices.Equal(got.Written, strings.Fields(written)) || !slices.Equal(got.Removed, strings.Fields(removed)) {
		x.Fatalf("wrote %q and removed %q, want %q and %q", got.Written, got.Removed, written, removed)
	}
}

// many returns n files in folders of 100.
func many(n int, text func(i int) string) tree {
	files := tree{}
	for i := range n {
		files[fmt.Sprintf("d%04d/f%06d.bin", i/100, i)] = text(i)
	}
	return files
}
