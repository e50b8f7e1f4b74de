package unreal

import (
	"errors"
	"slices"
	"strings"
)

// maxDepth is far more than the four levels that Unreal's settings nest.
const maxDepth = 32

// A value is text, or a list in parentheses. An item of a list may have a key.
type value struct {
	key   string
	text  string
	items []value
}

// field returns the item with a key, in any case, or an empty value.
func (v value) field(key string) value {
	for _, item := range slices.Backward(v.items) {
		if strings.EqualFold(item.key, key) {
			return item
		}
	}
	return value{}
}

// equal reports whether two values say the same, however they are quoted and their fields ordered.
func (v value) equal(other value) bool {
	covers := func(a, b value) bool {
		for i, item := range a.items {
			if item.key != "" && !item.equal(b.field(item.key)) || item.key == "" && (i >= len(b.items) || !item.equal(b.items[i])) {
				return false
			}
		}
		return true
	}
	return strings.EqualFold(v.text, other.text) && covers(v, other) && covers(other, v)
}

func parseValue(text string) (value, error) {
	p := parser{text}
	// Unreal also takes a whole list in quotes, with or without escapes for the quotes inside.
	if text = strings.TrimSpace(text); strings.HasPrefix(text, `"(`) && strings.HasSuffix(text, `)"`) {
		p.rest = strings.ReplaceAll(text[1:len(text)-1], `\"`, `"`)
	}
	v, err := p.value(0)
	if rest := strings.TrimSpace(p.rest); err == nil && rest != "" && rest[0] != ';' {
		err = errors.New("there is more text after its end")
	}
	return v, err
}

type parser struct{ rest string }

func (p *parser) eat(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), prefix)
	return found
}

func (p *parser) value(depth int) (v value, err error) {
	switch {
	case depth > maxDepth:
		return v, errors.New("its parentheses nest too deeply")
	case p.eat(`"`):
		return p.quoted()
	case !p.eat("("):
		end := strings.IndexAny(p.rest+",", ",)")
		v.text, p.rest = strings.TrimSpace(p.rest[:end]), p.rest[end:]
		return v, nil
	}
	for !p.eat(")") {
		var key string
		if end := strings.IndexAny(p.rest, `=,()"`); end >= 0 && p.rest[end] == '=' {
			key, p.rest = strings.TrimSpace(p.rest[:end]), p.rest[end+1:]
		}
		item, err := p.value(depth + 1)
		if err != nil {
			return v, err
		}
		item.key = key
		v.items = append(v.items, item)
		if !p.eat(",") && !strings.HasPrefix(p.rest, ")") {
			return v, errors.New(`a "," or ")" is missing`)
		}
	}
	return v, nil
}

// quoted reads up to the closing quote. A backslash escapes only a quote or itself, since people write Windows paths.
func (p *parser) quoted() (value, error) {
	var text strings.Builder
	for i := 0; i < len(p.rest); i++ {
		if p.rest[i] == '"' {
			p.rest = p.rest[i+1:]
			return value{text: text.String()}, nil
		}
		if strings.HasPrefix(p.rest[i:], `\"`) || strings.HasPrefix(p.rest[i:], `\\`) {
			i++
		}
		text.WriteByte(p.rest[i])
	}
	return value{}, errors.New("a quote is never closed")
}
