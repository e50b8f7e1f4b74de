package rules

import (
	"errors"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/cache/remote"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/process"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/rules/decl"
)

// An invocation is one run of an outside program, with everything about it looked up.
type invocation struct {
	task    task
	spec    process.Spec
	recipe  recipe
	vars    process.Vars
	inputs  []output
	tools   []tool
	embeds  []string
	version *versionCheck // nil without a version_cmd
	mayRead []source      // with a depfile: what it may read, and is keyed on only if it says so
}

// projectProgram returns the name of the project's file or target that an argument vector starts, or "".
func projectProgram(folder string, argv []string) string {
	if len(argv) == 0 || strings.Contains(argv[0], "$") || !strings.Contains(argv[0], "/") && !strings.HasPrefix(argv[0], ":") {
		return ""
	}
	name, _ := names.Resolve(folder, argv[0]) // an absolute path is no name
	return name
}

// invoke prepares a program of a BUILD file's folder. self is the label of the command, if it is one.
func (t task) invoke(self, folder string, program decl.Program, ins []output, outs []string) (*invocation, error) {
	v := &invocation{task: t, recipe: newRecipe("program"), inputs: ins, vars: process.Vars{Dir: folder, Out: outs},
		spec: process.Spec{Dir: folder, Outs: outs, Env: program.Env, PassEnv: program.PassEnv, Timeout: time.Duration(program.Timeout)}}
	for _, in := range ins {
		v.vars.In = append(v.vars.In, in.path)
	}
	if program.Depfile {
		v.spec.Depfile = names.Join(folder, ".galley-depfile")
		v.vars.Depfile = v.spec.Depfile
	}
	if err := v.findTools(program); err != nil {
		return nil, err
	}
	if err := v.findProgram(program); err != nil {
		return nil, err
	}
	if err := v.findReadable(self, program); err != nil {
		return nil, err
	}
	if program.VersionArgv != nil {
		var err error
		if v.version, err = t.version(folder, program); err != nil {
			return nil, err
		}
		v.recipe.add("what version_cmd prints", string(v.version.output))
	}
	v.recipe.addList("the command line", slices.Concat([]string{folder, v.spec.Shell, v.spec.Depfile}, v.spec.Argv))
	v.recipe.addList("the list of outs", outs)
	for _, name := range slices.Sorted(maps.Keys(program.Env)) {
		v.recipe.add("the variable "+name, program.Env[name])
	}
	for _, in := range v.inputs {
		v.recipe.addFile(in.path, in.file)
	}
	return v, nil
}

func (v *invocation) findTools(program decl.Program) error {
	var errs []error
	for _, wanted := range program.Tools {
		inProject := wanted.OnPath == ""
		if !inProject && wanted.Name != "" {
			var err error
			if _, inProject, err = v.task.entryAt(wanted.Name); err != nil {
				return err
			}
		}
		var name, place string
		if inProject {
			var err error
			place, err = v.addProjectTool(wanted.Name)
			errs, name = append(errs, err), path.Base(place)
			v.vars.Tool = append(v.vars.Tool, process.Tool{Name: name, Path: place})
		} else {
			name = filepath.Base(wanted.OnPath)
			found, err := v.addTool(wanted.OnPath, program.Install)
			errs, place = append(errs, err), found.disk
			v.vars.Tool = append(v.vars.Tool, process.Tool{Name: name})
		}
		if v.spec.Tools == nil {
			v.spec.Tools = map[string]string{}
		}
		if _, taken := v.spec.Tools[name]; !taken {
			v.spec.Tools[name] = place
			v.recipe.add("the tool", name)
		}
	}
	return errors.Join(errs...)
}

func (v *invocation) addTool(name, install string) (tool, error) {
	found, err := v.task.tool(name, install)
	v.tools = append(v.tools, found)
	v.recipe.addDigest("the program "+filepath.Base(name), found.identity)
	return found, err
}

