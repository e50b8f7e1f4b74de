package rules

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/manifest"
)

// evictions returns which files a partial cook must take out of the folder: what is now excluded, what holds or needs
// that, and what only those brought in. One of the whole set also takes out what came of deleted sources.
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
	if t.request.Targets == nil {
		t.evictDeleted(old, release, gone)
	}
	users := map[string]int{}
	for _, f := range slices.Concat(release.Files, old.Files) {
		for _, ref := range f.Refs {
			users[ref]++
		}
	}
	loaded := solved.loaded()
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
				if verdict, _ := solved.Listings.Verdict(f.Asset); verdict != cookrule.Included && !loaded[f.Asset] || t.isIngredient(solved.catalog, f.Asset) {
					gone[ref], leaving = true, append(leaving, f)
				}
			}
		}
	}
	return func(f manifest.File) bool { return gone[f.Path] }
}

// evictDeleted adds to gone the files whose asset no longer exists. One stays while it is needed by the last good output
// of an asset that now fails.
func (t task) evictDeleted(old, release *manifest.Manifest, gone map[string]bool) {
	deleted := map[string]bool{}
	var staying []*manifest.File
	for i, f := range old.Files {
		switch {
		case gone[f.Path] || release.Find(f.Path) != nil || sharedImage(1, f.Asset):
		case t.isDeleted(f.Asset):
			deleted[f.Path] = true
		default:
			staying = append(staying, &old.Files[i])
		}
	}
	for ; len(staying) > 0; staying = staying[1:] {
		for _, ref := range staying[0].Refs {
			if deleted[ref] {
				delete(deleted, ref)
				staying = append(staying, old.Find(ref))
			}
		}
	}
	maps.Copy(gone, deleted)
}

// isDeleted reports whether an asset is known not to exist.
func (t task) isDeleted(asset string) bool {
	if !names.IsLabel(asset) {
		_, exists, err := t.entryAt(asset)
		return !exists && err == nil
	}
	folder, name := names.SplitLabel(asset)
	declared, err := t.packageOf(folder)
	_, exists := declared.Get(targetPrefix + name)
	return !exists && err == nil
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
