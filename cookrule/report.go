package cookrule

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
)

// How much of a chain, and how many of the assets with one problem, a message shows.
const (
	shownHops   = 12
	shownAssets = 5
)

// A pair is an including rule and an excluding one that meet at some asset.
type pair struct{ include, exclude ruleID }

func sortedPairs[V any](found map[pair]V) []pair {
	return slices.SortedFunc(maps.Keys(found), func(a, b pair) int {
		return cmp.Or(cmp.Compare(a.include, b.include), cmp.Compare(a.exclude, b.exclude))
	})
}

func (l *Listings) sortByName(ids []assetID) []assetID {
	slices.SortFunc(ids, func(a, b assetID) int { return strings.Compare(l.assets[a].name, l.assets[b].name) })
	return slices.Compact(ids)
}

// others returns the detail that lists the assets after the first, if there are any, out of a total.
func (l *Listings) others(lead string, ids []assetID, total int) []string {
	if total < 2 {
		return nil
	}
	shown := ids[1:min(len(ids), shownAssets)]
	line := lead + " " + strings.Join(l.namesOf(shown), ", ")
	if rest := total - 1 - len(shown); rest > 0 {
		line += fmt.Sprintf(" and %d more", rest)
	}
	return []string{line}
}

func (s *solver) report(p Problem, named []assetID) {
	conflicted := func(id assetID) bool {
		n := &s.nodes[id]
		return n.wanted && s.excluded(id) || (s.whole || n.embedded.from != noAsset) && s.barred(id)
	}
	for _, conflict := range s.conflicts(conflicted) {
		s.Errors = append(s.Errors, conflict.Error)
	}
	for _, id := range s.sortByName(slices.DeleteFunc(named, func(id assetID) bool { return !s.excluded(id) })) {
		s.Errors = append(s.Errors, &diag.Error{
			Message: fmt.Sprintf("%s is excluded from %s, but the command line names it", s.assets[id].name, s.level),
			Details: []string{"excluded by " + s.rules[s.assets[id].exclude].String()},
			Help:    s.namedHelp(id),
		})
	}
	needed, dropped := map[assetID][]link{}, map[assetID]link{}
	for by, target := range s.links() {
		if s.nodes[target].member {
			continue
		}
		if kind := s.edge(by).Kind; kind == Hard || kind == Embed && s.barred(target) {
			needed[target] = append(needed[target], by)
		} else if kind == Soft {
			dropped[target] = s.nodes[target].carried
		}
	}
	for r, rule := range s.rules {
		for _, id := range rule.soft {
			if by, known := dropped[id]; s.whole && rule.includes && !s.nodes[id].member &&
				(!known || !s.ties(by.rule, s.assets[id].exclude)) {
				dropped[id] = link{rule: ruleID(r)}
			}
		}
	}
	for _, id := range s.sortByName(slices.Collect(maps.Keys(needed))) {
		s.Errors = append(s.Errors, s.neededError(id, needed[id]))
	}
	s.reportDropped(dropped, needed)
	s.reportOutranked()
	if s.whole && p.Mentions != nil {
		s.reportOrphans(p.Mentions)
	}
}

// levelsBelow returns the levels at which an asset's exclusion does not apply.
func (s *Set) levelsBelow(id assetID) []string {
	return s.levels[:max(slices.Index(s.levels, s.rules[s.assets[id].exclude].Exclude), 0)]
}

func (s *Set) namedHelp(id assetID) string {
	if below := s.levelsBelow(id); len(below) > 0 {
		return "cook it with --level " + below[len(below)-1] + ", or change the rule"
	}
	return "leave it out, or change the rule"
}

func (s *Set) neededError(id assetID, links []link) *diag.Error {
	slices.SortStableFunc(links, func(a, b link) int { return strings.Compare(s.assets[a.from].name, s.assets[b.from].name) })
	var users []assetID
	for _, by := range links {
		users = append(users, by.from)
	}
	users = slices.Compact(users)
	edge, user := s.edge(links[0]), s.assets[users[0]].name
	help := "take the reference out of " + user + ", make it a soft one, or change the rule"
	if below := s.levelsBelow(id); strings.HasPrefix(edge.Via, "entity ") && len(below) > 0 {
		help = `give the entity when = {"cook.level": ` + spellLevels(below) + "}, or change the rule"
	} else if edge.Kind == Embed {
		help = "make " + user + " without it, exclude that too, or change the rule"
	}
	details := []string{chainText(s.chain(id, links[0], shownHops)), "excluded by " + s.rules[s.assets[id].exclude].String()}
	return &diag.Error{
		Message: fmt.Sprintf("%s is excluded from %s, but %s needs it", s.assets[id].name, s.level, user),
		Details: append(details, s.others("also needed by", users, len(users))...),
		Help:    help,
	}
}

