// Package publish keeps an output folder equal to its manifest. It knows no graph and no store.
//
// Everything is staged inside the folder and then renamed, the manifest last, so a failure leaves the folder as it
// was and no partial file ever has a final name. What an interrupted publish left is cleared by the next, from a note
// in the folder itself. A file that Galley does not own is never overwritten or deleted, an output whose bytes are
// right is never touched, and nothing is written through a symbolic link. Writers of one folder take turns.
package publish

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/manifest"
)

// Content writes a file's bytes, and checks them against its digest. It is called in parallel. After it fails for one
// file it is still asked for the others, unless the error is a cancellation.
type Content func(manifest.File, io.Writer) error

// A Release is a set of files, in any order, and what they were cooked for.
type Release = manifest.Manifest

// Changes is what a publish did.
type Changes struct {
	Written, Removed []string // sorted paths
	Marked           bool     // Mark now returns the mark that was given
}

// ErrStale is Update's answer when the folder is not as the last complete publish left it, as when another writer
// came in between. Nothing was changed; call Replace.
var ErrStale = errors.New("the output folder has changed since it was last published")

// A Folder is an output folder. It may be kept across cooks, and used from several goroutines.
type Folder struct {
	dir         string
	receiptPath string // "" if none is kept
	openDisk    func(dir string) (disk, error)

	busy    sync.Mutex // held by a check or a publish; guards the receipt's stamps and suspects
	mu      sync.Mutex // guards the rest, so that Mark need not wait for a sweep
	receipt *receipt
}

// Open names an output folder, which need not exist. Its receipt is kept in stateDir, or nowhere if that is "".
func Open(dir, stateDir string) *Folder {
	f := &Folder{dir: filepath.Clean(dir), openDisk: openDisk}
	if stateDir != "" {
		name, err := filepath.Rel(stateDir, dir) // so that a checkout can be moved
		if err != nil {
			name = dir
		}
		f.receiptPath = filepath.Join(stateDir, "receipt-"+digest.Of([]byte(name)).String()[:16])
	}
	return f
}

func (f *Folder) path(name string) string { return f.dir + "/" + name }

// load returns the receipt, reading it again if another process has written it, or nil if there is no sound one.
func (f *Folder) load() *receipt {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.receiptPath == "" {
		return f.receipt
	}
	if f.receipt != nil {
		if info, _ := stamp.Of(f.receiptPath); info.Stamp == f.receipt.stored {
			return f.receipt
		}
	}
	f.receipt = readReceipt(f.receiptPath)
	return f.receipt
}

func (f *Folder) summary() summary {
	r := f.load()
	if r == nil {
		return summary{}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return r.summary
}

// describes reports whether the manifest is the one that s was written for.
func (f *Folder) describes(s summary) bool {
	info, _ := stamp.Of(f.path(manifest.Name))
	return info.Regular && info.Stamp == s.manifest
}

// Mark returns the mark that the last complete publish was given, or nil if anything but the content of outputs may
// have changed since.
func (f *Folder) Mark() []byte {
	s := f.summary()
	if len(s.mark) == 0 || f.receiptPath == "" || !f.describes(s) {
		return nil
	}
	if _, err := os.Lstat(f.path(workFolder)); err == nil {
		return nil
	}
	return slices.Clone(s.mark)
}

// Count returns the number of files in the manifest, as of the last publish.
func (f *Folder) Count() int { return f.summary().count }

// Size returns the total size of the files in the manifest, as of the last publish.
func (f *Folder) Size() int64 { return f.summary().size }

// Check notes, for the next Update, the outputs that no longer have their stamps. It looks at all of them, or only at
// those at or under the given paths, which are from the output folder and have slashes.
func (f *Folder) Check(paths []string, all bool) {
	f.busy.Lock()
	defer f.busy.Unlock()
	r := f.load()
	if r == nil {
		return
	}
	if all || !r.swept || slices.Contains(paths, "") || slices.Contains(paths, ".") {
		r.sweep(f.dir)
		return
	}
	look := func(i int) {
		if info, _ := stamp.Of(f.path(r.table.Path(i))); info.Stamp != r.stamps[i] {
			r.suspects = append(r.suspects, i)
		}
	}
	for _, path := range paths {
		if i, found := r.table.Find(path); found {
			look(i)
			continue
		}
		for i, _ := r.table.Find(path + "/"); i < r.table.Len() && strings.HasPrefix(r.table.Path(i), path+"/"); i++ {
			look(i)
		}
	}
	slices.Sort(r.suspects)
	r.suspects = slices.Compact(r.suspects)
}
