package publish

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/manifest"
)

const stagedManifest = workFolder + "/manifest"

// A rename is one step of a publish. Each can be undone.
type rename struct {
	from, to string
	swap     bool
}

// apply stages the writes, renames everything into place, and calls commit to do the same for the manifest.
func (p *plan) apply(content Content, commit func() error) (Changes, error) {
	changes := Changes{Removed: p.removals}
	for _, o := range p.writes {
		changes.Written = append(changes.Written, o.Path)
	}
	if err := p.stage(content); err != nil {
		return Changes{}, err
	}
	renames := p.renames()
	if len(renames) > 0 {
		if err := p.note(slices.Concat(changes.Written, p.leaving)); err != nil {
			return Changes{}, err
		}
	}
	for i, r := range renames {
		if err := p.rename(r); err != nil {
			return Changes{}, p.undo(renames[:i], err)
		}
	}
	if err := commit(); err != nil {
		return Changes{}, p.undo(renames, err)
	}
	p.unsettled = false
	each(len(p.writes), func(_, i int) {
		if o := p.writes[i]; o.stamp == stamp.Unknown {
			o.stamp = p.stampOf(o.Path)
		}
	})
	eachWaiting(len(renames), func(i int) {
		if r := renames[i]; r.swap {
			_ = p.disk.unlink(r.from)
		}
	})
	p.prune()
	return changes, nil
}

// A meter counts what Content writes, and tells the disk's failures from Content's own.
type meter struct {
	to      io.Writer
	written int64
	failed  bool
}

func (m *meter) Write(data []byte) (int, error) {
	n, err := m.to.Write(data)
	m.written, m.failed = m.written+int64(n), m.failed || err != nil
	return n, err
}

func benchOf(worker int) string { return workFolder + "/" + strconv.Itoa(worker) }

func (p *plan) stage(content Content) error {
	for _, folder := range p.newFolders {
		if err := p.disk.mkdir(p.places[folder].staged); err != nil {
			return err
		}
	}
	for worker := range workersFor(len(p.writes)) {
		if err := p.disk.mkdir(benchOf(worker)); err != nil {
			return err
		}
	}
	var stopped atomic.Bool
	problems := make([]error, len(p.writes))
	each(len(p.writes), func(worker, i int) {
		if stopped.Load() {
			return
		}
		o, folder := p.writes[i], parent(p.writes[i].Path)
		at := p.places[folder]
		if at.exists {
			o.staged = benchOf(worker) + "/" + strconv.Itoa(i)
		} else {
			o.staged = at.staged + o.Path[len(folder):]
		}
		diskFailed := true
		err := p.write(o.staged, o.Executable, func(w io.Writer) error {
			m := meter{to: w}
			err := content(*o.File, &m)
			if err == nil && m.written != o.Size {
				err = fmt.Errorf("its content has %d bytes, not %d", m.written, o.Size)
			}
			diskFailed = m.failed || err == nil
			return err
		})
		if err != nil {
			problems[i] = fmt.Errorf("cannot write %s: %w", p.path(o.Path), err)
			if diskFailed || errors.Is(err, context.Canceled) {
				stopped.Store(true)
			}
			return
		}
		// Renaming a folder leaves the stamps of its files alone; renaming a file changes its own.
		if o.stamp = stamp.Unknown; !at.exists {
			o.stamp = p.stampOf(o.staged)
		}
	})
	return joinSome(problems)
}

// renames lists the steps in order: what leaves goes first, into the work folder, to make room.
func (p *plan) renames() []rename {
	var list []rename
	discard := func(path string) {
		list = append(list, rename{from: path, to: workFolder + "/old" + strconv.Itoa(len(list))})
	}
	for _, path := range p.removals {
		discard(path)
	}
	for _, folder := range p.newFolders {
		if p.places[parent(folder)].exists {
			list = append(list, rename{from: p.places[folder].staged, to: folder})
		}
	}
	for _, o := range p.writes {
		if o.action == evictFolder {
			discard(o.Path)
		}
		if p.places[parent(o.Path)].exists {
			list = append(list, rename{o.staged, o.Path, o.action == replace})
		}
	}
	return list
}

func (s *session) rename(r rename) error {
	if r.swap {
		return s.disk.swap(r.from, r.to)
	}
	return s.disk.move(r.from, r.to)
}

func (s *session) undo(done []rename, cause error) error {
	for _, r := range slices.Backward(done) {
		if !r.swap {
			r.from, r.to = r.to, r.from
		}
		if s.rename(r) != nil {
			s.unsettled = true
		}
	}
	if s.unsettled {
		return fmt.Errorf("%w; %s is partly updated, and the next cook will put it right", cause, s.dir)
	}
	return cause
}

// commitManifest renames the staged manifest into place.
func (s *session) commitManifest() error {
	info, err := os.Lstat(s.path(manifest.Name))
	if err == nil && info.IsDir() {
		return fmt.Errorf("%s is a folder, where the manifest belongs; move it away", s.path(manifest.Name))
	}
	return s.rename(rename{stagedManifest, manifest.Name, err == nil})
}

// prune removes the folders that were left empty.
func (p *plan) prune() {
	var folders []string
	seen := map[string]bool{"": true}
	for _, path := range p.leaving {
		for folder := parent(path); !seen[folder]; folder = parent(folder) {
			if seen[folder] = true; p.places[folder].exists {
				folders = append(folders, folder)
			}
		}
	}
	slices.SortFunc(folders, func(a, b string) int { return strings.Compare(b, a) })
	for _, folder := range folders {
		_ = syscall.Rmdir(p.path(folder)) // unlike os.Remove, it spares a file that has taken the folder's place
	}
}
