// Package starlark is the BUILD language: it evaluates PROJECT.galley, BUILD and .star files into plain declarations,
// and runs the passes, scanners and systems that are written in them.
//
// It promises that an evaluation depends only on its source and on what it asked its host, that it asks for the level
// and profile only to resolve a select, that a script's digest changes whenever its behaviour could, and that every
// script stops: at a step limit, or when its context ends.
package starlark

import (
	"bytes"
	"context"
	"embed"
	"errors"
	"fmt"
	"maps"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/sniff"
	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/rules/lang"
)

// defaultSteps takes a few seconds to reach. A BUILD file of 100,000 declarations needs a hundredth of it.
const defaultSteps = 300_000_000

// New returns the BUILD language.
func New() lang.Language { return language{steps: defaultSteps} }

type language struct{ steps uint64 }

// A library is an evaluated .star file.
type library struct {
	path     string
	globals  starlark.StringDict
	code     map[string]fileCode
	warnings []*diag.Error
}

func (l *library) Path() string { return l.path }

// An evaluation is one run of one file.
type evaluation struct {
	language
	ctx      context.Context
	host     lang.Host
	folder   string
	thread   *starlark.Thread
	code     map[string]fileCode // of this file and of all that it loads, by path
	warnings []*diag.Error

	project  *decl.Project // what the host answered, once asked
	config   *decl.Config
	settings *projectSettings // set for PROJECT.galley
	pkg      *packageBuilder  // set for a BUILD file
}

const evaluationKey = "evaluation"

func (l language) begin(ctx context.Context, path string, host lang.Host) *evaluation {
	return &evaluation{language: l, ctx: ctx, host: host, folder: names.Folder(path), code: map[string]fileCode{}}
}

func (l language) Project(ctx context.Context, source []byte, host lang.Host) (*decl.Project, error) {
	e := l.begin(ctx, projectFile, host)
	e.settings = &projectSettings{Project: decl.Project{Levels: []string{"development", "production"}}}
	if _, err := e.run(projectFile, source); err != nil {
		return nil, err
	}
	return &e.settings.Project, nil
}

func (l language) Library(ctx context.Context, path string, source []byte, host lang.Host) (lang.Library, error) {
	e := l.begin(ctx, path, host)
	globals, err := e.run(path, source)
	if err == nil {
		err = freeze(valuesOf(globals)...)
	}
	if err != nil {
		return nil, err
	}
	return &library{path, globals, e.code, e.warnings}, nil
}

func (l language) Package(ctx context.Context, path string, source []byte, host lang.Host) (*decl.Package, lang.Scripts, error) {
	e := l.begin(ctx, path, host)
	e.pkg = &packageBuilder{declared: map[string]int{}, scripts: &scripts{language: l, folder: e.folder, byLabel: map[string]*scripted{}}}
	globals, err := e.run(path, source)
	if err == nil {
		err = e.sealScripts(globals)
	}
	if err != nil {
		if len(e.pkg.targets) == 0 && ctx.Err() == nil {
			err = explainForeign(path, source, err)
		}
		return nil, nil, err
	}
	return &decl.Package{Targets: e.pkg.targets, Warnings: e.warnings}, e.pkg.scripts, nil
}

func parse(path string, source []byte) (*syntax.File, error) {
	if sniff.IsUTF16(source) {
		return nil, &diag.Error{Pos: diag.Pos{File: path}, Message: "the file is UTF-16 text", Help: "save it as UTF-8"}
	}
	options := &syntax.FileOptions{Set: true, While: true, TopLevelControl: true, GlobalReassign: true, Recursion: true}
	file, err := options.Parse(path, sniff.TrimMark(source), 0)
	err = explain(err)
	if problem, ok := errors.AsType[*diag.Error](err); ok && strings.HasSuffix(problem.Message, "not an identifier") && bytes.Contains(source, []byte(".load")) {
		problem.Help = "load is a keyword of Starlark; a system writes ctx.load_asset(path) and fed.loads"
	}
	return file, err
}

func (e *evaluation) run(path string, source []byte) (starlark.StringDict, error) {
	file, err := parse(path, source)
	if err != nil {
		return nil, err
	}
	program, err := starlark.FileProgram(file, predeclared().Has)
	if err != nil {
		return nil, explain(err)
	}
	if bytes.Contains(source, []byte("def")) || bytes.Contains(source, []byte("lambda")) {
		e.code[path] = readCode(file)
	}
	var globals starlark.StringDict
	err = execute(e.ctx, e.steps, func(thread *starlark.Thread) (err error) {
		e.thread = thread
		thread.SetLocal(evaluationKey, e)
		thread.Load = e.load
		thread.Print = func(thread *starlark.Thread, text string) {
			e.warnings = append(e.warnings, &diag.Error{Pos: position(thread.CallFrame(1).Pos), Message: "print: " + text})
		}
		globals, err = program.Init(thread, predeclared())
		return err
	})
	return globals, err
}

// execute runs Starlark code on a thread of its own, which stops after some steps or when the context ends.
func execute(ctx context.Context, steps uint64, body func(*starlark.Thread) error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	thread := &starlark.Thread{Print: func(*starlark.Thread, string) {}}
	thread.SetMaxExecutionSteps(steps)
	defer context.AfterFunc(ctx, func() { thread.Cancel("interrupted") })()
	err := body(thread)
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case thread.ExecutionSteps() >= steps:
		return stepLimitError(err, steps)
	}
	return explain(err)
}

//go:embed bundled/*.star
var bundled embed.FS

const bundledPrefix = "@galley//"

func (e *evaluation) load(_ *starlark.Thread, module string) (starlark.StringDict, error) {
	loaded, err := e.library(module)
	if err != nil {
		return nil, err
	}
	maps.Copy(e.code, loaded.code)
	e.warnings = append(e.warnings, loaded.warnings...)
	return loaded.globals, nil
}

func (e *evaluation) library(module string) (*library, error) {
	if name, ok := strings.CutPrefix(module, bundledPrefix); ok {
		name = strings.TrimPrefix(name, ":")
		source, err := bundled.ReadFile("bundled/" + name)
		if err != nil {
			return nil, &diag.Error{Message: "there is no bundled library " + module, Help: "the recipes are in " + bundledPrefix + "tools.star"}
		}
		loaded, err := e.Library(e.ctx, bundledPrefix+name, source, e.host)
		if err != nil {
			return nil, err
		}
		return loaded.(*library), nil
	}
	path, err := names.Resolve(e.folder, module)
	if err == nil && names.IsLabel(path) {
		path, err = names.Path(names.SplitLabel(path))
	}
	if err != nil {
		return nil, err
	}
	if names.Ext(path) != ".star" || strings.HasPrefix(module, "@") {
		return nil, &diag.Error{Message: fmt.Sprintf("%q is not a .star file of this project", module),
			Help: `write it like load("//tools:defs.star", "name")`}
	}
	loaded, err := e.host.Load(path)
	if err != nil {
		return nil, hostError{err}
	}
	return loaded.(*library), nil
}

func (e *evaluation) askProject() (*decl.Project, error) {
	if e.project == nil {
		project, err := e.host.Project()
		if err != nil {
			return nil, hostError{err}
		}
		e.project = project
	}
	return e.project, nil
}

func (e *evaluation) askConfig() (decl.Config, error) {
	if e.config == nil {
		config, err := e.host.Config()
		if err != nil {
			return config, hostError{err}
		}
		e.config = &config
	}
	return *e.config, nil
}
