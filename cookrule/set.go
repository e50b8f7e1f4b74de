package cookrule

import (
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/galley/galley/internal/diag"
)

// A Set is what ships at one level. It may be read from many goroutines. The slices that it returns are its own.
type Set struct {
	*Listings

	Members  []string // sorted
	Dropped  []string // the excluded targets of soft references, sorted
	Errors   []*diag.Error
	Warnings []*diag.Error

	whole   bool
	nodes   []node    // by asset
	targets []assetID // of all members' edges
	chunks  *chunking // nil when all is in MainChunk

	reverse   sync.Once
	userStart []int32 // by asset: where its links begin in users
	users     []link
}

// Has reports whether an asset ships.
func (s *Set) Has(asset string) bool { return s.nodes[s.ids[asset]].member }

// Excluded reports whether a rule keeps an asset out. It takes any name, met while solving or not.
func (s *Set) Excluded(asset string) bool { return s.ExcludedBy(asset) != nil }

// ExcludedBy returns the rule that keeps an asset out, or nil.
func (s *Set) ExcludedBy(asset string) *Rule {
	id, a := s.find(asset)
	if s.holds(a.exclude, s.inclusion(id)) {
		return s.rules[a.exclude].Rule
	}
	return nil
}

// Verdict returns what became of an asset, and the rule that decided it, if one did.
func (s *Set) Verdict(asset string) (Verdict, *Rule) {
	id, a := s.find(asset)
	switch n := &s.nodes[id]; {
	case n.member:
		return Included, s.rules[s.reason(id).rule].Rule
	case n.embedded.from != noAsset && !s.barred(id):
		return Embedded, s.rules[s.reason(n.embedded.from).rule].Rule
	case s.holds(a.exclude, s.inclusion(id)):
		return Excluded, s.rules[a.exclude].Rule
	}
	return Unreached, nil
}

// Rule returns the rule that brought a member in. It is nil for other assets, and for what only the command line reached.
func (s *Set) Rule(asset string) *Rule {
	if id := s.ids[asset]; s.nodes[id].member {
		return s.rules[s.reason(id).rule].Rule
	}
	return nil
}

// Chunks returns the sorted chunks of a member, and nil for other assets.
func (s *Set) Chunks(asset string) []string {
	switch id := s.ids[asset]; {
	case !s.nodes[id].member:
		return nil
	case s.chunks == nil:
		return onlyMain[:]
	default:
		return s.chunks.sets[s.chunks.of[id]].names
	}
}

var onlyMain = [...]string{MainChunk}

// Edges returns the references of a member, as the Problem gave them.
func (s *Set) Edges(asset string) []Edge { return s.nodes[s.ids[asset]].edges }

// A Use is an edge, seen from its target.
type Use struct {
	User string
	Kind Kind
	Via  string
}

// Users returns the edges of members that lead to an asset, sorted by member.
func (s *Set) Users(asset string) []Use {
	var uses []Use
	for _, by := range s.usersOf(s.ids[asset]) {
		edge := s.edge(by)
		uses = append(uses, Use{s.assets[by.from].name, edge.Kind, edge.Via})
	}
	slices.SortStableFunc(uses, func(a, b Use) int { return strings.Compare(a.User, b.User) })
	return uses
}

func (s *Set) usersOf(id assetID) []link {
	s.reverse.Do(func() {
		start := make([]int32, len(s.nodes)+2)
		for _, target := range s.targets {
			start[target+2]++
		}
		for i := 2; i < len(start); i++ {
			start[i] += start[i-1]
		}
		s.users = make([]link, len(s.targets))
		for by, target := range s.links() {
			s.users[start[target+1]] = by
			start[target+1]++
		}
		s.userStart = start
	})
	return s.users[s.userStart[id]:s.userStart[id+1]]
}

// links yields every edge of every member with its target. The links name no rule.
func (s *Set) links() iter.Seq2[link, assetID] {
	return func(yield func(link, assetID) bool) {
		for id := range assetID(len(s.nodes)) {
			for e, target := range s.targetsOf(id) {
				if !yield(link{from: id, edge: int32(e)}, target) {
					return
				}
			}
		}
	}
}

func (s *Set) edge(by link) Edge { return s.nodes[by.from].edges[by.edge] }

func (s *Set) targetsOf(id assetID) []assetID {
	n := &s.nodes[id]
	return s.targets[n.start:][:len(n.edges)]
}

func (l *Listings) namesOf(ids []assetID) []string {
	list := make([]string, len(ids))
	for i, id := range ids {
		list[i] = l.assets[id].name
	}
	return list
}

// inclusion returns the highest rule that includes an asset, directly or not.
func (s *Set) inclusion(id assetID) ruleID {
	direct, carried := s.assets[id].include, s.nodes[id].carried.rule
	if s.outranks(carried, direct) {
		return carried
	}
	return direct
}

func (s *Set) excluded(id assetID) bool { return s.holds(s.assets[id].exclude, s.inclusion(id)) }

// barred reports whether an asset may not even be embedded.
func (s *Set) barred(id assetID) bool {
	return s.excluded(id) && s.holds(s.assets[id].exclude, s.nodes[id].embedded.rule)
}

// reason returns the last step of the chain that brings a wanted asset in with the highest priority.
func (s *Set) reason(id assetID) link {
	n := &s.nodes[id]
	direct := s.assets[id].include
	switch {
	case s.whole && n.found.from == noAsset && direct != noRule && !s.outranks(n.carried.rule, direct):
		return link{rule: direct}
	case n.carried.rule != noRule:
		return n.carried
	}
	return n.found
}
