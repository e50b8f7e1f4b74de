// Package prefab reads prefab and .world files, builds their entities into a world, and edits them for the command line.
//
// It promises that an instance is built afresh from its prefab each time; that an override which no longer fits is
// reported, never applied and never lost; and that an edit keeps the comments and layout of the rest of a file.
package prefab

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/tailscale/hujson"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/sniff"
	"github.com/galley/galley/passes/state"
	"github.com/galley/galley/passes/world"
	"github.com/galley/galley/rules/decl"
)

// FormatVersion is the newest version of the file format.
const FormatVersion = 1

// Limits, far above real use.
const (
	MaxEntities = 1 << 22 // that one file expands to
	MaxNesting  = 64      // prefabs within prefabs
	maxBrackets = 1000    // JSON values within each other
)

// A File is a prefab, a .world file, or the entities of a BUILD file, with every path resolved.
type File struct {
	Name    string
	Axes    state.Axes
	State   state.Assignment
	nextUID int
	entries []*entry
	byUID   map[int]*entry
	roots   []*entry

	text      []byte                       // without a byte order mark
	tree      func() (hujson.Value, error) // parsed only to find a line
	positions []diag.Pos                   // of each entry, for a BUILD file
}

// A fault is an error at a path of member names and indices.
type fault struct {
	path []string
	err  error
}

func faultf(path []string, format string, args ...any) *fault {
	return &fault{path, fmt.Errorf(format, args...)}
}

func pointer(path ...string) string {
	var b strings.Builder
	for _, step := range path {
		b.WriteString("/" + strings.NewReplacer("~", "~0", "/", "~1").Replace(step))
	}
	return b.String()
}

// pos returns where the value at a path is, or the nearest one around it.
func (f *File) pos(path ...string) diag.Pos {
	if f.tree == nil {
		if len(path) > 1 && path[0] == "entities" {
			return f.positions[world.JSON(path[1]).Int()]
		}
		return diag.Pos{File: f.Name}
	}
	tree, err := f.tree()
	for ; err == nil; path = path[:len(path)-1] {
		if found := tree.Find(pointer(path...)); found != nil {
			return f.posAt(found.StartOffset)
		}
	}
	return diag.Pos{File: f.Name}
}

func (f *File) posAt(offset int) diag.Pos {
	before := f.text[:min(offset, len(f.text))]
	line := before[bytes.LastIndexByte(before, '\n')+1:]
	return diag.Pos{File: f.Name, Line: bytes.Count(before, []byte("\n")) + 1, Col: utf8.RuneCount(line) + 1}
}

func (f *File) report(problem *fault) *diag.Error {
	d := &diag.Error{Message: problem.err.Error()}
	if inner, ok := errors.AsType[*diag.Error](problem.err); ok {
		d = new(*inner)
	}
	d.Pos = f.pos(problem.path...)
	return d
}

// Parse reads a file. One whose name ends in .world may have any number of roots; any other is a prefab, and has one.
func Parse(name string, data []byte) (*File, error) {
	f := &File{Name: name, text: sniff.TrimMark(data)}
	f.tree = sync.OnceValues(func() (hujson.Value, error) { return parseTree(f.text) })
	document, err := f.document()
	if err != nil {
		return nil, err
	}
	if problem := f.read(document, names.Ext(name) != ".world"); problem != nil {
		return nil, f.report(problem)
	}
	return f, nil
}

func parseTree(text []byte) (hujson.Value, error) {
	if !bytes.HasSuffix(text, []byte("\n")) && bytes.Contains(text[bytes.LastIndexByte(text, '\n')+1:], []byte("//")) {
		text = append(slices.Clip(text), '\n') // the parser wants even the last comment to end its line
	}
	return hujson.Parse(text)
}

// document returns the file as plain JSON.
func (f *File) document() (world.JSON, error) {
	refuse := func(pos diag.Pos, message, help string) (world.JSON, error) {
		return "", &diag.Error{Pos: pos, Message: message, Help: help}
	}
	switch {
	case sniff.IsLFSPointer(f.text):
		return refuse(diag.Pos{File: f.Name}, "this is a Git LFS pointer, not the file itself", sniff.LFSHelp)
	case !utf8.Valid(f.text) || bytes.IndexByte(f.text, 0) >= 0:
		return refuse(diag.Pos{File: f.Name}, "the file is not in UTF-8", "save it as UTF-8")
	case nesting(f.text) > maxBrackets:
		return refuse(diag.Pos{File: f.Name}, fmt.Sprintf("its values nest more than %d deep", maxBrackets), "")
	}
	if document, err := world.Parse(f.text); err == nil {
		return document, nil
	}
	tree, err := f.tree()
	if err != nil {
		pos := diag.Pos{File: f.Name}
		if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &pos.Line, &pos.Col); scanErr == nil {
			err = errors.Unwrap(err)
		}
		return refuse(pos, "the JSON is not valid: "+err.Error(), "")
	}
	tree = tree.Clone()
	tree.Standardize() // which keeps every offset
	document, err := world.Parse(tree.Pack())
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return refuse(f.posAt(int(syntax.ByteOffset)), "the JSON is not valid: "+syntax.Err.Error(), "")
	}
	return document, err
}

