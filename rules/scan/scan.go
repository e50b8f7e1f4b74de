// Package scan finds the references in text formats (OBJ and MTL, Tiled, Godot) and points them at cooked paths.
//
// It promises that a file none of whose targets moved stays byte for byte the same, and that a rewrite touches nothing
// but the spans of those that did.
package scan

import (
	"bytes"
	"path"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/sniff"
)

// GodotProject is the file that marks the folder which res:// stands for.
const GodotProject = "project.godot"

// A format is one kind of file.
type format struct {
	scan  func(*source) error
	quote quoting
}

func formatOf(name string) (format, bool) {
	switch names.Ext(name) {
	case ".obj":
		return format{scanOBJ, bare{}}, true
	case ".mtl":
		return format{scanMTL, bare{}}, true
	case ".tmx", ".tsx", ".tx":
		return format{scanTiledXML, xmlText{}}, true
	case ".tmj", ".tsj", ".tj":
		return format{scanTiledJSON, jsonText{}}, true
	}
	return format{scanGodot, godotText{}}, IsGodot(name)
}

// Handles reports whether Scan knows the type of a file.
func Handles(path string) bool {
	_, known := formatOf(path)
	return known
}

// IsGodot reports whether a file's references depend on where its GodotProject is.
func IsGodot(name string) bool {
	ext := names.Ext(name)
	return ext == ".tscn" || ext == ".tres" || path.Base(name) == GodotProject
}

// A source is a file being scanned.
type source struct {
	path      string
	godotRoot string
	data      []byte
	start     int // past any byte order mark
	refs      []Ref
}

// Scan returns the references of a file, in the order written. It finds none in a file that Handles refuses.
// For a Godot file, godotRoot is the folder of the nearest GodotProject at or above it, or "" when there is none.
func Scan(path string, data []byte, godotRoot string) ([]Ref, error) {
	format, known := formatOf(path)
	if !known {
		return nil, nil
	}
	s := &source{path: path, godotRoot: godotRoot, data: data, start: len(data) - len(sniff.TrimMark(data))}
	if bytes.HasPrefix(data, []byte("\xff\xfe")) || bytes.HasPrefix(data, []byte("\xfe\xff")) {
		return nil, s.errorAt(0, "the file is UTF-16 text, in which its references cannot be found", "save it as UTF-8")
	}
	if err := format.scan(s); err != nil {
		return nil, err
	}
	return s.refs, nil
}

// add notes a hard reference to the path that text, written at start:end, gives from a folder.
func (s *source) add(folder, text string, start, end int) error {
	target, err := names.Path(folder, text)
	if err != nil {
		message, help, _ := strings.Cut(err.Error(), "; ")
		return s.errorAt(start, message, help)
	}
	s.refs = append(s.refs, Ref{Target: target, Start: start, End: end})
	return nil
}

func (s *source) errorAt(offset int, message, help string) error {
	before := s.data[:min(max(offset, 0), len(s.data))]
	return &diag.Error{Pos: diag.Pos{File: s.path, Line: 1 + bytes.Count(before, []byte("\n"))}, Message: message, Help: help}
}
