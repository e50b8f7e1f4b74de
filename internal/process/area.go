package process

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"
)

const (
	runPrefix = "galley-run-"
	lockExt   = ".lock"
)

// An area is one Runner's folder of workspaces on one file system. A lock beside it shows that its owner is alive.
type area struct {
	dir  string
	lock *flock.Flock

	mu   sync.Mutex
	idle []*workspace
}

// newArea makes an area in a folder, and removes those of dead processes.
func newArea(folder string) (*area, error) {
	if folder == "" {
		return nil, errors.ErrUnsupported
	}
	folder, err := filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	others, _ := os.ReadDir(folder)
	for _, other := range others {
		if dir := filepath.Join(folder, other.Name()); other.IsDir() && strings.HasPrefix(other.Name(), runPrefix) {
			dead := &area{dir: dir, lock: flock.New(dir + lockExt)}
			if locked, _ := dead.lock.TryLock(); locked {
				_ = dead.remove() // litter harms nothing
			}
		}
	}
	dir := filepath.Join(folder, runPrefix+uniqueName())
	a := &area{dir: dir, lock: flock.New(dir + lockExt)}
	if err := a.lock.Lock(); err != nil {
		return nil, err
	}
	if err := os.Mkdir(dir, 0o700); err != nil {
		return nil, errors.Join(err, a.lock.Unlock())
	}
	return a, nil
}

func (a *area) remove() error {
	if a == nil {
		return nil
	}
	for _, w := range a.idle {
		w.launcher.close()
	}
	return errors.Join(removeAll(a.dir), a.lock.Unlock(), os.Remove(a.lock.Path()))
}

// prepare returns a workspace that holds the inputs of spec and nothing else.
func (a *area) prepare(spec *Spec) (*workspace, error) {
	if w := a.takeIdle(spec.Dir); w != nil {
		if w.stage(spec) == nil {
			return w, nil
		}
		w.discard() // the last program may have left it in any state
	}
	w, err := newWorkspace(filepath.Join(a.dir, uniqueName()))
	if err != nil {
		return nil, scratchError(err)
	}
	if err := w.stage(spec); err != nil {
		w.discard()
		return nil, err
	}
	return w, nil
}

func scratchError(err error) error {
	return fmt.Errorf("cannot make a scratch folder for commands: %w", err)
}

// takeIdle prefers a workspace that already has the folders of dir.
func (a *area) takeIdle(dir string) *workspace {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.idle) == 0 {
		return nil
	}
	i := slices.IndexFunc(a.idle, func(w *workspace) bool { return w.lastDir == dir })
	if i < 0 {
		i = len(a.idle) - 1
	}
	w := a.idle[i]
	a.idle = slices.Delete(a.idle, i, i+1)
	return w
}

func (a *area) release(w *workspace) {
	if w.spoiled {
		w.discard()
		return
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.idle = append(a.idle, w)
}