// addProjectTool makes inputs of the files of a tool, and returns the path of the first. A tool's content is not taken
// to be in what it makes, so excluding it bars nothing.
func (v *invocation) addProjectTool(name string) (string, error) {
	files, _, err := v.task.inputsOf("", name)
	if err != nil {
		return "", err
	} else if len(files) == 0 {
		return "", errors.New("the tool " + name + " has no files")
	}
	files[0].executable = true // checkouts and archives lose the mode
	v.inputs = append(slices.Clip(v.inputs), files...)
	interpreter, err := v.task.interpreterOf(files[0].file)
	v.recipe.addDigest("the interpreter of "+files[0].path, interpreter)
	return files[0].path, err
}

func (v *invocation) findProgram(program decl.Program) (err error) {
	if v.spec.Argv, v.spec.Shell, err = process.Expand(program.Argv, program.Shell, v.vars); err != nil {
		return err
	} else if program.Argv == nil {
		return v.keyAbsolutePrograms(program.Shell)
	}
	start := v.spec.Argv[0]
	if name := projectProgram(v.spec.Dir, program.Argv); name != "" {
		v.spec.Program, err = v.addProjectTool(name)
	} else if _, declared := v.spec.Tools[start]; !declared && (filepath.IsAbs(start) || !strings.Contains(program.Argv[0], "$")) {
		var found tool
		found, err = v.addTool(start, program.Install)
		v.spec.Program = found.disk
	}
	return err
}

// keyAbsolutePrograms adds to the key each program that a shell command names by its absolute path, and so finds without PATH.
func (v *invocation) keyAbsolutePrograms(shell string) error {
	programs, err := v.task.absolutePrograms(shell)
	for _, program := range programs {
		if _, err := v.addTool(program, ""); err != nil {
			return err
		}
	}
	return err
}

func (v *invocation) findReadable(self string, program decl.Program) error {
	if program.MayRead == nil {
		return nil
	}
	sources, err := v.task.sourcesOf(self, v.task.foldersAsTrees(program.MayRead))
	if err != nil || program.Depfile {
		v.mayRead = sources
		return err
	}
	files, embeds, err := v.task.fetch(sources)
	v.inputs, v.embeds = append(slices.Clip(v.inputs), files...), embeds
	return err
}

// foldersAsTrees returns some names, with a tree for each that is a folder's path.
func (t task) foldersAsTrees(list []string) []string {
	list = slices.Clone(list)
	for i, name := range list {
		if !strings.HasPrefix(name, "//") {
			if e, _, _ := t.entryAt(name); name == "" || e.is(isFolder) {
				list[i] = "//" + names.Join(name, "...")
			}
		}
	}
	return list
}

// step returns the step that runs the program.
func (v *invocation) step(name string) step {
	return step{name: name, recipe: v.recipe, heavy: true, answer: v.answer, run: v.run}
}

func (v *invocation) readable(matches func(path string) bool) []source {
	return slices.DeleteFunc(slices.Clone(v.mayRead), func(s source) bool { return !matches(s.path) })
}

// answer knows the files that a depfile listed and, since a new file can hide one of those from a search, their
// namesakes.
func (v *invocation) answer(q question) (string, error) {
	if q.topic == askNamesakes {
		var paths []string
		for _, s := range v.readable(func(p string) bool { return path.Base(p) == q.name }) {
			paths = append(paths, s.path)
		}
		return strings.Join(paths, "\x00"), nil
	}
	files, _, err := v.task.fetch(v.readable(func(p string) bool { return p == q.name }))
	if len(files) == 0 || err != nil {
		return "", err
	}
	return string(files[0].digest[:]), nil
}

// listedBy returns those of the files that the program may read which a run of it said that it did.
func (v *invocation) listedBy(r *result) []source {
	return v.readable(func(p string) bool { return slices.Contains(r.asked, question{askFile, p}) })
}

// embedded returns the assets that the program read besides those that it was handed.
func (v *invocation) embedded(r *result) ([]string, error) {
	_, embeds, err := v.task.fetch(v.listedBy(r))
	return append(embeds, v.embeds...), err
}

