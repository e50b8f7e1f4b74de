package starlark

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"go.starlark.net/starlark"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
)

// maxDepth is how deep lists and dicts may nest in an argument. It also stops one that holds itself.
const maxDepth = 200

// A call reads the arguments of one call as plain data, resolving selects and paths. It keeps the first error, and
// gives zero values after one, so that a declaration can be written down without a check at each field.
type call struct {
	*evaluation
	arguments
	pos diag.Pos // of a part; a declaration's place is on the call stack
	err error
}

// check keeps an error about a parameter, and reports whether there was none.
func (c *call) check(param string, err error) bool {
	if err == nil || c.err != nil {
		return err == nil
	}
	problem, worded := errors.AsType[*diag.Error](err)
	if _, fromHost := errors.AsType[hostError](err); fromHost {
		c.err = err
		return false
	} else if !worded {
		problem = &diag.Error{Message: err.Error()}
	}
	lead := c.name + "(): "
	if param != "" {
		lead = c.name + "(" + param + "): "
	}
	c.err = &diag.Error{Pos: c.pos, Message: lead + problem.Message, Details: problem.Details, Help: problem.Help}
	return false
}

func (c *call) failf(param, format string, args ...any) { c.check(param, fmt.Errorf(format, args...)) }

func (c *call) mismatch(param, want string, got starlark.Value) {
	c.failf(param, "expected %s, not %s", want, brief(got))
}

// plain returns a value with any select at its top resolved, and nil for None.
func (c *call) plain(param string, v starlark.Value) starlark.Value {
	if s, ok := v.(*selection); ok {
		var err error
		if v, err = c.choose(s); !c.check(param, err) {
			return nil
		}
	}
	if v == starlark.None {
		return nil
	}
	return v
}

// get returns an argument, or nil when it was not given.
func (c *call) get(param string) starlark.Value {
	return c.plain(param, c.values[slices.Index(c.params, param)])
}

// asText returns a string, and "" for nil.
func (c *call) asText(param string, v starlark.Value) string {
	text, ok := v.(starlark.String)
	if !ok && v != nil {
		c.mismatch(param, "a string", v)
	} else if !utf8.ValidString(string(text)) {
		c.check(param, &diag.Error{Message: brief(v) + " is not UTF-8 text", Help: "save the file as UTF-8"})
	}
	return string(text)
}

func (c *call) text(param string) string { return c.asText(param, c.get(param)) }

func (c *call) flag(param string, unset bool) bool {
	switch v := c.get(param).(type) {
	case starlark.Bool:
		return bool(v)
	case nil:
	default:
		c.mismatch(param, "True or False", v)
	}
	return unset
}

func (c *call) integer(param string, unset, least int) int {
	v := c.get(param)
	if v == nil {
		return unset
	}
	n, err := starlark.AsInt32(v)
	if err != nil {
		c.mismatch(param, "a whole number that fits in 32 bits", v)
	} else if n < least {
		c.mismatch(param, fmt.Sprintf("at least %d", least), v)
	}
	return n
}

// size returns a number of bytes, given as that or as text such as "25MB", and 0 when there is none.
func (c *call) size(param string) int64 {
	v := c.get(param)
	if v == nil {
		return 0
	}
	bytes, _ := starlark.AsFloat(v)
	if text, ok := v.(starlark.String); ok {
		parsed, _ := diag.ParseSize(string(text)) // 0 for what is no size
		bytes = float64(parsed)
	}
	if !(bytes >= 1 && bytes < 1<<62) {
		c.mismatch(param, `a size such as "25MB", "1.5GiB" or 4096`, v)
		return 0
	}
	return int64(math.Round(bytes))
}

