package starlark

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"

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
	errs := diag.Split(err)
	for i, one := range slices.Backward(errs) {
		problem, worded := errors.AsType[*diag.Error](one)
		if worded && problem.Pos.File == path && looksForeign(problem) {
			hinted := *problem
			hinted.Help = "if this is another tool's file, put an empty BUILD.galley beside it, or list it in project(ignore = [...])"
			errs[i] = &hinted
			return errors.Join(errs...)
		}
	}
	return err
}

// looksForeign reports whether an error is a load of Bazel's, or text that is no near miss of this language.
func looksForeign(problem *diag.Error) bool {
	return strings.Contains(problem.Message, ".bzl") ||
		problem.Help == "" && (strings.HasPrefix(problem.Message, "undefined: ") || strings.HasPrefix(problem.Message, "syntax error: "))
}
