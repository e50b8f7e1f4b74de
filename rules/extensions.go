package rules

import (
	"errors"
	"fmt"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/builtin"
)

// allowedExtensions returns a check of the glTF extensions that an asset requires against those that the profile can load.
func (t task) allowedExtensions() (func(asset string, requires []string) error, error) {
	project, err := t.project()
	name, nameErr := t.input(profileInput)
	if err = errors.Join(err, nameErr); err != nil {
		return nil, err
	}
	allowed := project.Profile(name).Extensions
	return func(asset string, requires []string) (err error) {
		for _, extension := range requires {
			if allowed == nil || slices.Contains(*allowed, extension) {
				continue
			}
			help := "add it to the profile's extensions if the engine can load it"
			if remedy := builtin.Remedy(extension); remedy != "" {
				help = remedy + ", or " + help
			}
			err = errors.Join(err, &diag.Error{Message: fmt.Sprintf("%s requires %s, which the profile %s cannot load", asset, extension, name), Help: help})
		}
		return err
	}, nil
}
