package cli

import (
	"github.com/spf13/cobra"

	"github.com/galley/galley/manifest"
	"github.com/galley/galley/rules"
)

func (a *app) lsCommand() *cobra.Command {
	var unused bool
	var usersOf string
	command := &cobra.Command{
		Use:               "ls [targets]",
		Short:             "Print the cook set, an output path a line",
		ValidArgsFunction: a.completeTargets,
		RunE: func(command *cobra.Command, targets []string) error {
			switch {
			case unused:
				return a.listUnused(command, targets)
			case !command.Flags().Changed("users-of"):
				return a.listCookSet(command, targets)
			case len(targets) > 0:
				return usagef("--users-of takes one asset, and no targets")
			}
			return a.listUsers(command, usersOf)
		},
	}
	command.Flags().BoolVar(&unused, "unused", false, "print instead the assets that no rule lists and nothing shipped needs")
	command.Flags().StringVar(&usersOf, "users-of", "", "print instead the shipped assets that reference or embed this `asset`")
	command.MarkFlagsMutuallyExclusive("unused", "users-of")
	return command
}

func (a *app) listCookSet(command *cobra.Command, targets []string) error {
	var release *manifest.Manifest
	var warnings []string
	err := a.inspect(command, targets, func(view *rules.View) (err error) {
		if warnings = view.Warnings; view.Err != nil {
			return view.Err
		}
		release, err = view.Manifest()
		return err
	})
	if err = a.judge(warnings, err); err != nil {
		return err
	} else if a.json {
		return release.Write(a.stdout)
	}
	paths := make([]string, len(release.Files))
	for i, file := range release.Files {
		paths[i] = file.Path
	}
	return a.printLines(paths)
}

// judge prints warnings, and returns err, or an error for them under --strict.
func (a *app) judge(warnings []string, err error) error {
	if a.printWarnings(warnings); err == nil && a.strict && len(warnings) > 0 {
		return rules.ErrStrict
	}
	return err
}
