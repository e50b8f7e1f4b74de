package rules

import (
	"crypto/rand"
	"errors"
	"io"
	"path/filepath"
	"slices"

	"github.com/galley/galley/cookrule"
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
			err = solved.checkBudgets(release)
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
	return &manifest.Manifest{Level: t.config.Level, Profile: t.config.Profile, Files: t.downloadFiles(files)}, nil
}

// content writes a file of the release. A copied file comes from its source, and never enters the store.
func (t task) content(wanted manifest.File, w io.Writer) error {
	f := file{digest: wanted.Digest}
	if p, ok := t.lastProduct(wanted.Asset); ok && p.outputs[0].digest == wanted.Digest {
		f = p.outputs[0].file
	}
	return t.copyTo(w, f)
}

// evictions returns which files a partial cook must take out of the folder: what is now excluded, what holds or needs
// that, and what only those brought in.
func (t task) evictions(solved *solution, release *manifest.Manifest, out string) func(manifest.File) bool {
	old, err := manifest.Read(filepath.Join(out, manifest.Name))
	if err != nil {
		return nil // Merge says what is wrong with it
	}
	exclusions, _ := t.Get(graph.Key{Kind: exclusionsKind})
	gone := map[string]bool{}
	for _, f := range old.Files {
		if release.Find(f.Path) == nil {
			_, recooked := slices.BinarySearch(solved.cooked, f.Asset)
			gone[f.Path] = recooked || len(exclusions) > 4 && t.barred(solved, old, f)
		}
	}
	users := map[string]int{}
	for _, f := range slices.Concat(release.Files, old.Files) {
		for _, ref := range f.Refs {
			users[ref]++
		}
	}
	var leaving []*manifest.File
	for i, f := range old.Files {
		if gone[f.Path] || release.Find(f.Path) != nil {
			leaving = append(leaving, &old.Files[i])
		}
	}
	for ; len(leaving) > 0; leaving = leaving[1:] {
		for _, ref := range leaving[0].Refs {
			if users[ref]--; users[ref] > 0 || gone[ref] || release.Find(ref) != nil {
				continue
			}
			if f := old.Find(ref); f != nil {
				if verdict, _ := solved.Listings.Verdict(f.Asset); verdict != cookrule.Included || t.isIngredient(solved.catalog, f.Asset) {
					gone[ref], leaving = true, append(leaving, f)
				}
			}
		}
	}
	return func(f manifest.File) bool { return gone[f.Path] }
}

// barred reports whether a file that an earlier cook published is excluded now, or may hold, need or name what is.
func (t task) barred(solved *solution, old *manifest.Manifest, f manifest.File) bool {
	if solved.Excluded(f.Asset) {
		return true
	} else if sharedImage(1, f.Asset) {
		return false
	}
	// A product's edges speak for the file only if it has the file's bytes.
	gaveFile := func(p product) bool {
		return slices.ContainsFunc(p.outputs, func(o output) bool { return o.digest == f.Digest })
	}
	linksExcluded := slices.ContainsFunc(f.Refs, func(ref string) bool {
		target := old.Find(ref)
		return target != nil && solved.Excluded(target.Asset)
	})
	p, _ := t.lastProduct(f.Asset)
	if linksExcluded || !gaveFile(p) {
		value, err := t.Get(graph.Key{Kind: productKind, Name: f.Asset})
		if err != nil {
			return true // there is no telling what is in it
		}
		if p = decodeProduct(f.Asset, value); !gaveFile(p) {
			if f.Path == f.Asset && len(f.Refs)+len(p.edges)+len(p.trail) == 0 {
				return false // a copy holds nothing else
			}
			t.noteStale(f)
			return true
		}
	}
	return slices.ContainsFunc(p.edges, func(e cookrule.Edge) bool { return e.Kind != cookrule.Soft && solved.Excluded(e.Target) })
}

func (t task) noteStale(f manifest.File) {
	notice := f.Path + " is out of date, and is removed because it may hold or name what is excluded\n  help: cook it too, or the whole set"
	t.tally.lock.Lock()
	defer t.tally.lock.Unlock()
	if !slices.Contains(t.notices, notice) {
		t.notices = append(t.notices, notice)
	}
}
