package rules

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/process"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/publish"
	"github.com/galley/galley/rules/decl"
)

// Project returns the project's settings.
func (e *Engine) Project(ctx context.Context) (project *decl.Project, err error) {
	err = e.serve(ctx, Request{}, &tally{}, func(s *session) error {
		return s.run(func(t task) (err error) { project, err = t.project(); return err })
	})
	return project, err
}

// Targets returns every target of the project. Those of assets() lack their srcs.
func (e *Engine) Targets(ctx context.Context, request Request) (targets []decl.Target, err error) {
	err = e.serve(ctx, request, &tally{}, func(s *session) error {
		return s.run(func(t task) (err error) { targets, err = t.allTargets(); return err })
	})
	return targets, err
}

// DeclaredPass returns the pass that a target declares, to describe it, or nil if it is none.
func DeclaredPass(target decl.Target) *passes.Pass {
	if target.CommandPass == nil && target.FilePass == nil && target.WorldPass == nil {
		return nil
	}
	return declaredPass(target)
}

func (t task) allTargets() ([]decl.Target, error) {
	c, err := t.catalog()
	if err != nil {
		return nil, err
	}
	var targets []decl.Target
	for _, folder := range c.Packages {
		declared, err := t.packageOf(folder)
		if err != nil {
			return nil, err
		}
		for name := range declared.Prefixed(targetPrefix) {
			target, err := t.target(names.Label(folder, name))
			if err != nil {
				return nil, err
			}
			targets = append(targets, target)
		}
	}
	return targets, nil
}

// Check makes every check that needs no cooking, at the request's level and profile. It returns the warnings, and
// how many targets there are.
func (e *Engine) Check(ctx context.Context, request Request) (warnings []string, count int, err error) {
	err = e.serve(ctx, request, &tally{}, func(s *session) error {
		return s.run(func(t task) error {
			targets, err := t.allTargets()
			if count = len(targets); err != nil {
				return err
			}
			_, declarationsErr := t.GetAll([]graph.Key{{Kind: declarationsKind}, {Kind: scannersKind}})
			targetsErr := t.Each(len(targets), func(i int) error { return at(targets[i].Pos, t.checkTarget(targets[i])) })
			warnings, err = t.checkRules()
			return errors.Join(declarationsErr, targetsErr, t.checkCycles(targets), err)
		})
	})
	return warnings, count, err
}

func (t task) checkTarget(target decl.Target) error {
	var refs decl.Refs
	var named []string
	var errs []error
	switch {
	case target.Assets != nil:
		refs = target.Assets.Refs
	case target.Asset != nil:
		refs, named = target.Asset.Refs, []string{target.Asset.Src}
	case target.World != nil:
		named = scenePaths(names.Folder(target.Label), target.World)
	case target.Command != nil:
		refs, named = target.Command.Refs, target.Command.Srcs
		errs = append(errs, t.checkProgram(target.Label, target.Command.Program, len(target.Command.Outs)))
		if !slices.ContainsFunc(named, func(name string) bool { return strings.HasPrefix(name, "//") }) {
			errs = append(errs, checkInputs(target.Label, target.Command.Program, named, target.Command.Outs))
		}
	case target.CommandPass != nil:
		errs = append(errs, t.checkProgram(target.Label, target.CommandPass.Program, 1),
			checkInputs(target.Label, target.CommandPass.Program, []string{"in"}, []string{"out"}))
	case target.Atlas != nil:
		named = target.Atlas.Srcs
	case target.CookRule != nil:
		named = target.CookRule.LoadedBy
	case target.Playtest != nil:
		named = slices.DeleteFunc([]string{target.Playtest.World, target.Playtest.Record}, func(name string) bool { return name == "" })
	}
	if target.Assets != nil || target.Asset != nil || target.World != nil || target.Pipeline != nil {
		_, err := t.pipeline(target.Label)
		errs = append(errs, err)
	}
	x := expansion{task: t, static: true}
	return errors.Join(append(errs, x.add(slices.Concat(named, refs.Hard, refs.Soft)))...)
}

// checkInputs checks a cmd against inputs whose number is known.
func checkInputs(label string, program decl.Program, ins, outs []string) error {
	vars := process.Vars{In: ins, Out: outs, Tool: make([]process.Tool, len(program.Tools)), Depfile: "depfile"}
	_, _, err := process.Expand(program.Argv, program.Shell, vars)
	return about(label, err)
}

