package starlark

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"go.starlark.net/starlark"
	"go.starlark.net/starlarkstruct"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/passes/world"
)

// A jsonWriter spells values as JSON.
type jsonWriter struct {
	// choose resolves a select.
	choose func(starlark.Value) (starlark.Value, error)
	// target returns what stands in a reference for a path as the user wrote it.
	target func(text string) (string, error)
}

// scriptJSON is the writer of a running script, whose paths are from the folder of its BUILD file.
func scriptJSON(folder string) jsonWriter {
	return jsonWriter{
		choose: func(starlark.Value) (starlark.Value, error) { return nil, errSelectInScript },
		target: func(text string) (string, error) { return names.Resolve(folder, text) },
	}
}

// asJSON appends a value of a declaration, with each reference written from the root.
func (c *call) asJSON(param string, out []byte, v starlark.Value) []byte {
	more, err := jsonWriter{c.choose, c.rootedName}.append(out, v, 0)
	if !c.check(param, err) {
		return append(out, "null"...)
	}
	return more
}

// rootedName returns how a .world file in this folder would name what the BUILD file wrote. A colon after "//" starts a
// label, so a path that holds one stays relative.
func (e *evaluation) rootedName(text string) (string, error) {
	name, err := e.resolve(text)
	switch {
	case err != nil || strings.HasPrefix(name, "//"):
		return name, err
	case strings.Contains(name, `\`):
		return "", fmt.Errorf("a world cannot use %s, since a backslash in its paths is a slash; rename the file", name)
	case strings.Contains(name, ":"):
		return "./" + names.Relative(e.folder, name), nil
	}
	return rooted(name), nil
}

// asWorldPath is rootedName for an argument.
func (c *call) asWorldPath(param string, v starlark.Value) starlark.String {
	name, err := c.rootedName(c.asText(param, v))
	c.check(param, err)
	return starlark.String(name)
}

func (w jsonWriter) append(out []byte, v starlark.Value, depth int) (_ []byte, err error) {
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch v := v.(type) {
	case nil, starlark.NoneType:
		return append(out, "null"...), nil
	case starlark.Bool:
		return strconv.AppendBool(out, bool(v)), nil
	case starlark.Int:
		return append(out, v.String()...), nil
	case starlark.Float:
		if math.IsInf(float64(v), 0) || math.IsNaN(float64(v)) {
			return nil, fmt.Errorf("the number %s is not finite", v)
		}
		return append(out, v.String()...), nil
	case starlark.String:
		return appendText(out, string(v))
	case *selection:
		chosen, err := w.choose(v)
		if err != nil {
			return nil, err
		}
		return w.append(out, chosen, depth+1)
	case *reference:
		form := world.HardRef
		if v.soft {
			form = world.SoftRef
		}
		return w.appendReference(out, form, v.path, v.resolved)
	case *starlark.Dict:
		return w.appendObject(out, v.Items(), depth)
	case *starlarkstruct.Struct:
		var members []starlark.Tuple
		for _, name := range v.AttrNames() {
			value, _ := v.Attr(name)
			members = append(members, starlark.Tuple{starlark.String(name), value})
		}
		return w.appendObject(out, members, depth)
	case *starlark.List, starlark.Tuple:
		list := v.(starlark.Indexable)
		out = append(out, '[')
		for i := 0; i < list.Len() && err == nil; i++ {
			out, err = w.append(comma(out), list.Index(i), depth+1)
		}
		return append(out, ']'), err
	}
	return nil, fmt.Errorf("%s is a %s, which is not data", brief(v), v.Type())
}

// comma ends the item before, if the list or object that is open has one.
func comma(out []byte) []byte {
	if last := out[len(out)-1]; last == '[' || last == '{' {
		return out
	}
	return append(out, ',')
}

func appendText(out []byte, text string) ([]byte, error) {
	out, err := jsontext.AppendQuote(out, text)
	if err != nil {
		return nil, fmt.Errorf("%s is not UTF-8 text", brief(starlark.String(text)))
	}
	return out, nil
}

func (w jsonWriter) appendObject(out []byte, members []starlark.Tuple, depth int) (_ []byte, err error) {
	if len(members) == 1 {
		if form, _ := members[0][0].(starlark.String); form == world.HardRef || form == world.SoftRef {
			return w.appendReference(out, string(form), members[0][1], false)
		}
	}
	out = append(out, '{')
	for _, member := range members {
		key, ok := member[0].(starlark.String)
		if number, whole := member[0].(starlark.Int); whole {
			key = starlark.String(number.String())
			for _, other := range members {
				if other[0] == key {
					return nil, fmt.Errorf("the keys %s and %s of a dict are the same in JSON", number, key)
				}
			}
		} else if !ok {
			return nil, fmt.Errorf("the key %s of a dict is neither a string nor a whole number", brief(member[0]))
		}
		if out, err = appendText(comma(out), string(key)); err != nil {
			return nil, err
		}
		if out, err = w.append(append(out, ':'), member[1], depth+1); err != nil {
			return nil, err
		}
	}
	return append(out, '}'), nil
}

func (w jsonWriter) appendReference(out []byte, form string, path starlark.Value, resolved bool) (_ []byte, err error) {
	if _, chosen := path.(*selection); chosen {
		if path, err = w.choose(path); err != nil {
			return nil, err
		}
	}
	text, ok := path.(starlark.String)
	if !ok {
		return nil, fmt.Errorf("a reference is a path or a label, not %s", brief(path))
	}
	target := string(text)
	if !resolved {
		if target, err = w.target(target); err != nil {
			return nil, err
		}
	}
	out, err = appendText(append(out, `{"`+form+`":`...), target)
	return append(out, '}'), err
}

// fromJSON returns a fresh value, and None for what is absent. Whole numbers stay exact at any size.
func fromJSON(j world.JSON) starlark.Value {
	switch {
	case j == "" || j == "null":
		return starlark.None
	case j == "true" || j == "false":
		return starlark.Bool(j == "true")
	case j.IsText():
		return starlark.String(j.Text())
	case j.IsList():
		var items []starlark.Value
		for _, item := range j.Elements() {
			items = append(items, fromJSON(item))
		}
		return starlark.NewList(items)
	case j.IsObject():
		if symbol, ok := j.Symbol(); ok && (symbol.Form == world.HardRef || symbol.Form == world.SoftRef) {
			return &reference{path: starlark.String(symbol.Name), soft: symbol.Form == world.SoftRef, resolved: true}
		}
		dict := new(starlark.Dict)
		for name, value := range j.Members() {
			_ = dict.SetKey(starlark.String(name), fromJSON(value)) // a string is hashable
		}
		return dict
	case strings.ContainsAny(string(j), ".eE"):
		f, _ := strconv.ParseFloat(string(j), 64)
		return starlark.Float(f)
	}
	if n, err := strconv.ParseInt(string(j), 10, 64); err == nil {
		return starlark.MakeInt64(n)
	}
	n, _ := new(big.Int).SetString(string(j), 10)
	return starlark.MakeBigInt(n)
}
