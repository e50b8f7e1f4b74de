package cli

import (
	"github.com/spf13/cobra"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/rules"
)

func (a *app) whyCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "why ASSET",
		Short:             "Say why an asset ships or does not",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: a.completeTargets,
		RunE:              a.why,
	}
}

func (a *app) why(command *cobra.Command, args []string) error {
	var answers []cookrule.Why
	err := a.ask(command, args, func(view *rules.View, assets []string) error {
		answers = nil
		for _, asset := range assets {
			answers = append(answers, view.Set.Why(asset))
		}
		return nil
	})
	if err != nil {
		return err
	}
	for _, answer := range answers {
		if a.json {
			err = printJSON(a.stdout, answer)
		} else {
			err = a.printLines([]string{answer.String()})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
