package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

// Options say where a Runner works. Paths are absolute.
type Options struct {
	// Scratch is a folder for private roots, which Runners may share. It is made on first use.
	Scratch string
	// Project is the real root. Programs cannot reach it, and failures are searched for the names of its files.
	Project string
	// Hidden are more folders that programs cannot reach, such as the store and the output folder.
	Hidden []string
	// NoLandlock leaves programs with the private root alone, as on systems without Landlock.
	NoLandlock bool
}

// A Runner runs programs, any number at once. It keeps a private root for each run in flight, and reuses them.
type Runner struct {
	options Options
	start   func() error

	// Set by start.
	dir       string // this Runner's own, under Scratch
	lock      *flock.Flock
	utilities string // the PATH of the standard utilities

	mu   sync.Mutex
	idle []*workspace
}

// NewRunner returns a Runner. It touches no disk until the first run.
func NewRunner(options Options) *Runner {
	r := &Runner{options: options}
	r.start = sync.OnceValue(r.claimScratch)
	return r
}

const (
	runPrefix = "run-"
	lockExt   = ".lock"
)

// claimScratch makes this Runner's folder, and removes those of dead processes.
func (r *Runner) claimScratch() (err error) {
	scratch := r.options.Scratch
	if err := os.MkdirAll(scratch, 0o777); err != nil {
		return err
	}
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return err
	}
	others, _ := os.ReadDir(scratch)
	for _, other := range others {
		if dir := filepath.Join(scratch, other.Name()); other.IsDir() && strings.HasPrefix(other.Name(), runPrefix) {
			lock := flock.New(dir + lockExt)
			if dead, _ := lock.TryLock(); dead {
				_ = removeLocked(dir, lock) // litter harms nothing
			}
		}
	}
	dir := filepath.Join(scratch, runPrefix+uniqueName())
	lock := flock.New(dir + lockExt)
	if err := lock.Lock(); err != nil {
		return err
	}
	r.dir, r.lock = dir, lock
	if err := os.Mkdir(dir, 0o700); err != nil {
		return err
	}
	r.utilities, err = standardUtilities(scratch, dir)
	return err
}

func removeLocked(dir string, lock *flock.Flock) error {
	return errors.Join(removeAll(dir), lock.Unlock(), os.Remove(lock.Path()))
}

// Close removes the private roots. No run may be in flight.
func (r *Runner) Close() error {
	for _, w := range r.idle {
		w.launcher.close()
	}
	if r.idle = nil; r.lock == nil {
		return nil
	}
	return removeLocked(r.dir, r.lock)
}

// Run runs a program, and then calls collect for each file that it made: in the order of Outs, and by name within a
// folder. A failure of the program is a *diag.Error without a position, whose details are the program's output.
// Errors of ctx, of collect and of an Input's Write are returned as they are.
func (r *Runner) Run(ctx context.Context, spec Spec, collect func(Output) error) (Outcome, error) {
	if err := errors.Join(ctx.Err(), spec.Validate()); err != nil {
		return Outcome{}, err
	}
	w, err := r.prepare(&spec)
	if err != nil {
		return Outcome{}, err
	}
	defer r.release(w)
	c, err := r.command(w, &spec)
	if err != nil {
		return Outcome{}, err
	}
	limited := ctx
	if spec.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
	}
	var log Log
	end, err := w.launcher.run(limited, c, &log)
	w.spoiled = err != nil || end.stragglers || end.failure != ""
	switch {
	case ctx.Err() != nil && (err != nil || end.failure != ""):
		return Outcome{}, ctx.Err()
	case err != nil:
		return Outcome{}, spec.startFailure(err)
	case end.failure != "" && limited.Err() != nil:
		return Outcome{}, spec.TimedOut(log.Bytes())
	case end.failure != "":
		return Outcome{}, spec.Failed(end.failure, log.Bytes(), r.options.Project)
	}
	return r.gather(w, &spec, log.Bytes(), collect)
}

// prepare returns a workspace that holds the inputs of spec and nothing else.
func (r *Runner) prepare(spec *Spec) (*workspace, error) {
	if err := r.start(); err != nil {
		return nil, fmt.Errorf("cannot make a scratch folder for commands: %w", err)
	}
	if w := r.takeIdle(spec.Dir); w != nil {
		if w.stage(spec) == nil {
			return w, nil
		}
		w.discard() // the last program may have left it in any state
	}
	w, err := newWorkspace(filepath.Join(r.dir, uniqueName()))
	if err != nil {
		return nil, fmt.Errorf("cannot make a scratch folder for commands: %w", err)
	}
	if err := w.stage(spec); err != nil {
		w.discard()
		return nil, err
	}
	return w, nil
}

// takeIdle prefers a workspace that already has the folders of dir.
func (r *Runner) takeIdle(dir string) *workspace {
	r.mu.Lock()
	defer r.mu.Unlock()
	if len(r.idle) == 0 {
		return nil
	}
	i := slices.IndexFunc(r.idle, func(w *workspace) bool { return w.lastDir == dir })
	if i < 0 {
		i = len(r.idle) - 1
	}
	w := r.idle[i]
	r.idle = slices.Delete(r.idle, i, i+1)
	return w
}

func (r *Runner) release(w *workspace) {
	if w.spoiled {
		w.discard()
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.idle = append(r.idle, w)
}

// A command is a Spec made ready for the system.
type command struct {
	path      string
	argv, env []string
	dir       string
	programs  []string       // the absolute paths of all that it may start besides the standard utilities, sorted
	confine   func() *access // nil for no sandbox
}

// An ending is how a program ended.
type ending struct {
	failure    string // such as "exit status 1"; "" for success
	stragglers bool   // it left processes behind, which were killed
}

// maxArgument is under the length at which systems refuse an argument (Windows: 32,767 for them all).
const maxArgument = 30000

func (r *Runner) command(w *workspace, spec *Spec) (*command, error) {
	c := &command{argv: spec.Argv, dir: w.inRoot(spec.Dir), env: spec.Environment()}
	tools, programs := spec.Installed()
	if err := w.offer(tools); err != nil {
		return nil, err
	}
	if len(spec.Argv) > 0 {
		c.path = w.locate(spec.Start())
		if filepath.IsAbs(spec.Start()) {
			// Interpreters find their libraries from their own name, which on this PATH would lead astray.
			c.argv = append([]string{c.path}, spec.Argv[1:]...)
		}
	} else {
		var err error
		if c.path, err = shell(); err != nil {
			return nil, err
		}
		c.argv = []string{"sh", "-c", spec.Shell}
		if len(spec.Shell) > maxArgument {
			c.argv = []string{"sh", filepath.Join(w.dir, tempFolder, "command.sh")}
			if err := os.WriteFile(c.argv[1], []byte(spec.Shell), 0o666); err != nil {
				return nil, err
			}
		}
	}
	defaults := append(systemEnvironment(w), "HOME="+filepath.Join(w.dir, homeFolder), "TMPDIR="+filepath.Join(w.dir, tempFolder),
		"PATH="+filepath.Join(w.dir, toolFolder)+string(filepath.ListSeparator)+r.utilities)
	for _, setting := range defaults {
		name := setting[:strings.IndexByte(setting, '=')+1]
		if !slices.ContainsFunc(c.env, func(other string) bool { return strings.HasPrefix(other, name) }) {
			c.env = append(c.env, setting)
		}
	}
	if c.programs = programs; !r.options.NoLandlock {
		c.confine = func() *access { return r.accessOf(w, programs) }
	}
	return c, nil
}
