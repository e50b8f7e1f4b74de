package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/galley/galley/internal/diag"
	"github.com/galley/galley/internal/digest"
)

const (
	defaultLimit = 20e9
	// litterAge is how old a file that no sealed pack names must be before it is taken for a dead process's.
	litterAge = 24 * time.Hour
)

// Limit returns the cap that Flush enforces, in bytes: GALLEY_CACHE_SIZE, or 20 GB.
func Limit() (int64, error) {
	text := os.Getenv("GALLEY_CACHE_SIZE")
	if text == "" {
		return defaultLimit, nil
	}
	limit, err := diag.ParseSize(text)
	if err != nil {
		return 0, fmt.Errorf("GALLEY_CACHE_SIZE: %w", err)
	}
	return limit, nil
}

// Stats describes the content of a store.
type Stats struct {
	Blobs   int   `json:"blobs"`
	Results int   `json:"results"`
	Packs   int   `json:"packs"`
	Bytes   int64 `json:"bytes"` // of packs and large blobs: what the cap applies to
}

// Stats counts what all processes have flushed, and what this one has written.
func (s *Store) Stats() (Stats, error) {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	err := s.sync()
	packs := s.sealed()
	stats := Stats{Packs: len(packs), Bytes: totalSize(packs)}
	seen := map[slot]bool{}
	for _, p := range packs {
		for _, e := range p.entries() {
			switch {
			case seen[e.slot]:
			case e.slot.isResult():
				stats.Results++
			default:
				stats.Blobs++
			}
			seen[e.slot] = true
		}
	}
	return stats, err
}

// exclusively runs work as the one process that may remove packs. Cooks go on meanwhile.
func (s *Store) exclusively(work func() error) error {
	s.upkeep.Lock()
	defer s.upkeep.Unlock()
	lock := s.upkeepLock()
	if err := lock.Lock(); errors.Is(err, fs.ErrNotExist) {
		return nil // nothing was ever stored
	} else if err != nil {
		return s.writeError(err)
	}
	defer lock.Close()
	if err := s.sync(); err != nil {
		return err
	}
	return work()
}

// Verify reads everything in the store, removes what is damaged, and returns how many records that was.
func (s *Store) Verify() (damaged int, err error) {
	err = s.exclusively(func() error {
		for _, p := range s.sealed() {
			bad := map[entry]bool{}
			for _, e := range p.entries() {
				if !s.intact(p, e) {
					bad[e] = true
				}
			}
			if damaged += len(bad); len(bad) > 0 {
				if err := s.rewrite([]*pack{p}, func(_ *pack, e entry) bool { return !bad[e] }); err != nil {
					return err
				}
			}
		}
		return nil
	})
	return damaged, err
}

// intact checks one record, and removes its loose file if that is damaged.
func (s *Store) intact(p *pack, e entry) bool {
	r, ok := p.read(e)
	switch {
	case !ok || r.time != e.time:
		return false
	case r.kind == blobRecord:
		return digest.Of(r.body) == r.name
	case r.kind == looseRecord && s.copyLoose(r.name, io.Discard) != nil:
		os.Remove(s.loosePath(r.name))
		return false
	}
	return true
}

// Collect removes what was used longest ago until the store takes at most limit bytes. A cook that loses a blob to it
// gets a *LostError.
func (s *Store) Collect(limit int64) error {
	return s.exclusively(func() error { return s.collect(limit) })
}

// An item is the newest intact copy of a slot, as collection weighs it.
type item struct {
	entry
	pack    *pack
	size    int64
	lastUse int64
	loose   digest.Digest // zero unless it has a file
}

// inventory lists every slot. A blob counts as used whenever a result that names it was.
func (s *Store) inventory(packs []*pack) map[slot]*item {
	last := s.lastUses()
	items := map[slot]*item{}
	for _, p := range packs {
		for _, e := range p.entries() {
			r, ok := p.read(e)
			if other := items[e.slot]; !ok || other != nil && other.time >= e.time {
				continue
			}
			it := &item{entry: e, pack: p, size: int64(e.length) + entrySize + r.looseSize()}
			items[e.slot] = it
			last[e.slot] = max(last[e.slot], e.time)
			switch r.kind {
			case looseRecord:
				it.loose = r.name
			case resultRecord:
				result, _ := parseResult(r.body)
				for _, d := range result.Blobs {
					at := slotOf(d, blobRecord)
					last[at] = max(last[at], last[e.slot]+1) // so a result never outlasts its blobs
				}
			}
		}
	}
	for at, it := range items {
		it.lastUse = last[at]
	}
	return items
}

func (s *Store) collect(limit int64) error {
	packs := s.sealed()
	items := s.inventory(packs)
	kept := map[*pack]int64{}
	named := map[string]bool{}
	room := limit
	for _, it := range slices.SortedFunc(maps.Values(items), func(a, b *item) int { return cmp.Compare(b.lastUse, a.lastUse) }) {
		if kept[it.pack] == 0 {
			it.size += int64(footerSize)
		}
		// What could never fit must not push out everything older than itself.
		if it.size <= limit {
			room -= it.size
		}
		if it.size <= limit && room >= 0 {
			kept[it.pack] += it.size
			named[it.loose.String()] = true
			continue
		}
		delete(items, it.slot)
		if !it.loose.IsZero() {
			os.Remove(s.loosePath(it.loose))
		}
	}
	s.removeLitter(named)
	// One pack at a time, the emptiest first, so that a nearly full disk gains room before it is asked for any.
	slices.SortFunc(packs, func(a, b *pack) int { return cmp.Compare(kept[a], kept[b]) })
	for _, p := range packs {
		if kept[p] == p.size+p.loose {
			continue
		}
		err := s.rewrite([]*pack{p}, func(p *pack, e entry) bool {
			it := items[e.slot]
			return it != nil && it.pack == p
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// removeLitter removes what dead processes left: temporary files, locks, and loose blobs that are not named.
func (s *Store) removeLitter(named map[string]bool) {
	for _, pattern := range []string{tempFolder + "/*", looseFolder + "/*/*", packFolder + "/*" + lockExt} {
		found, _ := fs.Glob(os.DirFS(s.dir), pattern)
		for _, name := range found {
			path := s.path(name)
			if named[filepath.Base(path)] {
				continue
			}
			if info, err := os.Lstat(path); err == nil && time.Since(info.ModTime()) > litterAge {
				os.Remove(path)
			}
		}
	}
}
