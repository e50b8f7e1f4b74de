package rules

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/manifest"
)

// A budget limits the cooked size of a chunk's own files, or of all files if it names no chunk.
type budget struct {
	chunk string
	limit int64
	pos   diag.Pos // known only when the set has just been solved
}

func encodeBudget(w *wire.Writer, b budget) { w.String(b.chunk); w.Uint(uint64(b.limit)) }

func decodeBudget(r *wire.Reader) budget { return budget{chunk: r.String(), limit: int64(r.Uint())} }

// profileBudget returns the budget of the profile, if it has one.
func (t task) profileBudget() ([]budget, error) {
	project, err := t.project()
	name, nameErr := t.input(profileInput)
	if err = errors.Join(err, nameErr); err != nil || project.Profile(name).Budget == 0 {
		return nil, err
	}
	return []budget{{limit: project.Profile(name).Budget, pos: diag.Pos{File: ProjectFile}}}, nil
}

func (b budget) covers(f *manifest.File) bool {
	return b.chunk == "" || slices.Contains(f.Chunks, b.chunk)
}

func (b budget) spent(files []manifest.File) (total int64) {
	for i := range files {
		if b.covers(&files[i]) {
			total += files[i].Size
		}
	}
	return total
}

// stillFits reports whether a folder of some size, which is within the budgets, stays so when these files change.
func stillFits(budgets []budget, out string, size int64, changed []manifest.File) bool {
	most := size + budget{}.spent(changed)
	if len(changed) == 0 || !slices.ContainsFunc(budgets, func(b budget) bool { return most > b.limit }) {
		return true
	}
	release, err := manifest.Read(filepath.Join(out, manifest.Name))
	if err != nil {
		return false
	}
	for _, f := range changed {
		if old := release.Find(f.Path); old != nil {
			old.Size = f.Size
		}
	}
	return !slices.ContainsFunc(budgets, func(b budget) bool { return b.spent(release.Files) > b.limit })
}

// checkBudgets returns an error for each budget that a release is over.
func (s *solution) checkBudgets(release *manifest.Manifest) error {
	var errs []error
	for _, b := range s.budgets {
		spent := b.spent(release.Files)
		if spent <= b.limit {
			continue
		}
		what := fmt.Sprintf("the chunk %q", b.chunk)
		if b.chunk == "" {
			what = fmt.Sprintf("the profile %q", release.Profile)
		}
		errs = append(errs, &diag.Error{
			Pos: b.pos,
			Message: fmt.Sprintf("%s takes %s in %s, which is %s over its budget of %s",
				what, diag.Size(spent), release.Level, diag.Size(spent-b.limit), diag.Size(b.limit)),
			Details: s.largest(slices.DeleteFunc(slices.Clone(release.Files), func(f manifest.File) bool { return !b.covers(&f) })),
			Help:    "shrink or exclude some of these, or raise the budget; galley report shows where the size goes",
		})
	}
	return errors.Join(errs...)
}

// largest lists the biggest of some files, each with the rule that brought it in.
func (s *solution) largest(files []manifest.File) []string {
	const listed = 10
	slices.SortStableFunc(files, func(a, b manifest.File) int { return cmp.Compare(b.Size, a.Size) })
	var lines []string
	for _, f := range files[:min(len(files), listed)] {
		by := "the command line"
		if rule := s.Rule(f.Asset); rule != nil {
			by = rule.String()
		}
		lines = append(lines, fmt.Sprintf("%9s  %s, brought in by %s", diag.Size(f.Size), f.Path, by))
	}
	if len(files) > listed {
		lines = append(lines, fmt.Sprintf("%9s  %d more", diag.Size(budget{}.spent(files[listed:])), len(files)-listed))
	}
	return lines
}
