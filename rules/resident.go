package rules

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/watch"
	"github.com/galley/galley/publish"
)

// A Resident keeps a checkout's snapshot in memory from one Engine to the next, and watches the files, so that a
// request looks only at what changed. It also keeps the private roots of commands, while the environment and the tools
// stay the same. Each Engine finds the store as a new process would. One Engine at a time may be open on it.
type Resident struct {
	*watch.Watcher
	root        string
	engine      *Engine  // the latest
	environment []string // what it was opened in
}

// NewResident starts to watch a project. Changes in its usual output folders, and in out unless that is empty, do not
// count as saves.
func NewResident(root, out string) (*Resident, error) {
	real, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	return &Resident{root: real, Watcher: watch.New(watch.Options{
		Root:    real,
		Private: func(name string) bool { return name == ".git" || name == StateFolder || publish.Marks(name) },
		Muted:   append(within(out, root, real), CookedFolder),
	})}, nil
}

// within returns a folder's path from each of the roots that hold it.
func within(folder string, roots ...string) (paths []string) {
	for _, root := range roots {
		if inside, err := filepath.Rel(root, folder); err == nil && filepath.IsLocal(inside) {
			paths = append(paths, filepath.ToSlash(inside))
		}
	}
	return paths
}

// Close releases the watches, and all that was kept.
func (r *Resident) Close() {
	r.Watcher.Close()
	if r.engine != nil {
		_ = r.engine.release() // the next runner removes what is left
	}
}

// admit hands a new engine what the one before it knew, if that used the same store.
func (r *Resident) admit(e *Engine) {
	before, environment := r.engine, r.environment
	r.engine, r.environment, e.resident = e, os.Environ(), r
	if before == nil {
		return
	} else if before.options.CacheDir != e.options.CacheDir {
		_ = before.release() // as in Close
		return
	}
	e.graph, e.folders, e.runner = before.graph, before.folders, before.runner
	if !slices.Equal(environment, r.environment) {
		e.renewRunner()
	}
}

// renewRunner discards private roots and sandboxes that may have been made for other programs than there are now.
func (e *Engine) renewRunner() { _ = e.runner.Close() }

func (r *Resident) readDisk(path string) ([]byte, stamp.Stamp) { return r.engine.readDisk(path) }

// ignore stops watching what the project ignores, and the store.
func (r *Resident) ignore(patterns []string) {
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`, "{", `\{`)
	for _, store := range within(r.engine.options.CacheDir, r.root, r.engine.options.Root) {
		patterns = append(slices.Clip(patterns), literal.Replace(store))
	}
	r.Ignore(patterns)
}

// review brings the graph and what is known of every output folder in line with the disk, given the paths that may
// have changed, or nil for all.
func (e *Engine) review(changed []string) {
	if changed == nil {
		e.graph.Sweep()
		clear(e.folders)
		e.renewRunner()
		return
	}
	if outside := e.graph.Refresh(changed); outside {
		e.renewRunner()
	}
	for out, folder := range e.folders {
		if paths, all := e.suspectOutputs(out, changed); all {
			delete(e.folders, out) // one that is opened anew checks all its files
		} else {
			folder.Check(paths, false)
		}
	}
}

// suspectOutputs returns the files of an output folder that are among the changed paths, or that any may be.
func (e *Engine) suspectOutputs(out string, changed []string) (paths []string, all bool) {
	real, err := filepath.EvalSymlinks(out)
	inside := within(real, e.root)
	if err != nil || inside == nil {
		return nil, true
	}
	prefix := inside[0] + "/"
	for _, path := range changed {
		if path = strings.TrimSuffix(path, "/"); strings.HasPrefix(prefix, path+"/") {
			return nil, true
		} else if rest, ok := strings.CutPrefix(path, prefix); ok && rest != "." && !strings.HasSuffix(rest, "/.") {
			paths = append(paths, rest)
		}
	}
	return paths, false
}
