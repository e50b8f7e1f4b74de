package starlark

import (
	"errors"
	"fmt"
	"slices"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/rules/decl"
)

const defaultKey = "default"

// A selection is what select() returns, or an operation on one. It has no value until a declaration reads it.
type selection struct {
	opaque
	choices *starlark.Dict // nil for an operation

	op          syntax.Token
	left, right starlark.Value
}

func newSelection(_ *starlark.Thread, args arguments) (starlark.Value, error) {
	choices, ok := args.values[0].(*starlark.Dict)
	if !ok || choices.Len() == 0 || slices.ContainsFunc(choices.Keys(), func(key starlark.Value) bool { return key.Type() != "string" }) {
		return nil, fmt.Errorf(`select(): expected a dict such as {"web": 256, "default": 1024}, not %s`, brief(args.values[0]))
	}
	copied, err := snapshot(choices, 0)
	if err != nil {
		return nil, err
	}
	return &selection{choices: copied.(*starlark.Dict)}, nil
}

func (s *selection) Type() string          { return "select" }
func (s *selection) String() string        { return "select(…)" }
func (s *selection) Hash() (uint32, error) { return unhashable(s) }

func (s *selection) Freeze() {
	if s.choices != nil {
		s.choices.Freeze()
	} else {
		s.left.Freeze()
		s.right.Freeze()
	}
}

// Binary puts off any arithmetic, such as the + of lists and the | of dicts, until the select is resolved.
func (s *selection) Binary(op syntax.Token, other starlark.Value, side starlark.Side) (starlark.Value, error) {
	if op == syntax.IN || op == syntax.NOT_IN {
		return nil, nil
	}
	other, err := snapshot(other, 0)
	if side == starlark.Left {
		return &selection{op: op, left: s, right: other}, err
	}
	return &selection{op: op, left: other, right: s}, err
}

// choose returns what a value is in this cook. That is never a selection, though it may hold some.
func (e *evaluation) choose(v starlark.Value) (starlark.Value, error) {
	s, ok := v.(*selection)
	if !ok {
		return v, nil
	}
	if s.choices != nil {
		return e.pick(s.choices)
	}
	left, err := e.choose(s.left)
	if err != nil {
		return nil, err
	}
	right, err := e.choose(s.right)
	if err != nil {
		return nil, err
	}
	return starlark.Binary(s.op, left, right)
}

// pick returns the value of the most specific key that matches: a profile with a level, the nearest profile first;
// then a profile or a level; then the default.
func (e *evaluation) pick(choices *starlark.Dict) (starlark.Value, error) {
	project, err := e.askProject()
	if err != nil {
		return nil, err
	}
	if err := checkKeys(choices, project); err != nil {
		return nil, err
	}
	config, err := e.askConfig()
	if err != nil {
		return nil, err
	}
	var errs error
	get := func(key string) starlark.Value {
		v, found, _ := choices.Get(starlark.String(key))
		if !found {
			return nil
		}
		v, err := e.choose(v)
		if errs == nil {
			errs = err
		}
		return v
	}
	lineage := project.Lineage(config.Profile)
	for _, profile := range lineage {
		if v := get(decl.Config{Level: config.Level, Profile: profile}.String()); v != nil || errs != nil {
			return v, errs
		}
	}
	byLevel := get(config.Level)
	for _, profile := range slices.DeleteFunc(lineage, func(name string) bool { return name == defaultKey }) {
		v := get(profile)
		if v == nil {
			continue
		}
		if byLevel != nil {
			if same, _ := starlark.Equal(v, byLevel); !same {
				return nil, &diag.Error{
					Message: fmt.Sprintf("the select's keys %q and %q both match, and give %s and %s", profile, config.Level, brief(v), brief(byLevel)),
					Help:    fmt.Sprintf("add the key %q to say which is meant", profile+"-"+config.Level),
				}
			}
		}
		return v, errs
	}
	if byLevel == nil {
		byLevel = get(defaultKey)
	}
	if byLevel == nil && errs == nil {
		return nil, &diag.Error{Message: fmt.Sprintf("no key of the select matches the profile %s at the level %s", config.Profile, config.Level),
			Help: `add the key "default"`}
	}
	return byLevel, errs
}

func checkKeys(choices *starlark.Dict, project *decl.Project) error {
	profiles := project.ProfileNames()
	known := slices.Concat(profiles, project.Levels)
	simple := len(known)
	for _, profile := range profiles {
		for _, level := range project.Levels {
			known = append(known, decl.Config{Level: level, Profile: profile}.String())
		}
	}
	for _, v := range choices.Keys() {
		if key := string(v.(starlark.String)); !slices.Contains(known, key) {
			help := diag.DidYouMean(key, known)
			if help == "" {
				help = diag.Suggest(key, known[:simple], `a key is "<profile>-<level>" or one of`)
			}
			return &diag.Error{Message: fmt.Sprintf("the select's key %q is no profile and no level", key), Help: help}
		}
	}
	return nil
}

var errSelectInScript = errors.New("a select has a value only in a declaration; pass it to the script as an option")
