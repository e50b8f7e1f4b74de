package cookrule

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
)

// A Why explains what became of one asset.
type Why struct {
	Asset   string  `json:"asset"`
	Level   string  `json:"level"`
	Verdict Verdict `json:"verdict"`
	Ships   bool    `json:"ships"`
	// Root is where Chain starts: a rule with its line, or the command line.
	Root string `json:"root,omitempty"`
	// Chain leads from a root to the asset. An excluded asset has one when something wanted it.
	Chain  []Hop    `json:"chain"`
	Rules  []Say    `json:"rules"` // in descending priority
	Chunks []string `json:"chunks,omitempty"`
}

// A Hop is one asset of a chain, with the edge that leads to it. The first has none.
type Hop struct {
	Asset string `json:"asset"`
	Kind  string `json:"kind,omitempty"` // as Kind prints
	Via   string `json:"via,omitempty"`
}

// A Say is what one rule has to do with an asset.
type Say struct {
	Rule     string   `json:"rule"`
	Pos      diag.Pos `json:"position,omitzero"`
	Priority int      `json:"priority"`
	Direct   bool     `json:"direct"`
	Effect   string   `json:"effect"`  // "include", "exclude" or "none", at this level
	Decides  bool     `json:"decides"` // it is the rule that the verdict comes from
	Chunk    string   `json:"chunk,omitempty"`
}

// Why explains any asset, whether it ships or not.
func (s *Set) Why(asset string) Why {
	id, _ := s.find(asset)
	verdict, decider := s.Verdict(asset)
	why := Why{Asset: asset, Level: s.level, Verdict: verdict, Ships: verdict == Included, Chunks: s.Chunks(asset)}
	if n := &s.nodes[id]; n.wanted && verdict != Embedded {
		why.Root, why.Chain = s.chain(id, s.reason(id), math.MaxInt)
	} else if n.embedded.from != noAsset {
		why.Root, why.Chain = s.chain(id, n.embedded, math.MaxInt)
	}
	above := s.above(id)
	reaches := func(id assetID) bool { return above[id] }
	for _, rule := range s.rules[1:] {
		direct := slices.Contains(rule.listed, id) || rule.excludes && listsFolderOf(rule.Rule, asset)
		if !direct && !slices.Contains(rule.soft, id) &&
			(!rule.Recursive || !slices.ContainsFunc(rule.listed, reaches) && !slices.ContainsFunc(rule.soft, reaches)) {
			continue
		}
		say := Say{rule.Label, rule.Pos, rule.Priority, direct, "none", rule.Rule == decider, rule.Chunk}
		if rule.includes {
			say.Effect = "include"
		} else if rule.excludes && direct {
			say.Effect = "exclude"
		}
		why.Rules = append(why.Rules, say)
	}
	return why
}

// WantedBy returns the last edge of the chain that Why gives, at no cost. A root has none.
func (s *Set) WantedBy(asset string) (Use, bool) {
	id, _ := s.find(asset)
	by := s.nodes[id].embedded
	if verdict, _ := s.Verdict(asset); s.nodes[id].wanted && verdict != Embedded {
		by = s.reason(id)
	}
	if by.from == noAsset {
		return Use{}, false
	}
	return Use{s.assets[by.from].name, s.edge(by).Kind, s.edge(by).Via}, true
}

func listsFolderOf(rule *Rule, asset string) bool {
	return !names.IsLabel(asset) && slices.ContainsFunc(rule.Folders, func(folder string) bool {
		return names.Under(asset, strings.TrimSuffix(folder, "/"))
	})
}

// above marks the members from which an asset is reached. Only the last edge may be an embedding.
func (s *Set) above(id assetID) []bool {
	marked := make([]bool, len(s.nodes))
	for queue := []assetID{id}; len(queue) > 0; queue = queue[1:] {
		for _, by := range s.usersOf(queue[0]) {
			if !marked[by.from] && (queue[0] == id || s.edge(by).Kind != Embed) {
				marked[by.from] = true
				queue = append(queue, by.from)
			}
		}
	}
	return marked
}

// chain returns the root and the hops of the chain that ends in a link to an asset. Of a chain with more hops than
// limit it returns the last, after one that is an ellipsis.
func (s *Set) chain(id assetID, by link, limit int) (root string, hops []Hop) {
	for by.from != noAsset && len(hops) < limit {
		edge := s.edge(by)
		hops = append(hops, Hop{s.assets[id].name, edge.Kind.String(), edge.Via})
		// A priority comes the whole way from one recursive rule, whatever else lists the assets on the way.
		if id = by.from; s.nodes[id].carried.rule != noRule {
			by = s.nodes[id].carried
		} else {
			by = s.nodes[id].found
		}
	}
	hops = append(hops, Hop{Asset: s.assets[id].name})
	if by.from != noAsset {
		hops = append(hops, Hop{Asset: "…"})
	}
	slices.Reverse(hops)
	if by.rule == noRule {
		return "the command line", hops
	}
	return s.rules[by.rule].String(), hops
}

// chainText spells a chain on one line.
func chainText(root string, hops []Hop) string {
	var b strings.Builder
	b.WriteString(root)
	for _, hop := range hops {
		if hop.Via != "" {
			b.WriteString(" → " + hop.Via)
		}
		b.WriteString(" → " + hop.Asset)
		if hop.Kind == Soft.String() {
			b.WriteString(" (soft)")
		}
	}
	return b.String()
}

// String returns the explanation as lines of text, with no newline after the last.
func (w Why) String() string {
	var b strings.Builder
	switch w.Verdict {
	case Included:
		fmt.Fprintf(&b, "%s ships in %s", w.Asset, w.Level)
	case Embedded:
		fmt.Fprintf(&b, "%s is embedded in %s in %s; its own file does not ship", w.Asset, w.Chain[len(w.Chain)-2].Asset, w.Level)
	case Excluded:
		fmt.Fprintf(&b, "%s is excluded from %s", w.Asset, w.Level)
	default:
		fmt.Fprintf(&b, "%s does not ship in %s: no rule makes it a root, and nothing that ships references it", w.Asset, w.Level)
	}
	if len(w.Chain) > 0 {
		b.WriteString("\n  " + chainText(w.Root, w.Chain))
	}
	for _, say := range w.Rules {
		fmt.Fprintf(&b, "\n  %s %s", &Rule{Label: say.Rule, Pos: say.Pos}, say.text(w))
	}
	if len(w.Chunks) > 0 && !slices.Equal(w.Chunks, onlyMain[:]) {
		b.WriteString("\n  chunks: " + strings.Join(w.Chunks, ", "))
	}
	return b.String()
}

func (s Say) text(w Why) string {
	var text string
	switch {
	case s.Effect == "exclude":
		text = fmt.Sprintf("excludes it, at priority %d", s.Priority)
	case s.Effect == "include" && s.Direct:
		text = fmt.Sprintf("includes it directly, at priority %d", s.Priority)
	case s.Effect == "include":
		text = fmt.Sprintf("includes it indirectly, at priority %d", s.Priority)
	case s.Direct:
		text = "lists it, but neither includes nor excludes it in " + w.Level
	default:
		text = "reaches it, but neither includes nor excludes it in " + w.Level
	}
	if s.Effect == "exclude" && w.Verdict != Excluded || s.Effect == "include" && w.Verdict == Excluded {
		text += ", and is overruled"
	}
	if s.Chunk != "" {
		text += fmt.Sprintf("; it names the chunk %q", s.Chunk)
	}
	return text
}
