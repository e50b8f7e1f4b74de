package world

import (
	"iter"
	"math"
	"strconv"
	"strings"
	"unsafe"

	"github.com/go-json-experiment/json/jsontext"
)

// A JSON is one valid JSON value with no space between its tokens, or empty for "absent". Numbers and strings keep the
// spelling that they came with, which is what makes a world lossless. Asking a value for what it does not have, such
// as a member of a number, gives the zero result.
type JSON string

// Parse checks data and returns it as a JSON. It does not keep data.
func Parse(data []byte) (JSON, error) {
	if err := check(data); err != nil {
		return "", err
	}
	text := freeze(data)
	out := make([]byte, 0, len(data))
	for i := 0; i < len(text); {
		end := text.nextSpace(i)
		out = append(out, text[i:end]...)
		for i = end; i < len(text) && text[i] <= ' '; {
			i++
		}
	}
	return freeze(out), nil
}

func check(data []byte) error {
	lenient := jsontext.AllowInvalidUTF8(true)
	if jsontext.Value(data).IsValid(lenient) {
		return nil
	}
	_, err := jsontext.AppendFormat(nil, data, lenient) // slower, but it says what is wrong and where
	return err
}

// nextSpace returns the position of the first space outside a string, from i on.
func (j JSON) nextSpace(i int) int {
	for i < len(j) && j[i] > ' ' {
		if j[i] == '"' {
			i = j.textEnd(i)
		} else {
			i++
		}
	}
	return i
}

// freeze takes over bytes that nothing will write to again.
func freeze(data []byte) JSON { return JSON(unsafe.String(unsafe.SliceData(data), len(data))) }

func (j JSON) view() []byte { return unsafe.Slice(unsafe.StringData(string(j)), len(j)) }

// Text returns a JSON string.
func Text(text string) JSON { return freeze(appendText(make([]byte, 0, len(text)+2), text)) }

func appendText(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // the only failure is bad UTF-8, which becomes U+FFFD
	return out
}

// Int returns a JSON number.
func Int[T ~int | ~int32](n T) JSON { return JSON(strconv.Itoa(int(n))) }

// Float returns a JSON number. An edit refuses one that is not finite.
func Float(f float64) JSON { return JSON(strconv.FormatFloat(f, floatFormat(f), -1, 64)) }

func floatFormat(f float64) byte {
	if a := math.Abs(f); a != 0 && (a < 1e-6 || a >= 1e21) {
		return 'e'
	}
	return 'f'
}

// Floats returns a list of numbers.
func Floats(list ...float64) JSON { return ListOf(list, Float) }

// List returns a list of the values that are not absent.
func List(values ...JSON) JSON { return ListOf(values, func(j JSON) JSON { return j }) }

// ListOf returns a list of what convert makes of each item, leaving out what is absent.
func ListOf[T any](items []T, convert func(T) JSON) JSON {
	out := append(make([]byte, 0, 64), '[')
	for _, item := range items {
		if value := convert(item); value != "" {
			out = append(comma(out), value...)
		}
	}
	return freeze(append(out, ']'))
}

// comma separates the next member or element from the last, if there was one.
func comma(out []byte) []byte {
	if last := out[len(out)-1]; last != '{' && last != '[' {
		return append(out, ',')
	}
	return out
}

func appendMember(out []byte, name string, value JSON) []byte {
	if value == "" {
		return out
	}
	return append(append(appendText(comma(out), name), ':'), value...)
}

// IsObject reports whether j is an object.
func (j JSON) IsObject() bool { return j != "" && j[0] == '{' }

// IsList reports whether j is a list.
func (j JSON) IsList() bool { return j != "" && j[0] == '[' }

// IsText reports whether j is a string.
func (j JSON) IsText() bool { return len(j) > 1 && j[0] == '"' }

// NonEmpty returns j, or absent in place of an empty object or list. glTF forbids most empty ones.
func (j JSON) NonEmpty() JSON {
	if j == "{}" || j == "[]" {
		return ""
	}
	return j
}

// textEnd returns the position after the string that starts at i.
func (j JSON) textEnd(i int) int {
	for i++; i < len(j); i++ {
		switch j[i] {
		case '"':
			return i + 1
		case '\\':
			i++
		}
	}
	return len(j)
}

