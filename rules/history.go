package rules

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// The steps of the last cook, and of the last that ran any, which is another only after a cook that ran none.
const (
	lastCookFile    = "last-cook"
	earlierCookFile = "earlier-cook"
)

func compareRan(a, b Ran) int {
	return cmp.Or(cmp.Compare(a.Asset, b.Asset), cmp.Compare(a.Start, b.Start))
}

func (s *session) saveHistory() error {
	last, earlier := filepath.Join(s.state, lastCookFile), filepath.Join(s.state, earlierCookFile)
	if _, err := os.Lstat(last); err == nil {
		// A rename over a file, or a rewrite of one, would make ext4 wait for the disk.
		_ = os.Remove(earlier)
		if err := os.Rename(last, earlier); err != nil {
			return err
		}
	}
	if len(s.ran) == 0 {
		return nil
	}
	var w wire.Writer
	wire.WriteList(&w, s.ran, func(w *wire.Writer, r Ran) {
		w.String(r.Asset)
		w.String(r.Step)
		w.Uint(uint64(r.Start))
		w.Uint(uint64(r.Duration))
		w.Digest(digest.Digest(r.key))
		w.Digest(digest.Digest(r.before))
	})
	return os.WriteFile(last, w, 0o666)
}

func (e *Engine) readHistory(name string) ([]Ran, error) {
	data, err := os.ReadFile(filepath.Join(e.state, name))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	r := wire.NewReader(data)
	list := wire.ReadList(r, func(r *wire.Reader) Ran {
		return Ran{Asset: r.String(), Step: r.String(), Start: time.Duration(r.Uint()), Duration: time.Duration(r.Uint()),
			key: cache.Key(r.Digest()), before: cache.Key(r.Digest())}
	})
	if err = cmp.Or(err, r.Err()); err != nil {
		return nil, fmt.Errorf("cannot read the record of the last cook: %w", err)
	}
	slices.SortStableFunc(list, compareRan)
	return list, nil
}

// Timeline returns the steps of the last cook that ran any.
func (e *Engine) Timeline() ([]Ran, error) {
	if list, err := e.readHistory(lastCookFile); len(list) > 0 || err != nil {
		return list, err
	}
	return e.readHistory(earlierCookFile)
}

// An Explanation says why a step ran.
type Explanation struct {
	Asset   string   `json:"asset"`
	Step    string   `json:"step"`
	Reasons []string `json:"reasons"`
}

// Explain says why each step of the last cook ran, by comparing its recipe with the one that it had before.
func (e *Engine) Explain() ([]Explanation, error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	list, err := e.readHistory(lastCookFile)
	explanations := make([]Explanation, len(list))
	for i, ran := range list {
		now, before := e.storedRecipe(ran.key), e.storedRecipe(ran.before)
		var reasons []string
		switch {
		case ran.before == cache.Key{}:
			reasons = []string{"it is new to this checkout, and the store had no result for it"}
		case ran.key == ran.before:
			reasons = []string{"its result was no longer in the store"}
		case now == nil || before == nil:
			reasons = []string{"its inputs changed, and the store no longer says how"}
		default:
			reasons = differences(before, now)
		}
		explanations[i] = Explanation{ran.Asset, ran.Step, reasons}
	}
	return explanations, err
}

type field struct{ name, value string }

func (e *Engine) storedRecipe(key cache.Key) (fields []field) {
	stored, _ := e.store.Lookup(key)
	if found := decodeResult(key, stored); found != nil {
		for r := wire.NewReader(found.recipe.fields); len(r.Rest()) > 0; {
			fields = append(fields, field{r.String(), r.String()})
		}
		fields[0].name = "the version of the step"
	}
	return fields
}

func differences(before, now []field) (reasons []string) {
	values := func(fields []field) map[string]string {
		byName := map[string]string{}
		for _, f := range fields {
			byName[f.name] += f.value
		}
		delete(byName, "questions")
		return byName
	}
	old, current := values(before), values(now)
	for _, f := range slices.Concat(now, before) {
		was, had := old[f.name]
		is, has := current[f.name]
		switch {
		case has && !had:
			reasons = append(reasons, f.name+" was added")
		case had && !has:
			reasons = append(reasons, f.name+" was removed")
		case was != is && readable(was) && readable(is):
			reasons = append(reasons, fmt.Sprintf("%s changed from %q to %q", f.name, strings.TrimSpace(was), strings.TrimSpace(is)))
		case was != is:
			reasons = append(reasons, f.name+" changed")
		}
		delete(old, f.name)
		delete(current, f.name)
	}
	if reasons == nil {
		return []string{"the order of its inputs changed"}
	}
	return reasons
}

// readable reports whether a field's value is worth quoting.
func readable(value string) bool {
	return len(value) <= 60 && utf8.ValidString(value) && !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' && r != '\n' })
}
