package cli

import (
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/galley/galley/rules"
	"github.com/galley/galley/rules/decl"
)

func (a *app) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check",
		Short: "Make every check that needs no cooking, at every level and profile unless one is chosen",
		Args:  cobra.NoArgs,
		RunE:  func(command *cobra.Command, _ []string) error { return a.check(command.Context()) },
	}
}

// checkResult is what check prints with --json.
type checkResult struct {
	OK       bool      `json:"ok"`
	Targets  int       `json:"targets"`
	Warnings []message `json:"warnings"`
	Errors   []message `json:"errors"`
}

func (a *app) check(ctx context.Context) error {
	var warnings []string
	var targets int
	err := a.withEngine(func(engine *rules.Engine) error {
		project, err := engine.Project(ctx)
		if err != nil {
			return err
		}
		chosen := func(given string, all []string) []string {
			if given != "" {
				return []string{given}
			}
			return slices.Clone(all)
		}
		// The usual configuration comes last, so that the next cook finds the snapshot as it needs it.
		for _, profile := range slices.Backward(chosen(a.config.Profile, project.ProfileNames())) {
			for _, level := range slices.Backward(chosen(a.config.Level, project.Levels)) {
				found, n, checkErr := engine.Check(ctx, rules.Request{Config: decl.Config{Level: level, Profile: profile}, Jobs: a.jobs, Out: a.out})
				warnings, targets, err = append(warnings, found...), max(targets, n), errors.Join(err, checkErr)
			}
		}
		return err
	})
	slices.Sort(warnings)
	warnings = slices.Compact(warnings)
	if err = a.judge(warnings, err); a.json {
		return errors.Join(err, printJSON(a.stdout, checkResult{err == nil, targets, messages(warnings), messages(errorTexts(err))}))
	} else if err != nil || a.quiet {
		return err
	}
	return a.printLines([]string{count(targets, "target") + " checked, with no error"})
}
