package starlark

import (
	"context"
	"fmt"
	"strings"

	"go.starlark.net/starlark"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/rules/scan"
)

// stepsPerItem is added to a script's step limit for each entity or byte of its input.
const stepsPerItem = 1000

// scripts are the functions of one BUILD file. They are frozen, so any number may run at once.
type scripts struct {
	language
	folder  string
	byLabel map[string]*scripted
}

// A scripted is a target that has functions.
type scripted struct {
	decl.Target
	impls   []*starlark.Function // one for each system, and otherwise one
	systems []decl.System
}

// An unsealed is a script whose digest is not yet known: the rest of the file may still change what it mentions.
type unsealed struct {
	script *decl.Script
	impl   *starlark.Function
}

// impl reads a function that will be called with the given parameters, for a target.
func (c *call) impl(params ...string) *starlark.Function {
	v := c.required("impl")
	fn, ok := v.(*starlark.Function)
	if ok {
		positional := fn.NumParams() - fn.NumKwonlyParams()
		for _, star := range []bool{fn.HasVarargs(), fn.HasKwargs()} {
			if star {
				positional--
			}
		}
		ok = positional == len(params) || positional < len(params) && fn.HasVarargs() ||
			positional > len(params) && fn.ParamDefault(len(params)) != nil
	}
	if !ok {
		c.mismatch("impl", "a function of ("+strings.Join(params, ", ")+")", v)
	}
	return fn
}

// register keeps a function of a target. The script gets its digest when the file has been read.
func (c *call) register(t *decl.Target, script *decl.Script, impl *starlark.Function) {
	s := c.pkg.scripts.byLabel[t.Label]
	if s == nil {
		s = &scripted{Target: *t}
		c.pkg.scripts.byLabel[t.Label] = s
	}
	s.impls = append(s.impls, impl)
	c.pkg.unsealed = append(c.pkg.unsealed, unsealed{script, impl})
}

func (e *evaluation) sealScripts(globals starlark.StringDict) error {
	if len(e.pkg.unsealed) == 0 {
		return nil
	}
	reachable := valuesOf(globals)
	for _, u := range e.pkg.unsealed {
		reachable = append(reachable, u.impl)
	}
	if err := freeze(reachable...); err != nil {
		return err
	}
	digests := map[*starlark.Function]digest.Digest{}
	for _, u := range e.pkg.unsealed {
		if digests[u.impl].IsZero() {
			digests[u.impl] = e.digestOf(u.impl)
		}
		u.script.Digest = digests[u.impl]
	}
	return nil
}

// call runs a function over an input of some size. Print gets what the function prints, and may be nil.
func (s *scripts) call(ctx context.Context, fn *starlark.Function, size int, print func(string), args ...starlark.Value) (result starlark.Value, err error) {
	err = execute(ctx, s.steps+stepsPerItem*uint64(size), func(thread *starlark.Thread) (err error) {
		if print != nil {
			thread.Print = func(_ *starlark.Thread, text string) { print(text) }
		}
		result, err = starlark.Call(thread, fn, args, nil)
		return err
	})
	return result, err
}

func badResult(fn *starlark.Function, want string, got starlark.Value) error {
	return &diag.Error{Pos: position(fn.Position()), Message: fmt.Sprintf("%s must return %s, not %s", fn.Name(), want, brief(got))}
}

func declareScanner(c *call, t *decl.Target) {
	t.Scanner = &decl.Scanner{Exts: each(c, "exts", func(param string, v starlark.Value) string {
		ext := "." + strings.TrimLeft(strings.ToLower(c.asText(param, v)), "*.")
		if ext == "." || names.Ext(ext) != ext {
			c.mismatch(param, `one extension, such as ".level"`, v)
		}
		return ext
	})}
	if t.Scanner.Exts == nil {
		c.failf("exts", "a scanner needs at least one extension")
	}
	c.register(t, &t.Scanner.Impl, c.impl("path", "data"))
}

func (s *scripts) Scan(ctx context.Context, label, path string, data []byte) ([]scan.Ref, error) {
	target := s.byLabel[label]
	if target == nil || target.Scanner == nil {
		return nil, fmt.Errorf("%s is not a scanner", label)
	}
	fn := target.impls[0]
	result, err := s.call(ctx, fn, len(data), nil, starlark.String(path), starlark.String(data))
	if err != nil || result == starlark.None {
		return nil, err
	}
	const want = "a list of ref() and soft_ref()"
	list, ok := result.(starlark.Sequence)
	if !ok {
		return nil, badResult(fn, want, result)
	}
	var refs []scan.Ref
	for item := range starlark.Elements(list) {
		r, ok := item.(*reference)
		if !ok || r.path.Type() != "string" {
			return nil, badResult(fn, want, item)
		}
		if r.end > len(data) {
			return nil, badResult(fn, fmt.Sprintf("spans within the %d bytes of %s", len(data), path),
				starlark.Tuple{starlark.MakeInt(r.start), starlark.MakeInt(r.end)})
		}
		name, err := names.Resolve(names.Folder(path), string(r.path.(starlark.String)))
		if err != nil {
			pos := diag.Pos{File: path}
			if r.end > 0 {
				pos.Line = 1 + strings.Count(string(data[:r.start]), "\n")
			}
			return nil, &diag.Error{Pos: pos, Message: err.Error(), Details: []string{"found by the scanner " + label}}
		}
		refs = append(refs, scan.Ref{Target: name, Soft: r.soft, Start: r.start, End: r.end})
	}
	return refs, nil
}
