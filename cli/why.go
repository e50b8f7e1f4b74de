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
	name, err := a.name(args[0])
	if err != nil {
		return err
	}
	var answers []cookrule.Why
	var failure error
	if err := a.inspect(command, nil, func(view *rules.View) error {
		assets, err := view.Resolve(name)
		answers, failure = nil, view.Err
		for _, asset := range assets {
			answers = append(answers, view.Set.Why(asset))
		}
		return err
	}); err != nil {
		return err
	}
	// The question is often asked because a cook fails, so that does not stop the answer.
	if problems := errorTexts(failure); problems != nil {
		a.printWarnings([]string{"a cook would fail with " + count(len(problems), "error") + ", so the answer may be incomplete"})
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
