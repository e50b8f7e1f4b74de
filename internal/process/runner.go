package process

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// Options say where a Runner works. Paths are absolute.
type Options struct {
	// Scratch is a folder for private roots, which Runners may share. It is made on first use. Small runs use
	// memory instead, where the system offers it.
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

	start, startDisk func() error

	// Set by start and startDisk.
	tried     bool
	broken    bool
	disk      *area
	outside   *area // in memory if possible, and not in the project
	inMemory  bool
	utilities string // the PATH of the standard utilities
}

// NewRunner returns a Runner. It touches no disk until the first run.
func NewRunner(options Options) *Runner {
	r := &Runner{}
	r.reset(options)
	return r
}

func (r *Runner) reset(options Options) {
	*r = Runner{options: options, start: sync.OnceValue(r.makeOutside), startDisk: sync.OnceValue(r.makeDisk)}
}

func (r *Runner) makeDisk() (err error) {
	if err = os.MkdirAll(r.options.Scratch, 0o777); err == nil {
		r.disk, err = newArea(r.options.Scratch)
	}
	r.broken = err != nil
	return err
}

func (r *Runner) makeOutside() (err error) {
	r.tried = true
	r.outside, err = newArea(memoryFolder)
	if r.inMemory = err == nil; !r.inMemory {
		if r.outside, err = newArea(os.TempDir()); err != nil {
			return err
		}
	}
	// These are links to the system's programs. In Scratch, whatever goes through a project's files would follow them.
	r.utilities, err = standardUtilities(r.outside.dir)
	return err
}

// Close removes the private roots. No run may be in flight. A later run makes them again.
func (r *Runner) Close() error {
	err := errors.Join(r.disk.remove(), r.outside.remove())
	r.reset(r.options)
	return err
}

// Refresh starts afresh if the Runner's folders could not be made, or someone has cleaned them away. Whoever keeps a
// Runner calls it between cooks, with no run in flight.
func (r *Runner) Refresh() {
	if !r.tried {
		return
	}
	if r.start() != nil || r.broken || r.disk != nil && !exists(r.disk.dir) || !exists(r.outside.dir) {
		_ = r.Close() // what it cannot remove is gone already
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Run runs a program, and then calls collect for each file that it made: in the order of Outs, and by name within a
// folder. A failure of the program is a *diag.Error without a position, whose details are the program's output.
// Errors of ctx, of collect and of an Input's Write are returned as they are.
func (r *Runner) Run(ctx context.Context, spec Spec, collect func(Output) error) (Outcome, error) {
	if err := errors.Join(ctx.Err(), spec.Validate()); err != nil {
		return Outcome{}, err
	}
	if err := r.start(); err != nil {
		return Outcome{}, scratchError(err)
	}
	if spec.isSmall() && r.inMemory && memoryHasRoom() {
		if outcome, err := r.runIn(ctx, r.outside, &spec, collect); !errors.Is(err, errOutgrown) {
			return outcome, err
		}
	}
	if err := r.startDisk(); err != nil {
		return Outcome{}, scratchError(err)
	}
	return r.runIn(ctx, r.disk, &spec, collect)
}

// isSmall reports whether a run turns a few megabytes into files that it names. Such runs come in thousands, and making
// their files on disk can take longer than the program does.
func (s *Spec) isSmall() bool {
	const limit = 4 << 20
	var total int64
	for _, in := range s.Inputs {
		if total += in.Size; in.Size == 0 { // not known
			return false
		}
	}
	return total > 0 && total <= limit && !slices.ContainsFunc(s.Outs, func(out string) bool { return strings.HasSuffix(out, "/") })
}

var errOutgrown = errors.New("the run may have needed more room than there is in memory")

func (r *Runner) runIn(ctx context.Context, a *area, spec *Spec, collect func(Output) error) (Outcome, error) {
	w, err := a.prepare(spec)
	if err != nil {
		return Outcome{}, err
	}
	defer a.release(w)
	c, err := r.command(w, spec)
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
	case a == r.outside && (!memoryHasRoom() || bytes.Contains(log.Bytes(), []byte("No space left"))):
		w.spoiled = true
		return Outcome{}, errOutgrown
	case end.failure != "":
		return Outcome{}, spec.Failed(end.failure, log.Bytes(), r.options.Project)
	}
	return r.gather(w, spec, log.Bytes(), collect)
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
