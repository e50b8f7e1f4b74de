package publish

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/manifest"
)

// Replace makes the folder hold exactly the release, beside whatever Galley does not own. Mark returns mark afterwards.
func (f *Folder) Replace(release Release, content Content, mark []byte) (Changes, error) {
	return f.publish(release, content, mark, func(*past, *Release) (map[string]bool, error) { return nil, nil })
}

// Merge adds the release to the folder, and clears the mark. Every other file stays, unless remove, which may be nil,
// says that it goes or it is in the way of the release. A folder of another level or profile is refused; with force,
// all its other files go.
func (f *Folder) Merge(release Release, remove func(manifest.File) bool, content Content, force bool) (Changes, error) {
	return f.publish(release, content, nil, func(was *past, next *Release) (map[string]bool, error) {
		if len(was.Files) == 0 || was.Level == next.Level && was.Profile == next.Profile {
			return was.mergeInto(next, remove), nil
		}
		if force {
			return nil, nil
		}
		return nil, &diag.Error{
			Message: fmt.Sprintf("%s holds a cook of %s-%s, so files of %s-%s cannot be added to it",
				f.dir, was.Profile, was.Level, next.Profile, next.Level),
			Help: "cook the whole set to replace it, or choose another folder with --out",
		}
	})
}

// publish writes a whole manifest. extend may add files of the past to the release, and returns their paths.
func (f *Folder) publish(next Release, content Content, mark []byte, extend func(*past, *Release) (map[string]bool, error)) (Changes, error) {
	next.Files = slices.Clone(next.Files)
	manifest.Sort(next.Files)
	if err := Collisions(next.Files); err != nil {
		return Changes{}, err
	}
	f.busy.Lock()
	defer f.busy.Unlock()
	s, err := f.begin()
	if err != nil {
		return Changes{}, err
	}
	defer s.end()
	was, err := s.readPast(&next)
	if err != nil {
		return Changes{}, err
	}
	carried, err := extend(was, &next)
	if err != nil {
		return Changes{}, err
	}
	p, err := s.plan(was.compare(&next, carried))
	if err != nil {
		return Changes{}, err
	}
	commit, same := s.commitManifest, sameBytes{rest: was.text}
	unchanged := next.Write(&same) == nil && len(same.rest) == 0
	if unchanged {
		commit = func() error { return nil }
	} else if err := s.write(stagedManifest, false, next.Write); err != nil {
		return Changes{}, fmt.Errorf("cannot write %s: %w", f.path(manifest.Name), err)
	}
	changes, err := p.apply(content, commit)
	if err != nil {
		return Changes{}, err
	}
	r := newReceipt(p.outputs)
	if r.manifest, r.mark = was.stamp, mark; !unchanged {
		r.manifest = s.stampOf(manifest.Name)
	}
	changes.Marked = f.keep(r, r.summary, nil)
	return changes, nil
}

// sameBytes fails at the first write that departs from rest.
type sameBytes struct{ rest []byte }

func (s *sameBytes) Write(data []byte) (int, error) {
	rest, same := bytes.CutPrefix(s.rest, data)
	if !same {
		return 0, fs.ErrInvalid
	}
	s.rest = rest
	return len(data), nil
}

// A past is what a folder held before this publish.
type past struct {
	manifest.Manifest
	text    []byte
	stamp   stamp.Stamp            // of the manifest
	trusted map[string]stamp.Stamp // the outputs that are known to match their lines
	noted   []string               // sorted; Galley owns these too, and knows nothing of their content
}

