package scan

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/galley/galley/internal/names"
)

const tiledHelp = "open it in Tiled and save it again"

// addTiled notes a file that a Tiled document names, unless the name is blank, a folder, an address or one of the
// editor's own resources.
func (s *source) addTiled(text string, start, end int) error {
	if text == "" || text == "." || text == ".." || strings.HasSuffix(text, "/") || strings.HasSuffix(text, "/..") ||
		strings.HasPrefix(text, ":/") || strings.HasPrefix(text, "qrc:") || strings.Contains(text, "://") {
		return nil
	}
	return s.add(names.Folder(s.path), text, start, end)
}

func scanTiledXML(s *source) error {
	// TypeScript also uses .tsx, and renderers .tx.
	if !bytes.HasPrefix(bytes.TrimSpace(s.data[s.start:]), []byte("<")) {
		return nil
	}
	dec := xml.NewDecoder(bytes.NewReader(s.data))
	for {
		start := int(dec.InputOffset())
		token, err := dec.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
				err = errors.New(syntax.Msg)
			}
			return s.errorAt(int(dec.InputOffset()), "the file is not valid XML: "+err.Error(), tiledHelp)
		}
		element, ok := token.(xml.StartElement)
		if !ok {
			continue
		}
		if i := fileAttribute(element); i >= 0 {
			from, to := attributeSpan(s.data[start:], i)
			if err := s.addTiled(element.Attr[i].Value, start+from, start+to); err != nil {
				return err
			}
		}
	}
}

// fileAttribute returns the index of the attribute of an element that names a file, or -1.
func fileAttribute(element xml.StartElement) int {
	index := func(name string) int {
		return slices.IndexFunc(element.Attr, func(attr xml.Attr) bool { return attr.Name.Local == name })
	}
	switch element.Name.Local {
	case "tileset", "image":
		return index("source")
	case "object":
		return index("template")
	case "property", "item":
		if i := index("type"); i >= 0 && element.Attr[i].Value == "file" {
			return index("value")
		}
	}
	return -1
}

// attributeSpan returns where the value of an attribute, counted from 0, lies in a well-formed tag.
func attributeSpan(tag []byte, index int) (start, end int) {
	for end = -1; index >= 0; index-- {
		start = end + 1 + bytes.IndexAny(tag[end+1:], `"'`) + 1
		end = start + bytes.IndexByte(tag[start:], tag[start-1])
	}
	return start, end
}

func scanTiledJSON(s *source) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(s.data[s.start:]), jsontext.AllowDuplicateNames(true))
	var files []word
	if err := walkTiled(dec, &files); err != nil {
		offset := dec.InputOffset()
		if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			offset, err = syntax.ByteOffset, syntax.Err
		}
		return s.errorAt(s.start+int(offset), "the file is not valid JSON: "+err.Error(), tiledHelp)
	}
	slices.SortFunc(files, func(a, b word) int { return a.start - b.start })
	for _, file := range files {
		if err := s.addTiled(file.text, s.start+file.start, s.start+file.end); err != nil {
			return err
		}
	}
	return nil
}

// walkTiled reads one JSON value and appends the strings in it that name files.
func walkTiled(dec *jsontext.Decoder, files *[]word) error {
	open, err := dec.ReadToken()
	if err != nil {
		return err
	}
	switch open.Kind() {
	case '[':
		for err == nil && dec.PeekKind() != ']' {
			err = walkTiled(dec, files)
		}
	case '{':
		err = walkTiledMembers(dec, files)
	default:
		return nil
	}
	if err == nil {
		_, err = dec.ReadToken()
	}
	return err
}

func walkTiledMembers(dec *jsontext.Decoder, files *[]word) error {
	var value word
	isFile := false
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if err != nil {
			return err
		}
		key := token.String()
		switch kind := dec.PeekKind(); {
		case key == "data" || key == "value" && kind == '{': // tile numbers; a class, whose members have the user's names
			err = dec.SkipValue()
		case kind != '"':
			err = walkTiled(dec, files)
		default:
			var raw jsontext.Value
			if raw, err = dec.ReadValue(); err != nil {
				break
			}
			end := int(dec.InputOffset()) - 1
			text := word{text: jsonText{}.decode(raw[1 : len(raw)-1]), start: end - len(raw) + 2, end: end}
			switch key {
			case "image", "source", "template":
				*files = append(*files, text)
			case "type":
				isFile = text.text == "file"
			case "value":
				value = text
			}
		}
		if err != nil {
			return err
		}
	}
	if isFile {
		*files = append(*files, value)
	}
	return nil
}