var structural = [256]bool{'"': true, '{': true, '}': true, '[': true, ']': true, ',': true}

// end returns the position after the value that starts at i.
func (j JSON) end(i int) int {
	for depth := 0; i < len(j); {
		if !structural[j[i]] {
			i++
			continue
		}
		switch j[i] {
		case '"':
			i = j.textEnd(i)
			continue
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return i
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
		i++
	}
	return len(j)
}

// Members ranges over an object, in order.
func (j JSON) Members() iter.Seq2[string, JSON] {
	return func(yield func(string, JSON) bool) {
		for i := 1; j.IsObject() && i < len(j) && j[i] == '"'; {
			colon := j.textEnd(i)
			end := j.end(colon + 1)
			if colon >= end || !yield(j[i:colon].Text(), j[colon+1:end]) {
				return
			}
			i = end + 1
		}
	}
}

// Elements ranges over a list.
func (j JSON) Elements() iter.Seq2[int, JSON] {
	return func(yield func(int, JSON) bool) {
		for n, i := 0, 1; j.IsList() && i < len(j)-1; n++ {
			end := j.end(i)
			if !yield(n, j[i:end]) {
				return
			}
			i = end + 1
		}
	}
}

// Slice returns the elements of a list.
func (j JSON) Slice() []JSON {
	var list []JSON
	for _, element := range j.Elements() {
		list = append(list, element)
	}
	return list
}

// Get follows a path of member names.
func (j JSON) Get(path ...string) JSON {
	for _, step := range path {
		var found JSON
		for name, value := range j.Members() {
			if name == step {
				found = value
				break
			}
		}
		j = found
	}
	return j
}

// With returns the object j with a member replaced, added or, for an absent value, taken out. Anything but an object
// counts as an empty one.
func (j JSON) With(name string, value JSON) JSON {
	out := append(make([]byte, 0, len(j)+len(name)+len(value)+6), '{')
	for member, old := range j.Members() {
		if member == name {
			old, value = value, ""
		}
		out = appendMember(out, member, old)
	}
	return freeze(append(appendMember(out, name, value), '}'))
}

// WithPath is With below a path of member names. Objects on the way are made as needed, and go when they are left empty.
func (j JSON) WithPath(value JSON, path ...string) JSON {
	if len(path) > 1 {
		inner := j.Get(path[0])
		if value == "" && inner.Get(path[1:]...) == "" {
			return j
		}
		value = inner.WithPath(value, path[1:]...).NonEmpty()
	}
	return j.With(path[0], value)
}

// Text returns the content of a string.
func (j JSON) Text() string {
	if !j.IsText() {
		return ""
	}
	if strings.IndexByte(string(j), '\\') < 0 {
		return string(j[1 : len(j)-1])
	}
	text, _ := jsontext.AppendUnquote(nil, j.view()) // as in appendText
	return string(text)
}

// Float returns a finite number, and whether j is one.
func (j JSON) Float() (float64, bool) {
	if j == "" || j[0] != '-' && (j[0] < '0' || j[0] > '9') {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(j), 64)
	return f, err == nil
}

// Int returns a whole number that is not negative, however it is spelled; absent gives 0, and anything else -1.
func (j JSON) Int() int {
	const exact = 1 << 53
	n := 0
	for i := range len(j) {
		if j[i] < '0' || j[i] > '9' || i > 14 {
			if f, ok := j.Float(); ok && f >= 0 && f < exact && f == math.Trunc(f) {
				return int(f)
			}
			return -1
		}
		n = n*10 + int(j[i]-'0')
	}
	return n
}

// ID returns an index, or None when j is absent or no index.
func (j JSON) ID() ID {
	if n := j.Int(); j != "" && n <= math.MaxInt32 {
		return ID(n)
	}
	return None
}

// Floats fills out from a list of exactly that many finite numbers, and reports whether j is one.
func (j JSON) Floats(out []float64) bool {
	n := 0
	for i, element := range j.Elements() {
		f, ok := element.Float()
		if !ok || i >= len(out) {
			return false
		}
		out[i], n = f, n+1
	}
	return n == len(out)
}

// Brief shortens j for a message.
func (j JSON) Brief() string {
	const limit = 60
	if len(j) <= limit {
		return string(j)
	}
	return strings.ToValidUTF8(string(j[:limit]), "") + "…"
}
