package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/spf13/cobra"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/rules"
	"github.com/galley/galley/starlark"
)

func (a *app) fmtCommand() *cobra.Command {
	var check bool
	command := &cobra.Command{
		Use:   "fmt [files or folders]",
		Short: "Lay out BUILD, .star and PROJECT.galley files in the standard way, and list those that changed",
		RunE:  func(command *cobra.Command, paths []string) error { return a.format(command.Context(), paths, check) },
	}
	command.Flags().BoolVar(&check, "check", false, "change nothing, and fail if a file would change")
	return command
}

// fmtResult is what fmt prints with --json.
type fmtResult struct {
	OK      bool      `json:"ok"`
	Changed []string  `json:"changed"`
	Errors  []message `json:"errors"`
}

func (a *app) format(ctx context.Context, paths []string, check bool) error {
	files, err := a.buildFiles(ctx, paths)
	errs := []error{err}
	var changed []string
	for _, file := range files {
		before, err := os.ReadFile(file)
		after := before
		if err == nil {
			after, err = starlark.Format(a.shown(file), before)
		}
		if err == nil && !bytes.Equal(before, after) {
			if changed = append(changed, a.shown(file)); !check {
				err = replaceFile(file, after)
			}
		}
		errs = append(errs, err)
	}
	if check && changed != nil {
		errs = append(errs, &diag.Error{Message: count(len(changed), "file") + " would be laid out differently", Help: "run galley fmt"})
	}
	if err = errors.Join(errs...); a.json {
		return errors.Join(err, printJSON(a.stdout, fmtResult{err == nil, changed, messages(errorTexts(err))}))
	}
	return errors.Join(err, a.printLines(changed))
}

// buildFiles returns the files that were named, and the Starlark files of the project under the folders that were. With
// no path it takes the whole project.
func (a *app) buildFiles(ctx context.Context, paths []string) (files []string, err error) {
	var folders []string
	for _, path := range paths {
		if info, err := os.Stat(a.path(path)); err != nil {
			return nil, fmt.Errorf("%s does not exist", path)
		} else if info.IsDir() {
			folders = append(folders, a.path(path))
		} else {
			files = append(files, a.path(path))
		}
	}
	if len(paths) > 0 && folders == nil {
		return files, nil
	}
	root, err := rules.FindRoot(a.dir)
	if err != nil {
		return nil, err
	}
	if folders == nil {
		folders = []string{root}
	}
	ignore := []string{rules.CookedFolder}
	// Files are laid out even while PROJECT.galley does not evaluate.
	_ = a.withEngine(func(engine *rules.Engine) error {
		project, err := engine.Project(ctx)
		if err == nil {
			ignore = append(ignore, project.Ignore...)
		}
		return err
	})
	for _, folder := range folders {
		err = errors.Join(err, filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || path == folder {
				return err
			}
			inside, _ := filepath.Rel(root, path) // both are absolute
			ignored := func(pattern string) bool {
				return doublestar.MatchUnvalidated(pattern, names.Normal(filepath.ToSlash(inside)))
			}
			skipped := strings.HasPrefix(entry.Name(), ".") || slices.ContainsFunc(ignore, ignored)
			if skipped && entry.IsDir() {
				return fs.SkipDir
			} else if !skipped && !entry.IsDir() && isStarlark(path) {
				files = append(files, path)
			}
			return nil
		}))
	}
	return files, err
}

func isStarlark(path string) bool {
	name := filepath.Base(path)
	if name == "BUILD" { // beside a BUILD.galley it is another tool's
		_, err := os.Stat(path + ".galley")
		return err != nil
	}
	return name == "BUILD.galley" || name == rules.ProjectFile || names.Ext(name) == ".star"
}
