package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/rules"
	"github.com/galley/galley/rules/decl"
)

// complete asks the project for completions. Whatever goes wrong means that there are none.
func (a *app) complete(list func(*rules.Engine) ([]string, error)) (found []string) {
	if a.settle() == nil {
		_ = a.withEngine(func(engine *rules.Engine) (err error) { found, err = list(engine); return err })
	}
	return found
}

func (a *app) completeFlags(root *cobra.Command) {
	for flag, choices := range map[string]func(*decl.Project) []string{
		"level":   func(p *decl.Project) []string { return p.Levels },
		"profile": (*decl.Project).ProfileNames,
	} {
		_ = root.RegisterFlagCompletionFunc(flag, func(command *cobra.Command, _ []string, _ string) ([]string, cobra.ShellCompDirective) {
			return a.complete(func(engine *rules.Engine) ([]string, error) {
				project, err := engine.Project(command.Context())
				if err != nil {
					return nil, err
				}
				return choices(project), nil
			}), cobra.ShellCompDirectiveNoFileComp
		})
	}
}

// completeTargets offers labels, and leaves paths to the shell.
func (a *app) completeTargets(command *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	if typed != "" && typed[0] != '/' && typed[0] != ':' {
		return nil, cobra.ShellCompDirectiveDefault
	}
	return a.complete(func(engine *rules.Engine) ([]string, error) {
		targets, err := engine.Targets(command.Context(), rules.Request{Config: a.config})
		here, _ := a.name(":")
		var labels []string
		for _, t := range targets {
			label := t.Label
			if name, local := strings.CutPrefix(label, here); local && strings.HasPrefix(typed, ":") {
				label = ":" + name
			}
			if strings.HasPrefix(label, typed) && (t.Assets != nil || t.Asset != nil || t.Command != nil || t.World != nil || t.Atlas != nil || t.Playtest != nil) {
				labels = append(labels, label)
			}
		}
		return labels, err
	}), cobra.ShellCompDirectiveDefault
}