// spellLevels returns the value of a condition that holds at the given levels.
func spellLevels(levels []string) string {
	quoted := make([]string, len(levels))
	for i, level := range levels {
		quoted[i] = strconv.Quote(level)
	}
	if len(quoted) == 1 {
		return quoted[0]
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}

// reportDropped lists the dropped targets, and warns of the conflicts that only soft references meet.
func (s *solver) reportDropped(dropped map[assetID]link, needed map[assetID][]link) {
	ids := s.sortByName(slices.Collect(maps.Keys(dropped)))
	s.Dropped = s.namesOf(ids)
	found := map[pair][]assetID{}
	for _, id := range ids {
		asset, rule := s.assets[id], dropped[id].rule
		if s.ties(rule, asset.exclude) && !s.ties(asset.include, asset.exclude) && needed[id] == nil {
			found[pair{rule, asset.exclude}] = append(found[pair{rule, asset.exclude}], id)
		}
	}
	for _, rules := range sortedPairs(found) {
		ids := found[rules]
		s.Warnings = append(s.Warnings, &diag.Error{
			Message: fmt.Sprintf("%s is left out of %s: %s reaches it by a soft reference, and %s excludes it at the same priority",
				s.assets[ids[0]].name, s.level, s.rules[rules.include].Label, s.rules[rules.exclude].Label),
			Details: s.meeting(rules, ids, dropped[ids[0]]),
			Help:    s.settle(rules),
		})
	}
}

// meeting returns the details of a warning about assets that one rule reaches and another excludes.
func (s *Set) meeting(rules pair, ids []assetID, by link) []string {
	details := []string{chainText(s.chain(ids[0], by, shownHops)), "excluded by " + s.rules[rules.exclude].String()}
	return append(details, s.others("the same goes for", ids, len(ids))...)
}

// reportOutranked warns of exclusions that lose to an inclusion which does not list the asset.
func (s *solver) reportOutranked() {
	winner := func(id assetID) link {
		if s.nodes[id].member {
			return s.nodes[id].carried
		}
		return s.nodes[id].embedded
	}
	found := map[pair][]assetID{}
	for id, asset := range s.assets {
		if id := assetID(id); s.holds(asset.exclude, asset.include) && !s.barred(id) {
			rules := pair{winner(id).rule, asset.exclude}
			found[rules] = append(found[rules], id)
		}
	}
	for _, rules := range sortedPairs(found) {
		ids, include, exclude := s.sortByName(found[rules]), s.rules[rules.include], s.rules[rules.exclude]
		s.Warnings = append(s.Warnings, &diag.Error{
			Message: fmt.Sprintf("%s ships in %s although %s excludes it: %s reaches it, and priority %d outranks %d",
				s.assets[ids[0]].name, s.level, exclude.Label, include.Label, include.Priority, exclude.Priority),
			Details: s.meeting(rules, ids, winner(ids[0])),
			Help: fmt.Sprintf("to keep it out, give %s priority = %d; if it is meant to ship, list it in %s",
				exclude.Label, include.Priority+1, include.Label),
		})
	}
}

// reportOrphans warns of files that ship only because a rule lists them, and that excluded assets reference.
func (s *solver) reportOrphans(mentions func([]string) [][]string) {
	var excluded []assetID
	for id := range assetID(len(s.assets)) {
		if s.barred(id) {
			excluded = append(excluded, id)
		}
	}
	if len(excluded) == 0 {
		return
	}
	mentioner, found := map[assetID]assetID{}, map[pair][]assetID{}
	for i, list := range mentions(s.namesOf(s.sortByName(excluded))) {
		for _, name := range list {
			id := s.ids[name]
			if s.nodes[id].member && s.assets[id].include != noRule && !names.IsLabel(name) &&
				mentioner[id] == noAsset && len(s.usersOf(id)) == 0 {
				mentioner[id] = excluded[i]
				rules := pair{s.assets[id].include, s.assets[excluded[i]].exclude}
				found[rules] = append(found[rules], id)
			}
		}
	}
	for _, rules := range sortedPairs(found) {
		ids := s.sortByName(found[rules])
		s.Warnings = append(s.Warnings, &diag.Error{
			Message: fmt.Sprintf("%s ships in %s, but only excluded assets reference it", s.assets[ids[0]].name, s.level),
			Details: append([]string{
				"included by " + s.rules[rules.include].String(),
				"referenced by " + s.assets[mentioner[ids[0]]].name + ", which is excluded by " + s.rules[rules.exclude].String(),
			}, s.others("the same goes for", ids, len(ids))...),
			Help: "exclude it too, or take it out of " + s.rules[rules.include].Label + " so that it ships only when something needs it",
		})
	}
}
