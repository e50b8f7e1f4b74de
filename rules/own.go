package rules

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/report"
)

// These files keep a folder inside the project from being taken for content.
const (
	packsMark = ".galley-packs"
	storeMark = ".galley-store"
)

// ReservePacks prepares a folder for packs, so that no cook ever ships what is in it.
func (e *Engine) ReservePacks(folder string) error {
	inside, err := e.placesOf(folder)
	if err != nil || !slices.ContainsFunc(inside, func(path string) bool { return !names.Under(path, CookedFolder) }) {
		return err
	}
	return mark(folder, packsMark)
}

// placesOf returns the paths that a folder which Galley writes has in the project, as it is spelled and where its links
// lead. It refuses one that holds the project, whose sources would be taken for outputs.
func (e *Engine) placesOf(folder string) (inside []string, err error) {
	spellings := []string{folder}
	if real, err := filepath.EvalSymlinks(folder); err == nil && real != folder {
		spellings = append(spellings, real)
	}
	for _, spelling := range spellings {
		for _, root := range []string{e.root, e.options.Root} {
			if up, err := filepath.Rel(spelling, root); err == nil && filepath.IsLocal(up) {
				return nil, Usage(fmt.Errorf("%s holds the project itself; choose a folder of its own for what Galley writes", folder))
			}
		}
		inside = append(inside, within(spelling, e.root, e.options.Root)...)
	}
	return inside, nil
}

// isListed reports whether globs and trees reach a folder of the project.
func isListed(folder string) bool {
	return !strings.Contains("/"+folder, "/.") && !names.Under(folder, CookedFolder)
}

func mark(folder, name string) error {
	if info, _ := stamp.Of(filepath.Join(folder, name)); info.Regular {
		return nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(folder, name), nil, 0o666)
}

// isReport reports whether a file on disk is one of Galley's reports. Those name what is excluded, so no glob or tree
// may pick one up, wherever it was saved.
func (t task) isReport(path string) bool {
	if ext := names.Ext(path); ext != ".html" && ext != ".htm" {
		return false
	}
	// Asking for the file makes its folder's listing depend on its content.
	if _, exists, _ := t.diskFile(path); !exists {
		return false
	}
	file, _, _ := stamp.Open(stamp.Join(t.root, path))
	if file == nil {
		return false
	}
	defer file.Close()
	var start [len(report.Signature)]byte
	_, _ = io.ReadFull(file, start[:])
	return string(start[:]) == report.Signature
}