// flatten appends the items of a list, of the lists in it, and of selects among them. Any other value is one item.
func (c *call) flatten(param string, out []starlark.Value, v starlark.Value, depth int) []starlark.Value {
	switch v := c.plain(param, v).(type) {
	case nil:
	case *starlark.List, starlark.Tuple:
		list := v.(starlark.Indexable)
		if depth > maxDepth {
			c.check(param, errTooDeep)
		}
		out = slices.Grow(out, list.Len())
		for i := 0; i < list.Len() && c.err == nil; i++ {
			out = c.flatten(param, out, list.Index(i), depth+1)
		}
	default:
		out = append(out, v)
	}
	return out
}

var errTooDeep = errors.New("a list or dict holds itself, or nests too deeply")

func (c *call) items(param string) []starlark.Value { return c.flatten(param, nil, c.get(param), 0) }

// each converts the items of a list. It returns nil for an empty one.
func each[T any](c *call, param string, convert func(param string, v starlark.Value) T) []T {
	items := c.items(param)
	if len(items) == 0 {
		return nil
	}
	list := make([]T, len(items))
	for i, item := range items {
		list[i] = convert(param, item)
	}
	return list
}

func (c *call) texts(param string) []string { return each(c, param, c.asText) }

// An entry is one key of a dict with its value, which is nil for None.
type entry struct {
	key   string
	value starlark.Value
}

func (c *call) entries(param string) []entry {
	v := c.get(param)
	dict, ok := v.(*starlark.Dict)
	if !ok {
		if v != nil {
			c.mismatch(param, "a dict", v)
		}
		return nil
	}
	var list []entry
	for key, value := range dict.Entries() {
		list = append(list, entry{c.asText(param, key), c.plain(param, value)})
	}
	return list
}

// resolve returns the name of what the BUILD file wrote, or of what a glob gave it.
func (e *evaluation) resolve(text string) (string, error) {
	if e.pkg != nil {
		if name, ok := e.pkg.literal[text]; ok {
			return name, nil
		}
	}
	return names.Resolve(e.folder, text)
}

// asName returns a path, a label or a tree, and "" for nil.
func (c *call) asName(param string, v starlark.Value) string {
	if v == nil {
		return ""
	}
	name, err := c.resolve(c.asText(param, v))
	c.check(param, err)
	return name
}

func (c *call) names(param string) []string { return each(c, param, c.asName) }

// file returns the path or label of one file, and "" when there is none. A list of one, as from a glob, will do.
func (c *call) file(param string) string {
	items := c.items(param)
	if len(items) == 0 && c.get(param) == nil {
		return ""
	} else if len(items) != 1 {
		c.failf(param, "expected one file, not %d", len(items))
		return ""
	}
	name := c.asName(param, items[0])
	if _, tree := names.Tree(name); tree || name == "" {
		c.mismatch(param, "one file", items[0])
	}
	return name
}

func (c *call) asPath(param string, v starlark.Value) string {
	name := c.asName(param, v)
	if name == "" || strings.HasPrefix(name, "//") {
		c.mismatch(param, "a path inside the project", v)
	}
	return name
}

func (c *call) asLabel(param string, v starlark.Value) string {
	name := c.asName(param, v)
	if !names.IsLabel(name) {
		c.mismatch(param, `a label such as ":name" or "//folder:name"`, v)
	}
	return name
}

func (c *call) labels(param string) []string { return each(c, param, c.asLabel) }

// within reads a part that the function named kind made.
func within[T any](c *call, param, kind string, v starlark.Value, read func(*call) T) (result T) {
	p, ok := v.(*part)
	if !ok || p.name != kind {
		c.mismatch(param, kind+"(…)", v)
		return result
	}
	inner := &call{evaluation: c.evaluation, arguments: p.arguments, pos: p.pos, err: c.err}
	result = read(inner)
	c.err = inner.err
	return result
}

// eachPart reads a list of parts of one kind.
func eachPart[T any](c *call, param, kind string, read func(*call) T) []T {
	return each(c, param, func(param string, v starlark.Value) T { return within(c, param, kind, v, read) })
}
