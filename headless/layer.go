package headless

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zip"

	"github.com/galley/galley/internal/names"
)

// MaxFileSize is the most that one file may hold.
const MaxFileSize = 1<<31 - 1

// A Layer is some cooked files.
type Layer interface {
	// ReadFile returns the content at a cooked path. Its error is fs.ErrNotExist when the layer does not hold the
	// path, and ErrRemoved when the layers after it must not be asked either.
	ReadFile(path string) ([]byte, error)
}

// ErrRemoved reports a path that a patch takes away.
var ErrRemoved = errors.New("a patch removed it")

// A MissingError reports a path that no layer holds. It is fs.ErrNotExist.
type MissingError struct{ Path string }

func (e *MissingError) Error() string { return e.Path + " is not in the output" }
func (e *MissingError) Unwrap() error { return fs.ErrNotExist }

// Files is a layer in memory.
type Files map[string][]byte

// ReadFile implements Layer.
func (f Files) ReadFile(path string) ([]byte, error) {
	if data, ok := f[path]; ok {
		return data, nil
	}
	return nil, fs.ErrNotExist
}

// Folder returns an output folder as a layer. Case matters in it on every system, as it does in a pack.
func Folder(dir string) Layer { return &folder{os.DirFS(dir), map[string]fs.DirEntry{}} }

type folder struct {
	files   fs.FS
	entries map[string]fs.DirEntry // by name, what the folders that have been listed hold
}

func (f *folder) ReadFile(name string) ([]byte, error) {
	onDisk, parent := ".", ""
	var entry fs.DirEntry
	for element := range strings.SplitSeq(name, "/") {
		if entry != nil && entry.Type().IsRegular() {
			return nil, fs.ErrNotExist
		}
		// A folder is listed again for a name that it did not have, since a cook may have added it.
		if f.entries[names.Join(parent, element)] == nil {
			listed, err := fs.ReadDir(f.files, onDisk)
			if err != nil {
				return nil, err
			}
			for _, entry := range listed {
				f.entries[names.Join(parent, names.Normal(entry.Name()))] = entry
			}
		}
		parent = names.Join(parent, element)
		if entry = f.entries[parent]; entry == nil {
			return nil, fs.ErrNotExist
		}
		onDisk = path.Join(onDisk, entry.Name())
	}
	if entry.IsDir() {
		return nil, fs.ErrNotExist
	}
	return fs.ReadFile(f.files, onDisk)
}

// A Pack is an open zip pack or patch.
type Pack struct {
	archive *zip.ReadCloser
	name    string
	files   map[string]*zip.File // nil for what a patch removes
}

const patchList = "galley-patch.json"

// OpenPack opens a pack or a patch. Mount a patch before what it patches.
func OpenPack(file string) (*Pack, error) {
	archive, err := zip.OpenReader(file)
	if err != nil {
		return nil, fmt.Errorf("%s is not a pack: %w", file, err)
	}
	p := &Pack{archive, filepath.Base(file), make(map[string]*zip.File, len(archive.File))}
	for _, entry := range archive.File {
		p.files[entry.Name] = entry
	}
	if p.files[patchList] == nil {
		return p, nil
	}
	var patch struct {
		Version int      `json:"version"`
		Removed []string `json:"removed"`
	}
	data, err := p.ReadFile(patchList)
	if err == nil {
		err = json.Unmarshal(data, &patch)
	}
	if err == nil && patch.Version != 1 {
		err = fmt.Errorf("it has version %d, and this Galley reads version 1", patch.Version)
	}
	if err != nil {
		_ = p.Close() // it was only read
		return nil, fmt.Errorf("%s: %s: %w", file, patchList, err)
	}
	delete(p.files, patchList)
	for _, name := range patch.Removed {
		p.files[name] = nil
	}
	return p, nil
}

// ReadFile implements Layer.
func (p *Pack) ReadFile(path string) ([]byte, error) {
	entry, listed := p.files[path]
	switch {
	case !listed:
		return nil, fs.ErrNotExist
	case entry == nil:
		return nil, ErrRemoved
	case entry.UncompressedSize64 > MaxFileSize:
		return nil, fmt.Errorf("it holds %d bytes, and the limit is %d", entry.UncompressedSize64, MaxFileSize)
	}
	r, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// otherChunks reports whether two layers are, by the names that Galley gives patches, those of different chunks. A file
// that moves between chunks is removed by the one and added by the other.
func otherChunks(a, b Layer) bool {
	const suffix = ".patch.zip"
	p, _ := a.(*Pack)
	q, _ := b.(*Pack)
	return p != nil && q != nil && p.name != q.name && strings.HasSuffix(p.name, suffix) && strings.HasSuffix(q.name, suffix)
}

// Close closes the file.
func (p *Pack) Close() error { return p.archive.Close() }

// cookedPath returns the one spelling of a path that a game asked for.
func cookedPath(text string) string {
	text = strings.TrimPrefix(strings.ReplaceAll(text, `\`, "/"), "res://")
	return path.Clean(names.Normal(strings.TrimLeft(text, "/")))
}
