package rules

import (
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/galley/galley/graph"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/publish"
)

// publish brings the output folder in line with what was cooked: the whole set, or only part of it.
func (s *session) publish(outcome *Outcome, budgets []budget, whole bool) error {
	if s.request.Out == "" {
		if err := MakeIgnored(filepath.Join(s.root, CookedFolder)); err != nil {
			return err
		}
	}
	folder := s.folders[outcome.Out]
	mark := []byte(rand.Text())
	changed, same := s.graph.ChangedReads(cookSetKey, markInput+outcome.Out, folder.Mark())
	err := s.run(func(t task) (err error) {
		if files := t.changedFiles(changed); whole && same && stillFits(budgets, outcome.Out, folder.Size(), files) {
			if outcome.Changes, err = folder.Update(t.downloadFiles(files), t.content, mark); !errors.Is(err, publish.ErrStale) {
				return err
			}
		}
		solved := s.solved.Load()
		if solved == nil {
			if solved, err = t.solve(nil); err != nil {
				return err
			}
		}
		release, err := t.release(solved)
		if err == nil {
			if err = solved.checkBudgets(release); err == nil {
				t.downloadFiles(release.Files)
			}
		}
		switch {
		case err != nil:
		case whole:
			outcome.Changes, err = folder.Replace(*release, t.content, mark)
		default:
			outcome.Changes, err = folder.Merge(*release, t.evictions(solved, release, outcome.Out), t.content, s.request.Targets == nil && isOther(outcome.Out, release))
		}
		if err != nil && release != nil && s.request.KeepGoing {
			outcome.Barred = t.evictions(solved, release, outcome.Out)
		}
		return err
	})
	if outcome.Files, outcome.Size = folder.Count(), folder.Size(); err == nil && outcome.Changes.Marked {
		s.graph.SetMark(markInput+outcome.Out, mark)
	}
	outcome.Published = err == nil
	return err
}

func isOther(out string, release *manifest.Manifest) bool {
	old, err := manifest.Read(filepath.Join(out, manifest.Name))
	return err == nil && (old.Level != release.Level || old.Profile != release.Profile)
}

// files returns a product's entries in the manifest, without their chunks.
func (p product) files(asset string) []manifest.File {
	files := make([]manifest.File, len(p.outputs))
	for n, o := range p.outputs {
		if files[n] = (manifest.File{Path: o.path, Asset: asset, Size: o.size, Digest: o.digest, Executable: o.executable}); sharedImage(n, o.path) {
			files[n].Asset = o.path
		}
	}
	files[0].Refs = p.refs
	return files
}

// lastProduct returns what an asset gave when it was last cooked, and whether that is known.
func (t task) lastProduct(asset string) (product, bool) {
	value := t.Last(graph.Key{Kind: productKind, Name: asset})
	if len(value) == 0 {
		return product{}, false
	}
	return decodeProduct(asset, value), true
}

func (t task) changedFiles(changed []graph.Key) []manifest.File {
	var files []manifest.File
	seen := map[string]bool{}
	for _, key := range changed {
		if key.Kind != productKind {
			continue
		}
		p, _ := t.lastProduct(key.Name)
		for _, f := range p.files(key.Name) {
			if !seen[f.Path] {
				seen[f.Path], files = true, append(files, f)
			}
		}
	}
	return files
}

// release returns the manifest of what was cooked.
func (t task) release(solved *solution) (*manifest.Manifest, error) {
	values, err := t.GetAll(keysOf(productKind, solved.cooked))
	if err != nil {
		return nil, err
	}
	files := make([]manifest.File, 0, len(values))
	for i, value := range values {
		for _, f := range decodeProduct(solved.cooked[i], value).files(solved.cooked[i]) {
			f.Chunks = solved.Chunks(f.Asset)
			files = append(files, f)
		}
	}
	manifest.Sort(files)
	files = slices.CompactFunc(files, func(a, b manifest.File) bool { return a.Path == b.Path })
	return &manifest.Manifest{Level: t.config.Level, Profile: t.config.Profile, Files: files}, nil
}

// content writes a file of the release. A copied file comes from its source, and never enters the store.
func (t task) content(wanted manifest.File, w io.Writer) error {
	f := file{digest: wanted.Digest}
	if p, ok := t.lastProduct(wanted.Asset); ok && p.outputs[0].digest == wanted.Digest {
		f = p.outputs[0].file
	}
	return t.copyTo(w, f)
}
