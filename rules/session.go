package rules

import (
	"cmp"
	"context"
	"errors"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/cache/remote"
	"github.com/galley/galley/graph"
	"github.com/galley/galley/internal/process"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/rules/decl"
	"github.com/galley/galley/rules/lang"
)

// A Request says what to cook, or to look at.
type Request struct {
	// Config is the level and profile; either may be empty for the default.
	Config decl.Config
	// Targets are names, in the sense of package names. Nil means the level's cook set.
	Targets []string
	// Out is the absolute path of the output folder, or empty for the usual one.
	Out string
	// Jobs is how many steps may run at once, or 0 for the default.
	Jobs      int
	KeepGoing bool
	// Strict makes warnings fail.
	Strict bool
	// Verify runs every step again, and fails on those whose bytes differ from the cached result.
	Verify bool
	// Reports asks for the report of every pass, whether it ran or not.
	Reports bool
	// Remote names a shared cache and a build farm, if any.
	Remote remote.Settings
	// Observer may be nil.
	Observer Observer `json:"-"`
}

// An Observer follows a request. Its methods are called from many goroutines.
type Observer interface {
	// Waiting says that another process has the checkout.
	Waiting(holder string)
	// Progress says how many of the assets known so far are done.
	Progress(done, total int)
	// Ran says that a step was executed and succeeded.
	Ran(Ran)
}

type silent struct{}

func (silent) Waiting(string)    {}
func (silent) Progress(int, int) {}
func (silent) Ran(Ran)           {}

// A tally is what a request did, over all its attempts.
type tally struct {
	began       time.Time
	lock        sync.Mutex
	ran         []Ran
	mismatches  []error        // of Verify
	remote      *remote.Client // nil without a server
	notices     []string       // its warnings, which are about no asset and fail no strict request
	hits        atomic.Int64
	storeUsed   atomic.Bool
	done, total atomic.Int64
}

// A session is one attempt at a request.
type session struct {
	*Engine
	*tally
	ctx     context.Context
	request Request
	config  decl.Config
	// wary is set once the store has lost a blob. A hit then counts only if all its blobs are sound.
	wary bool

	projects   memo[*decl.Project]
	libraries  memo[lang.Library]
	scripts    memo[lang.Scripts]
	catalogs   memo[*catalog]
	pipelines  memo[*pipeline]
	toolStamps memo[stamp.Stamp]
	runners    memo[string]             // by the digest of a script, its interpreter
	solved     atomic.Pointer[solution] // set if this attempt computed the cook set
}

// attempts bounds how often a request starts again because a file was saved meanwhile, or something stored was lost.
const attempts = 5

// serve brings the graph in line with the disk and calls answer, again if what that relied on gave way.
func (e *Engine) serve(ctx context.Context, request Request, counts *tally, answer func(*session) error) (err error) {
	e.busy.Lock()
	defer e.busy.Unlock()
	if request.Observer == nil {
		request.Observer = silent{}
	}
	request.Jobs = cmp.Or(request.Jobs, runtime.NumCPU()+1) // one more, to fill the moments in which another waits
	counts.began = time.Now()
	unlock, err := e.lock(ctx, request.Observer.Waiting)
	if err != nil {
		return err
	}
	defer unlock()
	if e.graph != nil && (request.Verify || e.graph.Outdated()) {
		e.graph.Close()
		e.graph = nil
	}
	e.runner.Refresh()
	disconnect, err := e.connect(ctx, request, counts)
	if err != nil {
		return err
	}
	var changed []string // nil for anything
	if e.resident != nil {
		changed = e.resident.Changes()
	}
	if e.graph == nil {
		e.graph, changed = e.openGraph(!request.Verify), nil
	}

	wary := false
	for attempt := 1; ; attempt++ {
		s := &session{Engine: e, tally: counts, ctx: ctx, request: request, wary: wary}
		if err = s.begin(changed); err == nil {
			err = answer(s)
		}
		_, lost := errors.AsType[*cache.LostError](err)
		if lost || errors.Is(err, graph.ErrDamaged) {
			e.graph.Reset()
		}
		if !retryable(err) || attempt == attempts || ctx.Err() != nil {
			break
		}
		wary, changed = wary || lost, nil
	}

	disconnect()

	// Neither is needed for the outputs to be right, and a snapshot that names a lost blob only costs time.
	var flushing errgroup.Group
	if counts.storeUsed.Load() && !e.private {
		flushing.Go(func() error { return e.store.Flush(e.root) })
	}
	err = errors.Join(err, about(StateFolder, e.graph.Save()), about("the store", flushing.Wait()))
	if request.Verify {
		e.graph = nil
	}
	return cmp.Or(ctx.Err(), err)
}

// retryable reports whether a request may succeed if it starts again.
func retryable(err error) bool {
	_, lost := errors.AsType[*cache.LostError](err)
	_, moved := errors.AsType[*movedError](err)
	return lost || moved || errors.Is(err, graph.ErrDamaged)
}

// begin looks for changes, and sets the graph's inputs.
func (s *session) begin(changed []string) error {
	s.clock = stamp.NewClock(s.state)
	s.review(changed)
	reserved, err := s.reservedFolders()
	if err != nil {
		return err
	}
	var list wire.Writer
	list.Strings(reserved)
	s.graph.Set(reservedInput, list)
	s.graph.Set(pathInput, []byte(os.Getenv("PATH")))
	err = s.run(func(t task) error {
		project, err := t.project()
		if err == nil && s.resident != nil {
			s.resident.ignore(project.Ignore)
		}
		if err == nil {
			s.config, err = chooseConfig(project, s.request.Config)
		}
		return err
	})
	if err == nil {
		s.graph.Set(levelInput, []byte(s.config.Level))
		s.graph.Set(profileInput, []byte(s.config.Profile))
	}
	return err
}

// reservedFolders returns the folders that Galley is about to write to, where they would otherwise be taken for content.
func (s *session) reservedFolders() ([]string, error) {
	var reserved []string
	for _, folder := range []string{s.request.Out, s.options.CacheDir} {
		if folder == "" {
			continue
		}
		inside, err := s.placesOf(folder)
		if err == nil && folder == s.options.CacheDir && slices.ContainsFunc(inside, isListed) {
			err = mark(folder, storeMark)
		}
		if err != nil {
			return nil, err
		}
		reserved = append(reserved, inside...)
	}
	return reserved, nil
}

// run gives do a task with which to ask for nodes.
func (s *session) run(do func(task) error) error {
	err := s.graph.Run(s.ctx, s.request.Jobs, s.compute, func(t *graph.Task) error { return do(task{t, s}) })
	if changed, ok := errors.AsType[*process.ChangedError](err); ok {
		return &movedError{changed.Path}
	}
	return err
}
