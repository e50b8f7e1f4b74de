package scan

import (
	"bytes"
	"iter"
	"strconv"
	"strings"

	"github.com/galley/galley/internal/names"
)

// A word is a run of text between blanks, or in quotes, with its place in the file.
type word struct {
	text       string
	start, end int
	quoted     bool
}

// statements yields the words of each line whose first letter is among initials. Most lines are numbers, and are
// passed over unread.
func (s *source) statements(initials string) iter.Seq[[]word] {
	newline := byte('\n')
	if bytes.IndexByte(s.data, newline) < 0 {
		newline = '\r'
	}
	return func(yield func([]word) bool) {
		for start, end := s.start, 0; start < len(s.data); start = end + 1 {
			if end = start + bytes.IndexByte(s.data[start:], newline); end < start {
				end = len(s.data)
			}
			for start < end && blank(s.data[start]) {
				start++
			}
			if start < end && strings.IndexByte(initials, s.data[start]|0x20) >= 0 && !yield(s.words(start, end)) {
				return
			}
		}
	}
}

func blank(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

func (s *source) words(at, end int) []word {
	var list []word
	for ; at < end; at++ {
		if blank(s.data[at]) {
			continue
		}
		if s.data[at] == '"' {
			if n := bytes.IndexByte(s.data[at+1:end], '"'); n >= 0 {
				list = append(list, word{string(s.data[at+1:][:n]), at + 1, at + 1 + n, true})
				at += n + 1
				continue
			}
		}
		start := at
		for at < end && !blank(s.data[at]) {
			at++
		}
		// "Material #25.png" is a name that exporters write, so a comment starts only after a whole name or a lone mark.
		if text := string(s.data[start:at]); text == "#" || text[0] == '#' && len(list) > 1 && hasExtension(list[len(list)-1].text) {
			break
		} else {
			list = append(list, word{text, start, at, false})
		}
	}
	return list
}

func hasExtension(text string) bool { return len(names.Ext(text)) > 1 && !isNumber(text) }

func isNumber(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil
}

// addWords notes the file that some words name together. Blender writes a lone dot for an image that has no file.
func (s *source) addWords(words []word) error {
	start, end := words[0].start, words[len(words)-1].end
	if text := string(s.data[start:end]); text != "." && text != "" {
		return s.add(names.Folder(s.path), text, start, end)
	}
	return nil
}

// scanOBJ reads mtllib lines. One line may name several libraries, and exporters also write names with blanks in them
// unquoted, so a name runs to the word that ends in ".mtl".
func scanOBJ(s *source) error {
	for words := range s.statements("m") {
		if !strings.EqualFold(words[0].text, "mtllib") {
			continue
		}
		first := 1
		for i := 1; i < len(words); i++ {
			if words[i].quoted || names.Ext(words[i].text) == ".mtl" || i == len(words)-1 {
				if err := s.addWords(words[first : i+1]); err != nil {
					return err
				}
				first = i + 1
			}
		}
	}
	return nil
}

func scanMTL(s *source) error {
	for words := range s.statements("mbdrn") {
		switch key := strings.ToLower(words[0].text); key {
		case "bump", "disp", "decal", "refl", "norm":
		default:
			if !strings.HasPrefix(key, "map_") || key == "map_aat" {
				continue
			}
		}
		if file := afterOptions(words[1:]); len(file) > 0 {
			if err := s.addWords(file); err != nil {
				return err
			}
		}
	}
	return nil
}

// afterOptions skips the options of a texture statement. What is left is the name of its file.
func afterOptions(words []word) []word {
	for len(words) > 0 {
		switch strings.ToLower(words[0].text) {
		case "-blendu", "-blendv", "-bm", "-boost", "-cc", "-clamp", "-colorspace", "-imfchan", "-texres", "-type":
			words = words[min(2, len(words)):]
		case "-mm":
			words = afterNumbers(words[1:], 2)
		case "-o", "-s", "-t":
			words = afterNumbers(words[1:], 3)
		default:
			return words
		}
	}
	return nil
}

func afterNumbers(words []word, most int) []word {
	for ; most > 0 && len(words) > 0 && isNumber(words[0].text); most-- {
		words = words[1:]
	}
	return words
}
