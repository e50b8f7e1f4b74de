package state

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/galley/galley/internal/diag"
)

// unwrap returns the JSON that data stands for: a string stands for the JSON that it holds, and a blank one, like no
// data at all, for null.
func unwrap(data []byte) (jsontext.Value, error) {
	value := jsontext.Value(bytes.TrimSpace(data))
	if len(value) == 0 {
		return jsontext.Value("null"), nil
	}
	if value.Kind() != '"' {
		return value, nil
	}
	text, err := jsontext.AppendUnquote(nil, value)
	if err != nil {
		return nil, err
	}
	inner := jsontext.Value(bytes.TrimSpace(text))
	if len(inner) == 0 {
		return jsontext.Value("null"), nil
	}
	if !inner.IsValid() {
		return nil, fmt.Errorf("the text %s is not valid JSON", brief(inner))
	}
	return inner, nil
}

// brief shortens JSON for a message.
func brief(value []byte) string {
	const limit = 60
	text := []rune(strings.Join(strings.Fields(string(value)), " "))
	if len(text) > limit {
		return string(text[:limit]) + "…"
	}
	return string(text)
}

// members calls visit for each member of an object, in order.
func members(object jsontext.Value, visit func(name string, value jsontext.Value) error) error {
	dec := jsontext.NewDecoder(bytes.NewBuffer(object))
	if _, err := dec.ReadToken(); err != nil {
		return err
	}
	for dec.PeekKind() != '}' {
		token, err := dec.ReadToken()
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return fmt.Errorf("%s gives a key twice", brief(object))
		} else if err != nil {
			return err
		}
		name := token.String()
		value, err := dec.ReadValue()
		if err != nil {
			return err
		}
		if err := visit(name, value); err != nil {
			return err
		}
	}
	return nil
}

// elements returns the elements of a list. Anything else stands for a list of itself alone.
func elements(value jsontext.Value) ([]jsontext.Value, error) {
	if value.Kind() != '[' {
		return []jsontext.Value{value}, nil
	}
	var list []jsontext.Value
	err := json.Unmarshal(value, &list)
	return list, err
}

// valueName reads a value of an axis: a name, a whole number, or true and false for "on" and "off".
func valueName(value jsontext.Value) (string, bool) {
	switch value.Kind() {
	case '"':
		name, err := jsontext.AppendUnquote(nil, value)
		return string(name), err == nil
	case 't':
		return "on", true
	case 'f':
		return "off", true
	case '0':
		return string(value), !bytes.ContainsAny(value, "-.eE")
	}
	return "", false
}

func unknownField(what, name string, known ...string) error {
	hint := diag.DidYouMean(name, known)
	if hint == "" {
		hint = "its fields are " + strings.Join(known, ", ")
	}
	return fmt.Errorf("%s has no field %q; %s", what, name, hint)
}

// appendString appends a JSON string. Bytes that are not UTF-8 become U+FFFD.
func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text)
	return out
}
