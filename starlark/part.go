package starlark

import (
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/galley/galley/cookrule"
	"github.com/galley/galley/internal/diag"
)

// opaque gives a value of this package the methods that all of them share.
type opaque struct{}

func (opaque) Freeze()              {}
func (opaque) Truth() starlark.Bool { return true }

func unhashable(v starlark.Value) (uint32, error) {
	return 0, fmt.Errorf("unhashable type: %s", v.Type())
}

// A part is what entity(), step() and the like return: their arguments as they were at the call. They are read when a
// declaration uses the part, so paths are from that BUILD file's folder, and a library can hold parts with selects.
type part struct {
	opaque
	arguments
	pos    diag.Pos
	frozen bool
}

func newPart(thread *starlark.Thread, args arguments) (_ starlark.Value, err error) {
	p := &part{arguments: args, pos: position(thread.CallFrame(1).Pos)}
	for i := 0; i < len(args.values) && err == nil; i++ {
		p.values[i], err = snapshot(args.values[i], 0)
	}
	for i := 0; i < len(args.others) && err == nil; i++ {
		p.others[i] = slices.Clone(args.others[i])
		p.others[i][1], err = snapshot(args.others[i][1], 0)
	}
	return p, err
}

// snapshot copies the lists and dicts of a value, so that a later edit of them does not reach it.
func snapshot(v starlark.Value, depth int) (_ starlark.Value, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch v := v.(type) {
	case *starlark.List, starlark.Tuple:
		list := v.(starlark.Indexable)
		items := make([]starlark.Value, list.Len())
		for i := 0; i < len(items) && err == nil; i++ {
			items[i], err = snapshot(list.Index(i), depth+1)
		}
		if _, tuple := v.(starlark.Tuple); tuple {
			return starlark.Tuple(items), err
		}
		return starlark.NewList(items), err
	case *starlark.Dict:
		dict := starlark.NewDict(v.Len())
		for key, value := range v.Entries() {
			if value, err = snapshot(value, depth+1); err != nil {
				return nil, err
			}
			_ = dict.SetKey(key, value) // the key came from a dict
		}
		return dict, nil
	}
	return v, nil
}

func (p *part) Type() string          { return p.name }
func (p *part) String() string        { return p.name + "(…)" }
func (p *part) Hash() (uint32, error) { return unhashable(p) }
func (p *part) AttrNames() []string   { return slices.Clone(p.params) }

func (p *part) Freeze() {
	if p.frozen {
		return
	}
	p.frozen = true
	for _, v := range p.values {
		if v != nil {
			v.Freeze()
		}
	}
	for _, pair := range p.others {
		pair.Freeze()
	}
}

func (p *part) Attr(name string) (starlark.Value, error) {
	switch i := slices.Index(p.params, name); {
	case i < 0:
		return nil, nil
	case p.values[i] == nil:
		return starlark.None, nil
	default:
		return p.values[i], nil
	}
}

// A presetValue is a constant such as ALWAYS_COOK.
type presetValue struct{ cookrule.Preset }

func (p presetValue) Type() string          { return "rule" }
func (p presetValue) String() string        { return p.Constant }
func (p presetValue) Freeze()               {}
func (p presetValue) Truth() starlark.Bool  { return true }
func (p presetValue) Hash() (uint32, error) { return starlark.String(p.Constant).Hash() }

// A reference is what ref() and soft_ref() return.
type reference struct {
	opaque
	path       starlark.Value // a string, or in a BUILD file a select of them
	soft       bool
	resolved   bool // path is already a name, since the reference was read from a world
	start, end int
}

func newReference(_ *starlark.Thread, args arguments) (starlark.Value, error) {
	r := &reference{path: args.values[0], soft: args.name == "soft_ref"}
	switch r.path.(type) {
	case starlark.String, *selection:
	default:
		return nil, fmt.Errorf("%s(path): expected a path or a label, not %s", args.name, brief(r.path))
	}
	if span := args.values[1]; span != nil && span != starlark.None {
		pair, ok := span.(starlark.Indexable)
		if !ok || pair.Len() != 2 || starlark.AsInt(pair.Index(0), &r.start) != nil || starlark.AsInt(pair.Index(1), &r.end) != nil ||
			r.start < 0 || r.end < r.start {
			return nil, fmt.Errorf("%s(span): expected the byte offsets (start, end), not %s", args.name, brief(span))
		}
	}
	return r, nil
}

func (r *reference) Type() string {
	if r.soft {
		return "soft_ref"
	}
	return "ref"
}

func (r *reference) String() string        { return r.Type() + "(" + r.spelled().String() + ")" }
func (r *reference) Freeze()               { r.path.Freeze() }
func (r *reference) Hash() (uint32, error) { return r.spelled().Hash() }
func (r *reference) AttrNames() []string   { return []string{"path", "soft"} }

// spelled returns the path in a form that ref() takes back.
func (r *reference) spelled() starlark.Value {
	if name, ok := r.path.(starlark.String); ok && r.resolved {
		return starlark.String(rooted(string(name)))
	}
	return r.path
}

// rooted returns how a name is written in any folder.
func rooted(name string) string { return "//" + strings.TrimPrefix(name, "//") }

func (r *reference) Attr(name string) (starlark.Value, error) {
	switch name {
	case "path":
		return r.spelled(), nil
	case "soft":
		return starlark.Bool(r.soft), nil
	}
	return nil, nil
}

func (r *reference) CompareSameType(op syntax.Token, other starlark.Value, depth int) (bool, error) {
	return starlark.CompareDepth(op, r.spelled(), other.(*reference).spelled(), depth-1)
}