func (t task) checkProgram(label string, program decl.Program, outs int) error {
	errs := []error{process.Check(program.Argv, program.Shell, outs, len(program.Tools), program.Depfile)}
	tools := slices.Clone(program.Tools)
	if name := projectProgram(names.Folder(label), program.Argv); name != "" {
		tools = append(tools, decl.Tool{Name: name})
	} else if len(program.Argv) > 0 && !strings.Contains(program.Argv[0], "$") &&
		!slices.ContainsFunc(tools, func(tool decl.Tool) bool { _, base := names.Split(tool.Name); return base == program.Argv[0] }) {
		tools = append(tools, decl.Tool{OnPath: program.Argv[0]})
	}
	for _, tool := range tools {
		if _, inProject, _ := t.entryAt(tool.Name); inProject || tool.OnPath == "" {
			errs = append(errs, (&expansion{task: t, static: true}).add([]string{tool.Name}))
		} else {
			_, err := t.tool(tool.OnPath, program.Install)
			errs = append(errs, err)
		}
	}
	c, err := t.catalog()
	if err != nil {
		return err
	}
	for _, name := range t.foldersAsTrees(slices.DeleteFunc(slices.Clone(program.MayRead), func(name string) bool { return c.outFolder(name) != "" })) {
		if folder, tree := names.Tree(name); !tree {
			errs = append(errs, (&expansion{task: t, static: true}).add([]string{name}))
		} else if c.outFolder(folder) == "" { // an empty folder will do
			errs = append(errs, t.checkFolder(folder))
		}
	}
	return about(label, errors.Join(errs...))
}

// checkCycles finds commands that wait for each other through the files and labels in their srcs.
func (t task) checkCycles(targets []decl.Target) error {
	c, err := t.catalog()
	if err != nil {
		return err
	}
	needs := map[string][]string{}
	for _, target := range targets {
		if target.Command == nil {
			continue
		}
		x := expansion{task: t, static: true}
		// A name that is wrong is reported with its target.
		_ = x.add(slices.DeleteFunc(slices.Clone(target.Command.Srcs), func(name string) bool { _, tree := names.Tree(name); return tree }))
		for _, path := range slices.Concat(x.assets, x.folders) {
			maker := c.outFolder(path)
			if maker == "" && !names.IsLabel(path) {
				e, _, _ := t.entryAt(path)
				maker = e.maker
			}
			if maker != "" {
				needs[target.Label] = append(needs[target.Label], maker)
			}
		}
	}
	var errs []error
	var visit func(chain []string, label string)
	visit = func(chain []string, label string) {
		if i := slices.Index(chain, label); i >= 0 {
			errs = append(errs, t.blame(label, fmt.Errorf("dependency cycle: %s → %s", strings.Join(chain[i:], " → "), label)))
			return
		}
		next := sortedSet(needs[label])
		delete(needs, label)
		for _, maker := range next {
			visit(append(chain, label), maker)
		}
	}
	for _, target := range targets {
		visit(nil, target.Label)
	}
	return errors.Join(errs...)
}

// checkRules checks the cook rules against each other, and the cooked paths of what they include outright.
func (t task) checkRules() ([]string, error) {
	c, err := t.catalog()
	if err != nil {
		return nil, err
	}
	book, err := t.rulebook(c, true)
	if err != nil {
		return nil, err
	}
	problems, doubts := cookrule.Check(book.Problem)
	listings := cookrule.List(book.Problem)
	var files []manifest.File
	for _, asset := range sortedSet(book.included()) {
		if verdict, _ := listings.Verdict(asset); verdict == cookrule.Included && c.outFolder(asset) == "" {
			if path, err := t.cookedPath(asset); err == nil { // the target's own check reports a failure
				files = append(files, manifest.File{Path: path, Asset: asset})
			}
		}
	}
	return slices.Concat(texts(c.Warnings), book.warnings, texts(doubts)), errors.Join(joinProblems(problems), publish.Collisions(files))
}

// scenePaths returns the files that a world's own declaration names.
func scenePaths(folder string, declared *decl.World) []string {
	var list []string
	add := func(text string) {
		if name, err := names.Resolve(folder, text); err == nil && text != "" {
			list = append(list, name)
		}
	}
	if declared.Src != "" {
		list = append(list, declared.Src)
	}
	for _, entity := range declared.Entities {
		fields, _ := world.Parse(entity.JSON) // the BUILD language wrote it
		add(fields.Get("model").Text())
		add(fields.Get("prefab").Text())
		fields.MapSymbols(func(symbol world.Symbol) world.JSON { add(symbol.Name); return "" })
	}
	return list
}
