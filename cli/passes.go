package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/rules"
)

func (a *app) passesCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "passes [NAME]",
		Short: "List the passes, or show the options and contract of one",
		Args:  cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			registry, _ := a.registry()
			return registry.Names(), cobra.ShellCompDirectiveNoFileComp
		},
		RunE: func(command *cobra.Command, args []string) error { return a.describePasses(command.Context(), args) },
	}
}

// A passInfo is what passes prints with --json.
type passInfo struct {
	Name         string              `json:"name"`
	Doc          string              `json:"doc"`
	Options      []optionInfo        `json:"options"`
	Contract     map[string][]string `json:"contract"`
	Settings     []string            `json:"settings"`
	Approximates string              `json:"approximates"`
}

type optionInfo struct {
	Name     string      `json:"name"`
	Type     passes.Type `json:"type"`
	Default  string      `json:"default"`
	Doc      string      `json:"doc"`
	Choices  []string    `json:"choices,omitempty"`
	Required bool        `json:"required,omitzero"`
}

// allPasses returns those of this binary, then those of the project if there is one.
func (a *app) allPasses(ctx context.Context) (*passes.Registry, []*passes.Pass, error) {
	registry, err := a.registry()
	if err != nil {
		return nil, nil, err
	}
	var list []*passes.Pass
	for _, name := range registry.Names() {
		pass, _ := registry.Find(name)
		list = append(list, pass)
	}
	// A broken project is when the built-in passes get looked up, so it must not hide them.
	_ = a.withEngine(func(engine *rules.Engine) error {
		targets, err := engine.Targets(ctx, rules.Request{Config: a.config})
		for _, target := range targets {
			if pass := rules.DeclaredPass(target); pass != nil {
				if pass.Doc != "" {
					pass.Doc = strings.TrimSuffix(pass.Doc, ".") + ".\n"
				}
				pass.Doc += "Declared at " + target.Pos.Short() + "."
				list = append(list, pass)
			}
		}
		return err
	})
	return registry, list, nil
}

func (a *app) describePasses(ctx context.Context, args []string) error {
	registry, all, err := a.allPasses(ctx)
	if err != nil {
		return err
	}
	var infos []passInfo
	var lines []string
	for _, pass := range all {
		if len(args) == 0 {
			sentence, _, _ := strings.Cut(strings.ReplaceAll(pass.Doc, "\n", " "), ". ")
			infos, lines = append(infos, infoOf(pass)), append(lines, fmt.Sprintf("%-18s %s", pass.Name, strings.TrimSuffix(sentence, ".")))
		} else if label, _ := a.name(args[0]); pass.Name == args[0] || pass.Name == label {
			infos, lines = []passInfo{infoOf(pass)}, infoOf(pass).lines()
		}
	}
	if infos == nil {
		_, err := registry.Find(args[0])
		return rules.Usage(err)
	} else if a.json {
		return printJSON(a.stdout, map[string][]passInfo{"passes": infos})
	}
	return a.printLines(lines)
}

var contractTerms = [...]string{"requires", "provides", "removes", "modifies", "settles", "may"}

func infoOf(pass *passes.Pass) passInfo {
	info := passInfo{Name: pass.Name, Doc: pass.Doc, Settings: pass.Settings, Approximates: pass.Approximates, Contract: map[string][]string{}}
	for _, o := range pass.Options {
		info.Options = append(info.Options, optionInfo{o.Name, o.Type, o.Default, o.Doc, o.Choices, o.Required})
	}
	c := pass.Contract
	var may []string
	for i, allowed := range []bool{c.MayLackInputs, c.RemovesByLog, c.Despawns} {
		if allowed {
			may = append(may, []string{"lack inputs", "remove by log", "despawn"}[i])
		}
	}
	for i, list := range [][]string{c.Requires, c.Provides, c.Removes, c.Modifies, c.Settles, may} {
		info.Contract[contractTerms[i]] = list
	}
	return info
}

func (info passInfo) lines() []string {
	lines := []string{info.Name, "  " + strings.ReplaceAll(info.Doc, "\n", "\n  "), ""}
	for _, o := range info.Options {
		preset := "default " + cmp.Or(o.Default, "none")
		if o.Required {
			preset = "required"
		} else if o.Type == passes.Bool {
			preset = "default " + cmp.Or(o.Default, "false")
		}
		lines = append(lines, fmt.Sprintf("  option %s=%s (%s) %s", o.Name, cmp.Or(strings.Join(o.Choices, "|"), string(o.Type)), preset, o.Doc))
	}
	for _, term := range contractTerms {
		if list := info.Contract[term]; len(list) > 0 {
			lines = append(lines, fmt.Sprintf("  %s %s", term, strings.Join(list, ", ")))
		}
	}
	if len(info.Settings) > 0 {
		lines = append(lines, "  settings "+strings.Join(info.Settings, ", "))
	}
	return append(lines, "  approximates "+cmp.Or(info.Approximates, "nothing"))
}
