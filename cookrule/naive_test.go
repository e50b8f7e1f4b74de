package cookrule

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

// naive solves as the rules are worded: it walks from each including rule in turn, highest first, and stops at whatever
// is excluded at that priority or above. It returns the members, and whether any needs what is excluded.
func naive(p Problem, g graph) (members []string, fails bool) {
	level := slices.Index(p.Levels, p.Level)
	exclusion := func(asset string) int {
		top := math.MinInt
		for _, r := range p.Rules {
			if r.Exclude != "" && slices.Index(p.Levels, r.Exclude) <= level && slices.Contains(r.Assets, asset) {
				top = max(top, r.Priority)
			}
		}
		return top
	}
	const unmanaged = math.MinInt + 1
	cooked, allowed := map[string]bool{}, map[string]bool{}
	var walk func(asset string, priority int, seen map[string]bool)
	walk = func(asset string, priority int, seen map[string]bool) {
		if seen[asset] || exclusion(asset) >= priority && !cooked[asset] {
			return
		}
		seen[asset], cooked[asset] = true, true
		for _, edge := range g[asset] {
			if edge.Kind != Embed {
				walk(edge.Target, priority, seen)
			} else if exclusion(edge.Target) < priority {
				allowed[edge.Target] = true
			}
		}
	}
	including := slices.DeleteFunc(slices.Clone(p.Rules), func(r Rule) bool { return r.Include == "" || slices.Index(p.Levels, r.Include) < level })
	slices.SortFunc(including, func(a, b Rule) int { return b.Priority - a.Priority })
	for _, r := range including {
		for _, asset := range r.Assets {
			if r.Recursive {
				walk(asset, r.Priority, map[string]bool{})
			} else if exclusion(asset) < r.Priority {
				cooked[asset] = true
			}
		}
	}
	for _, asset := range slices.Collect(maps.Keys(cooked)) {
		walk(asset, unmanaged, map[string]bool{})
	}
	for asset := range cooked {
		for _, edge := range g[asset] {
			fails = fails || !cooked[edge.Target] && (edge.Kind == Hard || edge.Kind == Embed && !allowed[edge.Target])
		}
	}
	for _, r := range including {
		for _, asset := range r.Assets {
			fails = fails || exclusion(asset) == r.Priority && !cooked[asset]
		}
	}
	return slices.Sorted(maps.Keys(cooked)), fails
}

func randomProblem(random *rand.Rand) (Problem, graph) {
	size := 2 + random.IntN(14)
	asset := func() string { return fmt.Sprint("a", random.IntN(size)) }
	g := graph{}
	for range random.IntN(2 * size) {
		from := asset()
		g[from] = append(g[from], Edge{Target: asset(), Kind: Kind(random.IntN(3))})
	}
	p := g.problem(nil)
	p.Levels, p.Chunks = []string{"a", "b", "c"}, testChunks
	p.Level = p.Levels[random.IntN(3)]
	for i := range 1 + random.IntN(6) {
		include := random.IntN(4)
		exclude := include + random.IntN(4-include)
		r := Rule{Label: fmt.Sprint("r", i), Include: []string{"", "a", "b", "c"}[include], Exclude: []string{"a", "b", "c", ""}[exclude],
			Priority: random.IntN(4) - 1, Recursive: random.IntN(4) > 0, Chunk: []string{"", "", "one", "two", "both"}[random.IntN(5)]}
		for range 1 + random.IntN(3) {
			r.Assets = append(r.Assets, asset())
		}
		p.Rules = append(p.Rules, r)
	}
	return p, g
}

func TestAgainstNaiveSolver(t *testing.T) {
	for seed := range uint64(5000) {
		random := rand.New(rand.NewPCG(seed, 0))
		p, g := randomProblem(random)
		var asked []string
		counting := p
		counting.Edges = func(assets []string) [][]Edge { asked = append(asked, assets...); return p.Edges(assets) }
		s := Solve(counting)
		members, fails := naive(p, g)
		slices.Sort(asked)
		if !slices.Equal(s.Members, members) || !slices.Equal(asked, members) || fails != (len(s.Errors) > 0) {
			t.Fatalf("seed %d: members %v, asked about %v, want %v; want failure %v, got %s", seed, s.Members, asked, members, fails, texts(s.Errors))
		}
		checkChunks(t, seed, s, g)

		shuffled := p
		shuffled.Rules = slices.Clone(p.Rules)
		random.Shuffle(len(p.Rules), func(i, j int) { shuffled.Rules[i], shuffled.Rules[j] = shuffled.Rules[j], shuffled.Rules[i] })
		if describe(s) != describe(Solve(shuffled)) {
			t.Fatalf("seed %d: the order of the rules shows", seed)
		}

		p.Targets = []string{"a0", "a1"}
		part := Solve(p)
		for _, asset := range part.Members {
			if s.Excluded(asset) {
				t.Fatalf("seed %d: targets ship %s, which the whole set excludes", seed, asset)
			}
		}
		checkChunks(t, seed, part, g)
	}
}

func describe(s *Set) string {
	text := texts(s.Errors) + texts(s.Warnings) + fmt.Sprint(s.Dropped)
	for i := range 16 {
		text += s.Why(fmt.Sprint("a", i)).String()
	}
	return text
}

// checkChunks checks that each member has chunks, none below another, and that each chunk can load what it holds.
func checkChunks(t *testing.T, seed uint64, s *Set, g graph) {
	t.Helper()
	ancestors := map[string][]string{"one": {MainChunk}, "two": {MainChunk}, "both": {MainChunk, "one", "two"}}
	for _, asset := range s.Members {
		if len(s.Chunks(asset)) == 0 {
			t.Fatalf("seed %d: %s has no chunk", seed, asset)
		}
		for _, chunk := range s.Chunks(asset) {
			above := func(other string) bool { return slices.Contains(ancestors[chunk], other) }
			if slices.ContainsFunc(s.Chunks(asset), above) {
				t.Fatalf("seed %d: %s is in %v", seed, asset, s.Chunks(asset))
			}
			for _, edge := range g[asset] {
				if held := s.Chunks(edge.Target); edge.Kind == Hard && s.Has(edge.Target) && !slices.Contains(held, chunk) && !slices.ContainsFunc(held, above) {
					t.Fatalf("seed %d: %s in %s needs %s in %v", seed, asset, chunk, edge.Target, held)
				}
			}
		}
	}
}
