package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/process"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/passes"
	"github.com/galley/galley/publish"
	"github.com/galley/galley/rules/lang"
)

// Options describe an Engine. Paths are absolute.
type Options struct {
	Root     string
	CacheDir string
	// NoCache reads and keeps neither store nor snapshot.
	NoCache  bool
	Language lang.Language
	Passes   *passes.Registry
	// Studio names those of Passes that are not Galley's own. They are keyed on the running binary.
	Studio []string
	// Resident, if not nil, is that of the same checkout. It is not used with NoCache.
	Resident *Resident
}

// An Engine answers requests about one checkout, one at a time. It may be kept for many.
type Engine struct {
	options Options
	root    string // with no symbolic link in it
	state   string // the folder of disposable state
	private bool   // state is a temporary folder, and the store is in it
	store   *cache.Store

	resident *Resident // nil unless the graph outlives the engine

	busy    sync.Mutex
	graph   *graph.Graph
	clock   stamp.Clock
	recent  recentFiles
	folders map[string]*publish.Folder
	runner  *process.Runner
}

// FindRoot returns the root of the project that holds a folder.
func FindRoot(folder string) (string, error) {
	for at := folder; ; at = filepath.Dir(at) {
		if info, _ := stamp.Of(filepath.Join(at, ProjectFile)); info.Regular {
			return at, nil
		}
		if at == filepath.Dir(at) {
			return "", &diag.Error{
				Message: fmt.Sprintf("there is no %s in %s or any folder above it", ProjectFile, folder),
				Help:    "run galley init in the folder that holds your content",
			}
		}
	}
}

// Open returns the engine of a checkout.
func Open(options Options) (*Engine, error) {
	root, err := filepath.EvalSymlinks(options.Root)
	if err != nil {
		return nil, err
	}
	e := &Engine{options: options, root: root, state: filepath.Join(root, StateFolder), folders: map[string]*publish.Folder{}}
	if options.NoCache {
		if e.state, err = os.MkdirTemp("", "galley-"); err != nil {
			return nil, err
		}
		e.private, e.options.CacheDir = true, filepath.Join(e.state, "store")
	} else if options.Resident != nil && options.Resident.root == root {
		options.Resident.admit(e)
	}
	e.store = cache.Open(e.options.CacheDir)
	if e.runner == nil {
		e.runner = process.NewRunner(process.Options{Scratch: filepath.Join(e.state, "scratch"), Project: root, Hidden: []string{e.options.CacheDir}})
	}
	return e, nil
}

// Root returns the root of the project.
func (e *Engine) Root() string { return e.root }

// Store returns the engine's store.
func (e *Engine) Store() *cache.Store { return e.store }

// Close releases all that the engine holds.
func (e *Engine) Close() error {
	e.busy.Lock()
	defer e.busy.Unlock()
	err := e.store.Close()
	if e.resident == nil {
		err = errors.Join(err, e.release())
	}
	if e.private {
		err = errors.Join(err, os.RemoveAll(e.state))
	}
	return err
}

// release lets go of what a Resident would keep.
func (e *Engine) release() error {
	if e.graph != nil {
		e.graph.Close()
	}
	return e.runner.Close()
}

// MakeIgnored makes a folder that version control leaves alone.
func MakeIgnored(folder string) error {
	marker := filepath.Join(folder, ".gitignore")
	if info, _ := stamp.Of(marker); info.Regular && info.Size > 0 {
		return nil
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return err
	}
	return os.WriteFile(marker, []byte("*\n"), 0o666)
}

// lock makes this process the checkout's one writer, and tells waiting who it has to wait for.
func (e *Engine) lock(ctx context.Context, waiting func(holder string)) (unlock func(), err error) {
	if err := MakeIgnored(e.state); err != nil {
		return nil, err
	}
	lock, note := flock.New(filepath.Join(e.state, "lock")), filepath.Join(e.state, "holder")
	locked, err := lock.TryLock()
	if err == nil && !locked {
		holder, _ := os.ReadFile(note)
		waiting("galley process " + cmp.Or(strings.TrimSpace(string(holder)), "unknown"))
		_, err = lock.TryLockContext(ctx, 5*time.Millisecond)
	}
	if err != nil {
		return nil, err
	}
	// The note is only a courtesy. It is overwritten, since truncating would make ext4 flush it.
	if file, err := os.OpenFile(note, os.O_WRONLY|os.O_CREATE, 0o666); err == nil {
		_, _ = fmt.Fprintf(file, "%-20d", os.Getpid())
		_ = file.Close()
	}
	return func() { _ = lock.Unlock() }, nil
}

// openGraph loads the snapshot. Nodes are computed by this binary, in this place, from this store: any other starts
// afresh, which costs hashing and no step.
func (e *Engine) openGraph(persistent bool) *graph.Graph {
	config := graph.Config{Root: e.root, Read: e.readDisk}
	if e.resident != nil {
		config.Read = e.resident.readDisk
	}
	program, err := os.Executable()
	if info, _ := stamp.Of(program); err == nil && info.Regular && persistent && !e.private {
		var identity wire.Writer
		identity.Strings([]string{strconv.FormatUint(uint64(info.Stamp), 16), runtime.Version(), e.root, e.options.CacheDir})
		config.Folder, config.Identity = e.state, identity
	}
	return graph.Open(config)
}
