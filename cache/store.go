// Package cache is the store: blobs named by their digest, and the results of steps named by their key.
//
// Whatever it returns has been checked, so a crash, a full disk or damage to any of its files can cost time but never
// gives wrong bytes. Any number of goroutines and processes may use one store, and none of them waits for a
// collection. It knows nothing of the graph.
package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// The folders of a store. The first holds the others, and changes with the format of anything in them.
const (
	formatFolder = "v1"
	packFolder   = "packs"
	looseFolder  = "blobs"
	rootsFolder  = "roots"
	tempFolder   = "tmp"
)

// drainDelay bounds how much finished work a killed process loses.
const drainDelay = 100 * time.Millisecond

// A Store is one process's view of a store: the packs that were sealed when it last looked, and its own writes.
type Store struct {
	dir    string
	loaded sync.Once

	// upkeep is held by whoever may close a pack, so its holder can read packs without mu.
	upkeep sync.Mutex

	mu      sync.RWMutex
	packs   []*pack
	writer  *writer // nil until something is written
	drainer *time.Timer

	notes   sync.Mutex
	used    map[slot]struct{} // since the last Flush
	damaged map[slot]struct{} // blobs that the indexes list but that could not be read
}

// Open returns the store in dir. It touches no disk until first use, and creates dir on the first write.
func Open(dir string) *Store {
	return &Store{dir: filepath.Join(dir, formatFolder), used: map[slot]struct{}{}, damaged: map[slot]struct{}{}}
}

func (s *Store) path(elem ...string) string {
	return filepath.Join(append([]string{s.dir}, elem...)...)
}

func (s *Store) load() { s.loaded.Do(s.refresh) }

// refresh brings the list of packs up to date. A pack that cannot be read is as good as absent.
func (s *Store) refresh() {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A pack that vanishes between the listing and the opening was merged into one that the listing may lack.
	const attempts = 4
	for attempt, vanished := 0, true; vanished && attempt < attempts; attempt++ {
		vanished = false
		unopened := map[string]bool{}
		files, _ := os.ReadDir(s.path(packFolder))
		for _, file := range files {
			if strings.HasSuffix(file.Name(), packExt) {
				unopened[s.path(packFolder, file.Name())] = true
			}
		}
		if s.writer != nil {
			delete(unopened, s.writer.file.Name())
		}
		s.packs = slices.DeleteFunc(s.packs, func(p *pack) bool {
			listed := unopened[p.file.Name()]
			delete(unopened, p.file.Name())
			if !listed {
				p.close()
			}
			return !listed
		})
		for path := range unopened {
			p, err := openPack(path)
			if err == nil {
				s.packs = append(s.packs, p)
			}
			vanished = vanished || errors.Is(err, fs.ErrNotExist)
		}
	}
}

// A place is an index entry and what can read it.
type place struct {
	entry
	from interface {
		read(entry) (record, bool)
	}
}

// places appends to found every copy of a slot, newest first. The caller holds mu.
func (s *Store) places(at slot, found []place) []place {
	if s.writer != nil {
		if e, ok := s.writer.entries[at]; ok {
			found = append(found, place{e, s.writer})
		}
	}
	for _, p := range s.packs {
		if e, ok := p.find(at); ok {
			found = append(found, place{e, p})
		}
	}
	slices.SortStableFunc(found, func(a, b place) int { return cmp.Compare(b.time, a.time) })
	return found
}

// find returns the newest intact record of a name that accept takes.
func (s *Store) find(at slot, name [nameSize]byte, accept func(record) bool) (record, bool) {
	s.load()
	s.mu.RLock()
	defer s.mu.RUnlock()
	for _, p := range s.places(at, make([]place, 0, 2)) {
		if r, ok := p.from.read(p.entry); ok && r.name == name && accept(r) {
			return r, true
		}
	}
	return record{}, false
}

// append adds a record to this process's pack, as the newest of its name even if the clock has gone back.
func (s *Store) append(r record) (err error) {
	s.load()
	var write func()
	defer func() {
		if write != nil {
			write()
		}
	}()
	s.mu.Lock()
	defer s.mu.Unlock()
	r.time = time.Now().UnixNano()
	if r.kind == resultRecord {
		if older := s.places(r.slot(), make([]place, 0, 2)); len(older) > 0 {
			r.time = max(r.time, older[0].time+1)
		}
	}
	if s.writer != nil && s.writer.size() >= fullPack {
		if err := s.seal(); err != nil {
			return err
		}
	}
	if s.writer == nil {
		w, err := newWriter(s.path(packFolder))
		if err != nil {
			return s.writeError(err)
		}
		s.writer = w
	}
	if s.drainer == nil {
		s.drainer = time.AfterFunc(drainDelay, s.drain)
	}
	write, err = s.writer.add(r)
	return s.writeError(err)
}

func (s *Store) drain() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.drainer = nil
	if s.writer != nil {
		_ = s.writer.drain() // the bytes stay buffered, and the next write reports the failure
	}
}

// seal finishes this process's pack. After a failure the pack stays open and readable. The caller holds mu.
func (s *Store) seal() error {
	if s.writer == nil {
		return nil
	}
	p, err := s.writer.seal()
	if err != nil {
		return s.writeError(err)
	}
	s.packs, s.writer = append(s.packs, p), nil
	return nil
}

// sync seals this process's pack and opens those of other processes. The caller holds upkeep.
func (s *Store) sync() error {
	s.loaded.Do(func() {})
	s.mu.Lock()
	err := s.seal()
	s.mu.Unlock()
	s.refresh()
	return err
}

func (s *Store) writeError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write to the store (free some space, or move it with --cache-dir): %w", err)
}

// Flush makes all that was written visible to other processes and what they wrote visible here, notes what the
// checkout (its folder) has used since the last Flush, merges small packs, and collects if the store is over its cap.
// The Store stays usable.
func (s *Store) Flush(checkout string) error {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	limit, limitErr := Limit()
	_ = s.noteRoots(checkout) // they only order collection, so a cook that just reads can do without
	if err := errors.Join(s.sync(), limitErr); err != nil {
		return err
	}
	return s.tidy(limit)
}

// Close makes all that was written visible to other processes, and releases the store's files.
func (s *Store) Close() error {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.seal()
	if s.writer != nil {
		s.writer.abandon()
	}
	for _, p := range s.packs {
		p.close()
	}
	s.packs, s.writer = nil, nil
	return err
}