func (v *invocation) run(cached *result) (*result, error) {
	t, spec, offered := v.task, v.spec, v.mayRead
	if cached != nil {
		offered = v.listedBy(cached)
	}
	extra, _, err := t.fetch(offered)
	if err != nil {
		return nil, err
	}
	taken := make(map[string]int, len(v.inputs)+len(extra))
	for _, in := range slices.Concat(v.inputs, extra) {
		if i, twice := taken[in.path]; twice {
			spec.Inputs[i].Executable = spec.Inputs[i].Executable || in.executable
			continue
		}
		taken[in.path] = len(spec.Inputs)
		input := process.Input{Path: in.path, Digest: in.digest, Size: in.size, Executable: in.executable}
		if in.disk != "" {
			input.Source = stamp.Join(t.root, in.disk)
		} else {
			input.Write = func(w io.Writer) error { return t.copyBlob(w, in.digest) }
		}
		spec.Inputs = append(spec.Inputs, input)
	}

	made := &result{}
	outcome, err := t.runProgram(spec, v.tools, v.version, made)
	if err != nil {
		return nil, err
	}
	made.log = outcome.Log
	for _, dep := range outcome.Deps {
		if slices.ContainsFunc(extra, func(o output) bool { return o.path == dep }) {
			made.asked = append(made.asked, question{askFile, dep}, question{askNamesakes, path.Base(dep)})
		}
	}
	return made, nil
}

// runProgram runs a program, stores the files that it makes, and lists them in made.
func (t task) runProgram(spec process.Spec, tools []tool, version *versionCheck, made *result) (process.Outcome, error) {
	vouch := func() (err error) {
		for _, program := range tools {
			err = errors.Join(err, t.vouch(program))
		}
		return err
	}
	if err := vouch(); err != nil {
		return process.Outcome{}, err
	}
	t.storeUsed.Store(true)
	if outcome, err := t.runOnFarm(spec, version, made); !errors.Is(err, remote.ErrLocal) {
		return outcome, err
	}
	t.downloadInputs(&spec)
	outcome, err := t.runner.Run(t.ctx, spec, func(out process.Output) error {
		d, size, err := t.store.PutFile(out.File)
		if err == nil && t.wary && !t.store.Sound(d) {
			_, _, err = t.store.PutFile(out.File)
		}
		made.files = append(made.files, output{names.Normal(out.Path), file{digest: d, size: size, executable: out.Executable}})
		return err
	})
	return outcome, errors.Join(err, vouch())
}

// A versionQuery is a version_cmd and all that it needs, so that the commands which share one run it once.
type versionQuery struct {
	Folder  string
	Program decl.Program
}

func (t task) version(folder string, program decl.Program) (*versionCheck, error) {
	query := versionQuery{folder, decl.Program{Argv: program.VersionArgv, Tools: program.Tools, Env: program.Env,
		PassEnv: program.PassEnv, Timeout: program.Timeout, Install: program.Install}}
	if argv := program.VersionArgv; len(argv) == 3 && argv[0] == "sh" && argv[1] == "-c" {
		query.Program.Argv, query.Program.Shell = nil, argv[2]
		if len(program.Argv) > 0 && !strings.ContainsAny(program.Argv[0], "/:$") {
			query.Program.Tools = append(slices.Clip(program.Tools), decl.Tool{OnPath: program.Argv[0]})
		}
	}
	name, err := json.Marshal(query, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	output, err := t.Get(graph.Key{Kind: versionKind, Name: string(name)})
	return &versionCheck{query, output}, err
}

// computeVersion runs a version_cmd in every cook: it exists for what no file's content shows.
func computeVersion(t task, name string) (graph.Value, error) {
	t.Volatile()
	var query versionQuery
	if err := json.Unmarshal([]byte(name), &query); err != nil {
		return graph.Value{}, err
	}
	v, err := t.invoke("", query.Folder, query.Program, nil, nil)
	if err != nil {
		return graph.Value{}, about("version_cmd", err)
	}
	made, err := v.run(nil)
	if err != nil {
		return graph.Value{}, about("version_cmd", err)
	}
	return graph.Value{Data: made.log}, nil
}
