package rules

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/watch"
	"github.com/galley/galley/publish"
)

// A Resident keeps a checkout's snapshot in memory from one Engine to the next, and watches the files, so that a
// request looks only at what changed. It keeps nothing else: each Engine finds the store, the tools and the
// environment as a new process would. One Engine at a time may be open on it.
type Resident struct {
	*watch.Watcher
	root   string
	engine *Engine // the latest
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

// Close releases the watches and the snapshot.
func (r *Resident) Close() {
	r.Watcher.Close()
	if r.engine != nil && r.engine.graph != nil {
		r.engine.graph.Close()
	}
}

// admit hands a new engine what the one before it knew, if that used the same store.
func (r *Resident) admit(e *Engine) {
	before := r.engine
	r.engine, e.resident = e, r
	if before == nil || before.graph == nil {
		return
	} else if before.options.CacheDir != e.options.CacheDir {
		before.graph.Close()
		return
	}
	e.graph, e.folders = before.graph, before.folders
}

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
		return
	}
	e.graph.Refresh(changed)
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
