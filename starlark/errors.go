package starlark

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"go.starlark.net/resolve"
	"go.starlark.net/starlark"
	"go.starlark.net/syntax"

	"github.com/galley/galley/internal/diag"
)

// A hostError marks an error that the host, or a playtest's loop, returned.
type hostError struct{ error }

func (e hostError) Unwrap() error { return e.error }

// A causedError is a host's error with the place that met it. It answers as both.
type causedError struct {
	placed *diag.Error
	cause  error
}

func (e causedError) Error() string { return e.placed.Error() }
func (e causedError) Unwrap() error { return e.cause }

func (e causedError) As(target any) bool {
	placed, ok := target.(**diag.Error)
	if ok {
		*placed = e.placed
	}
	return ok
}

func position(p syntax.Position) diag.Pos {
	return diag.Pos{File: p.Filename(), Line: int(p.Line), Col: int(p.Col)}
}

// explain turns an error of the interpreter into one with a place, a call stack and a hint.
func explain(err error) error {
	if eval, ok := errors.AsType[*starlark.EvalError](err); ok {
		return explainEval(eval)
	}
	if bad, ok := errors.AsType[syntax.Error](err); ok {
		return withHint(position(bad.Pos), "syntax error: "+bad.Msg)
	}
	list, ok := errors.AsType[resolve.ErrorList](err)
	if !ok {
		return err
	}
	errs := make([]error, len(list))
	for i, bad := range list {
		problem := withHint(position(bad.Pos), bad.Msg)
		if name, undefined := strings.CutPrefix(problem.Message, "undefined: "); undefined && problem.Help == "" {
			problem.Help = diag.DidYouMean(name, append(predeclared().Keys(), starlark.Universe.Keys()...))
		}
		errs[i] = problem
	}
	if len(errs) == 1 {
		return errs[0]
	}
	return errors.Join(errs...)
}

// withHint moves the interpreter's own spelling hint to where all others are.
func withHint(pos diag.Pos, message string) *diag.Error {
	problem := &diag.Error{Pos: pos, Message: message}
	if before, name, ok := strings.Cut(message, " (did you mean "); ok && strings.HasSuffix(name, "?)") {
		problem.Message, problem.Help = before, fmt.Sprintf("did you mean %q?", strings.TrimPrefix(strings.TrimSuffix(name, "?)"), "."))
	}
	return problem
}

func explainEval(eval *starlark.EvalError) error {
	host, fromHost := errors.AsType[hostError](eval)
	inner, worded := errors.AsType[*diag.Error](eval)
	if fromHost && worded && inner.Pos.File != "" {
		return host.error // another file's own error, which is reported once however many load that file
	}
	frames := slices.DeleteFunc(slices.Clone(eval.CallStack), func(frame starlark.CallFrame) bool { return frame.Pos.Line == 0 })
	problem := withHint(diag.Pos{}, eval.Msg)
	if worded {
		*problem = *inner
	}
	// A fault in a bundled recipe's arguments is put right where the recipe is called.
	for len(frames) > 1 && strings.HasPrefix(frames[len(frames)-1].Pos.Filename(), bundledPrefix) {
		frames = frames[:len(frames)-1]
	}
	if len(frames) > 0 && problem.Pos.File == "" {
		problem.Pos = position(frames[len(frames)-1].Pos)
	}
	if len(frames) > 1 || len(frames) == 1 && position(frames[0].Pos) != problem.Pos {
		problem.Details = append(slices.Clip(problem.Details), stackLines(frames)...)
	}
	if fromHost {
		return causedError{problem, host.error}
	}
	return problem
}

// stackLines spells a call stack, innermost first, without the middle of a very deep one.
func stackLines(frames starlark.CallStack) []string {
	const shown = 8 // at each end
	var lines []string
	for i := range frames {
		switch frame := frames.At(i); {
		case i == shown && len(frames) > 2*shown:
			lines = append(lines, fmt.Sprintf("… %d more calls", len(frames)-2*shown))
		case i >= shown && i < len(frames)-shown:
		case frame.Name == "<toplevel>":
			lines = append(lines, "at "+position(frame.Pos).String())
		default:
			lines = append(lines, fmt.Sprintf("at %s, in %s", position(frame.Pos), frame.Name))
		}
	}
	return lines
}

func stepLimitError(err error, steps uint64) error {
	err = explain(err)
	if problem, ok := errors.AsType[*diag.Error](err); ok {
		problem.Message = fmt.Sprintf("the script was stopped after %d steps", steps)
		problem.Help = "look for a loop that never ends; work that really is this large belongs in a command or a Go pass"
	}
	return err
}

// brief spells a value for a message.
func brief(v starlark.Value) string {
	const limit = 40
	text := []rune(v.String())
	if len(text) > limit {
		return string(text[:limit]) + "…"
	}
	return string(text)
}
