package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/headless"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/rules"
)

type testOptions struct{ junit, record string }

func (a *app) testCommand() *cobra.Command {
	var options testOptions
	command := &cobra.Command{
		Use:               "test [playtests]",
		Short:             "Cook, then run playtests against what shipped",
		ValidArgsFunction: a.completeTargets,
		RunE: func(command *cobra.Command, targets []string) error {
			return a.test(command.Context(), targets, options)
		},
	}
	command.Flags().StringVar(&options.junit, "junit", "", "write the results to this `file`, as JUnit XML")
	command.Flags().StringVar(&options.record, "record", "", "write the run of one playtest to this `file`, as a record")
	return command
}

// testResult is what test prints with --json.
type testResult struct {
	OK       bool             `json:"ok"`
	Level    string           `json:"level"`
	Profile  string           `json:"profile"`
	Tests    []playtestResult `json:"tests"`
	Ran      []rules.Ran      `json:"ran"`
	Warnings []message        `json:"warnings"`
	Errors   []message        `json:"errors"`
}

type playtestResult struct {
	Label      string        `json:"label"`
	OK         bool          `json:"ok"`
	Cached     bool          `json:"cached"`
	Frames     int           `json:"frames"`
	PeakMemory int64         `json:"peak_memory"`
	Trace      digest.Digest `json:"trace"`
	Error      string        `json:"error,omitempty"`
}

func traceDigest(p rules.Played) digest.Digest { return digest.Of([]byte(strings.Join(p.Trace, "\n"))) }

func (a *app) test(ctx context.Context, targets []string, options testOptions) error {
	outcome := &rules.Outcome{Config: a.config}
	var played []rules.Played
	var root string
	request, err := a.request(targets)
	if err == nil {
		progress := a.newProgress()
		request.Observer = progress
		err = a.withEngine(func(engine *rules.Engine) (err error) {
			root = engine.Root()
			outcome, played, err = engine.Test(ctx, request)
			return err
		})
		progress.finish()
	}
	if err == nil && len(played) == 0 {
		err = &diag.Error{Message: "no BUILD file has a playtest", Help: `declare one, as in playtest(name = "smoke", record = "smoke.jsonl")`}
	}
	if options.junit != "" && amongContent(root, a.path(options.junit)) {
		outcome.Warnings = append(outcome.Warnings, fmt.Sprintf("%s lies among the project's content, so a later cook may ship it, and the names in it\n"+
			"  help: write it under %s/, or outside the project", options.junit, rules.CookedFolder))
	}
	a.printWarnings(outcome.Warnings)
	errs := []error{err}
	if options.junit != "" {
		errs = append(errs, writeJUnit(a.path(options.junit), outcome.Config.String(), played, err))
	}
	if a.trace != "" {
		errs = append(errs, writeTrace(a.trace, outcome.Ran))
	}
	if options.record != "" && len(played) > 1 {
		errs = append(errs, usagef("--record writes the run of one playtest, and %d ran; name one, such as %s", len(played), played[0].Label))
	} else if options.record != "" && len(played) == 1 && played[0].Record != nil {
		errs = append(errs, a.writeRecord(root, a.path(options.record), played[0]))
	}
	for _, p := range played {
		errs = append(errs, p.Err)
	}
	if err = errors.Join(errs...); !a.json {
		return errors.Join(err, a.printLines(a.playtestLines(played)))
	}
	result := testResult{OK: err == nil, Level: outcome.Config.Level, Profile: outcome.Config.Profile, Ran: outcome.Ran,
		Warnings: messages(outcome.Warnings), Errors: messages(errorTexts(err))}
	for _, p := range played {
		result.Tests = append(result.Tests,
			playtestResult{p.Label, p.Err == nil, p.Cached && p.Err == nil, p.Frames, p.PeakMemory, traceDigest(p), strings.Join(errorTexts(p.Err), "\n")})
	}
	return errors.Join(err, printJSON(a.stdout, result))
}

// writeRecord refuses to cut short the record that was played, which may be the only copy of someone's run.
func (a *app) writeRecord(root, path string, p rules.Played) error {
	old, _ := os.Stat(path)
	if source, err := os.Stat(filepath.Join(root, p.Source)); err == nil && os.SameFile(old, source) {
		data, _ := os.ReadFile(path)
		if whole, err := headless.ParseRecord(path, data); err == nil && len(whole.Frames) > p.Frames {
			return fmt.Errorf("%s is left as it is: the run ended after %d of its %d frames\n  help: give --record another file", a.shown(path), p.Frames, len(whole.Frames))
		}
	}
	return replaceFile(path, p.Record)
}

func (a *app) playtestLines(played []rules.Played) (lines []string) {
	for _, p := range played {
		line := fmt.Sprintf("ok    %s: %s, %d bytes at the peak, trace %.12s", p.Label, count(p.Frames, "frame"), p.PeakMemory, traceDigest(p))
		if p.Err != nil {
			line = "FAIL  " + p.Label
		} else if p.Cached {
			line += " (cached)"
		}
		lines = append(lines, line)
		for i := 0; i < len(p.Trace) && a.verbose; i++ {
			lines = append(lines, "  "+p.Trace[i])
		}
	}
	return lines
}
