package starlark

import (
	"context"
	"strings"

	"go.starlark.net/starlark"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/rules/decl"
)

func declareFilePass(c *call, t *decl.Target) {
	impl := c.impl("data", "options", "log")
	t.FilePass = &decl.FilePass{Doc: docOf(impl), Ext: c.ext(), Options: c.options()}
	c.register(t, &t.FilePass.Impl, impl)
}

func declareWorldPass(c *call, t *decl.Target) {
	impl := c.impl("world", "options", "log")
	t.WorldPass = &decl.WorldPass{Doc: docOf(impl), Options: c.options(), Requires: c.texts("requires"), Provides: c.texts("provides"),
		Removes: c.texts("removes"), Modifies: c.texts("modifies"), Settles: c.texts("settles"),
		Despawns: c.flag("despawns", false), MayLackInputs: c.flag("may_lack_inputs", false)}
	c.register(t, &t.WorldPass.Impl, impl)
}

// docOf returns a function's docstring on one line. The function is nil after an error.
func docOf(fn *starlark.Function) string {
	if fn == nil {
		return ""
	}
	return strings.ToValidUTF8(strings.Join(strings.Fields(fn.Doc()), " "), "\ufffd")
}

// options reads a dict of defaults, each of which gives its option's type.
func (c *call) options() []decl.Option {
	var list []decl.Option
	for _, option := range c.entries("options") {
		var typ passes.Type
		switch option.value.(type) {
		case starlark.Bool, starlark.Int, starlark.Float, starlark.String:
			typ = passes.Type(option.value.Type())
		case *starlark.List, starlark.Tuple:
			typ = passes.List
		default:
			c.failf("options", "the default of %q gives the option its type, so it must be a string, a number, True, False or a list", option.key)
			return nil
		}
		if option.key == "" || strings.ContainsAny(option.key, "=,{} ") {
			c.failf("options", "%q cannot be the name of an option", option.key)
		}
		list = append(list, decl.Option{Name: option.key, Type: string(typ), Default: c.asOption("options", option.value)})
	}
	return list
}

// Pass returns nil for a label that is no scripted pass. A run stops with its own context, not with this one.
func (s *scripts) Pass(_ context.Context, label string) *passes.Pass {
	target := s.byLabel[label]
	if target == nil || target.FilePass == nil && target.WorldPass == nil {
		return nil
	}
	fn := target.impls[0]
	pass := passes.Declared(target.Target)
	run := func(ctx *passes.Context, input starlark.Value, size int) (starlark.Value, error) {
		print := func(text string) { ctx.Log.Warnf("print: %s", text) }
		return s.call(ctx, fn, size, print, input, optionsValue(pass.Options, ctx.Options), logValue(ctx.Log))
	}
	if target.FilePass != nil {
		pass.File = func(ctx *passes.Context, _ string, data []byte) ([]byte, error) {
			result, err := run(ctx, starlark.String(data), len(data))
			switch result := result.(type) {
			case nil:
				return nil, err
			case starlark.String:
				return []byte(result), nil
			case starlark.Bytes:
				return []byte(result), nil
			}
			return nil, badResult(fn, "the new content as a string or bytes", result)
		}
		return pass
	}
	pass.World = func(ctx *passes.Context, w *world.World) error {
		_, err := run(ctx, &worldValue{World: w, json: scriptJSON(s.folder)}, w.Len(world.Node))
		return err
	}
	return pass
}

func optionsValue(declared []passes.Option, options passes.Options) starlark.Value {
	fields := starlark.StringDict{}
	for _, option := range declared {
		var v starlark.Value
		switch name := option.Name; option.Type {
		case passes.Bool:
			v = starlark.Bool(options.Bool(name))
		case passes.Int:
			v = starlark.MakeInt(options.Int(name))
		case passes.Float:
			v = starlark.Float(options.Float(name))
		case passes.List:
			v = textList(options.List(name))
		default:
			v = starlark.String(options.String(name))
		}
		fields[strings.ReplaceAll(option.Name, "-", "_")] = v
	}
	return structOf("options", fields)
}

func textList(texts []string) *starlark.List {
	items := make([]starlark.Value, len(texts))
	for i, text := range texts {
		items[i] = starlark.String(text)
	}
	return starlark.NewList(items)
}

// method returns a function of a script's value. Its body reads the arguments with unpack, as UnpackArgs would.
func method(name string, body func(unpack unpacker) (starlark.Value, error)) *starlark.Builtin {
	return starlark.NewBuiltin(name, func(_ *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
		return body(unpacker{name, args, kwargs})
	})
}

type unpacker struct {
	name   string
	args   starlark.Tuple
	kwargs []starlark.Tuple
}

func (u unpacker) into(pairs ...any) error {
	return starlark.UnpackArgs(u.name, u.args, u.kwargs, pairs...)
}

// texts reads any number of strings.
func (u unpacker) texts() ([]string, error) {
	list, targets := make([]string, len(u.args)), make([]any, len(u.args))
	for i := range list {
		targets[i] = &list[i]
	}
	return list, starlark.UnpackPositionalArgs(u.name, u.args, u.kwargs, 0, targets...)
}

func logValue(log *passes.Log) starlark.Value {
	return structOf("log", starlark.StringDict{
		"count": method("count", func(u unpacker) (starlark.Value, error) {
			key, n := "", 1
			err := u.into("key", &key, "n?", &n)
			if err == nil {
				log.Count(strings.ToValidUTF8(key, "\ufffd"), n)
			}
			return starlark.None, err
		}),
		"warn": method("warn", func(u unpacker) (starlark.Value, error) {
			var text string
			err := u.into("text", &text)
			if err == nil {
				log.Warnf("%s", strings.ToValidUTF8(text, "\ufffd"))
			}
			return starlark.None, err
		}),
	})
}
