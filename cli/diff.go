package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/rules"
	"github.com/galley/galley/rules/decl"
)

func (a *app) diffCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "diff [OLD [NEW]]",
		Short: "Compare two levels, profiles or manifests",
		Long: "Compare two releases, with the change in size. Each is a level, a profile, <profile>-<level>, a manifest, or a folder\n" +
			"that holds one. NEW is by default what galley cook would make. With neither, the lowest level is compared with the highest.",
		Args: cobra.MaximumNArgs(2),
		RunE: func(command *cobra.Command, sides []string) error { return a.diff(command.Context(), sides) },
	}
}

func (a *app) diff(ctx context.Context, sides []string) error {
	if len(sides) == 0 {
		project, err := a.declaredProject(ctx)
		if err != nil {
			return err
		}
		sides = []string{project.Levels[0], project.Levels[len(project.Levels)-1]}
	}
	sides = append(sides, "")
	before, err := a.releaseNamed(ctx, sides[0])
	if err != nil {
		return err
	}
	after, err := a.releaseNamed(ctx, sides[1])
	if err != nil {
		return err
	}
	difference := manifest.Diff(before, after)
	if a.json {
		return printJSON(a.stdout, difference)
	}
	return a.printLines(diffLines(difference))
}

func (a *app) declaredProject(ctx context.Context) (project *decl.Project, err error) {
	err = a.withEngine(func(engine *rules.Engine) (err error) { project, err = engine.Project(ctx); return err })
	return project, err
}

// readManifest reads a typed path: a manifest, or a folder that holds one.
func (a *app) readManifest(typed string) (*manifest.Manifest, error) {
	path := a.path(typed)
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		path = filepath.Join(path, manifest.Name)
	}
	return manifest.Read(path)
}

// releaseNamed takes a level or a profile before a path of the same name. The flags fill in what the name leaves open.
func (a *app) releaseNamed(ctx context.Context, typed string) (release *manifest.Manifest, err error) {
	configs := map[string]decl.Config{"": a.config}
	_, missing := os.Stat(a.path(typed))
	if !strings.ContainsAny(typed, `/\`) && filepath.Ext(typed) != ".json" {
		project, err := a.declaredProject(ctx)
		if err != nil && missing != nil {
			return nil, err
		} else if err == nil {
			addConfigs(configs, project, a.config)
		}
		if _, known := configs[typed]; !known && missing != nil {
			return nil, rules.Usage(&diag.Error{
				Message: fmt.Sprintf("%q is not a level, a profile or a manifest", typed),
				Help: cmp.Or(diag.DidYouMean(typed, slices.Concat(project.Levels, project.ProfileNames())),
					"the levels are "+strings.Join(project.Levels, ", ")),
			})
		}
	}
	config, known := configs[typed]
	if !known {
		return a.readManifest(typed)
	}
	err = a.withEngine(func(engine *rules.Engine) error {
		release, err = a.releaseAt(ctx, engine, config)
		return err
	})
	return release, err
}

func addConfigs(configs map[string]decl.Config, project *decl.Project, flags decl.Config) {
	for _, profile := range project.ProfileNames() {
		configs[profile] = decl.Config{Profile: profile, Level: flags.Level}
		for _, level := range project.Levels {
			config := decl.Config{Profile: profile, Level: level}
			configs[config.String()], configs[level] = config, decl.Config{Profile: flags.Profile, Level: level}
		}
	}
}

// releaseAt returns the manifest that a cook would write.
func (a *app) releaseAt(ctx context.Context, engine *rules.Engine, config decl.Config) (release *manifest.Manifest, err error) {
	err = a.view(ctx, engine, rules.Request{Config: config, Jobs: a.jobs}, func(view *rules.View) (err error) {
		if view.Err != nil {
			return view.Err
		}
		release, err = view.Manifest()
		return err
	})
	return release, err
}

func sizeChange(before, after int64) string {
	if after < before {
		return "-" + diag.Size(before-after)
	}
	return "+" + diag.Size(after-before)
}

func diffLines(d manifest.Difference) []string {
	var lines []string
	for _, c := range d.Added {
		lines = append(lines, fmt.Sprintf("added    %10s  %s", sizeChange(0, c.NewSize), c.Path))
	}
	for _, c := range d.Removed {
		lines = append(lines, fmt.Sprintf("removed  %10s  %s", "-"+diag.Size(c.OldSize), c.Path))
	}
	for _, c := range d.Changed {
		lines = append(lines, fmt.Sprintf("changed  %10s  %s", sizeChange(c.OldSize, c.NewSize), c.Path))
	}
	return append(lines, fmt.Sprintf("%d added, %d removed, %d changed, %d the same; %s → %s (%s)", len(d.Added), len(d.Removed),
		len(d.Changed), d.Same, diag.Size(d.OldSize), diag.Size(d.NewSize), sizeChange(d.OldSize, d.NewSize)))
}
