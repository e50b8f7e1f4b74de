package passes

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/rules/decl"
)

// A Step is a pass with its options bound. It is immutable, and may run on many inputs at once.
type Step struct {
	Pass     *Pass
	Options  Options
	Contract Contract
	text     string
	key      string
}

// Bind checks options, spelled as in pipeline text, and fills in the defaults.
func (p *Pass) Bind(given map[string]string) (*Step, error) {
	s := &Step{Pass: p, Options: Options{}, Contract: p.Contract}
	var errs []error
	known := make([]string, len(p.Options))
	shown := map[string]string{}
	for i, option := range p.Options {
		known[i] = option.Name
		value, err := option.defaultValue()
		if text, ok := given[option.Name]; ok && err == nil {
			standard := value
			if value, err = option.canonical(text); value != standard || option.Required {
				shown[option.Name] = value
			}
		} else if option.Required {
			err = errors.New("must be given")
		}
		if err == nil && !names.IsLabel(p.Name) && !spellable(value) {
			err = fmt.Errorf("cannot be %q, which pipeline text cannot spell", value)
		}
		if err != nil {
			errs = append(errs, &diag.Error{Message: fmt.Sprintf("the option %q of %s %v", option.Name, p.Name, err)})
		}
		s.Options[option.Name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			errs = append(errs, &diag.Error{Message: fmt.Sprintf("the pass %s has no option %q", p.Name, name),
				Help: hint(name, known, "its options are")})
		}
	}
	if len(errs) > 0 {
		return nil, errors.Join(errs...)
	}
	s.text = printItem(decl.Step{Pass: p.Name, Options: shown})
	if p.Check != nil {
		if err := p.Check(s.Options); err != nil {
			return nil, prefixed(s.text+": ", err)
		}
	}
	if p.ContractFor != nil {
		s.Contract = p.ContractFor(s.Options)
	}
	var key wire.Writer
	key.String(p.Name)
	key.String(p.Version)
	for _, name := range slices.Sorted(maps.Keys(s.Options)) {
		key.String(name)
		key.String(s.Options[name])
	}
	s.key = string(key)
	return s, nil
}

// String returns the step as canonical pipeline text, without the options that are at their defaults.
func (s *Step) String() string { return s.text }

// Key returns bytes that cover the pass's name and version and every option, defaults included, without ambiguity.
func (s *Step) Key() string { return s.key }

// IsModel reports whether a path names a glTF file.
func IsModel(path string) bool {
	ext := names.Ext(path)
	return ext == ".gltf" || ext == ".glb"
}

// OnWorld reports whether the step works on the file at a path as a world, and not as bytes.
func (s *Step) OnWorld(path string) bool {
	return s.Pass.File == nil || s.Pass.World != nil && IsModel(path)
}

// Path returns the path that a file has after the step. A world is written as .glb.
func (s *Step) Path(before string) string {
	ext := ""
	if s.OnWorld(before) {
		ext = ".glb"
	} else if s.Pass.Ext != nil {
		ext = s.Pass.Ext(s.Options, before)
	}
	if added, ok := strings.CutPrefix(ext, "+"); ok || ext == "" {
		return before + added
	}
	return strings.TrimSuffix(before, path.Ext(before)) + ext
}

// prefixed puts text before the message of an error that has no place of its own.
func prefixed(text string, err error) error {
	if d, ok := err.(*diag.Error); ok { //nolint:errorlint // a wrapped one has its own words in front already
		if d.Pos.File != "" {
			return d
		}
		return &diag.Error{Message: text + d.Message, Details: d.Details, Help: d.Help}
	}
	return fmt.Errorf("%s%w", text, err)
}