func (s *session) readPast(next *Release) (*past, error) {
	was := &past{noted: slices.Clone(s.noted)}
	r, path := s.load(), s.path(manifest.Name)
	vouched := r != nil && s.describes(r.summary)
	if vouched {
		was.stamp = r.manifest
	} else {
		s.clock.Start()
		info, _ := stamp.Of(path)
		was.stamp = s.clock.Trusted(info)
	}
	var err error
	if was.text, err = os.ReadFile(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	damaged := false
	if err == nil {
		m, err := manifest.Parse(was.text)
		if damaged = err != nil; errors.Is(err, manifest.ErrNewer) {
			return nil, fmt.Errorf("%s: %w", path, err)
		} else if !damaged {
			was.Manifest = *m
		} else if r == nil {
			if err := s.checkNoStrangers(next, err); err != nil {
				return nil, err
			}
		}
	}
	if r != nil {
		r.sweep(s.dir)
		was.learn(r, vouched, damaged)
	}
	slices.Sort(was.noted)
	return was, nil
}

// learn takes what a swept receipt knows. If the manifest is not the one it vouches for, a file that still has its
// stamp is at least Galley's; and if the manifest is damaged, the receipt's list stands in for it.
func (was *past) learn(r *receipt, vouched, damaged bool) {
	if vouched {
		was.trusted = make(map[string]stamp.Stamp, r.count)
	}
	suspects := r.suspects
	for i := range r.count {
		suspect := len(suspects) > 0 && suspects[0] == i
		if suspect {
			suspects = suspects[1:]
		}
		if vouched && !suspect {
			was.trusted[r.table.Path(i)] = r.stamps[i]
		} else if !vouched && (damaged || !suspect) {
			if path := r.table.Path(i); was.Find(path) == nil {
				was.noted = append(was.noted, path)
			}
		}
	}
}

// checkNoStrangers refuses to go on without a manifest if that could leave an old output in the folder for good.
func (s *session) checkNoStrangers(next *Release, damage error) error {
	return s.walk(".", func(path string) error {
		if next.Find(path) != nil {
			return nil
		}
		return &diag.Error{
			Message: fmt.Sprintf("%s is damaged, so Galley cannot tell whether %s is an old output or yours", s.path(manifest.Name), path),
			Details: []string{damage.Error()},
			Help:    "move your own files out of the folder, delete it, and cook again",
		}
	})
}

func (was *past) isNoted(path string) bool {
	_, found := slices.BinarySearch(was.noted, path)
	return found
}

// mergeInto adds the files that stay to next, and returns their paths. One that an interrupted publish may have
// changed does not stay.
func (was *past) mergeInto(next *Release, remove func(manifest.File) bool) map[string]bool {
	taken := newLayout(len(was.Files) + len(next.Files))
	for i := range next.Files {
		taken.add(&next.Files[i])
	}
	var staying []manifest.File
	carried, gone := map[string]bool{}, map[string]bool{}
	for i, f := range was.Files {
		switch {
		case next.Find(f.Path) != nil:
		case was.isNoted(f.Path) || remove != nil && remove(f) || taken.add(&was.Files[i]) != nil:
			gone[f.Path] = true
		default:
			staying, carried[f.Path] = append(staying, f), true
		}
	}
	for i := range staying {
		staying[i].Refs = slices.DeleteFunc(slices.Clone(staying[i].Refs), func(ref string) bool { return gone[ref] })
	}
	next.Files = append(next.Files, staying...)
	manifest.Sort(next.Files)
	return carried
}

// compare returns what is known of each output without looking at the disk, and the paths that are no longer wanted.
func (was *past) compare(next *Release, carried map[string]bool) (outputs []output, leaving []string) {
	outputs = make([]output, len(next.Files))
	old := was.Files
	for i := range next.Files {
		o := &outputs[i]
		o.File = &next.Files[i]
		for ; len(old) > 0 && old[0].Path < o.Path; old = old[1:] {
			leaving = append(leaving, old[0].Path)
		}
		if len(old) == 0 || old[0].Path != o.Path {
			o.owned = was.isNoted(o.Path)
			continue
		}
		o.owned, o.stamp = true, was.trusted[o.Path]
		if trusted := o.stamp != stamp.Unknown; carried[o.Path] || trusted && o.SameContent(&old[0]) {
			o.action = keep
		} else if trusted {
			o.action = replace
		}
		old = old[1:]
	}
	for i := range old {
		leaving = append(leaving, old[i].Path)
	}
	for _, path := range was.noted {
		if next.Find(path) == nil {
			leaving = append(leaving, path)
		}
	}
	slices.Sort(leaving)
	return outputs, slices.DeleteFunc(slices.Compact(leaving), reserved)
}
