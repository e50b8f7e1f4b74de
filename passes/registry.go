package passes

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/galley/galley/internal/diag"
)

// A Registry is the passes written in Go, by name. The zero value is empty. Once filled, it may be read concurrently.
type Registry struct{ passes map[string]*Pass }

// Add registers passes. It refuses a name that is taken, and a declaration that could not work.
func (r *Registry) Add(passes ...*Pass) error {
	for _, p := range passes {
		switch {
		case p.Name == "" || strings.ContainsAny(p.Name, ",{}:/ \t\n"):
			return fmt.Errorf("%q cannot name a pass: use letters, digits and dashes", p.Name)
		case r.passes[p.Name] != nil:
			return fmt.Errorf("two passes are named %s", p.Name)
		case p.World == nil && p.File == nil:
			return fmt.Errorf("the pass %s has neither a World nor a File function", p.Name)
		}
		for _, option := range p.Options {
			if _, err := option.defaultValue(); err != nil {
				return fmt.Errorf("the default of the option %q of %s %w", option.Name, p.Name, err)
			}
		}
		if r.passes == nil {
			r.passes = map[string]*Pass{}
		}
		r.passes[p.Name] = p
	}
	return nil
}

// Names returns the names of the passes, sorted.
func (r *Registry) Names() []string { return slices.Sorted(maps.Keys(r.passes)) }

// Find returns the pass with a name, or an error that suggests the nearest.
func (r *Registry) Find(name string) (*Pass, error) {
	if p := r.passes[name]; p != nil {
		return p, nil
	}
	return nil, &diag.Error{Message: fmt.Sprintf("there is no pass %q", name), Help: hint(name, r.Names(), "the passes are")}
}

// Bind is Find, then Pass.Bind.
func (r *Registry) Bind(name string, options map[string]string) (*Step, error) {
	p, err := r.Find(name)
	if err != nil {
		return nil, err
	}
	return p.Bind(options)
}

// Steps parses pipeline text and binds each item.
func (r *Registry) Steps(text string) ([]*Step, error) {
	items, err := Parse(text)
	errs := []error{err}
	steps := make([]*Step, len(items))
	for i, item := range items {
		steps[i], err = r.Bind(item.Pass, item.Options)
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	return steps, nil
}
