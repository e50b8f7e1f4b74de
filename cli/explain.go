package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/rules"
)

func (a *app) explainCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "explain",
		Short: "Say why each step of the last cook ran",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.withEngine(a.explain) },
	}
}

func (a *app) explain(engine *rules.Engine) error {
	explanations, err := engine.Explain()
	switch {
	case err != nil:
		return err
	case a.json:
		return printJSON(a.stdout, map[string][]rules.Explanation{"steps": explanations})
	case len(explanations) == 0:
		return a.printLines([]string{"the last cook ran no step"})
	}
	lines := make([]string, len(explanations))
	for i, e := range explanations {
		lines[i] = fmt.Sprintf("%s: %s ran because %s", e.Asset, e.Step, strings.Join(e.Reasons, "; "))
	}
	return a.printLines(lines)
}
