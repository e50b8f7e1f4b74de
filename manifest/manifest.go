// Package manifest reads, writes and compares galley-manifest.json, the list of what shipped.
//
// The same files always give the same bytes: one file a line, sorted by path. Any JSON with the same meaning is read,
// and no path that is read can leave the folder.
package manifest

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unsafe"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/sniff"
)

const (
	// Name is the manifest's name in an output folder.
	Name = "galley-manifest.json"
	// Version is the format that is written, and the newest that is read.
	Version = 1
)

// ErrNewer reports a manifest that a later Galley wrote.
var ErrNewer = errors.New("the manifest was written by a newer Galley")

// A File is one shipped file.
type File struct {
	Path       string        `json:"-"`     // from the output folder, with slashes
	Asset      string        `json:"asset"` // what it was cooked from
	Size       int64         `json:"size"`
	Digest     digest.Digest `json:"blake3"`
	Refs       []string      `json:"refs"` // the shipped paths that it references
	Chunks     []string      `json:"chunks"`
	Executable bool          `json:"executable,omitempty"`
}

// SameContent reports whether both files have the same bytes and mode.
func (f *File) SameContent(other *File) bool {
	return f.Digest == other.Digest && f.Executable == other.Executable
}

// A Manifest is what one output folder holds.
type Manifest struct {
	Level, Profile string
	Files          []File // sorted by path
}

// Sort puts files in a manifest's order.
func Sort(files []File) {
	slices.SortFunc(files, func(a, b File) int { return strings.Compare(a.Path, b.Path) })
}

// Find returns the file at a path, or nil.
func (m *Manifest) Find(path string) *File {
	i, found := slices.BinarySearchFunc(m.Files, path, func(f File, path string) int { return strings.Compare(f.Path, path) })
	if !found {
		return nil
	}
	return &m.Files[i]
}

// Size returns the sum of the files' sizes.
func (m *Manifest) Size() (total int64) {
	for i := range m.Files {
		total += m.Files[i].Size
	}
	return total
}

// CheckPath refuses a path that a manifest cannot hold, or that could name something outside its folder.
func CheckPath(path string) error {
	if path == "." || !fs.ValidPath(path) || strings.IndexByte(path, '\\') >= 0 || strings.IndexByte(path, 0) >= 0 ||
		filepath.Separator != '/' && !filepath.IsLocal(path) {
		return fmt.Errorf("%q is not a path inside the output folder: it must be relative, in UTF-8, with no backslash and no \"..\"", path)
	}
	return nil
}

// Read reads the manifest in a file.
func Read(path string) (*Manifest, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	m, err := Parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return m, nil
}

// Parse reads a manifest. The result aliases data, which must not change afterwards.
func Parse(data []byte) (*Manifest, error) {
	m, ok := parseLines(unsafe.String(unsafe.SliceData(data), len(data)))
	if !ok {
		var err error
		if m, err = parseJSON(sniff.TrimMark(data)); err != nil {
			return nil, err
		}
	}
	for i := range m.Files {
		f := &m.Files[i]
		if err := CheckPath(f.Path); err != nil {
			return nil, err
		}
		if f.Size < 0 || f.Digest.IsZero() {
			return nil, fmt.Errorf("the entry of %q needs a size and a blake3 digest", f.Path)
		}
	}
	return m, nil
}

// parseJSON reads a manifest however it is laid out.
func parseJSON(data []byte) (*Manifest, error) {
	var document struct {
		Version        int
		Level, Profile string
		Files          map[string]File
	}
	// A later version may give the other fields other types, so its number is read alone.
	var head struct{ Version int }
	err := json.Unmarshal(data, &head)
	if head.Version > Version {
		return nil, fmt.Errorf("%w: it has version %d, and this one reads up to %d; update Galley", ErrNewer, head.Version, Version)
	}
	if err == nil {
		err = json.Unmarshal(data, &document)
	}
	if err != nil {
		return nil, fmt.Errorf("not a Galley manifest: %w", err)
	}
	if document.Version < 1 || document.Files == nil {
		return nil, errors.New(`not a Galley manifest: it needs "version" and "files"`)
	}
	m := &Manifest{Level: document.Level, Profile: document.Profile, Files: make([]File, 0, len(document.Files))}
	for path, f := range document.Files {
		m.Files = append(m.Files, f.at(path))
	}
	Sort(m.Files)
	return m, nil
}

// at completes a file that encoding/json filled in.
func (f File) at(path string) File {
	f.Path = path
	if len(f.Refs) == 0 {
		f.Refs = nil
	}
	if len(f.Chunks) == 0 {
		f.Chunks = nil
	}
	return f
}
