package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/galley/galley/manifest"
	"github.com/galley/galley/publish"
	"github.com/galley/galley/rules"
	"github.com/galley/galley/rules/decl"
)

func (a *app) cookCommand() *cobra.Command {
	var verify bool
	command := &cobra.Command{
		Use:               "cook [targets]",
		SuggestFor:        []string{"build", "make"},
		Short:             "Cook the level's cook set, or only some targets and what they reference",
		ValidArgsFunction: a.completeTargets,
		RunE: func(command *cobra.Command, targets []string) error {
			if done, err := a.delegate(command.Context()); done {
				return err
			}
			outcome := &rules.Outcome{Config: a.config}
			request, err := a.request(targets)
			if request.Verify, request.Reports = verify, a.json || a.verbose; err == nil {
				a.printWarnings(a.contentWarnings())
				outcome, err = a.cook(command.Context(), request)
			}
			return a.printOutcome(outcome, err)
		},
	}
	command.Flags().BoolVar(&verify, "verify", false, "run every step again, and fail on those whose bytes differ from the cached result")
	return command
}

// contentWarnings tells where what this cook writes would change which files are content, unseen.
func (a *app) contentWarnings() (warnings []string) {
	if a.out == "" && a.trace == "" {
		return nil
	}
	root, _ := rules.FindRoot(a.dir) // the cook reports that there is none
	root, _ = filepath.EvalSymlinks(root)
	if entries, _ := os.ReadDir(a.out); amongContent(root, a.out) && slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name()[0] != '.' }) &&
		!slices.ContainsFunc(entries, func(e os.DirEntry) bool { return publish.Marks(e.Name()) }) {
		warnings = append(warnings, fmt.Sprintf("%s becomes an output folder, so no cook will ship the files that are in it\n"+
			"  help: if they are content, delete its %s and the files that this lists", a.shown(a.out), manifest.Name))
	}
	if a.trace != "" && amongContent(root, a.trace) {
		warnings = append(warnings, fmt.Sprintf("the trace %s lies among the project's content, so a later cook may ship it, and the names in it\n"+
			"  help: write it under %s/, or outside the project", a.shown(a.trace), rules.CookedFolder))
	}
	return warnings
}

// cook runs a request and shows its progress. The outcome is never nil.
func (a *app) cook(ctx context.Context, request rules.Request) (*rules.Outcome, error) {
	progress := a.newProgress()
	defer progress.finish()
	request.Observer = progress
	outcome := &rules.Outcome{Config: request.Config}
	err := a.withEngine(func(engine *rules.Engine) (err error) {
		outcome, err = engine.Cook(ctx, request)
		return err
	})
	return outcome, err
}

// cookResult is what cook prints with --json.
type cookResult struct {
	OK       bool               `json:"ok"`
	Level    string             `json:"level"`
	Profile  string             `json:"profile"`
	Out      string             `json:"out"`
	Files    int                `json:"files"`
	Ran      []rules.Ran        `json:"ran"`
	Cached   int                `json:"cached"`
	Dropped  int                `json:"dropped_soft_refs"`
	Reports  []rules.StepReport `json:"reports"`
	Warnings []message          `json:"warnings"`
	Errors   []message          `json:"errors"`
}

// printOutcome prints what a cook did, and returns the error that the command should end with.
func (a *app) printOutcome(outcome *rules.Outcome, err error) error {
	if a.trace != "" {
		err = errors.Join(err, writeTrace(a.trace, outcome.Ran))
	}
	a.printWarnings(outcome.Warnings)
	if a.json {
		return errors.Join(err, printJSON(a.stdout, cookResult{
			OK: err == nil, Level: cmp.Or(outcome.Config.Level, "development"), Profile: cmp.Or(outcome.Config.Profile, decl.DefaultProfile),
			Out: a.shown(outcome.Out), Files: outcome.Files, Ran: outcome.Ran, Cached: outcome.Cached, Dropped: outcome.Dropped,
			Reports: outcome.Reports, Warnings: messages(outcome.Warnings), Errors: messages(errorTexts(err)),
		}))
	}
	for _, report := range outcome.Reports {
		a.notef("%s: %s", report.Asset, report.String())
	}
	if err != nil || a.quiet {
		return err
	}
	return a.printLines([]string{a.summary(outcome)})
}

func (a *app) summary(outcome *rules.Outcome) string {
	line := fmt.Sprintf("%s: %s; %s ran, %d cached; %d written, %d removed", a.shown(outcome.Out), count(outcome.Files, "file"),
		count(len(outcome.Ran), "step"), outcome.Cached, len(outcome.Changes.Written), len(outcome.Changes.Removed))
	if outcome.Dropped > 0 {
		line += "; " + count(outcome.Dropped, "soft reference") + " dropped"
	}
	return fmt.Sprintf("%s (%s)", line, outcome.Duration.Round(time.Millisecond))
}
