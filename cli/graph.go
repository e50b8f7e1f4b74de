package cli

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/rules"
)

type graphOptions struct {
	format string
	users  bool
}

// An assetGraph is what graph prints with --json. Both lists are sorted.
type assetGraph struct {
	Nodes []graphNode `json:"nodes"`
	Edges []graphEdge `json:"edges"`
}

type graphNode struct {
	Asset   string           `json:"asset"`
	Verdict cookrule.Verdict `json:"verdict"`
}

type graphEdge struct {
	From string `json:"from"`
	To   string `json:"to"`
	Kind string `json:"kind"`
	Via  string `json:"via,omitempty"`
}

func (a *app) graphCommand() *cobra.Command {
	var options graphOptions
	command := &cobra.Command{
		Use:               "graph [ASSET]",
		Short:             "Print the references of the cook set, or those that lead from one asset",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: a.completeTargets,
		RunE:              func(command *cobra.Command, args []string) error { return a.graph(command, args, options) },
	}
	command.Flags().StringVar(&options.format, "format", "dot", "dot, mermaid or json")
	command.Flags().BoolVar(&options.users, "users", false, "follow references backwards, to all that needs the asset")
	return command
}

func (a *app) graph(command *cobra.Command, args []string, options graphOptions) error {
	if !slices.Contains([]string{"dot", "mermaid", "json"}, options.format) {
		return usagef("--format is %q; it must be dot, mermaid or json", options.format)
	}
	var g assetGraph
	if err := a.ask(command, args, func(view *rules.View, start []string) error {
		if len(args) == 0 {
			start = view.Set.Members
		}
		g = walkGraph(view.Set, start, options.users)
		return nil
	}); err != nil {
		return err
	}
	switch {
	case a.json || options.format == "json":
		return printJSON(a.stdout, g)
	case options.format == "mermaid":
		return a.printLines(g.mermaid())
	}
	return a.printLines(g.dot())
}

func walkGraph(set *cookrule.Set, start []string, backwards bool) (g assetGraph) {
	seen := map[string]bool{}
	visit := func(asset string) {
		if !seen[asset] {
			verdict, _ := set.Verdict(asset)
			seen[asset], g.Nodes = true, append(g.Nodes, graphNode{asset, verdict})
		}
	}
	for _, asset := range start {
		visit(asset)
	}
	for i := 0; i < len(g.Nodes); i++ {
		asset := g.Nodes[i].Asset
		if backwards {
			for _, use := range set.Users(asset) {
				g.Edges = append(g.Edges, graphEdge{use.User, asset, use.Kind.String(), use.Via})
				visit(use.User)
			}
			continue
		}
		for _, edge := range set.Edges(asset) {
			g.Edges = append(g.Edges, graphEdge{asset, edge.Target, edge.Kind.String(), edge.Via})
			visit(edge.Target)
		}
	}
	slices.SortFunc(g.Nodes, func(a, b graphNode) int { return strings.Compare(a.Asset, b.Asset) })
	slices.SortStableFunc(g.Edges, func(a, b graphEdge) int { return slices.Compare([]string{a.From, a.To}, []string{b.From, b.To}) })
	return g
}

func (g assetGraph) dot() []string {
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "&", "&amp;").Replace
	nodeStyles := map[cookrule.Verdict]string{cookrule.Embedded: " [style=dotted]", cookrule.Excluded: " [color=red]", cookrule.Unreached: " [color=gray]"}
	edgeStyles := map[string]string{cookrule.Soft.String(): " [style=dashed]", cookrule.Embed.String(): " [style=bold]"}
	lines := []string{"digraph galley {", "  rankdir=LR;", "  node [shape=box];"}
	for _, n := range g.Nodes {
		lines = append(lines, fmt.Sprintf(`  "%s"%s;`, escape(n.Asset), nodeStyles[n.Verdict]))
	}
	for _, e := range g.Edges {
		lines = append(lines, fmt.Sprintf(`  "%s" -> "%s"%s;`, escape(e.From), escape(e.To), edgeStyles[e.Kind]))
	}
	return append(lines, "}")
}

// mermaidText spells as a character code whatever Mermaid could take for markup.
func mermaidText(text string) string {
	var b strings.Builder
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("/.:-_ ", r) {
			b.WriteRune(r)
		} else {
			fmt.Fprintf(&b, "#%d;", r)
		}
	}
	return b.String()
}

func (g assetGraph) mermaid() []string {
	arrows := map[string]string{cookrule.Hard.String(): "-->", cookrule.Soft.String(): "-.->", cookrule.Embed.String(): "==>"}
	lines, ids := []string{"flowchart LR"}, map[string]int{}
	for i, n := range g.Nodes {
		line := fmt.Sprintf(`  n%d["%s"]`, i, mermaidText(n.Asset))
		if ids[n.Asset] = i; n.Verdict != cookrule.Included {
			line += ":::" + string(n.Verdict)
		}
		lines = append(lines, line)
	}
	for _, e := range g.Edges {
		lines = append(lines, fmt.Sprintf("  n%d %s n%d", ids[e.From], arrows[e.Kind], ids[e.To]))
	}
	return append(lines, "  classDef embedded stroke-dasharray:3", "  classDef excluded stroke:red", "  classDef unreached stroke:gray")
}
