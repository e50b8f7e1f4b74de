package starlark

import (
	"bytes"
	"errors"

	"github.com/bazelbuild/buildtools/build"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/sniff"
)

// Format returns a BUILD, .star or PROJECT.galley file in the standard layout. It keeps the file's line endings, its
// byte order mark and the order of everything in it, and refuses to return text that would mean something else.
func Format(path string, source []byte) ([]byte, error) {
	before, err := parse(path, source)
	if err != nil {
		return nil, err
	}
	text, marked := bytes.CutPrefix(source, []byte(sniff.ByteOrderMark))
	const help = "the file itself is valid, and cooks as it is"
	// The layout for libraries keeps the author's line breaks; the one for BUILD files gives each argument a line.
	file, err := build.ParseBzl(path, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	if bad, ok := errors.AsType[build.ParseError](err); ok {
		return nil, &diag.Error{Pos: diag.Pos{File: path, Line: bad.Pos.Line},
			Message: "the formatter does not know this syntax, such as a while loop", Help: help}
	} else if err != nil {
		return nil, err
	}
	out := build.FormatWithoutRewriting(file)
	if line, _, ok := bytes.Cut(text, []byte("\n")); ok && bytes.HasSuffix(line, []byte("\r")) {
		out = bytes.ReplaceAll(out, []byte("\n"), []byte("\r\n"))
	}
	if marked {
		out = append([]byte(sniff.ByteOrderMark), out...)
	}
	if after, err := parse(path, out); err != nil || codeOf(after).digest != codeOf(before).digest {
		return nil, &diag.Error{Pos: diag.Pos{File: path}, Message: "formatting would change what the file means, so it is left alone", Help: help}
	}
	return out, nil
}
