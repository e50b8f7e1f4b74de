package passes

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/galley/galley/internal/diag"
)

// A Report is what one step did. Apart from Settings and Time it follows from the step's key.
type Report struct {
	Text           string            `json:"text"` // the step as pipeline text
	Counters       map[string]int    `json:"counters,omitempty"`
	Drops          map[string]int    `json:"drops,omitempty"` // what was taken out, and how many
	Approximations []string          `json:"approximations,omitempty"`
	Added          []string          `json:"added,omitempty"`   // names that the world did not have before
	Removed        []string          `json:"removed,omitempty"` // names that it has no more
	Skipped        bool              `json:"skipped,omitzero"`
	Settings       map[string]string `json:"settings,omitempty"`
	Nanoseconds    int64             `json:"nanoseconds"`
	Warnings       []*diag.Error     `json:"warnings,omitempty"`
}

// String returns the report on one line, without its warnings.
func (r *Report) String() string {
	return r.Text + ": " + strings.Join(r.Notes(), "; ")
}

// Notes returns each thing that the report says.
func (r *Report) Notes() []string {
	if r.Skipped {
		return []string{"skipped, since its inputs are absent"}
	}
	parts := []string{time.Duration(r.Nanoseconds).Round(time.Microsecond).String()}
	list := func(title string, items []string) {
		if len(items) > 0 {
			parts = append(parts, title+strings.Join(items, ", "))
		}
	}
	list("", pairs(r.Counters))
	list("dropped ", pairs(r.Drops))
	list("added ", r.Added)
	list("removed ", r.Removed)
	list("approximates: ", r.Approximations)
	list("settings ", pairs(r.Settings))
	return parts
}

func pairs[V int | string](m map[string]V) []string {
	list := slices.Sorted(maps.Keys(m))
	for i, key := range list {
		list[i] = fmt.Sprintf("%s: %v", key, m[key])
	}
	return list
}

// A Log collects the report of a running pass. It may be used concurrently, and the order of calls does not show.
type Log struct {
	mu      sync.Mutex
	report  Report
	removed []string
	warned  map[string]bool
}

func (l *Log) add(to *map[string]int, key string, n int) {
	if n == 0 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if *to == nil {
		*to = map[string]int{}
	}
	(*to)[key] += n
}

// Count adds to a counter.
func (l *Log) Count(key string, n int) { l.add(&l.report.Counters, key, n) }

// Drop counts what the pass took out: "meshes".
func (l *Log) Drop(what string, n int) { l.add(&l.report.Drops, what, n) }

// Approximate says what was inexact in this run, beyond what the pass declares.
func (l *Log) Approximate(text string) { l.note(&l.report.Approximations, text) }

// Removed records a component that a pass which removes by log has removed.
func (l *Log) Removed(component string) { l.note(&l.removed, component) }

func (l *Log) note(list *[]string, text string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if i, found := slices.BinarySearch(*list, text); !found {
		*list = slices.Insert(*list, i, text)
	}
}

// Warnf adds a warning.
func (l *Log) Warnf(format string, args ...any) {
	l.Warn(&diag.Error{Message: fmt.Sprintf(format, args...)})
}

// Warn adds a warning, unless it has been given already.
func (l *Log) Warn(warning *diag.Error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.warned == nil {
		l.warned = map[string]bool{}
	}
	if text := warning.Error(); !l.warned[text] {
		l.warned[text] = true
		l.report.Warnings = append(l.report.Warnings, warning)
	}
}

// Pinned reports that n items were left alone because these unknown extensions might index them.
func (l *Log) Pinned(extensions []string, n int) {
	l.Count("items left alone, which "+strings.Join(extensions, " or ")+" might index", n)
}
