package rules

import (
	"errors"
	"fmt"
	"strings"

	"github.com/galley/galley/internal/diag"
)

// A settledError is the failure of a node. It already says where it happened, so whatever needed that node passes it
// on as it is, and it is reported once.
type settledError struct{ error }

func (e *settledError) Unwrap() error { return e.error }

// reword applies change to each independent error in err that is not settled.
func reword(err error, change func(error) error) error {
	if err == nil {
		return nil
	}
	list := diag.Split(err)
	for i, one := range list {
		if settled, ok := errors.AsType[*settledError](one); ok {
			list[i] = settled
		} else {
			list[i] = change(one)
		}
	}
	if len(list) == 1 {
		return list[0]
	}
	return errors.Join(list...)
}

func settle(err error) error { return reword(err, func(err error) error { return &settledError{err} }) }

// A placedError has been given a position by at.
type placedError struct{ error }

func (e *placedError) Unwrap() error { return e.error }

func placed(err error) bool {
	_, given := errors.AsType[*placedError](err)
	problem, ok := errors.AsType[*diag.Error](err)
	return given || ok && problem.Pos.File != ""
}

// at gives a position to the errors that have none.
func at(pos diag.Pos, err error) error {
	return reword(err, func(err error) error {
		if placed(err) || pos.File == "" {
			return err
		}
		return &placedError{fmt.Errorf("%s: %w", pos, err)}
	})
}

// about makes errors name what they are about.
func about(name string, err error) error {
	return reword(err, func(err error) error {
		if line, _, _ := strings.Cut(err.Error(), "\n"); strings.HasPrefix(line, name+" ") || strings.HasPrefix(line, name+":") {
			return err
		}
		return fmt.Errorf("%s: %w", name, err)
	})
}

// blame gives errors the position of a target.
func (t task) blame(label string, err error) error {
	if err == nil {
		return nil
	}
	target, _ := t.target(label)
	return at(target.Pos, err)
}

// joinProblems is errors.Join for a list of diag.Errors.
func joinProblems(problems []*diag.Error) error {
	errs := make([]error, len(problems))
	for i, problem := range problems {
		errs[i] = problem
	}
	return errors.Join(errs...)
}

func texts(problems []*diag.Error) []string {
	var list []string
	for _, problem := range problems {
		list = append(list, problem.Error())
	}
	return list
}
