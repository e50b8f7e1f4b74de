package gltf

import (
	"encoding/base64"
	"errors"
	"net/url"
	"strings"

	"github.com/galley/galley/internal/names"
)

// scheme returns the scheme of a URI in lower case, or "". A single letter is a drive.
func scheme(uri string) string {
	end := strings.IndexFunc(uri, func(r rune) bool { return (r|0x20 < 'a' || r|0x20 > 'z') && r != '+' })
	if end < 2 || uri[end] != ':' {
		return ""
	}
	return strings.ToLower(uri[:end])
}

// unescape decodes a URI once. Exporters often write a file's name as it is, so a "%" that starts no escape, a "#" and
// a "+" all stand for themselves.
func unescape(uri string) string {
	pieces := strings.Split(uri, "%")
	for i, piece := range pieces[1:] {
		pieces[i+1] = "%" + piece
		if len(piece) >= 2 {
			if decoded, err := url.PathUnescape("%" + piece[:2]); err == nil {
				pieces[i+1] = decoded + piece[2:]
			}
		}
	}
	return strings.Join(pieces, "")
}

// target returns the name of the file that a URI in a file refers to, or "" for a URI that is no file.
func target(file, uri string) (string, error) {
	switch scheme(uri) {
	case "":
		return names.Path(names.Folder(file), unescape(uri))
	case "file":
		return "", errors.New(`"` + uri + `" is an absolute path; write it relative to the file that names it`)
	}
	return "", nil
}

// uriOf returns how the file at one path refers to another.
func uriOf(from, to string) string {
	steps := strings.Split(names.Relative(names.Folder(from), to), "/")
	for i, step := range steps {
		steps[i] = strings.ReplaceAll(url.PathEscape(step), ":", "%3A")
	}
	return strings.Join(steps, "/")
}

func decodeData(uri string) ([]byte, error) {
	header, content, ok := strings.Cut(uri, ",")
	if !ok {
		return nil, errors.New("its data URI has no content")
	}
	if !strings.HasSuffix(strings.ToLower(header), ";base64") {
		return []byte(unescape(content)), nil
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(unescape(content), "="))
	if err != nil {
		return nil, errors.New("its data URI is not valid base64")
	}
	return data, nil
}
