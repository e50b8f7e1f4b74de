package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/pack"
	"github.com/galley/galley/rules"
	"github.com/galley/galley/rules/decl"
)

type packOptions struct {
	since  string
	verify bool
}

// packResult is what pack prints with --json.
type packResult struct {
	OK       bool        `json:"ok"`
	Level    string      `json:"level"`
	Profile  string      `json:"profile"`
	Out      string      `json:"out"`
	Packs    []pack.Pack `json:"packs"`
	Ran      []rules.Ran `json:"ran"`
	Warnings []message   `json:"warnings"`
	Errors   []message   `json:"errors"`
}

func (a *app) packCommand() *cobra.Command {
	var options packOptions
	command := &cobra.Command{
		Use:   "pack",
		Short: "Cook the whole set, and write a zip file for each chunk",
		Long:  "Cook the whole set, and write a zip file for each chunk, in cooked/packs/<profile>-<level> or in --out.",
		Args:  cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			var result packResult
			err := a.withEngine(func(engine *rules.Engine) error { return a.pack(command.Context(), engine, options, &result) })
			return a.printPacks(result, options, err)
		},
	}
	command.Flags().StringVar(&options.since, "since", "", "write patches against the release that this `manifest` describes")
	command.Flags().BoolVar(&options.verify, "verify", false, "write nothing: check the packs against the manifest of the last cook")
	return command
}

func (a *app) pack(ctx context.Context, engine *rules.Engine, options packOptions, result *packResult) (err error) {
	var release pack.Release
	if options.since != "" { // before the cook, which may replace that very file
		if release.Since, err = a.readManifest(options.since); err != nil {
			return err
		}
	}
	var config decl.Config
	if options.verify {
		if config, _, err = engine.Config(ctx, a.config); err != nil {
			return err
		}
		release.Folder = filepath.Join(engine.Root(), rules.CookedFolder, config.String())
	} else {
		outcome, err := a.cookForPacks(ctx, engine)
		config, release.Folder = outcome.Config, outcome.Out
		result.Level, result.Profile, result.Ran, result.Warnings = config.Level, config.Profile, outcome.Ran, messages(outcome.Warnings)
		if a.printWarnings(outcome.Warnings); err != nil {
			return err
		}
	}
	dir := cmp.Or(a.out, filepath.Join(engine.Root(), rules.CookedFolder, "packs", config.String()))
	result.Level, result.Profile, result.Out = config.Level, config.Profile, a.shown(dir)
	switch release.Manifest, err = manifest.Read(filepath.Join(release.Folder, manifest.Name)); {
	case errors.Is(err, fs.ErrNotExist):
		return &diag.Error{Message: fmt.Sprintf("%s has no manifest to check packs against", a.shown(release.Folder)), Help: "run galley pack first"}
	case err != nil:
		return err
	case release.Manifest.Level != config.Level || release.Manifest.Profile != config.Profile:
		return &diag.Error{Message: fmt.Sprintf("%s holds a cook of another level or profile", a.shown(release.Folder)), Help: "run galley pack again"}
	case options.verify:
		result.Packs, err = pack.Verify(ctx, dir, release)
	case a.noCache:
		result.Packs, err = pack.Write(ctx, dir, release, nil, a.jobs)
	default:
		result.Packs, err = pack.Write(ctx, dir, release, engine.Store(), a.jobs)
		err = errors.Join(err, engine.Store().Flush(engine.Root()))
	}
	return err
}

// cookForPacks cooks into the usual folder, since --out is where the packs go. The outcome is never nil.
func (a *app) cookForPacks(ctx context.Context, engine *rules.Engine) (*rules.Outcome, error) {
	request, err := a.request(nil)
	if err == nil && a.out != "" {
		if err = a.checkPacksFolder(engine.Root()); err == nil {
			err = engine.ReservePacks(a.out)
		}
	}
	if err != nil {
		return &rules.Outcome{Config: a.config}, err
	}
	progress := a.newProgress()
	defer progress.finish()
	request.Out, request.Observer = "", progress
	outcome, err := engine.Cook(ctx, request)
	if a.trace != "" {
		err = errors.Join(err, writeTrace(a.trace, outcome.Ran))
	}
	return outcome, err
}

// checkPacksFolder keeps packs, which may be of another level, out of an output folder. It also keeps a folder of
// content, and any exclusions in it, from silently leaving the project by becoming one of packs.
func (a *app) checkPacksFolder(root string) error {
	entries, _ := os.ReadDir(a.out)
	if slices.ContainsFunc(entries, func(e os.DirEntry) bool { return e.Name() == manifest.Name }) {
		return usagef("%s holds a cook; give --out a folder of its own for the packs", a.shown(a.out))
	}
	isMark := func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), rules.StateFolder+"-") }
	if !amongContent(root, a.out) || slices.ContainsFunc(entries, isMark) {
		return nil
	}
	for _, entry := range entries {
		if name := entry.Name(); name[0] != '.' && names.Ext(name) != ".zip" {
			return usagef("%s holds %s, which would no longer be an asset; give --out a folder of its own for the packs", a.shown(a.out), name)
		}
	}
	return nil
}

// amongContent reports whether a path lies in the project, below its root, where globs and trees reach.
func amongContent(root, path string) bool {
	if folder, err := filepath.EvalSymlinks(filepath.Dir(path)); err == nil {
		path = filepath.Join(folder, filepath.Base(path))
	}
	inside, err := filepath.Rel(root, path)
	inside = "/" + filepath.ToSlash(inside) + "/"
	return err == nil && !strings.Contains(inside, "/.") && !strings.HasPrefix(inside, "/"+rules.CookedFolder+"/")
}

func (a *app) printPacks(result packResult, options packOptions, err error) error {
	if a.json {
		result.OK, result.Errors = err == nil, messages(errorTexts(err))
		return errors.Join(err, printJSON(a.stdout, result))
	}
	if err != nil || a.quiet {
		return err
	}
	var lines []string
	for _, p := range result.Packs {
		line := fmt.Sprintf("%s/%s: %s", result.Out, p.File, count(p.Files, "file"))
		if options.since != "" {
			line += fmt.Sprintf(", %d removed", p.Removed)
		}
		if line += ", " + diag.Size(p.Size); options.verify {
			line += ", verified"
		} else if !p.Written {
			line += ", unchanged"
		}
		lines = append(lines, line)
	}
	if lines == nil {
		lines = []string{"nothing has changed, so there is no patch"}
	}
	return a.printLines(lines)
}