// nesting returns how deep the brackets go, outside strings and comments.
func nesting(text []byte) (deepest int) {
	for i, depth := 0, 0; i < len(text); i++ {
		switch text[i] {
		case '[', '{':
			depth++
			deepest = max(deepest, depth)
		case ']', '}':
			depth--
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '/':
			end := []byte("\n")
			if bytes.HasPrefix(text[i:], []byte("/*")) {
				end = []byte("*/")
			}
			comment, _, _ := bytes.Cut(text[min(i+2, len(text)):], end)
			i += len(comment) + len(end) + 1
		}
	}
	return deepest
}

// Declared returns the entities, axes and state that a BUILD file gives the world with a label.
func Declared(label string, declared decl.World) (*File, error) {
	f := &File{Name: label, State: declared.State}
	var err error
	if f.Axes, err = state.ParseAxes(declared.Axes); err != nil {
		return nil, fmt.Errorf("%s: %w", label, err)
	}
	list := make([]world.JSON, len(declared.Entities))
	for i, e := range declared.Entities {
		f.positions = append(f.positions, e.Pos)
		if list[i], err = world.Parse(e.JSON); err != nil {
			return nil, &diag.Error{Pos: e.Pos, Message: "the entity is not valid JSON: " + err.Error()}
		}
	}
	if problem := f.readEntries(list); problem != nil {
		return nil, f.report(problem)
	}
	return f, nil
}

func (f *File) read(document world.JSON, isPrefab bool) *fault {
	if !document.IsObject() {
		return faultf(nil, `the file must be an object such as {"version": 1, "entities": […]}`)
	}
	if version := document.Get("version"); version.Int() > FormatVersion {
		return faultf([]string{"version"}, "the file has version %s, and this Galley reads up to version %d; update Galley", version, FormatVersion)
	} else if version != "" && version.Int() < 1 {
		return faultf([]string{"version"}, "the version is a whole number from 1, not %s", version.Brief())
	}
	for name, value := range document.Members() {
		var err error
		switch name {
		case "version", "entities", "$schema":
		case "nextUid":
			if f.nextUID = value.Int(); f.nextUID < 0 {
				err = fmt.Errorf(`"nextUid" is a whole number, not %s`, value.Brief())
			}
		case "axes":
			f.Axes, err = state.ParseAxes([]byte(value))
		case "state":
			f.State, err = state.ParseAssignment([]byte(value))
		default:
			err = errUnknownField("the file", name, "version", "nextUid", "entities", "axes", "state")
		}
		if err != nil {
			return &fault{[]string{name}, err}
		}
	}
	list := document.Get("entities").Slice()
	if len(list) == 0 {
		return faultf([]string{"entities"}, `the file has no entities; list at least one under "entities"`)
	}
	if problem := f.readEntries(list); problem != nil {
		return problem
	}
	if isPrefab && len(f.roots) > 1 {
		return faultf(f.roots[1].path(), `a prefab has one root, and this is a second; give it a "parent"`)
	}
	return nil
}

func errUnknownField(what, name string, known ...string) error {
	help := diag.DidYouMean(name, known)
	if help == "" {
		help = "its fields are " + strings.Join(known, ", ")
	}
	return &diag.Error{Message: fmt.Sprintf("%s has no field %q", what, name), Help: help}
}

func (f *File) readEntries(list []world.JSON) *fault {
	f.byUID = make(map[int]*entry, len(list))
	for i, object := range list {
		e := &entry{file: f, index: i}
		if problem := e.read(object); problem != nil {
			return problem
		}
		if first := f.byUID[e.uid]; first != nil {
			return faultf(e.path("uid"), "the uid %d is used twice; the first is on line %d", e.uid, f.pos(first.path()...).Line)
		}
		f.entries, f.byUID[e.uid], f.nextUID = append(f.entries, e), e, max(f.nextUID, e.uid+1)
	}
	for _, e := range f.entries {
		if parent := f.byUID[e.parent]; parent != nil {
			parent.children = append(parent.children, e)
		} else if e.parent >= 0 {
			return faultf(e.path("parent"), "the parent %d is not the uid of any entity in the file", e.parent)
		} else {
			f.roots = append(f.roots, e)
		}
	}
	depths := make([]int, len(f.entries))
	for _, e := range preorder(f.roots) {
		if depths[e.index] = 1; e.parent >= 0 {
			depths[e.index] += depths[f.byUID[e.parent].index]
		}
		if depths[e.index] > world.MaxDepth/MaxNesting {
			return faultf(e.path("parent"), "entities nest more than %d deep", world.MaxDepth/MaxNesting)
		}
	}
	if i := slices.Index(depths, 0); i >= 0 {
		return faultf(f.entries[i].path("parent"), "the parents of uid %d go round in a circle", f.entries[i].uid)
	}
	return nil
}

// preorder returns entries with all below them, each before its children.
func preorder(roots []*entry) []*entry {
	var list []*entry
	stack := slices.Clone(roots)
	for slices.Reverse(stack); len(stack) > 0; {
		e := stack[len(stack)-1]
		list, stack = append(list, e), stack[:len(stack)-1]
		for _, child := range slices.Backward(e.children) {
			stack = append(stack, child)
		}
	}
	return list
}
