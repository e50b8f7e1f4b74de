package cli

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/report"
	"github.com/galley/galley/rules"
)

func (a *app) reportCommand() *cobra.Command {
	var path string
	command := &cobra.Command{
		Use:   "report",
		Short: "Write a web page that shows what ships, how big it is, and why",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			return a.withEngine(func(engine *rules.Engine) error { return a.report(command.Context(), engine, a.path(path)) })
		},
	}
	command.Flags().StringVarP(&path, "output", "o", "", "the `file` to write (default cooked/report.html)")
	return command
}

func (a *app) report(ctx context.Context, engine *rules.Engine, path string) error {
	cooked := filepath.Join(engine.Root(), rules.CookedFolder)
	if path == "" {
		path = filepath.Join(cooked, "report.html")
		if err := rules.MakeIgnored(cooked); err != nil {
			return err
		}
	}
	if err := a.checkReportPath(path, cooked); err != nil {
		return err
	}
	if old, _ := os.ReadFile(path); amongContent(engine.Root(), path) && len(old) > 0 && !bytes.HasPrefix(old, []byte(report.Signature)) {
		return usagef("%s is a file of the project, and no earlier report; write the report somewhere else", a.shown(path))
	}
	page, err := a.reportPage(ctx, engine)
	if err == nil {
		err = os.MkdirAll(filepath.Dir(path), 0o777)
	}
	if err == nil {
		err = os.WriteFile(path, page, 0o666)
	}
	switch {
	case err != nil:
		return err
	case a.json:
		return printJSON(a.stdout, map[string]string{"report": a.shown(path)})
	case a.quiet:
		return nil
	}
	return a.printLines([]string{a.shown(path)})
}

// checkReportPath keeps the report, which names what is excluded, away from whatever ships.
func (a *app) checkReportPath(path, cooked string) error {
	if ext := names.Ext(path); ext != ".html" && ext != ".htm" {
		return usagef("%s cannot hold the report; give it a name that ends in .html", a.shown(path))
	}
	resolved, _ := filepath.EvalSymlinks(filepath.Dir(path))
	for _, folder := range []string{filepath.Dir(path), resolved} {
		for ; filepath.IsAbs(folder) && folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
			willBeOne := folder == a.out || filepath.Dir(folder) == cooked && strings.Contains(filepath.Base(folder), "-")
			if _, err := os.Stat(filepath.Join(folder, manifest.Name)); err == nil || willBeOne {
				return usagef("%s is an output folder, and the report names assets that must not ship; write it somewhere else", a.shown(folder))
			} else if _, err := os.Stat(filepath.Join(folder, rules.ProjectFile)); err == nil {
				break
			}
		}
	}
	return nil
}

// reportPage compares the lowest level with the highest, and any other with the lowest. The other level comes first,
// so that the snapshot is left at the one that the user works in.
func (a *app) reportPage(ctx context.Context, engine *rules.Engine) ([]byte, error) {
	config, levels, err := engine.Config(ctx, a.config)
	if err != nil {
		return nil, err
	}
	compared := config
	if compared.Level = levels[0]; compared == config {
		compared.Level = levels[len(levels)-1]
	}
	var other *manifest.Manifest
	var otherErr, failure error
	if compared != config {
		other, otherErr = a.releaseAt(ctx, engine, compared)
	}
	timeline, _ := engine.Timeline() // a report is worth having without one

	var page bytes.Buffer
	err = a.view(ctx, engine, rules.Request{Config: config, Jobs: a.jobs}, func(view *rules.View) error {
		data, err := view.Survey(timeline, other)
		if failure = view.Err; err != nil {
			return err
		}
		if data.Error = strings.Join(errorTexts(failure), "\n\n"); compared != config {
			data.OtherLevel, data.OtherError = compared.Level, strings.Join(errorTexts(otherErr), "\n\n")
		}
		page.Reset()
		return report.Write(&page, data)
	})
	a.warnIncomplete(failure)
	return page.Bytes(), err
}
