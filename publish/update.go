package publish

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/edsrzf/mmap-go"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/manifest"
)

// An edit is one line of the manifest that an update looks at.
type edit struct {
	index   int // in the receipt
	suspect bool
	old     manifest.Line
	file    manifest.File
	line    []byte // the new text, if it differs
}

// Update gives new content, references and modes to files that the folder already holds, and restores the outputs that
// Check found suspect; if Check was never called, it checks them all. It is valid only while Mark is not nil, and may
// return ErrStale. Its cost follows the change: with none it writes nothing, and keeps the old mark.
func (f *Folder) Update(changed []manifest.File, content Content, mark []byte) (Changes, error) {
	f.busy.Lock()
	defer f.busy.Unlock()
	r := f.load()
	if r == nil || len(r.mark) == 0 {
		return Changes{}, ErrStale
	}
	if !r.swept {
		r.sweep(f.dir)
	}
	if len(changed) == 0 && len(r.suspects) == 0 {
		return Changes{}, nil
	}
	s, err := f.begin()
	if err != nil {
		return Changes{}, err
	}
	defer s.end()
	if s.interrupted || f.load() != r || !f.describes(r.summary) {
		return Changes{}, ErrStale
	}
	edits, err := s.findEdits(r, changed)
	if err != nil {
		return Changes{}, err
	}
	p, err := s.plan(s.outputsOf(r, edits), nil)
	if err != nil {
		return Changes{}, err
	}
	rewritten := slices.DeleteFunc(slices.Clone(edits), func(e *edit) bool { return e.line == nil })
	commit, err := s.prepareEdits(rewritten)
	if err != nil {
		return Changes{}, fmt.Errorf("cannot write %s: %w", f.path(manifest.Name), err)
	}
	changes, err := p.apply(content, commit)
	if err != nil {
		return Changes{}, err
	}
	next := r.summary
	if next.mark = mark; len(rewritten) > 0 {
		next.manifest = s.stampOf(manifest.Name)
	}
	indices := make([]int, len(edits))
	r.suspects = nil
	for i, e := range edits {
		next.size += e.file.Size - e.old.Size
		if indices[i], r.stamps[e.index] = e.index, p.outputs[i].stamp; p.outputs[i].stamp == stamp.Unknown {
			r.suspects = append(r.suspects, e.index)
		}
	}
	slices.Sort(indices)
	slices.Sort(r.suspects)
	changes.Marked = f.keep(r, next, indices)
	return changes, nil
}

// findEdits returns the lines of the changed and the suspect files, sorted by path.
func (s *session) findEdits(r *receipt, changed []manifest.File) ([]*edit, error) {
	file, err := os.Open(s.path(manifest.Name))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	text, err := mmap.Map(file, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("cannot read %s: %w", file.Name(), err)
	}
	defer func() { _ = text.Unmap() }()

	edits := make([]*edit, len(changed)+len(r.suspects))
	each(len(edits), func(_, i int) {
		e, found := &edit{suspect: i >= len(changed)}, true
		if e.suspect {
			e.index = r.suspects[i-len(changed)]
			e.file.Path = r.table.Path(e.index)
		} else {
			e.file = changed[i]
			e.index, found = r.table.Find(e.file.Path)
		}
		if found {
			e.old, found = manifest.Search(text, e.file.Path)
		}
		if !found {
			return
		}
		if edits[i] = e; e.suspect {
			e.file = e.old.File
			return
		}
		e.file.Asset, e.file.Chunks = e.old.Asset, e.old.Chunks
		if line := manifest.AppendLine(nil, &e.file); !bytes.Equal(line, text[e.old.Start:e.old.End]) {
			e.line = line
		}
	})
	if slices.Contains(edits, nil) {
		return nil, ErrStale
	}
	// A file that is both changed and suspect is here twice, and the change comes first.
	slices.SortStableFunc(edits, func(a, b *edit) int { return strings.Compare(a.file.Path, b.file.Path) })
	return slices.CompactFunc(edits, func(a, b *edit) bool { return a.index == b.index }), nil
}

