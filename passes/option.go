package passes

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/galley/galley/internal/diag"
)

// A Type is the type of an option.
type Type string

// The types. The items of a list are separated by ";".
const (
	Bool   Type = "bool"
	Int    Type = "int"
	Float  Type = "float"
	String Type = "string"
	List   Type = "list"
)

// An Option is one option of a pass.
type Option struct {
	Name     string
	Type     Type
	Default  string // as pipeline text spells it; empty for the type's zero value
	Doc      string
	Choices  []string // if set, the values that a string, or each item of a list, may take
	Required bool     // it has no default
}

// canonical returns the one spelling of a value.
func (o Option) canonical(text string) (string, error) {
	switch o.Type {
	case Bool:
		switch strings.ToLower(text) {
		case "true", "on", "yes", "1":
			return "true", nil
		case "false", "off", "no", "0":
			return "false", nil
		}
		return "", fmt.Errorf("is true or false, not %q", text)
	case Int:
		n, err := strconv.Atoi(text)
		if err != nil {
			return "", fmt.Errorf("is a whole number, not %q", text)
		}
		return strconv.Itoa(n), nil
	case Float:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil || math.IsInf(f, 0) || math.IsNaN(f) {
			return "", fmt.Errorf("is a number, not %q", text)
		}
		return strconv.FormatFloat(f, 'g', -1, 64), nil
	}
	items := []string{text}
	if o.Type == List {
		items = splitList(text)
	}
	for _, item := range items {
		if o.Choices != nil && !slices.Contains(o.Choices, item) {
			return "", fmt.Errorf("is one of %s, not %q", strings.Join(o.Choices, ", "), item)
		}
	}
	return strings.Join(items, ";"), nil
}

func (o Option) defaultValue() (string, error) {
	switch {
	case o.Default != "":
		return o.canonical(o.Default)
	case o.Type == Bool || o.Type == Int || o.Type == Float:
		return o.canonical("0")
	}
	return "", nil
}

func splitList(text string) []string {
	var items []string
	for item := range strings.SplitSeq(text, ";") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// Options are the checked options of a step, each in its canonical spelling, with defaults filled in.
type Options map[string]string

// Bool returns an option of type Bool.
func (o Options) Bool(name string) bool { return o[name] == "true" }

// Int returns an option of type Int.
func (o Options) Int(name string) int {
	n, _ := strconv.Atoi(o[name]) // Bind has checked it
	return n
}

// Float returns an option of type Float.
func (o Options) Float(name string) float64 {
	f, _ := strconv.ParseFloat(o[name], 64) // Bind has checked it
	return f
}

// String returns an option of type String.
func (o Options) String(name string) string { return o[name] }

// List returns an option of type List.
func (o Options) List(name string) []string { return splitList(o[name]) }

// hint suggests the nearest name, or else lists them all.
func hint(name string, known []string, what string) string {
	if help := diag.DidYouMean(name, known); help != "" {
		return help
	}
	if len(known) == 0 {
		return ""
	}
	return what + " " + strings.Join(known, ", ")
}
