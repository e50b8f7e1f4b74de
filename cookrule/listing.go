package cookrule

import (
	"cmp"
	"slices"
	"strings"

	"github.com/galley/galley/internal/names"
)

type (
	assetID int32 // an index into Listings.assets
	ruleID  int32 // an index into Listings.rules
)

// The first entry of each table is a blank, so that a zero id means none.
const (
	noAsset assetID = 0
	noRule  ruleID  = 0
)

// A ranked is a rule at one level.
type ranked struct {
	*Rule
	rank               int32 // orders as Priority does; 0 for noRule, which everything outranks
	includes, excludes bool
	listed, soft       []assetID
}

// A listed is what the rules say of an asset directly.
type listed struct {
	name             string
	include, exclude ruleID // the highest of each
}

// Listings are what the rules say at one level before anything is cooked. They may be read from many goroutines.
type Listings struct {
	levels  []string
	level   string
	rules   []ranked // in descending priority, then by label
	assets  []listed
	ids     map[string]assetID
	folders map[string]ruleID // the highest exclusion of each folder
}

// List reads the levels and rules of a problem, and calls none of its functions.
func List(p Problem) *Listings {
	l := &Listings{levels: p.Levels, level: p.Level, rules: make([]ranked, 1, len(p.Rules)+1)}
	level, longest := slices.Index(p.Levels, p.Level), 0
	for i := range p.Rules {
		rule := &p.Rules[i]
		excludes := rule.Exclude != "" && slices.Index(p.Levels, rule.Exclude) <= level
		includes := rule.Include != "" && slices.Index(p.Levels, rule.Include) >= level && !excludes
		l.rules = append(l.rules, ranked{Rule: rule, includes: includes, excludes: excludes})
		longest = max(longest, len(rule.Assets))
	}
	slices.SortStableFunc(l.rules[1:], func(a, b ranked) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), strings.Compare(a.Label, b.Label))
	})
	rank := int32(len(l.rules))
	for r := 1; r < len(l.rules); r++ {
		rule := &l.rules[r]
		if r > 1 && rule.Priority != l.rules[r-1].Priority {
			rank--
		}
		rule.rank = rank
		for _, folder := range rule.Folders {
			if folder = strings.TrimSuffix(folder, "/"); rule.excludes && l.folders[folder] == noRule {
				if l.folders == nil {
					l.folders = map[string]ruleID{}
				}
				l.folders[folder] = ruleID(r)
			}
		}
	}
	l.assets, l.ids = make([]listed, 1, longest+1), make(map[string]assetID, longest)
	for r := ruleID(1); int(r) < len(l.rules); r++ {
		rule := &l.rules[r]
		rule.listed, rule.soft = l.internAll(rule.Assets), l.internAll(rule.Soft)
		for _, id := range rule.listed {
			if asset := &l.assets[id]; rule.includes {
				asset.include = first(asset.include, r)
			} else if rule.excludes {
				asset.exclude = first(asset.exclude, r)
			}
		}
	}
	return l
}

// first returns whichever rule comes first in priority and label.
func first(a, b ruleID) ruleID {
	if a == noRule || b != noRule && b < a {
		return b
	}
	return a
}

func (l *Listings) outranks(a, b ruleID) bool { return l.rules[a].rank > l.rules[b].rank }

// ties reports whether a and b are rules of equal priority.
func (l *Listings) ties(a, b ruleID) bool { return a != noRule && l.rules[a].rank == l.rules[b].rank }

// holds reports whether there is an exclusion and it stands against an inclusion, of which there may be none.
func (l *Listings) holds(exclusion, inclusion ruleID) bool {
	return exclusion != noRule && !l.outranks(inclusion, exclusion)
}

func (l *Listings) intern(name string) assetID {
	id, known := l.ids[name]
	if !known {
		id = assetID(len(l.assets))
		l.ids[name] = id
		l.assets = append(l.assets, listed{name: name, exclude: l.folderExclusion(name)})
	}
	return id
}

func (l *Listings) internAll(list []string) []assetID {
	ids := make([]assetID, len(list))
	for i, name := range list {
		ids[i] = l.intern(name)
	}
	return ids
}

func (l *Listings) folderExclusion(name string) (rule ruleID) {
	if l.folders == nil || names.IsLabel(name) {
		return noRule
	}
	for ; name != ""; name, _ = names.Split(name) {
		rule = first(rule, l.folders[name])
	}
	return rule
}

// find is intern for readers: it returns noAsset, and what would be listed, for a name that it has not met.
func (l *Listings) find(name string) (assetID, listed) {
	if id, known := l.ids[name]; known {
		return id, l.assets[id]
	}
	return noAsset, listed{name: name, exclude: l.folderExclusion(name)}
}

// A Verdict is what becomes of an asset.
type Verdict string

const (
	Included  Verdict = "included"  // it ships
	Embedded  Verdict = "embedded"  // its content is inside something that ships, and its own file does not
	Excluded  Verdict = "excluded"  // a rule keeps it out
	Unreached Verdict = "unreached" // no rule keeps it out, and nothing brings it in
)

// Verdict returns what the direct listings alone say of an asset, and the rule that decides it. Included is final,
// though an ingredient is still no root. Cooking may yet reach an Unreached asset, and may find a recursive rule of
// higher priority that reaches an Excluded one.
func (l *Listings) Verdict(asset string) (Verdict, *Rule) {
	switch _, a := l.find(asset); {
	case l.holds(a.exclude, a.include):
		return Excluded, l.rules[a.exclude].Rule
	case a.include != noRule:
		return Included, l.rules[a.include].Rule
	}
	return Unreached, nil
}
