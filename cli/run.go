package cli

import (
	"cmp"
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/rules"
	"github.com/galley/galley/rules/decl"
)

func (a *app) runCommand() *cobra.Command {
	var out, text string
	command := &cobra.Command{
		Use:     "run FILE -o OUT --passes TEXT",
		Short:   "Take one file through a pipeline, with no project",
		Example: `  galley run chair.gltf -o chair.glb --passes "prune, weld, resize-textures{max=512}"`,
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			return a.runFile(command.Context(), a.path(args[0]), a.path(out), text)
		},
	}
	command.Flags().StringVarP(&out, "output", "o", "", "the `file` to write, which needs no other")
	command.Flags().StringVar(&text, "passes", "", "the pipeline, as `text`")
	_ = command.MarkFlagRequired("output") // it was declared above
	return command
}

// runResult is what run prints with --json.
type runResult struct {
	Out     string           `json:"out"`
	Size    int              `json:"size"`
	Reports []*passes.Report `json:"reports"`
}

func (a *app) runFile(ctx context.Context, in, out, text string) error {
	registry, err := a.registry()
	if err != nil {
		return err
	}
	steps, err := registry.Steps(text)
	if err != nil {
		return rules.Usage(err)
	}
	config := decl.Config{Level: cmp.Or(a.config.Level, "development"), Profile: cmp.Or(a.config.Profile, decl.DefaultProfile)}
	data, cooked, reports, err := rules.RunFile(ctx, in, steps, config)
	if err != nil {
		return err
	}
	spelled := func(name string) string { return strings.Replace(names.Ext(name), ".jpeg", ".jpg", 1) }
	if spelled(out) != spelled(cooked) {
		return usagef("the result is a %s file, so it cannot be written as %s", names.Ext(cooked), a.shown(out))
	}
	var warnings []string
	for _, report := range reports {
		for _, warning := range report.Warnings {
			warnings = append(warnings, warning.Error())
		}
		if a.verbose {
			a.notef("%s", report)
		}
	}
	if err := a.judge(warnings, nil); err != nil {
		return err
	}
	if err := replaceFile(out, data); err != nil {
		return err
	} else if a.json {
		return printJSON(a.stdout, runResult{a.shown(out), len(data), reports})
	}
	a.notef("wrote %s (%s)", a.shown(out), count(len(data), "byte"))
	return nil
}
