package prefab

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/sniff"
	"github.com/galley/galley/passes/world"
)

// A draft is the text of a file as it is edited, with its comments and layout. The first edit that fails is kept.
type draft struct {
	tree hujson.Value
	err  error
}

func (f *File) draft() *draft {
	tree, err := parseTree(bytes.ReplaceAll(f.text, []byte("\r\n"), []byte("\n")))
	return &draft{tree, err}
}

func (d *draft) find(path ...string) *hujson.Value {
	if d.err != nil {
		return nil
	}
	return d.tree.Find(pointer(path...))
}

// patch applies one operation of JSON Patch, which takes the comments of a value along with it.
func (d *draft) patch(format string, args ...any) {
	if d.err == nil {
		d.err = d.tree.Patch(fmt.Appendf(nil, "[{"+format+"}]", args...))
	}
}

func (d *draft) remove(path ...string) {
	if d.find(path...) == nil {
		return
	}
	// The next value takes the place of the first, and with it the space before that.
	holder, first := d.find(path[:len(path)-1]...), hujson.Extra(nil)
	if object, ok := holder.Value.(*hujson.Object); ok {
		first = slices.Clone(object.Members[0].Name.BeforeExtra)
		defer func() {
			if len(object.Members) > 0 && len(first) == 0 && string(object.Members[0].Name.BeforeExtra) == " " {
				object.Members[0].Name.BeforeExtra = nil
			}
		}()
	}
	d.patch(`"op":"remove","path":%s`, world.Text(pointer(path...)))
}

// set replaces or adds a member, making the objects on the way. A new member is laid out as the last one is.
func (d *draft) set(value world.JSON, path ...string) {
	above, name := path[:len(path)-1], path[len(path)-1]
	holder := d.find(above...)
	if d.err != nil {
		return
	}
	if holder == nil || holder.Value.Kind() != '{' {
		d.set(world.JSON("").With(name, value), above...)
		return
	}
	parsed, err := hujson.Parse([]byte(spaced(value)))
	if d.err = err; err != nil {
		return
	}
	if old := d.find(path...); old != nil {
		old.Value = parsed.Value
		return
	}
	object := holder.Value.(*hujson.Object)
	member := hujson.ObjectMember{Name: hujson.Value{Value: hujson.String(name)}, Value: hujson.Value{BeforeExtra: hujson.Extra(" "), Value: parsed.Value}}
	if n := len(object.Members); n > 0 {
		last := object.Members[n-1]
		member.Name.BeforeExtra = hujson.Extra(" ")
		if i := bytes.LastIndexByte(last.Name.BeforeExtra, '\n'); i >= 0 {
			member.Name.BeforeExtra = slices.Clone(last.Name.BeforeExtra[i:])
		}
		if last.Value.AfterExtra != nil { // a trailing comma
			member.Value.AfterExtra = hujson.Extra{}
		}
	}
	object.Members = append(object.Members, member)
}

// spaced returns a value on one line, as people write it.
func spaced(value world.JSON) string {
	var items []string
	for name, member := range value.Members() {
		items = append(items, string(world.Text(name))+": "+spaced(member))
	}
	for _, element := range value.Elements() {
		items = append(items, spaced(element))
	}
	if len(items) == 0 {
		return string(value)
	}
	return string(value[:1]) + strings.Join(items, ", ") + string(value[len(value)-1:])
}

// spell returns how a file in a folder writes a name.
func spell(folder, name string) string {
	if names.IsLabel(name) {
		return name
	}
	return names.Relative(folder, name)
}

// spellRefs returns a value with resolved references as a file in a folder writes it.
func spellRefs(folder string, value world.JSON) world.JSON {
	return value.MapSymbols(func(s world.Symbol) world.JSON {
		s.Name = spell(folder, s.Name)
		return s.JSON()
	})
}

// rebase rewrites the relative paths in an entry for a file in another folder.
func rebase(entry *hujson.Value, from, to string) {
	if from == to {
		return
	}
	move := func(v *hujson.Value) {
		if v == nil || v.Value.Kind() != '"' {
			return
		}
		text := v.Value.(hujson.Literal).String()
		if name, err := names.Resolve(from, text); err == nil && !strings.HasPrefix(text, "//") {
			v.Value = hujson.String(spell(to, name))
		}
	}
	move(entry.Find("/model"))
	move(entry.Find("/prefab"))
	move(entry.Find("/states/model"))
	for _, list := range []string{"/states", "/overrides"} {
		if holder := entry.Find(list); holder != nil {
			for _, inner := range inside(holder) {
				move(inner.Find("/model"))
			}
		}
	}
	for v := range entry.All() {
		if object, ok := v.Value.(*hujson.Object); ok && len(object.Members) == 1 {
			member := &object.Members[0]
			if member.Value.Value.Kind() != '"' {
				continue
			}
			plain := world.JSON(fmt.Sprintf("{%s:%s}", []byte(member.Name.Value.(hujson.Literal)), []byte(member.Value.Value.(hujson.Literal))))
			if s, ok := plain.Symbol(); ok && (s.Form == world.HardRef || s.Form == world.SoftRef) {
				move(&member.Value)
			}
		}
	}
}

// inside returns the values in an object or a list.
func inside(v *hujson.Value) []*hujson.Value {
	var list []*hujson.Value
	switch holder := v.Value.(type) {
	case *hujson.Object:
		for i := range holder.Members {
			list = append(list, &holder.Members[i].Value)
		}
	case *hujson.Array:
		for i := range holder.Elements {
			list = append(list, &holder.Elements[i])
		}
	}
	return list
}

// bytes returns the edited file, with the line ends and the byte order mark of the original.
func (d *draft) bytes(original []byte) ([]byte, error) {
	if d.err != nil {
		return nil, d.err
	}
	text := d.tree.Pack()
	if bytes.Contains(original, []byte("\r\n")) {
		text = bytes.ReplaceAll(text, []byte("\n"), []byte("\r\n"))
	}
	if bytes.HasPrefix(original, []byte(sniff.ByteOrderMark)) {
		text = append([]byte(sniff.ByteOrderMark), text...)
	}
	return text, nil
}
