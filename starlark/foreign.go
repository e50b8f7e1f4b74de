package starlark

import (
	"bytes"
	"errors"
	"regexp"
	"slices"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/names"
)

// explainForeign adds the ways out to the failure of a BUILD file in a subfolder that may be another tool's: one that
// loads no .star file, and in which no line starts with a call of this language.
func explainForeign(path string, source []byte, err error) error {
	folder, name := names.Split(path)
	if folder == "" || name != "BUILD" || bytes.Contains(source, []byte(".star")) {
		return err
	}
	calls := regexp.MustCompile(`(?m)^\W*(\w+)\(`).FindAllSubmatch(source, -1)
	if slices.ContainsFunc(calls, func(call [][]byte) bool { return predeclared().Has(string(call[1])) }) {
		return err
	}
	first, worded := errors.AsType[*diag.Error](diag.Split(err)[0])
	if !worded || first.Pos.File != path {
		return err
	}
	problem := *first
	if problem.Help != "" {
		problem.Details = append(slices.Clip(problem.Details), problem.Help)
	}
	problem.Help = "if this is another tool's file, put an empty BUILD.galley beside it, or list it in project(ignore = [...])"
	return &problem
}
