package starlark

import (
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/galley/galley/internal/diag"
)

// freeze makes values immutable. It refuses a closure that holds itself with no container in between, which the
// interpreter would freeze for ever.
func freeze(values ...starlark.Value) error {
	f := freezer{containers: map[starlark.Value]bool{}, open: map[*starlark.Function]bool{}, waiting: values}
	for i := 0; i < len(f.waiting); i++ {
		if looped := f.visit(f.waiting[i]); looped != nil {
			return &diag.Error{Pos: position(looped.Position()),
				Message: fmt.Sprintf("the inner function %s calls itself, and outlives the call that made it", looped.Name()),
				Help:    "move it to the top of the file"}
		}
	}
	starlark.Tuple(values).Freeze()
	return nil
}

type freezer struct {
	containers map[starlark.Value]bool     // those that have been met
	open       map[*starlark.Function]bool // true while a function is being visited, and false afterwards
	waiting    []starlark.Value            // what containers hold
}

// visit returns a function that holds itself, if it meets one.
func (f *freezer) visit(v starlark.Value) *starlark.Function {
	var held []starlark.Value
	switch v := v.(type) {
	case *starlark.Function:
		if open, met := f.open[v]; open {
			return v
		} else if met {
			return nil
		}
		f.open[v] = true
		defer func() { f.open[v] = false }()
		held = capturedBy(v)
	case starlark.Tuple:
		held = v
	case *starlark.Builtin:
		held = []starlark.Value{v.Receiver()}
	case *selection:
		if held = []starlark.Value{v.left, v.right}; v.choices != nil {
			held[0] = v.choices
		}
	case *starlark.List, *starlark.Dict, *starlark.Set, *starlarkstruct.Struct, *part:
		if !f.containers[v] {
			f.containers[v], f.waiting = true, append(f.waiting, contentsOf(v)...)
		}
	}
	for _, v := range held {
		if looped := f.visit(v); looped != nil {
			return looped
		}
	}
	return nil
}

// capturedBy returns a function's defaults and free variables, of which any may be nil. What its file loads is among them.
func capturedBy(fn *starlark.Function) (list []starlark.Value) {
	for i := range fn.NumParams() {
		list = append(list, fn.ParamDefault(i))
	}
	for i := range fn.NumFreeVars() {
		_, v := fn.FreeVar(i)
		list = append(list, v)
	}
	return list
}

// contentsOf returns all that a container holds, keys and names included. An argument that a part was not given is nil.
func contentsOf(container starlark.Value) (list []starlark.Value) {
	switch v := container.(type) {
	case *starlark.Dict:
		for _, item := range v.Items() {
			list = append(list, item...)
		}
	case *starlarkstruct.Struct:
		for _, name := range v.AttrNames() {
			member, _ := v.Attr(name)
			list = append(list, starlark.String(name), member)
		}
	case *part:
		list = append(list, v.values...)
		for _, pair := range v.others {
			list = append(list, pair...)
		}
	case starlark.Iterable:
		for item := range starlark.Elements(v) {
			list = append(list, item)
		}
	}
	return list
}

// valuesOf returns a file's globals in order of name.
func valuesOf(globals starlark.StringDict) (list []starlark.Value) {
	for _, name := range globals.Keys() {
		list = append(list, globals[name])
	}
	return list
}
