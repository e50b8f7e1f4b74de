package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/galley/galley/rules"
)

const projectTemplate = `# This file marks the root of the project. It may stay as it is, or say more:
#
# project(
#     levels = ["development", "production"],
#     profiles = [profile("web", budget = "25MB")],
#     ignore = ["raw/**"],
# )
`

const buildTemplate = `# Every file here ships as it is, with whatever it references.
cook_rule(name = "all", assets = ["//..."], rule = ALWAYS_COOK)

# To optimise models, give them a pipeline ("galley passes" lists the passes):
#
# assets(name = "models", srcs = glob(["**/*.gltf", "**/*.glb"]), pipeline = "prune, dedup, weld")
#
# To keep a folder out of "galley cook --level production":
#
# cook_rule(name = "debug", assets = ["//debug/..."], rule = PRODUCTION_NEVER_COOK, priority = 2)
`

func (a *app) initCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "init",
		Short: "Write PROJECT.galley and a BUILD file that cooks this folder as it stands",
		Args:  cobra.NoArgs,
		RunE:  func(*cobra.Command, []string) error { return a.initProject() },
	}
}

func (a *app) initProject() error {
	exists := func(name string) bool { _, err := os.Lstat(filepath.Join(a.dir, name)); return err == nil }
	if exists(rules.ProjectFile) {
		return fmt.Errorf("%s already has a %s", a.dir, rules.ProjectFile)
	}
	build := "BUILD"
	if exists(build) || exists("build") { // another tool's file, or a folder that it would clash with on some systems
		build = "BUILD.galley"
	}
	if outer, err := rules.FindRoot(a.dir); err == nil {
		a.printWarnings([]string{fmt.Sprintf("this folder becomes a project of its own, so the one in %s will no longer ship its files", outer)})
	}
	if exists(rules.CookedFolder) {
		a.printWarnings([]string{fmt.Sprintf("Galley keeps %s/ for its outputs, so the files in it will not ship\n"+
			"  help: if they are content, rename the folder", rules.CookedFolder)})
	}
	written := []string{rules.ProjectFile}
	err := os.WriteFile(filepath.Join(a.dir, rules.ProjectFile), []byte(projectTemplate), 0o666)
	if !exists("BUILD.galley") {
		written, err = append(written, build), errors.Join(err, os.WriteFile(filepath.Join(a.dir, build), []byte(buildTemplate), 0o666))
	}
	if err != nil {
		return err
	}
	err = a.printWritten(written...)
	a.notef("next: galley cook")
	return err
}

// printWritten tells which of the user's files a command wrote.
func (a *app) printWritten(files ...string) error {
	if a.json {
		return printJSON(a.stdout, map[string][]string{"written": files})
	}
	for _, file := range files {
		a.notef("wrote %s", file)
	}
	return nil
}
