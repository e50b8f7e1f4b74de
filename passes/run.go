package passes

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/passes/world"
)

// RunWorld runs the step over a world, in place, then verifies it. After an error the world is of no use. Settings are
// those that the run states.
func (s *Step) RunWorld(ctx context.Context, w *world.World, host Host, settings map[string]string) (*Report, error) {
	if s.Pass.World == nil {
		return nil, fmt.Errorf("the pass %s works on files, not on worlds", s.Pass.Name)
	}
	return s.run(ctx, host, settings, func(c *Context) error {
		if err := s.checkCells(w); err != nil {
			return err
		}
		before := w.Names()
		missing := without(s.Contract.Requires, before)
		if len(missing) > 0 && s.Contract.MayLackInputs && len(missing) == len(s.Contract.Requires) {
			c.Log.report.Skipped = true
			return nil
		}
		if len(missing) > 0 {
			return s.starved(missing, before)
		}
		guarded := w.Under(s.Pass.Name, s.Contract)
		err := s.Pass.World(c, guarded)
		// What a pass says after a refused edit is only a symptom, unless it adds the place in a script.
		if refused := guarded.Err(); refused != nil && (err == nil || !strings.Contains(err.Error(), firstLine(refused))) {
			return s.named(refused)
		}
		if err != nil {
			return s.named(err)
		}
		if err := guarded.Finish(c.Log.removed); err != nil {
			return err
		}
		if err := w.Verify(); err != nil {
			return fmt.Errorf("after the pass %s, %w", s.Pass.Name, err)
		}
		after := w.Names()
		c.Log.report.Added, c.Log.report.Removed = without(after, before), without(before, after)
		return nil
	})
}

// checkCells refuses a pass that knows nothing of the worlds attached to this one, and so would miss most of its entities.
// To run it over each would be as wrong: what it spawns would be there once a cell.
func (s *Step) checkCells(w *world.World) error {
	if slices.Contains(s.Contract.Provides, world.Attachments) ||
		!slices.ContainsFunc(w.Attached(), func(a world.Attachment) bool { return a.World != nil }) {
		return nil
	}
	return &diag.Error{
		Message: fmt.Sprintf("the pass %s comes after the world is split into cells, and would not see what is in them", s.Pass.Name),
		Help:    fmt.Sprintf("move it before partition-grid; if it is meant for the main file alone, add %q to its provides", world.Attachments),
	}
}

// RunFile runs the step over the content of the file at a path.
func (s *Step) RunFile(ctx context.Context, path string, data []byte, host Host, settings map[string]string) ([]byte, *Report, error) {
	if s.Pass.File == nil {
		return nil, nil, fmt.Errorf("the pass %s works on models, and %s is not one", s.Pass.Name, path)
	}
	var out []byte
	report, err := s.run(ctx, host, settings, func(c *Context) (err error) {
		if out, err = s.Pass.File(c, path, data); err != nil {
			return s.named(err)
		}
		return nil
	})
	return out, report, err
}

func (s *Step) run(ctx context.Context, host Host, settings map[string]string, body func(*Context) error) (*Report, error) {
	start := time.Now()
	log := &Log{report: Report{Text: s.text}}
	report := &log.report
	for _, name := range s.Pass.Settings {
		value, stated := settings[name]
		if !stated {
			return nil, fmt.Errorf("the pass %s needs the setting %q, which this run does not state", s.Pass.Name, name)
		}
		if report.Settings == nil {
			report.Settings = map[string]string{}
		}
		report.Settings[name] = value
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	c := &Context{ctx, s.Options, report.Settings, log, guardedHost{host, s}}
	if err := s.recovering(func() error { return body(c) }); err != nil {
		return nil, err
	}
	if s.Pass.Approximates != "" && !report.Skipped {
		report.Approximations = slices.Insert(report.Approximations, 0, s.Pass.Approximates)
	}
	slices.SortFunc(report.Warnings, func(a, b *diag.Error) int { return strings.Compare(a.Error(), b.Error()) })
	report.Nanoseconds = int64(time.Since(start))
	return report, nil
}

func (s *Step) recovering(do func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = &diag.Error{
				Message: fmt.Sprintf("the pass %s crashed: %v", s.Pass.Name, cause),
				Details: strings.Split(strings.TrimSpace(string(debug.Stack())), "\n"),
				Help:    "this is a fault in the pass; report it with the asset",
			}
		}
	}()
	return do()
}

// A guardedHost catches the panics of a pass's functions that the Host may run on other goroutines.
type guardedHost struct {
	Host
	step *Step
}

func (h guardedHost) Each(n int, do func(int) error) error {
	return h.Host.Each(n, func(i int) error { return h.step.recovering(func() error { return do(i) }) })
}

func (h guardedHost) Memo(key string, compute func() ([]byte, error)) ([]byte, error) {
	return h.Host.Memo(key, func() (out []byte, err error) {
		err = h.step.recovering(func() (err error) { out, err = compute(); return err })
		return out, err
	})
}

// named makes sure that an error says which pass it came from.
func (s *Step) named(err error) error {
	if _, many := err.(interface{ Unwrap() []error }); many || strings.Contains(firstLine(err), "the pass "+s.Pass.Name+" ") {
		return err
	}
	return prefixed(s.Pass.Name+": ", err)
}

func firstLine(err error) string {
	line, _, _ := strings.Cut(err.Error(), "\n")
	return line
}

func (s *Step) starved(missing, present []string) error {
	help := diag.DidYouMean(missing[0], present)
	if help == "" && len(missing) == len(s.Contract.Requires) {
		help = "put a pass that provides it earlier, or declare that this one may lack inputs"
	}
	return &diag.Error{Message: fmt.Sprintf("the pass %s requires %s, which the world does not have", s.Pass.Name, diag.Quoted(missing, " and ")), Help: help}
}

// without returns the names of list that are not in the sorted others.
func without(list, others []string) []string {
	var left []string
	for _, name := range list {
		if _, found := slices.BinarySearch(others, name); !found {
			left = append(left, name)
		}
	}
	return left
}
