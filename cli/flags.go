package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/cache/remote"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/builtin"
	"github.com/galley/galley/rules"
	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/starlark"
)

// flags are those that all commands share. After settle, every path is absolute.
type flags struct {
	dir, out, cacheDir, trace  string
	config                     decl.Config
	remote                     remote.Settings
	jobs                       int
	noCache, keepGoing, strict bool
	json, quiet, verbose       bool
}

func (a *app) declare(root *cobra.Command) {
	set := root.PersistentFlags()
	set.StringVarP(&a.dir, "directory", "C", "", "run as if started in this `folder`")
	set.StringVar(&a.config.Level, "level", "", "the `level` to cook (default the lowest, usually development)")
	set.StringVar(&a.config.Profile, "profile", "", "the `profile` to cook for (default default)")
	set.IntVarP(&a.jobs, "jobs", "j", 0, "how many steps run at once (default one more than there are processors)")
	set.StringVar(&a.out, "out", "", "the output `folder` (default cooked/<profile>-<level>)")
	set.StringVar(&a.cacheDir, "cache-dir", "", "the store's `folder` (default $GALLEY_CACHE_DIR, or galley in the user's cache folder)")
	set.BoolVar(&a.noCache, "no-cache", false, "use and keep no cached result")
	set.BoolVarP(&a.keepGoing, "keep-going", "k", false, "publish what succeeds, even if something fails")
	set.BoolVar(&a.strict, "strict", false, "make warnings fail")
	set.BoolVar(&a.json, "json", false, "print the result as JSON")
	set.StringVar(&a.trace, "trace", "", "write the steps of a cook to this `file`, as a Chrome trace")
	set.BoolVarP(&a.quiet, "quiet", "q", false, "print only results, warnings and errors")
	set.BoolVarP(&a.verbose, "verbose", "v", false, "also print each pass's report")
	a.declareRemote(set)
	a.completeFlags(root)
}

func (a *app) settle() (err error) {
	if a.jobs < 0 {
		return fmt.Errorf("--jobs is %d; it must be 1 or more", a.jobs)
	}
	if a.dir, err = filepath.Abs(a.dir); err != nil {
		return err
	}
	if !isFolder(a.dir) {
		return fmt.Errorf("%s is not a folder", a.dir)
	}
	a.out, a.trace, a.cacheDir = a.path(a.out), a.path(a.trace), a.path(cmp.Or(a.cacheDir, os.Getenv("GALLEY_CACHE_DIR")))
	for _, folder := range []string{a.out, a.cacheDir} {
		if info, err := os.Stat(folder); err == nil && !info.IsDir() {
			return fmt.Errorf("%s is a file, where Galley needs a folder to write in", a.shown(folder))
		}
	}
	if filepath.Base(a.out) == rules.StateFolder {
		return fmt.Errorf("%s holds Galley's own state; choose another folder for --out", a.shown(a.out))
	}
	return nil
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// path makes a path of the command line absolute.
func (a *app) path(given string) string {
	if given == "" {
		return ""
	} else if filepath.IsAbs(given) {
		return filepath.Clean(given)
	}
	return filepath.Join(a.dir, given)
}

// shown returns a path as the user would type it.
func (a *app) shown(path string) string {
	if relative, err := filepath.Rel(a.dir, path); err == nil && filepath.IsLocal(relative) {
		return filepath.ToSlash(relative)
	}
	return path
}

// storeFolder returns where the store is.
func (a *app) storeFolder() (string, error) {
	if a.cacheDir != "" {
		return a.cacheDir, nil
	}
	folder, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("there is nowhere to keep the store: %w\n  help: set GALLEY_CACHE_DIR, or pass --cache-dir", err)
	}
	return filepath.Join(folder, "galley"), nil
}

func (a *app) registry() (*passes.Registry, error) {
	registry := builtin.Registry()
	return registry, registry.Add(a.studio...)
}

// engineOptions describes the engine of the project that holds the working folder.
func (a *app) engineOptions() (options rules.Options, err error) {
	options = rules.Options{NoCache: a.noCache, Resident: a.resident, Language: starlark.New()}
	for _, pass := range a.studio {
		options.Studio = append(options.Studio, pass.Name)
	}
	if options.Root, err = rules.FindRoot(a.dir); err != nil {
		return options, err
	}
	if !a.noCache {
		if options.CacheDir, err = a.storeFolder(); err != nil {
			return options, err
		}
	}
	options.Passes, err = a.registry()
	return options, err
}

// withEngine opens the engine for the length of a call.
func (a *app) withEngine(use func(*rules.Engine) error) error {
	options, err := a.engineOptions()
	if err != nil {
		return err
	}
	engine, err := rules.Open(options)
	if err != nil {
		return err
	}
	return errors.Join(use(engine), engine.Close())
}

// request returns what the flags ask for, for the targets that the user typed.
func (a *app) request(targets []string) (rules.Request, error) {
	request := rules.Request{Config: a.config, Out: a.out, Jobs: a.jobs, KeepGoing: a.keepGoing, Strict: a.strict, Remote: a.remote}
	for _, typed := range targets {
		name, err := a.name(typed)
		if err != nil {
			return request, err
		}
		request.Targets = append(request.Targets, name)
	}
	return request, nil
}

// name turns a typed path, folder, label or tree into a name. It is relative to the working folder.
func (a *app) name(typed string) (string, error) {
	root, err := rules.FindRoot(a.dir)
	if err != nil {
		return "", err
	}
	folder, _ := filepath.Rel(root, a.dir) // the root is above the working folder
	if filepath.IsAbs(typed) && !strings.HasPrefix(typed, "//") {
		if typed, err = filepath.Rel(a.dir, typed); err != nil {
			return "", rules.Usage(err)
		}
	}
	name, err := names.Resolve(strings.TrimPrefix(names.Normal(filepath.ToSlash(filepath.Clean("/"+folder))), "/"), typed)
	if err != nil {
		return "", rules.Usage(err)
	}
	// A name is composed, and the folder's on disk may not be.
	if !strings.HasPrefix(name, "//") && (isFolder(filepath.Join(root, name)) || isFolder(a.path(typed))) {
		return "//" + names.Join(name, "..."), nil
	}
	return name, nil
}

// inspect hands the cook set of some typed targets, or the whole one, to look, which should print nothing.
func (a *app) inspect(command *cobra.Command, targets []string, look func(*rules.View) error) error {
	request, err := a.request(targets)
	if err != nil {
		return err
	}
	return a.withEngine(func(engine *rules.Engine) error { return a.view(command.Context(), engine, request, look) })
}
