package starlark

import (
	"math"
	"strconv"

	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// scriptVersion changes whenever the same script would give other results, as when a built-in function is changed.
const scriptVersion = "1"

// A digester sums up a frozen value and all that can be reached from it.
type digester struct {
	wire.Writer
	code    map[string]fileCode
	seen    map[starlark.Value]int // values that may hold themselves, in the order met
	globals map[*starlark.Module]starlark.StringDict
}

// digestOf returns what stands for a script in a key. Its folder counts, since the paths in it are read from there.
func (e *evaluation) digestOf(impl starlark.Value) digest.Digest {
	d := digester{code: e.code, seen: map[starlark.Value]int{}, globals: map[*starlark.Module]starlark.StringDict{}}
	d.String(scriptVersion)
	d.String(e.folder)
	d.value(impl)
	return digest.Of(d.Writer)
}

const endOfItems = "end" // no type has this name

func (d *digester) value(v starlark.Value) {
	if v == nil {
		d.String("")
		return
	}
	d.String(v.Type())
	switch v.(type) {
	case *starlark.List, *starlark.Dict, *starlark.Set, *starlark.Function, *starlarkstruct.Struct, *part:
		n := d.seen[v]
		if d.String(strconv.Itoa(n)); n > 0 {
			return
		}
		d.seen[v] = len(d.seen) + 1
	}
	switch v := v.(type) {
	case starlark.String:
		d.String(string(v))
	case starlark.Float:
		d.String(strconv.FormatUint(math.Float64bits(float64(v)), 16))
	case *starlark.List, starlark.Tuple, *starlark.Dict, *starlark.Set, *starlarkstruct.Struct, *part:
		d.values(contentsOf(v)...)
	case *starlark.Function:
		d.function(v)
	case *starlark.Builtin:
		d.values(starlark.String(v.Name()), v.Receiver())
	case *reference:
		d.values(v.path, starlark.MakeInt(v.start), starlark.MakeInt(v.end))
	case *selection:
		// A script can do nothing with one that does not fail.
	default:
		d.String(v.String()) // None, numbers, bytes, ranges, modules and constants print as all that they are
	}
	d.String(endOfItems)
}

func (d *digester) values(list ...starlark.Value) {
	for _, v := range list {
		d.value(v)
	}
}

func (d *digester) function(fn *starlark.Function) {
	pos := position(fn.Position())
	code := d.code[pos.File][pos]
	d.Digest(code.digest)
	d.values(capturedBy(fn)...)
	if d.globals[fn.Module()] == nil {
		d.globals[fn.Module()] = fn.Globals()
	}
	for _, name := range code.globals {
		d.value(d.globals[fn.Module()][name])
	}
}
