package scan

import (
	"bytes"
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/sniff"
)

// A linker rewrites one file.
type linker struct {
	source
	cooked string
	quote  quoting // nil until it is needed, in a file of the user's own type
}

// Relink returns a file, which cooks to the path cooked, with each reference pointing where link says that its target
// went. The references come from Scan or from a scanner of the user's own. When nothing moved it returns data itself.
//
// A dropped reference becomes null where it is a whole string of a JSON file, and otherwise stays as it is.
func Relink(path, cooked string, data []byte, refs []Ref, link func(Ref) Link) ([]byte, error) {
	l := &linker{source: source{path: path, data: data}, cooked: cooked}
	if format, known := formatOf(path); known {
		l.quote = format.quote
	}
	refs = slices.Clone(refs)
	slices.SortStableFunc(refs, func(a, b Ref) int { return cmp.Compare(a.Start, b.Start) })
	var out []byte
	var last edit
	for _, ref := range refs {
		next, err := l.edit(ref, link(ref))
		switch {
		case err != nil:
			return nil, err
		case next.start == next.end || next == last:
			continue
		case next.start < last.end:
			return nil, l.errorAt(ref.Start, fmt.Sprintf("the span of the reference to %s overlaps another", ref.Target), spanHelp)
		}
		out = append(append(out, data[last.end:next.start]...), next.text...)
		last = next
	}
	if last.end == 0 {
		return data, nil
	}
	return append(out, data[last.end:]...), nil
}

const spanHelp = "have the scanner give each reference span = (start, end), the bytes that spell its path"

// An edit replaces some bytes. The zero edit replaces none.
type edit struct {
	start, end int
	text       string
}

func (l *linker) edit(ref Ref, to Link) (edit, error) {
	start, end := ref.Start, ref.End
	stayed := to.Path == ref.Target
	switch {
	case start < 0 || start > end || end > len(l.data):
		return edit{}, &diag.Error{Pos: diag.Pos{File: l.path}, Help: spanHelp,
			Message: fmt.Sprintf("the span (%d, %d) of the reference to %s lies outside the file's %d bytes", start, end, ref.Target, len(l.data))}
	case start == end && (to.Dropped || stayed || names.IsLabel(ref.Target)),
		!to.Dropped && stayed && names.Folder(l.cooked) == names.Folder(l.path):
		return edit{}, nil
	case start == end:
		return edit{}, &diag.Error{Pos: diag.Pos{File: l.path}, Help: spanHelp + ", or keep the target's extension",
			Message: fmt.Sprintf("%s cooks to %s, but this file's reference to it cannot be rewritten", ref.Target, to.Path)}
	}
	if end-start > 2 && l.data[start] == '"' && l.data[end-1] == '"' {
		start, end = start+1, end-1
	}
	quote := l.quoting()
	if to.Dropped {
		if quote == (jsonText{}) && l.wholeValue(start, end) {
			return edit{start - 1, end + 1, "null"}, nil
		}
		return edit{}, nil
	}
	old := quote.decode(l.data[start:end])
	text, ok := l.respell(old, ref.Target, to.Path)
	if !ok {
		return edit{}, l.errorAt(start, fmt.Sprintf("%s cooks to %s, but %q does not spell its path, so it cannot be rewritten",
			ref.Target, to.Path, old), spanHelp)
	}
	if text == old {
		return edit{}, nil
	}
	return edit{start, end, quote.encode(text)}, nil
}

func (l *linker) quoting() quoting {
	if l.quote == nil {
		switch text := bytes.TrimSpace(sniff.TrimMark(l.data)); {
		case jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true)):
			l.quote = jsonText{}
		case bytes.HasPrefix(text, []byte("<")):
			l.quote = xmlText{}
		default:
			l.quote = bare{}
		}
	}
	return l.quote
}

// wholeValue reports whether a span of JSON is all of a string that is not a key.
func (l *linker) wholeValue(start, end int) bool {
	return start > 1 && end < len(l.data) && l.data[start-1] == '"' && l.data[start-2] != '\\' && l.data[end] == '"' &&
		!bytes.HasPrefix(bytes.TrimSpace(l.data[end+1:]), []byte(":"))
}

// respell returns the text that names the path moved in the way that old names target. It returns old when that will do.
func (l *linker) respell(old, target, moved string) (string, bool) {
	here := names.Folder(l.cooked)
	leadsTo := func(folder, name string) bool {
		resolved, err := names.Path(folder, old)
		return err == nil && resolved == name
	}
	if names.IsLabel(target) || leadsTo(names.Folder(l.path), target) {
		if leadsTo(here, moved) {
			return old, true
		}
		return names.Relative(here, moved), true
	}
	if moved == target {
		return old, true
	}
	// Any other spelling ends in the target's path from some folder, as "res://props/box.glb" does.
	spelled := names.Normal(strings.ReplaceAll(old, `\`, "/"))
	for folder, tail := "", target; tail != ""; {
		if prefix, ok := strings.CutSuffix(spelled, tail); ok && names.Under(moved, folder) {
			return prefix + names.Relative(folder, moved), true
		}
		var element string
		element, tail, _ = strings.Cut(tail, "/")
		folder = names.Join(folder, element)
	}
	// A name without its extension stays right when only that changes.
	stem := strings.TrimSuffix(target, path.Ext(target))
	return old, stem == strings.TrimSuffix(moved, path.Ext(moved)) && strings.HasSuffix(spelled, path.Base(stem))
}