// outputsOf looks at each changed file again, since the cook may have taken long after the check.
func (s *session) outputsOf(r *receipt, edits []*edit) []output {
	outputs := make([]output, len(edits))
	each(len(edits), func(_, i int) {
		e, o := edits[i], &outputs[i]
		o.File, o.owned = &e.file, true
		if e.suspect {
			return
		}
		if info, _ := stamp.Of(s.path(o.Path)); info.Regular && info.Stamp == r.stamps[e.index] {
			if o.action = replace; o.SameContent(&e.old.File) {
				o.action, o.stamp = keep, info.Stamp
			}
		}
	})
	return outputs
}

// patchable reports whether any mixture of the old line and the new is a sound line, so that a torn write does no harm.
func (e *edit) patchable() bool {
	return len(e.line) == e.old.End-e.old.Start && e.file.Executable == e.old.Executable && slices.Equal(e.file.Refs, e.old.Refs)
}

// prepareEdits returns the function that puts the new lines into the manifest.
func (s *session) prepareEdits(edits []*edit) (commit func() error, err error) {
	if len(edits) == 0 {
		return func() error { return nil }, nil
	}
	info, err := os.Lstat(s.path(manifest.Name))
	if err != nil {
		return nil, err
	}
	const callCost = 2048 // bytes that can be copied in the time of one more write
	if unshared(info) && int64(len(edits)-1)*callCost < info.Size() && !slices.ContainsFunc(edits, func(e *edit) bool { return !e.patchable() }) {
		return func() error { return s.patchManifest(edits) }, nil
	}
	return s.commitManifest, s.spliceManifest(edits)
}

func (s *session) patchManifest(edits []*edit) error {
	file, err := os.OpenFile(s.path(manifest.Name), os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	for i, e := range edits {
		if _, err := file.WriteAt(e.line, int64(e.old.Start)); err != nil {
			for _, e := range edits[:i+1] {
				_, undone := file.WriteAt(manifest.AppendLine(nil, &e.old.File), int64(e.old.Start))
				s.unsettled = s.unsettled || undone != nil
			}
			return errors.Join(err, file.Close())
		}
	}
	if err := file.Close(); err != nil {
		s.unsettled = true
		return err
	}
	_ = s.disk.setModified(manifest.Name, s.epoch) // if this fails, stampOf trusts nothing
	return nil
}

// spliceManifest stages a copy with the new lines. Between two os.Files, io.CopyN leaves the copying to the kernel.
func (s *session) spliceManifest(edits []*edit) error {
	old, err := os.Open(s.path(manifest.Name))
	if err != nil {
		return err
	}
	defer old.Close()
	staged, err := os.OpenFile(s.path(stagedManifest), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	if err := errors.Join(splice(staged, old, edits), staged.Close()); err != nil {
		return err
	}
	_ = s.disk.setModified(stagedManifest, s.epoch) // if this fails, stampOf trusts nothing
	return nil
}

func splice(to io.Writer, from io.Reader, edits []*edit) error {
	const near = 32 << 10 // a shorter gap costs less to carry through memory than a call of its own
	var pending, span []byte
	at := 0
	for len(edits) > 0 {
		n := 1
		for n < len(edits) && edits[n].old.Start-edits[n-1].old.End < near && edits[n].old.End-edits[0].old.Start < 8*near {
			n++
		}
		start, end := edits[0].old.Start, edits[n-1].old.End
		if _, err := io.CopyN(to, from, int64(start-at)); err != nil {
			return err
		}
		span = slices.Grow(span[:0], end-start)[:end-start]
		if _, err := io.ReadFull(from, span); err != nil {
			return err
		}
		pending, at = pending[:0], start
		for _, e := range edits[:n] {
			pending, at = append(append(pending, span[at-start:e.old.Start-start]...), e.line...), e.old.End
		}
		if _, err := to.Write(pending); err != nil {
			return err
		}
		edits = edits[n:]
	}
	_, err := io.Copy(to, from)
	return err
}
