package serve

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/manifest"
)

// A Cook is what one cook did.
type Cook struct {
	Level, Profile string
	Out            string // the output folder
	// Published says that the folder was brought up to date. Until it has been, nothing in it is trusted.
	Published        bool
	Written, Removed []string
	// Barred, if not nil, tells which files must no longer be served, although they are still in the folder.
	Barred           func(manifest.File) bool
	Errors, Warnings []string
}

// A release is a manifest as it was read. It does not change.
type release struct {
	*manifest.Manifest
	out   string
	stamp stamp.Stamp
	users map[string][]string // by path, the files that reference it
}

// Cooked tells the server of a cook. Calls must not overlap.
func (s *Server) Cooked(cook Cook) {
	before := s.current()
	after := before
	if before != nil {
		// Reading a large manifest takes far longer than a small cook, so the news goes first.
		s.announce(before, cook.Written, cook.Removed)
	}
	if cook.Published {
		var err error
		if after, err = reread(before, cook); err != nil {
			cook.Errors = append(slices.Clip(cook.Errors), err.Error())
		}
	} else if before != nil && cook.Barred != nil {
		left := *before.Manifest
		left.Files = slices.DeleteFunc(slices.Clone(left.Files), cook.Barred)
		after = &release{Manifest: &left, out: before.out, users: before.users}
	}
	s.lock.Lock()
	s.release = after
	s.lock.Unlock()
	if after != before && after != nil {
		s.announceRest(before, after, cook)
	}
	s.setStatus(cook)
}

func (s *Server) current() *release {
	s.lock.Lock()
	defer s.lock.Unlock()
	return s.release
}

func reread(before *release, cook Cook) (*release, error) {
	path := filepath.Join(cook.Out, manifest.Name)
	info, _ := stamp.Of(path)
	if before != nil && before.stamp == info.Stamp && len(cook.Written)+len(cook.Removed) == 0 {
		return before, nil
	}
	read, err := manifest.Read(path)
	if err != nil {
		return nil, err
	} else if read.Level != cook.Level || read.Profile != cook.Profile {
		return nil, fmt.Errorf("another cook has put %s-%s into %s\n  help: give each level and profile a folder of its own", read.Profile, read.Level, cook.Out)
	}
	r := &release{Manifest: read, out: cook.Out, stamp: info.Stamp, users: map[string][]string{}}
	for _, f := range read.Files {
		for _, ref := range f.Refs {
			r.users[ref] = append(r.users[ref], f.Path)
		}
	}
	return r, nil
}

// announceRest tells of the changes that the cook did not make itself, as when galley cook got there first.
func (s *Server) announceRest(before, after *release, cook Cook) {
	old, told := &manifest.Manifest{}, map[string]bool{}
	if before != nil {
		old = before.Manifest
		for _, path := range slices.Concat(cook.Written, cook.Removed) {
			told[path] = true
		}
	}
	untold := func(changes []manifest.Change) (paths []string) {
		for _, change := range changes {
			if !told[change.Path] {
				paths = append(paths, change.Path)
			}
		}
		slices.Sort(paths)
		return paths
	}
	d := manifest.Diff(old, after.Manifest)
	s.announce(after, untold(append(d.Added, d.Changed...)), untold(d.Removed))
}

// affected returns the changed paths, and every file that reaches a changed or removed one through references.
func (r *release) affected(changed, removed []string) []string {
	queue, seen := slices.Concat(removed, changed), map[string]bool{}
	for _, path := range queue {
		seen[path] = true
	}
	for i := 0; i < len(queue); i++ {
		for _, user := range r.users[queue[i]] {
			if !seen[user] {
				seen[user], queue = true, append(queue, user)
			}
		}
	}
	return slices.Sorted(slices.Values(queue[len(removed):]))
}
