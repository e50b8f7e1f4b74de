package cookrule

import (
	"cmp"
	"slices"
)

// A link is the last step of a chain: an edge of another asset or, with no asset, a listing or the command line.
type link struct {
	from assetID
	edge int32  // an index into the edges of from
	rule ruleID // where the chain starts; noRule for the command line
}

// A node is what solving learns of an asset.
type node struct {
	found    link // how it was first wanted
	carried  link // the highest recursive rule that reaches it, which it hands on when it is a member
	embedded link // a member that embeds it, with the highest recursive rule that reaches any such member

	wanted, member, cooked bool
	start                  int32 // where its targets begin in Set.targets
	edges                  []Edge
}

type solver struct {
	*Set
	frontier []assetID // members that have not been asked for their edges
	raised   []assetID // cooked members that have a priority to hand on
}

// Solve returns the cook set.
//
// Most assets have no exclusion, and so are members at whatever priority they are reached. They are cooked breadth
// first, under all rules at once. Priorities are handed on only when that runs dry, and may then admit assets whose
// exclusion they outrank. Membership only grows, so nothing is cooked that ends up excluded.
func Solve(p Problem) *Set {
	s := solver{Set: &Set{Listings: List(p), whole: p.Targets == nil}}
	named := s.internAll(p.Targets)
	s.nodes = make([]node, len(s.assets))
	s.seed(p, named)
	for len(s.frontier) > 0 {
		for len(s.frontier) > 0 {
			s.cook(p.Edges)
		}
		s.handOn()
	}
	s.collect()
	s.report(p, named)
	s.assignChunks(p.Chunks)
	return s.Set
}

func (s *solver) seed(p Problem, named []assetID) {
	ingredient := make([]bool, len(s.assets))
	for id := 1; id < len(s.assets) && p.Ingredient != nil; id++ {
		if s.assets[id].include != noRule {
			ingredient[id] = p.Ingredient(s.assets[id].name)
		}
	}
	root := func(id assetID, r ruleID, carries bool) {
		if n := &s.nodes[id]; carries && n.carried.rule == noRule {
			n.carried.rule = r
		}
		if s.whole {
			s.want(id, link{rule: r})
		}
	}
	for r, rule := range s.rules {
		if !rule.includes {
			continue
		}
		for _, id := range rule.listed {
			if !ingredient[id] {
				root(id, ruleID(r), rule.Recursive)
			}
		}
		for _, id := range rule.soft {
			root(id, ruleID(r), rule.Recursive && s.assets[id].exclude == noRule)
		}
	}
	for _, id := range named {
		if p.Ingredient == nil || !p.Ingredient(s.assets[id].name) {
			s.want(id, link{})
		}
	}
}

// want notes that an asset should ship, and admits it unless it is excluded as things stand.
func (s *solver) want(id assetID, by link) {
	n := &s.nodes[id]
	if !n.wanted {
		n.wanted, n.found = true, by
	}
	if !n.member && !s.excluded(id) {
		n.member = true
		s.frontier = append(s.frontier, id)
	}
}

func (s *solver) cook(edgesOf func([]string) [][]Edge) {
	batch := s.frontier
	s.frontier = nil
	for i, edges := range edgesOf(s.namesOf(batch)) {
		id := batch[i]
		n := &s.nodes[id]
		n.cooked, n.edges, n.start = true, edges, int32(len(s.targets))
		if n.carried.rule != noRule {
			s.raised = append(s.raised, id)
		}
		rule := n.found.rule
		for e, edge := range edges {
			target := s.intern(edge.Target)
			if int(target) == len(s.nodes) {
				s.nodes = append(s.nodes, node{})
			}
			s.targets = append(s.targets, target)
			if edge.Kind != Embed {
				s.want(target, link{id, int32(e), rule})
			} else if s.nodes[target].embedded.from == noAsset {
				s.nodes[target].embedded = link{from: id, edge: int32(e)}
			}
		}
	}
}

// handOn spreads priorities along the known edges, highest first, so that no asset is raised twice in one call.
func (s *solver) handOn() {
	type seed struct {
		id   assetID
		rank int32
	}
	seeds := make([]seed, len(s.raised))
	for i, id := range s.raised {
		seeds[i] = seed{id, s.rules[s.nodes[id].carried.rule].rank}
	}
	slices.SortStableFunc(seeds, func(a, b seed) int { return cmp.Compare(b.rank, a.rank) })
	queue := s.raised
	for len(seeds) > 0 {
		queue = queue[:0]
		for rank := seeds[0].rank; len(seeds) > 0 && seeds[0].rank == rank; seeds = seeds[1:] {
			queue = append(queue, seeds[0].id)
		}
		for i := 0; i < len(queue); i++ {
			queue = s.handOnFrom(queue[i], queue)
		}
	}
	s.raised = queue[:0]
}

func (s *solver) handOnFrom(id assetID, queue []assetID) []assetID {
	rule := s.nodes[id].carried.rule
	for e, target := range s.targetsOf(id) {
		n, by := &s.nodes[target], link{id, int32(e), rule}
		if s.nodes[id].edges[e].Kind == Embed {
			if s.outranks(rule, n.embedded.rule) {
				n.embedded = by
			}
		} else if s.outranks(rule, n.carried.rule) {
			n.carried = by
			s.want(target, by)
			if n.cooked {
				queue = append(queue, target)
			}
		}
	}
	return queue
}

func (s *solver) collect() {
	s.Members = make([]string, 0, len(s.nodes))
	for id := range s.nodes {
		if s.nodes[id].member {
			s.Members = append(s.Members, s.assets[id].name)
		}
	}
	slices.Sort(s.Members)
}
