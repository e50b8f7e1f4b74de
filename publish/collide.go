package publish

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/cases"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/manifest"
)

// fold gives one spelling to all the paths that some file system takes for the same.
func fold(path string) string {
	for i := range len(path) {
		if path[i] >= utf8.RuneSelf {
			return names.Normal(cases.Fold().String(names.Normal(path)))
		}
	}
	return strings.ToLower(path)
}

// A layout is the files and folders that a set of outputs takes, by folded path.
type layout struct{ files, folders map[string]*manifest.File }

func newLayout(size int) layout {
	return layout{make(map[string]*manifest.File, size), map[string]*manifest.File{}}
}

// add takes a place for f, or returns the file that is in its way.
func (l layout) add(f *manifest.File) *manifest.File {
	key := fold(f.Path)
	if other := l.files[key]; other != nil {
		return other
	}
	if other := l.folders[key]; other != nil {
		return other
	}
	for folder := parent(key); folder != "" && l.folders[folder] == nil; folder = parent(folder) {
		if other := l.files[folder]; other != nil {
			return other
		}
	}
	for folder := parent(key); folder != "" && l.folders[folder] == nil; folder = parent(folder) {
		l.folders[folder] = f
	}
	l.files[key] = f
	return nil
}

func parent(path string) string {
	folder, _ := names.Split(path)
	return folder
}

// Marks reports whether a folder that holds a name is an output folder, even one whose publish was interrupted.
func Marks(name string) bool { return name == manifest.Name || name == workFolder }

func reserved(path string) bool {
	top, _, _ := strings.Cut(path, "/")
	return strings.EqualFold(top, manifest.Name) || strings.EqualFold(top, workFolder) || strings.EqualFold(top, lockFile)
}

// Collisions returns an error for each file that cannot be in one folder with the others on every system: its path
// is another's, ignoring case and Unicode form, or is a folder that another needs, or is one of Galley's own, or is
// not inside the folder. Only Path and Asset are read.
func Collisions(files []manifest.File) error {
	var problems []error
	taken := newLayout(len(files))
	for i := range files {
		f := &files[i]
		if err := manifest.CheckPath(f.Path); err != nil {
			problems = append(problems, &diag.Error{Message: fmt.Sprintf("%s cannot ship: %v", f.Asset, err), Help: "rename it"})
		} else if reserved(f.Path) {
			problems = append(problems, &diag.Error{
				Message: fmt.Sprintf("%s cooks to %s, a name that Galley keeps for itself", f.Asset, f.Path),
				Help:    "rename it, or keep it out of the cook",
			})
		} else if other := taken.add(f); other != nil {
			problems = append(problems, collision(other, f))
		}
	}
	return joinSome(problems)
}

func collision(a, b *manifest.File) error {
	var message string
	switch keyA, keyB := fold(a.Path), fold(b.Path); {
	case a.Path == b.Path:
		message = fmt.Sprintf("%s and %s both cook to %s", a.Asset, b.Asset, a.Path)
	case keyA == keyB:
		message = fmt.Sprintf("%s and %s cook to %s and %s, which are one file on Windows or macOS", a.Asset, b.Asset, a.Path, b.Path)
	default:
		if len(keyA) > len(keyB) {
			a, b = b, a
		}
		message = fmt.Sprintf("%s cooks to the file %s, where %s needs a folder for %s", a.Asset, a.Path, b.Asset, b.Path)
	}
	return &diag.Error{Message: message, Help: "rename one of them, or keep one out of the cook"}
}
