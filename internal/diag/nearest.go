package diag

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Nearest returns the candidates that name could be a slip for, closest first.
func Nearest(name string, candidates []string) []string {
	type match struct {
		name     string
		distance int
	}
	var matches []match
	limit := min(len(name)/3+1, 4)
	for _, candidate := range candidates {
		if gap := len(candidate) - len(name); gap > limit || -gap > limit {
			continue
		}
		if d := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate)); d <= limit {
			matches = append(matches, match{candidate, d})
		}
	}
	slices.SortFunc(matches, func(a, b match) int { return cmp.Or(a.distance-b.distance, cmp.Compare(a.name, b.name)) })
	near := make([]string, len(matches))
	for i, m := range matches {
		near[i] = m.name
	}
	return near
}

// DidYouMean returns `did you mean "x"?` for the nearest candidate, or "" when none is near.
func DidYouMean(name string, candidates []string) string {
	if near := Nearest(name, candidates); len(near) > 0 {
		return fmt.Sprintf("did you mean %q?", near[0])
	}
	return ""
}

// Suggest returns DidYouMean, or else lists the candidates after a lead such as "the levels are".
func Suggest(name string, candidates []string, lead string) string {
	if help := DidYouMean(name, candidates); help != "" || len(candidates) == 0 {
		return help
	}
	return lead + " " + strings.Join(candidates, ", ")
}

// Quoted joins names, each in quotation marks.
func Quoted(names []string, separator string) string {
	list := make([]string, len(names))
	for i, name := range names {
		list[i] = strconv.Quote(name)
	}
	return strings.Join(list, separator)
}
