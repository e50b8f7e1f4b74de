package rules

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/manifest"
	"github.com/galley/galley/publish"
	"github.com/galley/galley/rules/decl"
)

// An Outcome is what a cook did, whether or not it succeeded.
type Outcome struct {
	Config   decl.Config
	Out      string // absolute
	Files    int    // in the output folder's manifest
	Size     int64
	Ran      []Ran
	Cached   int // steps that did not have to run
	Dropped  int // targets of soft references that do not ship
	Warnings []string
	Reports  []StepReport // if the request asked for them
	Changes  publish.Changes
	Duration time.Duration

	// Published says that the output folder was brought up to date, if only with what succeeded.
	Published bool
	// Barred, if not nil, tells which files a KeepGoing cook that could not publish would have taken out of the folder.
	Barred func(manifest.File) bool
}

// ErrStrict fails a strict request that gave warnings.
var ErrStrict = errors.New("warnings are errors under --strict")

// Cook cooks the request's targets, and brings the output folder up to date.
func (e *Engine) Cook(ctx context.Context, request Request) (*Outcome, error) {
	return e.cookThen(ctx, request, func(*session) error { return nil })
}

// cookThen is Cook, with more to do once it has succeeded.
func (e *Engine) cookThen(ctx context.Context, request Request, then func(*session) error) (*Outcome, error) {
	counts, outcome := &tally{}, &Outcome{Config: request.Config}
	err := e.serve(ctx, request, counts, func(s *session) error {
		*outcome = Outcome{Config: s.config, Out: s.outFolder()}
		err := s.cook(outcome)
		if err == nil {
			err = then(s)
		}
		return errors.Join(err, s.saveHistory())
	})
	slices.SortStableFunc(counts.ran, compareRan)
	outcome.Ran, outcome.Duration = counts.ran, time.Since(counts.began)
	outcome.Warnings = slices.Concat(outcome.Warnings, counts.notices)
	outcome.Cached = max(outcome.Cached-len(counts.ran), int(counts.hits.Load()))
	return outcome, err
}

func (s *session) outFolder() string {
	if s.request.Out != "" {
		return s.request.Out
	}
	return filepath.Join(s.root, CookedFolder, s.config.String())
}

func (s *session) cook(outcome *Outcome) error {
	// A small edit keeps one processor busy, so the outputs are looked at meanwhile.
	var aside sync.WaitGroup
	defer aside.Wait()
	if s.folders[outcome.Out] == nil {
		folder := publish.Open(outcome.Out, s.state)
		s.folders[outcome.Out] = folder
		aside.Go(func() { folder.Check(nil, true) })
	}
	v, err := s.settleSet(false)
	if aside.Wait(); err == nil && s.request.Targets == nil && s.resident == nil {
		aside.Go(s.renewRunner) // every command has run
	}
	outcome.Warnings, outcome.Cached, outcome.Dropped = v.warnings, v.steps, v.dropped
	if err = errors.Join(append(s.mismatches, err)...); err == nil && s.request.Strict && len(v.warnings) > 0 {
		err = ErrStrict
	}
	if s.request.Reports && s.ctx.Err() == nil {
		err = errors.Join(err, s.run(func(t task) error {
			told := map[string]bool{} // a model may be placed by many worlds, and ship too
			for _, asset := range v.stepped {
				reports := slices.DeleteFunc(t.reports(asset), func(r StepReport) bool { return told[r.Asset] })
				for _, report := range reports {
					told[report.Asset] = true
				}
				outcome.Reports = append(outcome.Reports, reports...)
			}
			return nil
		}))
	}
	if err != nil && (!s.request.KeepGoing || s.solved.Load() == nil || s.ctx.Err() != nil || retryable(err)) {
		return err
	}
	return errors.Join(err, s.publish(outcome, v.budgets, err == nil && s.request.Targets == nil))
}

// rounds bounds how often settleSet solves. Two are enough unless what a reference links to decides other references.
const rounds = 4

// settleSet cooks the request's targets until every soft reference is linked as the cook set has it. It leaves the
// solution in s.solved if it had to solve, or if inMemory asks for that.
func (s *session) settleSet(inMemory bool) (v verdict, err error) {
	for range rounds {
		var assumed []byte
		s.solved.Store(nil)
		err = s.run(func(t task) (err error) {
			if assumed, err = t.Get(inputKey(admittedInput + s.config.String())); err != nil {
				return err
			}
			if s.request.Targets == nil {
				var value []byte
				value, err = t.Get(cookSetKey)
				v = decodeVerdict(value, s.request.Reports)
			}
			if s.request.Targets != nil || inMemory && err == nil && s.solved.Load() == nil {
				var solved *solution
				solved, err = t.solve(s.request.Targets)
				s.solved.Store(solved)
			}
			return err
		})
		if solved := s.solved.Load(); solved != nil {
			v = solved.verdict
		} else if err != nil {
			return v, err
		}
		if slices.Equal(v.admitted, wire.NewReader(assumed).Strings()) {
			return v, err
		}
		s.graph.Set(admittedInput+s.config.String(), encodeStrings(v.admitted))
	}
	s.solved.Store(nil)
	return v, fmt.Errorf("whether %v may ship depends on how soft references to them are linked; exclude or include them outright", v.admitted)
}
