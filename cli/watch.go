package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/galley/galley/rules"
)

func (a *app) watchCommand() *cobra.Command {
	return &cobra.Command{
		Use:               "watch [targets]",
		Short:             "Cook now, and again after every save",
		ValidArgsFunction: a.completeTargets,
		RunE: func(command *cobra.Command, targets []string) error {
			l, err := a.newLoop(targets)
			if err != nil {
				return err
			}
			return l.run(command.Context())
		},
	}
}

// A loop cooks one request whenever something has been saved.
type loop struct {
	*app
	root    string
	request rules.Request
	cooked  func(*rules.Outcome, error) // told of each cook before it is printed

	lock     sync.Mutex
	begun    bool
	problems []string // the errors and warnings that were printed last
}

func (a *app) newLoop(targets []string) (*loop, error) {
	if a.noCache {
		return nil, usagef("--no-cache would cook everything again after every save; pass an empty --cache-dir instead")
	}
	root, err := rules.FindRoot(a.dir)
	if err != nil {
		return nil, err
	}
	l := &loop{app: a, root: root, cooked: func(*rules.Outcome, error) {}}
	if l.request, err = a.request(targets); err != nil {
		return nil, err
	}
	l.request.Reports = a.verbose
	a.resident, err = rules.NewResident(root, a.out)
	return l, err
}

// run goes on until ctx ends, unless the first cook finds the command line wrong.
func (l *loop) run(ctx context.Context) error {
	defer func() {
		l.lock.Lock() // for good: a request that comes later must not cook
		l.resident.Close()
	}()
	err := l.refresh(ctx, false)
	if _, usage := errors.AsType[*rules.UsageError](err); usage {
		return exitStatus(exitUsage)
	}
	if doubt := l.resident.Doubt(); doubt != nil {
		l.notef("each cook looks at every file: %v", doubt)
	}
	l.notef("watching %s; press Ctrl-C to stop", l.root)
	for l.resident.Wait(ctx) == nil {
		_ = l.refresh(ctx, false) // it has been printed
	}
	return ctx.Err()
}

// refresh cooks if anything was saved, and prints the outcome unless it is no news.
func (l *loop) refresh(ctx context.Context, force bool) (err error) {
	l.lock.Lock()
	defer l.lock.Unlock()
	if saved := l.resident.Saved(); !saved && !force && l.begun {
		return nil
	}
	outcome := &rules.Outcome{Config: l.config}
	if root, _ := rules.FindRoot(l.dir); root == l.root {
		outcome, err = l.cook(ctx, l.request)
	} else {
		err = fmt.Errorf("%s is no longer in the project %s\n  help: put its %s back", l.dir, l.root, rules.ProjectFile)
	}
	if ctx.Err() != nil {
		return err
	}
	l.cooked(outcome, err)
	problems := slices.Concat(errorTexts(err), outcome.Warnings)
	if l.begun && slices.Equal(problems, l.problems) && len(outcome.Ran)+len(outcome.Changes.Written)+len(outcome.Changes.Removed) == 0 {
		return err
	}
	l.begun, l.problems = true, problems
	if err = l.printOutcome(outcome, err); err != nil {
		l.printErrors(err)
	}
	return err
}
