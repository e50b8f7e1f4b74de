package cookrule

import (
	"cmp"
	"slices"
)

// A setID is an index into chunking.sets. The empty set has 0.
type setID int32

// A chunkSet is some chunks, of which none descends from another. Assets share them.
type chunkSet struct {
	ids   []chunkID
	names []string // sorted; filled in at the end, for the sets that are still in use
}

type addition struct {
	set   setID
	chunk chunkID
}

// A chunking is the chunks of every member.
type chunking struct {
	*chunkTree
	of    []setID // by asset
	sets  []chunkSet
	added map[addition]setID
}

// add returns a set with one more chunk. That is the set itself when it holds the chunk or one of its ancestors.
func (c *chunking) add(set setID, chunk chunkID) setID {
	sum, known := c.added[addition{set, chunk}]
	if known {
		return sum
	}
	ids := c.sets[set].ids
	if sum = set; !slices.ContainsFunc(ids, func(held chunkID) bool { return c.within(chunk, held) }) {
		ids = slices.DeleteFunc(slices.Clone(ids), func(held chunkID) bool { return c.within(held, chunk) })
		sum = setID(len(c.sets))
		c.sets = append(c.sets, chunkSet{ids: append(ids, chunk)})
		c.added[addition{sum, chunk}] = sum
	}
	c.added[addition{set, chunk}] = sum
	return sum
}

// A claim is what the claims of one priority come to for an asset. Lower ones are turned away.
type claim struct {
	rank int32
	set  setID
}

// stake adds a chunk to a claim, and reports whether that changed it. Ranks come in descending order.
func (c *chunking) stake(on *claim, rank int32, chunk chunkID) bool {
	if rank < on.rank {
		return false
	}
	before := on.set
	*on = claim{rank, c.add(before, chunk)}
	return on.set != before
}

func (s *solver) assignChunks(declared []Chunk) {
	tree, errs := newChunkTree(declared, s.rules[1:])
	s.Errors = append(s.Errors, errs...)
	if len(tree.names) == 1 {
		return
	}
	c := &chunking{chunkTree: tree, of: make([]setID, len(s.nodes)), sets: []chunkSet{{}}, added: map[addition]setID{}}
	claims, holders := s.claimChunks(c)
	for id := range s.nodes {
		c.of[id] = claims[id].set
		if n := &s.nodes[id]; n.member && n.found.from == noAsset && c.of[id] == 0 {
			c.of[id] = c.add(0, 0) // named on the command line, and managed by no rule
			holders[0] = append(holders[0], assetID(id))
		}
	}
	// Ancestors go first, so that each chunk takes along only what it really holds.
	for chunk := range chunkID(len(holders)) {
		queue := slices.DeleteFunc(holders[chunk], func(id assetID) bool { return !slices.Contains(c.sets[c.of[id]].ids, chunk) })
		for ; len(queue) > 0; queue = queue[1:] {
			for e, target := range s.targetsOf(queue[0]) {
				// What no rule claims stays with whatever references it, so that a DLC's content stays out of the base.
				kind := s.nodes[queue[0]].edges[e].Kind
				if !s.nodes[target].member || kind == Embed || kind == Soft && claims[target].set != 0 {
					continue
				}
				if sum := c.add(c.of[target], chunk); sum != c.of[target] {
					c.of[target] = sum
					queue = append(queue, target)
				}
			}
		}
	}
	for _, id := range c.of {
		if set := &c.sets[id]; set.names == nil {
			for _, chunk := range set.ids {
				set.names = append(set.names, c.names[chunk])
			}
			slices.Sort(set.names)
		}
	}
	s.chunks = c
}

// claimChunks gives each member the chunks of its highest managers that name one. It also returns, for each chunk, the
// assets that it was given.
func (s *solver) claimChunks(c *chunking) (claims []claim, holders [][]assetID) {
	var claimants []*ranked
	listed := make([]bool, len(s.nodes))
	for r := 1; r < len(s.rules); r++ {
		if rule := &s.rules[r]; rule.includes || rule.Chunk != "" {
			claimants = append(claimants, rule)
			for _, id := range rule.listed {
				listed[id] = true
			}
		}
	}
	slices.SortStableFunc(claimants, func(a, b *ranked) int {
		return cmp.Or(cmp.Compare(b.rank, a.rank), cmp.Compare(c.ids[a.Chunk], c.ids[b.Chunk]))
	})
	claims, holders = make([]claim, len(s.nodes)), make([][]assetID, len(c.names))
	spread := make([]claim, len(s.nodes)) // the claims that have already gone on from each asset
	for _, rule := range claimants {
		chunk := c.ids[rule.Chunk]
		queue := slices.Clone(rule.listed)
		for _, id := range rule.soft {
			if !listed[id] {
				queue = append(queue, id)
			}
		}
		for ; len(queue) > 0; queue = queue[1:] {
			id := queue[0]
			if !s.nodes[id].member {
				continue
			}
			if c.stake(&claims[id], rule.rank, chunk) {
				holders[chunk] = append(holders[chunk], id)
			}
			if !rule.Recursive || !c.stake(&spread[id], rule.rank, chunk) {
				continue
			}
			for e, target := range s.targetsOf(id) {
				if kind := s.nodes[id].edges[e].Kind; kind == Hard || kind == Soft && !listed[target] {
					queue = append(queue, target)
				}
			}
		}
	}
	return claims, holders
}
