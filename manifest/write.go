package manifest

import (
	"encoding/hex"
	"io"
	"strconv"
	"unicode/utf8"
)

const (
	opening = `{"version": 1, "level": `
	closing = "\n}}\n"
)

// Write writes the manifest to w, in large pieces.
func (m *Manifest) Write(w io.Writer) error {
	const piece = 256 << 10
	b := make([]byte, 0, min(piece+4096, 256*(1+len(m.Files))))
	b = appendString(append(b, opening...), m.Level)
	b = appendString(append(b, `, "profile": `...), m.Profile)
	b = append(b, `, "files": {`...)
	for i := range m.Files {
		if i > 0 {
			b = append(b, ',')
		}
		if b = AppendLine(append(b, '\n'), &m.Files[i]); len(b) >= piece {
			if _, err := w.Write(b); err != nil {
				return err
			}
			b = b[:0]
		}
	}
	_, err := w.Write(append(b, closing...))
	return err
}

// AppendLine appends a file's line, without the comma and newline that end it.
func AppendLine(b []byte, f *File) []byte {
	b = appendString(b, f.Path)
	b = appendString(append(b, `: {"asset": `...), f.Asset)
	b = strconv.AppendInt(append(b, `, "size": `...), f.Size, 10)
	b = hex.AppendEncode(append(b, `, "blake3": "`...), f.Digest[:])
	b = appendList(append(b, `", "refs": [`...), f.Refs)
	b = appendList(append(b, `, "chunks": [`...), f.Chunks)
	if f.Executable {
		b = append(b, `, "executable": true`...)
	}
	return append(b, '}')
}

func appendList(b []byte, list []string) []byte {
	for i, s := range list {
		if i > 0 {
			b = append(b, ", "...)
		}
		b = appendString(b, s)
	}
	return append(b, ']')
}

// appendString escapes only what JSON requires. The choice is part of the format, so it is not left to a library.
func appendString(b []byte, s string) []byte {
	b = append(b, '"')
	plain := 0
	for plain < len(s) && s[plain] >= ' ' && s[plain] < utf8.RuneSelf && s[plain] != '"' && s[plain] != '\\' {
		plain++
	}
	b = append(b, s[:plain]...)
	for _, r := range s[plain:] {
		switch {
		case r == '"' || r == '\\':
			b = append(b, '\\', byte(r))
		case r < ' ':
			b = hex.AppendEncode(append(b, `\u00`...), []byte{byte(r)})
		default:
			b = utf8.AppendRune(b, r)
		}
	}
	return append(b, '"')
}
