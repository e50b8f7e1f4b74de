package scan

import (
	"bytes"
	"encoding/xml"
	"html"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// A quoting is how a format spells text inside a string.
type quoting interface {
	decode(raw []byte) string
	encode(text string) string
}

// bare is the quoting of formats that have no escapes.
type bare struct{}

func (bare) decode(raw []byte) string  { return string(raw) }
func (bare) encode(text string) string { return text }

type xmlText struct{}

func (xmlText) decode(raw []byte) string { return html.UnescapeString(string(raw)) }

func (xmlText) encode(text string) string {
	var b strings.Builder
	_ = xml.EscapeText(&b, []byte(text)) // a Builder never fails
	return b.String()
}

type jsonText struct{}

func (jsonText) decode(raw []byte) string {
	text, err := jsontext.AppendUnquote(nil, `"`+string(raw)+`"`)
	if err != nil {
		return string(raw)
	}
	return string(text)
}

func (jsonText) encode(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // what is not UTF-8 is replaced
	return string(quoted[1 : len(quoted)-1])
}

// godotText has JSON's escapes, and also one for the apostrophe.
type godotText struct{ jsonText }

func (g godotText) decode(raw []byte) string {
	return g.jsonText.decode(bytes.ReplaceAll(raw, []byte(`\'`), []byte("'")))
}
