package manifest

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"github.com/galley/galley/internal/digest"
)

// A scanner reads exactly the layout that Write gives, many times faster than a JSON parser. Anything else fails it.
type scanner struct {
	rest   string
	failed bool
	items  []string // the lists that were read are cut from this
}

func (s *scanner) skip(literal string) bool {
	rest, ok := strings.CutPrefix(s.rest, literal)
	s.rest = rest
	return ok
}

func (s *scanner) expect(literal string) {
	if !s.skip(literal) {
		s.fail()
	}
}

func (s *scanner) fail() { s.rest, s.failed = "", true }

func (s *scanner) text() string {
	quoted := s.rest
	s.expect(`"`)
	end := strings.IndexByte(s.rest, '"')
	if end >= 0 && strings.IndexByte(s.rest[:end], '\\') < 0 {
		text := s.rest[:end]
		s.rest = s.rest[end+1:]
		return text
	}
	var text string
	decoder := json.NewDecoder(strings.NewReader(quoted))
	if s.failed || decoder.Decode(&text) != nil {
		s.fail()
		return ""
	}
	s.rest = quoted[decoder.InputOffset():]
	return text
}

func (s *scanner) list() []string {
	if s.skip("]") {
		return nil
	}
	if len(s.items) > 1024 {
		s.items = make([]string, 0, 1100)
	}
	start := len(s.items)
	for more := true; more; more = s.skip(", ") {
		s.items = append(s.items, s.text())
	}
	s.expect("]")
	return slices.Clip(s.items[start:])
}

func (s *scanner) file(f *File) {
	f.Path = s.text()
	s.expect(`: {"asset": `)
	f.Asset = s.text()
	s.expect(`, "size": `)
	end := max(strings.IndexByte(s.rest, ','), 0)
	size, err := strconv.ParseInt(s.rest[:end], 10, 64)
	f.Size, s.rest = size, s.rest[end:]
	s.expect(`, "blake3": `)
	sum := s.text()
	if err != nil || len(sum) != hex.EncodedLen(digest.Size) {
		s.fail()
	} else if _, err := hex.Decode(f.Digest[:], unsafe.Slice(unsafe.StringData(sum), len(sum))); err != nil {
		s.fail()
	}
	s.expect(`, "refs": [`)
	f.Refs = s.list()
	s.expect(`, "chunks": [`)
	f.Chunks = s.list()
	f.Executable = s.skip(`, "executable": true`)
	s.expect("}")
}

func parseLines(text string) (*Manifest, bool) {
	s, m := scanner{rest: text}, &Manifest{}
	s.expect(opening)
	m.Level = s.text()
	s.expect(`, "profile": `)
	m.Profile = s.text()
	s.expect(`, "files": {`)
	const shortestLine = 100
	m.Files = make([]File, 0, min(strings.Count(s.rest, "\n"), len(s.rest)/shortestLine))
	for separator := "\n"; !s.failed && s.rest != closing; separator = ",\n" {
		s.expect(separator)
		n := len(m.Files)
		m.Files = append(m.Files, File{})
		if s.file(&m.Files[n]); n > 0 && m.Files[n-1].Path >= m.Files[n].Path {
			s.fail()
		}
	}
	return m, !s.failed
}

// A Line is a file's entry, and the span of the manifest that AppendLine gave for it.
type Line struct {
	File
	Start, End int
}

// Search finds a path's line in bytes that Write gave, looking at only a few of them. The result does not alias data.
func Search(data []byte, path string) (Line, bool) {
	low, high := bytes.IndexByte(data, '\n')+1, len(data)-len(closing)+1 // each is the start of a line
	for low < high {
		start := low + bytes.LastIndexByte(data[low:(low+high)/2], '\n') + 1
		length := bytes.IndexByte(data[start:], '\n')
		if length <= 0 {
			break
		}
		s := scanner{rest: unsafe.String(&data[start], length)}
		switch found := s.text(); {
		case s.failed:
			return Line{}, false
		case found < path:
			low = start + length + 1
		case found > path:
			high = start
		default:
			line := Line{Start: start}
			s = scanner{rest: string(data[start : start+length])}
			s.file(&line.File)
			line.End = start + length - len(s.rest)
			return line, !s.failed
		}
	}
	return Line{}, false
}
