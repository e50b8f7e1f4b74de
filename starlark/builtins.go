package starlark

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	starlarkjson "go.starlark.net/lib/json"
	starlarkmath "go.starlark.net/lib/math"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/sniff"
	"github.com/galley/galley/rules/decl"
)

// A signature is a function's name and parameters.
type signature struct {
	name     string
	params   []string
	required int  // how many of the first parameters must be given
	open     bool // it takes any other keyword too
}

// sign reads a signature such as "step(pass, name?, **)". A question mark follows each optional parameter.
func sign(text string) *signature {
	name, params, _ := strings.Cut(strings.TrimSuffix(text, ")"), "(")
	s := &signature{name: name}
	for param := range strings.SplitSeq(params, ", ") {
		if bare, optional := strings.CutSuffix(param, "?"); param == "**" {
			s.open = true
		} else if s.params = append(s.params, bare); !optional {
			s.required++
		}
	}
	return s
}

// arguments are the values of one call, by parameter. What was not given is nil.
type arguments struct {
	*signature
	values []starlark.Value
	others []starlark.Tuple // the keywords of an open signature
}

func (s *signature) bind(args starlark.Tuple, kwargs []starlark.Tuple) (arguments, error) {
	a := arguments{signature: s, values: make([]starlark.Value, len(s.params))}
	if len(args) > len(s.params) {
		return a, fmt.Errorf("%s() takes at most %d arguments, not %d", s.name, len(s.params), len(args))
	}
	copy(a.values, args)
	for _, pair := range kwargs {
		name := string(pair[0].(starlark.String))
		switch i := slices.Index(s.params, name); {
		case i < 0 && s.open:
			a.others = append(a.others, pair)
		case i < 0:
			return a, &diag.Error{Message: fmt.Sprintf("%s() has no argument %q", s.name, name), Help: diag.Suggest(name, s.params, "its arguments are")}
		case a.values[i] != nil:
			return a, fmt.Errorf("%s() is given %s twice", s.name, name)
		default:
			a.values[i] = pair[1]
		}
	}
	for i, v := range a.values[:s.required] {
		if v == nil || v == starlark.None {
			return a, fmt.Errorf("%s() needs the argument %s", s.name, s.params[i])
		}
	}
	return a, nil
}

const programParams = "tools?, env?, pass_env?, version_cmd?, depfile?, may_read?, timeout?, install?"

// declarations are the calls that make a target, by signature.
func declarations() map[string]func(*call, *decl.Target) {
	return map[string]func(*call, *decl.Target){
		"assets(name, srcs, pipeline?, refs?, soft_refs?)":                                                                   declareAssets,
		"asset(name, src, out, pipeline?, refs?, soft_refs?)":                                                                declareAsset,
		"command(name, cmd, outs, srcs?, refs?, soft_refs?, " + programParams + ")":                                          declareCommand,
		"command_pass(name, cmd, ext?, " + programParams + ")":                                                               declareCommandPass,
		"file_pass(name, impl, ext?, options?)":                                                                              declareFilePass,
		"world_pass(name, impl, requires?, provides?, removes?, modifies?, settles?, despawns?, may_lack_inputs?, options?)": declareWorldPass,
		"scanner(name, exts, impl)":                                                                                          declareScanner,
		"pipeline(name, passes, phases?, plugins?)":                                                                          declarePipeline,
		"plugin(name, steps?, phases?, systems?, requires?)":                                                                 declarePlugin,
		"cook_rule(name, assets, rule?, priority?, recursive?, chunk?)":                                                      declareCookRule,
		"chunk(name, parent?, budget?)":                                                                                      declareChunk,
		"atlas(name, srcs, padding?, max_size?, strip_prefix?)":                                                              declareAtlas,
		"world(name, src?, entities?, axes?, state?, pipeline?)":                                                             declareWorld,
		"playtest(name, world?, record?, frames?, max_memory?, systems?, phases?, plugins?)":                                 declarePlaytest,
	}
}

// parts are the signatures of the calls that make a part of a declaration.
func parts() []string {
	return []string{
		"profile(name, parent?, overlays?, extensions?, budget?, facts?)",
		"step(pass, name?, phase?, after?, before?, **)",
		"phase(name, after?, before?, kind?)",
		"system(name, impl, phase?, after?, before?, assimilation?)",
		"rule(include?, exclude?)",
		"loaded_by(record)",
		"entity(name?, model?, prefab?, at?, rotation?, scale?, when?, states?, state?, components?, overrides?, axes?, children?, parent?, uid?)",
		"axis(key, values?, default?, class_name?, owner?)",
		"state(when?, at?, rotation?, scale?, model?, variant?)",
	}
}

// predeclared returns what every file can use besides Starlark's own functions.
func predeclared() starlark.StringDict {
	universe.once.Do(func() { universe.names = makePredeclared() })
	return universe.names
}

var universe struct {
	once  sync.Once
	names starlark.StringDict
}

func makePredeclared() starlark.StringDict {
	all := starlark.StringDict{
		"json":   jsonModule(),
		"math":   starlarkmath.Module,
		"struct": starlark.NewBuiltin("struct", starlarkstruct.Make),
	}
	add := func(text string, body func(*starlark.Thread, arguments) (starlark.Value, error)) {
		s := sign(text)
		all[s.name] = starlark.NewBuiltin(s.name, func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
			bound, err := s.bind(args, kwargs)
			if err != nil {
				return nil, err
			}
			return body(thread, bound)
		})
	}
	for text, fill := range declarations() {
		add(text, inBuildFile(func(c *call) starlark.Value { c.declare(fill); return starlark.None }))
	}
	for _, text := range parts() {
		add(text, newPart)
	}
	add("glob(include, exclude?, allow_empty?)", inBuildFile(glob))
	add("project(levels?, profiles?, ignore?, plugins?)", declareProject)
	add("select(choices)", newSelection)
	add("ref(path, span?)", newReference)
	add("soft_ref(path, span?)", newReference)
	for _, preset := range cookrule.Presets() {
		all[preset.Constant] = presetValue{preset}
	}
	return all
}

func inBuildFile(body func(*call) starlark.Value) func(*starlark.Thread, arguments) (starlark.Value, error) {
	return func(thread *starlark.Thread, args arguments) (starlark.Value, error) {
		e, _ := thread.Local(evaluationKey).(*evaluation)
		if e == nil || e.pkg == nil {
			return nil, &diag.Error{Message: args.name + "() works only while a BUILD file is read",
				Help: "call it from a BUILD file, or from a function that one calls"}
		}
		c := &call{evaluation: e, arguments: args}
		result := body(c)
		return result, c.err
	}
}

// jsonModule is the interpreter's, with a decode that takes a file as an editor saves it.
func jsonModule() *starlarkstruct.Module {
	members := maps.Clone(starlarkjson.Module.Members)
	decode := members["decode"].(*starlark.Builtin)
	members["decode"] = starlark.NewBuiltin(decode.Name(), func(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		if len(args) > 0 {
			if text, ok := args[0].(starlark.String); ok {
				args = append(starlark.Tuple{starlark.String(strings.TrimPrefix(string(text), sniff.ByteOrderMark))}, args[1:]...)
			}
		}
		return decode.CallInternal(thread, args, kwargs)
	})
	return &starlarkstruct.Module{Name: "json", Members: members}
}
