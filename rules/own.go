package rules

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/report"
)

// packsMark is the file that keeps a folder of packs inside the project from being taken for content.
const packsMark = ".galley-packs"

// ReservePacks prepares a folder for packs, so that no cook ever ships what is in it.
func (e *Engine) ReservePacks(folder string) error {
	for _, root := range []string{e.root, e.options.Root} {
		if up, err := filepath.Rel(folder, root); err == nil && filepath.IsLocal(up) {
			return Usage(fmt.Errorf("%s holds the project itself; choose a folder of its own for the packs", folder))
		}
		inside, err := filepath.Rel(root, folder)
		if err != nil || !filepath.IsLocal(inside) || names.Under(filepath.ToSlash(inside), CookedFolder) {
			continue
		}
		if info, _ := stamp.Of(filepath.Join(folder, packsMark)); info.Regular {
			return nil
		}
		if err := os.MkdirAll(folder, 0o777); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(folder, packsMark), nil, 0o666)
	}
	return nil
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
