package publish

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/manifest"
)

type action uint8

const (
	inspect     action = iota // not known until the disk is looked at
	keep                      // its bytes are right
	create                    // nothing is at its path
	replace                   // a file of Galley's is at its path
	evictFolder               // a folder is at its path, holding nothing that stays
)

// An output is a file that the folder is to hold.
type output struct {
	*manifest.File
	owned  bool
	action action
	stamp  stamp.Stamp
	staged string
}

// A place is a folder that outputs need.
type place struct {
	exists  bool
	blocker string // the file or link that is where it, or a folder above it, should be
	staged  string // where it is built, if it does not exist
}

// A plan is all that a publish will do. Making one changes nothing.
type plan struct {
	*session
	outputs []output // sorted by path
	leaving []string // sorted paths that Galley owns and the folder is not to hold

	places     map[string]*place
	newFolders []string // parents first
	writes     []*output
	removals   []string // those of leaving that exist
	// leavingByFold finds a file that is only changing its spelling, on a file system that ignores case.
	leavingByFold func() map[string]string
}

func (s *session) plan(outputs []output, leaving []string) (*plan, error) {
	p := &plan{session: s, outputs: outputs, leaving: leaving, places: map[string]*place{"": {exists: true}}}
	p.leavingByFold = sync.OnceValue(func() map[string]string {
		byFold := make(map[string]string, len(leaving))
		for _, path := range leaving {
			byFold[fold(path)] = path
		}
		return byFold
	})
	var problems []error
	var unknown []*output
	blockers := map[string]bool{}
	for i := range outputs {
		o := &outputs[i]
		if o.action == keep {
			continue
		}
		switch at, err := p.place(parent(o.Path)); {
		case err != nil:
			return nil, err
		case at.blocker != "" && !p.leaves(at.blocker):
			if !blockers[at.blocker] {
				blockers[at.blocker], problems = true, append(problems, p.inTheWay(at.blocker, o))
			}
		case !at.exists:
			o.action = create
			p.stagePlace(parent(o.Path))
		case o.action == inspect:
			unknown = append(unknown, o)
		}
	}
	found := make([]error, len(unknown))
	each(len(unknown), func(_, i int) { found[i] = p.inspect(unknown[i]) })
	if err := joinSome(append(problems, found...)); err != nil {
		return nil, err
	}
	for i := range outputs {
		if outputs[i].action != keep {
			p.writes = append(p.writes, &outputs[i])
		}
	}
	return p, p.findRemovals()
}

// place looks at a folder and those above it, once each, without following links.
func (p *plan) place(folder string) (*place, error) {
	if at := p.places[folder]; at != nil {
		return at, nil
	}
	above, err := p.place(parent(folder))
	if err != nil {
		return nil, err
	}
	at := &place{blocker: above.blocker}
	if above.exists {
		info, err := os.Lstat(p.path(folder))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		if at.exists = err == nil && info.IsDir(); err == nil && !at.exists {
			at.blocker = folder
		}
	}
	p.places[folder] = at
	return at, nil
}

// stagePlace chooses where a missing folder is built. The topmost is renamed into place with all that it holds.
func (p *plan) stagePlace(folder string) {
	at, above := p.places[folder], parent(folder)
	if at.staged != "" {
		return
	}
	if p.places[above].exists {
		at.staged = fmt.Sprintf("%s/new%d", workFolder, len(p.newFolders))
	} else {
		p.stagePlace(above)
		at.staged = p.places[above].staged + folder[len(above):]
	}
	p.newFolders = append(p.newFolders, folder)
}

// leaves reports whether the file at a path is one that this publish removes.
func (p *plan) leaves(path string) bool {
	if _, found := slices.BinarySearch(p.leaving, path); found {
		return true
	}
	other, found := p.leavingByFold()[fold(path)]
	if !found {
		return false
	}
	a, errA := os.Lstat(p.path(path))
	b, errB := os.Lstat(p.path(other))
	return errA == nil && errB == nil && os.SameFile(a, b)
}

// inspect decides an output's action from what is at its path.
func (p *plan) inspect(o *output) error {
	info, err := os.Lstat(p.path(o.Path))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		o.action = create
		return nil
	case err != nil:
		return err
	case info.IsDir():
		o.action = evictFolder
		return p.checkEvictable(o)
	case !o.owned && p.leaves(o.Path):
		o.action = create
		return nil
	}
	o.action = replace
	if info.Mode().IsRegular() && info.Size() == o.Size {
		if right, seen := p.holds(o); right {
			if !hasExecutableBit || seen.Executable == o.Executable {
				o.action, o.stamp = keep, p.clock.Trusted(seen)
			}
			return nil
		}
	}
	if !o.owned {
		return p.inTheWay(o.Path, o)
	}
	return nil
}

// holds reports whether an output's bytes are at its path. A file that cannot be read does not hold them.
func (p *plan) holds(o *output) (bool, stamp.Info) {
	p.clock.Start()
	file, info, _ := stamp.Open(p.path(o.Path))
	if file == nil {
		return false, info
	}
	defer file.Close()
	sum, _, err := digest.Copy(io.Discard, file)
	return err == nil && sum == o.Digest, info
}

func (p *plan) checkEvictable(o *output) error {
	return p.walk(o.Path, func(path string) error {
		if !p.leaves(path) {
			return p.inTheWay(path, o)
		}
		return nil
	})
}

// walk visits all but the folders at and under a path, leaving out Galley's own files.
func (s *session) walk(top string, visit func(path string) error) error {
	return fs.WalkDir(os.DirFS(s.dir), top, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || reserved(path) {
			return err
		}
		return visit(path)
	})
}

func (p *plan) inTheWay(path string, o *output) error {
	what := "Galley did not write it"
	if info, err := os.Lstat(p.path(path)); err == nil && info.Mode()&fs.ModeSymlink != 0 {
		what = "it is a link, and Galley never writes through one"
	}
	return &diag.Error{
		Message: fmt.Sprintf("%s is in the way of the output %s: %s", filepath.Clean(p.path(path)), o.Path, what),
		Help:    "move or delete it, or cook into another folder with --out",
	}
}

// findRemovals passes over what lies behind a link, and over a folder that has taken a file's place: neither is Galley's.
func (p *plan) findRemovals() error {
	for _, path := range p.leaving {
		at, err := p.place(parent(path))
		if err != nil {
			return err
		}
		if !at.exists {
			continue
		}
		if info, err := os.Lstat(p.path(path)); err == nil && !info.IsDir() {
			p.removals = append(p.removals, path)
		} else if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
