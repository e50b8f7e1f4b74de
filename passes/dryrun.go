package passes

import (
	"errors"
	"fmt"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/world"
)

// DryRun checks a pipeline's contracts against each other, whatever its input. It lists every pass that could never be
// fed, and every one that provides a name which is settled for good.
func DryRun(steps []*Step) error { return dryRun(steps, func(string) bool { return true }) }

// DryRunOn is DryRun for an input that has exactly these names, as World.Names gives them.
func DryRunOn(steps []*Step, present []string) error {
	return dryRun(steps, func(name string) bool { return slices.Contains(present, name) })
}

func dryRun(steps []*Step, atFirst func(name string) bool) error {
	var errs []error
	var ran []*Step
	for i, step := range steps {
		var starved []error
		for _, name := range step.Contract.Requires {
			if why := absence(ran, name, atFirst(name)); why != "" {
				starved = append(starved, &diag.Error{
					Message: fmt.Sprintf("the pass %s can never run: it requires %q, %s", step.Pass.Name, name, why),
					Help:    "change the order of the passes, or add one that provides it",
				})
			}
		}
		if len(starved) == 0 || !step.Contract.MayLackInputs {
			errs, ran = append(errs, starved...), append(ran, step)
		}
		for _, name := range step.Contract.Provides {
			settles := func(s *Step) bool { return slices.Contains(s.Contract.Settles, name) }
			if at := slices.IndexFunc(steps[:i], settles); at >= 0 && !slices.ContainsFunc(steps[i:], settles) {
				errs = append(errs, &diag.Error{
					Message: fmt.Sprintf("the pass %s provides %q after %s has settled it", step.Pass.Name, name, steps[at].Pass.Name),
					Help:    fmt.Sprintf("move it before %[1]s, or run %[1]s again after it", steps[at].Pass.Name),
				})
			}
		}
	}
	return errors.Join(errs...)
}

// absence says why a name cannot be there after some steps, or returns "" when it can.
func absence(ran []*Step, name string, atFirst bool) string {
	for _, step := range slices.Backward(ran) {
		c := step.Contract
		switch {
		case step.Pass.World == nil, slices.Contains(c.Provides, name), slices.Contains(c.Provides, world.Anything):
			return ""
		case slices.Contains(c.Modifies, name) || slices.Contains(c.Modifies, world.Anything):
			if !atFirst || slices.Contains(c.Removes, name) { // it may write a resource, or leave some of the name behind
				return ""
			}
		case slices.Contains(c.Removes, name):
			return "which " + step.Pass.Name + " removes before it"
		}
	}
	if atFirst {
		return ""
	}
	return "which neither the input nor an earlier pass provides"
}
