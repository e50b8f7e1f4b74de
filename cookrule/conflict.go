package cookrule

import (
	"fmt"
	"slices"

	"github.com/galley/galley/internal/diag"
)

// A conflict is two rules of equal priority that list the same assets, one including them and one excluding them.
type conflict struct {
	pair
	*diag.Error
}

// Check returns what is wrong with the rules and chunks of a problem at its level, and calls none of its functions.
// A conflict is a warning when a recursive rule of higher priority might settle it, which only cooking can tell.
func Check(p Problem) (errors, warnings []*diag.Error) {
	l := List(p)
	top := ruleID(max(slices.IndexFunc(l.rules, func(rule ranked) bool { return rule.includes && rule.Recursive }), 0))
	for _, conflict := range l.conflicts(func(assetID) bool { return true }) {
		if l.outranks(top, conflict.exclude) {
			conflict.Details = append(conflict.Details, "the cook fails unless a rule of higher priority reaches it")
			warnings = append(warnings, conflict.Error)
		} else {
			errors = append(errors, conflict.Error)
		}
	}
	_, chunkErrors := newChunkTree(p.Chunks, l.rules[1:])
	return append(errors, chunkErrors...), warnings
}

// conflicts returns one conflict for each pair of rules that tie over an asset for which stands holds.
func (l *Listings) conflicts(stands func(assetID) bool) []conflict {
	var tied []assetID
	includers, excluders := map[assetID][]ruleID{}, map[assetID][]ruleID{}
	for id, asset := range l.assets {
		if id := assetID(id); l.ties(asset.include, asset.exclude) && stands(id) {
			tied = append(tied, id)
			// The first exclusion may come from a folder, which no rule's list holds.
			includers[id], excluders[id] = []ruleID{asset.include}, []ruleID{asset.exclude}
		}
	}
	if tied == nil {
		return nil
	}
	for r, rule := range l.rules {
		side := includers
		if rule.excludes {
			side = excluders
		} else if !rule.includes {
			continue
		}
		for _, id := range rule.listed {
			if list := side[id]; list != nil && l.ties(ruleID(r), list[0]) && list[len(list)-1] != ruleID(r) {
				side[id] = append(list, ruleID(r))
			}
		}
	}
	// Assets with the same rules are taken together, so that many rules over many assets cost their sum.
	type group struct {
		ids   []assetID // the first few by name
		total int
	}
	var groups []*group
	byRules := map[string]*group{}
	for _, id := range l.sortByName(tied) {
		key := fmt.Sprint(includers[id], excluders[id])
		if byRules[key] == nil {
			byRules[key] = &group{}
			groups = append(groups, byRules[key])
		}
		g := byRules[key]
		if g.total++; g.total <= shownAssets {
			g.ids = append(g.ids, id)
		}
	}
	found := map[pair]group{}
	for _, g := range groups {
		for _, include := range includers[g.ids[0]] {
			for _, exclude := range excluders[g.ids[0]] {
				sum := found[pair{include, exclude}]
				found[pair{include, exclude}] = group{append(sum.ids, g.ids...), sum.total + g.total}
			}
		}
	}
	var list []conflict
	for _, rules := range sortedPairs(found) {
		ids, include, exclude := l.sortByName(found[rules].ids), l.rules[rules.include], l.rules[rules.exclude]
		list = append(list, conflict{rules, &diag.Error{
			Message: fmt.Sprintf("%s is both included in %s and excluded from it, at priority %d",
				l.assets[ids[0]].name, l.level, include.Priority),
			Details: append([]string{"included by " + include.String(), "excluded by " + exclude.String()},
				l.others("the same goes for", ids, found[rules].total)...),
			Help: l.settle(rules),
		}})
	}
	return list
}

func (l *Listings) settle(rules pair) string {
	include, exclude := l.rules[rules.include], l.rules[rules.exclude]
	return fmt.Sprintf("add priority = %d to %s to keep it out, or to %s to ship it", exclude.Priority+1, exclude.Label, include.Label)
}
