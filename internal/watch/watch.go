// Package watch tells which paths under a folder may have changed, and when a save is over.
//
// It promises that Changes covers every write that returned before it was called, or else says that anything may have
// changed. Events only ever say where to look. Where the system gives none that can be relied on, the tree is polled.
package watch

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
)

const (
	// calm is how long nothing must happen before a save is taken to be over.
	calm = 5 * time.Millisecond
	// grace is how long a file that is half written, or has just gone, is given to come back whole.
	grace = 300 * time.Millisecond
	// patience bounds the wait for a tree that never comes to rest.
	patience = time.Second
	// Beyond these, looking at everything costs less than looking at each.
	maxPaths, maxTrees = 20_000, 256
)

// Options say what to watch. Paths but the root are relative to it, and have slashes.
type Options struct {
	Root string
	// Private reports whether a folder of this name, anywhere, is left unwatched.
	Private func(name string) bool
	// Muted are folders whose changes are listed, but do not count as saves.
	Muted []string
}

// A Watcher follows one tree. It may be used from several goroutines.
type Watcher struct {
	options Options
	stirred chan struct{}

	lock    sync.Mutex
	ignore  []string
	events  *events // nil while polling
	reason  error   // why it polls
	changed map[string]bool
	all     bool // changed is not complete

	saved       bool // since the last Saved
	first, last time.Time
	unfinished  map[string]bool // since the last Saved; false for a file that was made in that time and is whole
	poll        poll
}

// New starts to watch.
func New(options Options) *Watcher {
	w := &Watcher{options: options, stirred: make(chan struct{}, 1), changed: map[string]bool{}, unfinished: map[string]bool{}, all: true}
	w.lock.Lock()
	defer w.lock.Unlock()
	w.events, w.reason = listen(w)
	w.catchUp()
	return w
}

// Close releases the watches.
func (w *Watcher) Close() {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.giveUp(context.Canceled)
}

func (w *Watcher) giveUp(reason error) {
	if w.events != nil {
		w.events.close()
	}
	w.events, w.reason = nil, reason
	w.stir()
}

// Ignore leaves the folders that match some glob unwatched, and keeps matching files from counting as saves.
func (w *Watcher) Ignore(patterns []string) {
	w.lock.Lock()
	defer w.lock.Unlock()
	if !slices.Equal(patterns, w.ignore) {
		w.giveUp(nil)
		w.ignore, w.all = slices.Clone(patterns), true
		w.events, w.reason = listen(w)
		w.catchUp()
		w.save()
	}
}

// Doubt returns why Changes cannot name paths for the time being, or nil.
func (w *Watcher) Doubt() error {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.catchUp()
	if w.events == nil {
		return w.reason
	}
	return w.events.doubt()
}

// Changes returns what may have changed since it was last called, or nil if anything may have. A folder that gained
// or lost an entry is "folder/.", or "." for the root, and "folder/" stands for all that is or was under a folder.
func (w *Watcher) Changes() []string {
	w.lock.Lock()
	defer w.lock.Unlock()
	w.catchUp()
	changed, all := w.changed, w.all
	w.changed, w.all = map[string]bool{}, false
	if all || w.events == nil || w.events.doubt() != nil {
		return nil
	}
	paths, trees := slices.AppendSeq(w.events.unseen(), maps.Keys(changed)), 0
	for _, path := range paths {
		if strings.HasSuffix(path, "/") {
			trees++
		}
	}
	if len(paths) > maxPaths || trees > maxTrees {
		return nil
	}
	return paths
}

// Saved reports whether anything was saved since it was last called.
func (w *Watcher) Saved() bool {
	w.lock.Lock()
	defer w.lock.Unlock()
	if w.catchUp(); w.events == nil {
		w.look()
	}
	saved := w.saved
	w.saved = false
	clear(w.unfinished)
	return saved
}

// Wait returns once Saved would report true and the save seems to be over, or with the error of ctx.
func (w *Watcher) Wait(ctx context.Context) error {
	for ctx.Err() == nil {
		pause := w.pause()
		if pause <= 0 {
			return nil
		}
		select {
		case <-ctx.Done():
		case <-w.stirred:
		case <-time.After(pause):
		}
	}
	return ctx.Err()
}

func (w *Watcher) pause() time.Duration {
	w.lock.Lock()
	defer w.lock.Unlock()
	rest, idle := calm, time.Hour
	if w.events == nil {
		if !time.Now().Before(w.poll.next) {
			w.look()
		}
		rest, idle = pollPeriod+pollPeriod/2, max(time.Until(w.poll.next), 1)
	}
	if !w.saved {
		return idle
	}
	for _, open := range w.unfinished {
		if open {
			rest = grace
			break
		}
	}
	return min(time.Until(w.last.Add(rest)), time.Until(w.first.Add(patience)), idle)
}

// catchUp takes in every event so far. The lock is held, as it is for all that follows.
func (w *Watcher) catchUp() {
	if w.events != nil {
		if err := w.events.catchUp(); err != nil {
			w.giveUp(err)
		}
	}
}

func (w *Watcher) stir() {
	select {
	case w.stirred <- struct{}{}:
	default:
	}
}

func (w *Watcher) save() {
	if w.last = time.Now(); !w.saved {
		w.saved, w.first = true, w.last
	}
	w.stir()
}

func (w *Watcher) ignored(name string) bool {
	return slices.ContainsFunc(w.ignore, func(pattern string) bool { return doublestar.MatchUnvalidated(pattern, name) })
}

func (w *Watcher) unwatched(folder string) bool {
	return w.options.Private(path.Base(folder)) || w.ignored(folder)
}

func (w *Watcher) muted(name string) bool {
	return w.ignored(name) || slices.ContainsFunc(w.options.Muted, func(folder string) bool {
		return strings.HasPrefix(name+"/", folder+"/")
	})
}
