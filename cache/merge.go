package cache

import (
	"cmp"
	"os"
	"slices"

	"github.com/gofrs/flock"
)

const (
	smallPack = 32 << 20 // larger packs are never merged, which bounds the pause
	mergeFrom = 6        // packs
)

// upkeepLock is held by the one process that may remove packs.
func (s *Store) upkeepLock() *flock.Flock { return flock.New(s.path("upkeep" + lockExt)) }

// sealed returns the sealed packs, which stay open while the caller holds upkeep.
func (s *Store) sealed() []*pack {
	s.mu.RLock()
	defer s.mu.RUnlock()
	return slices.Clone(s.packs)
}

func totalSize(packs []*pack) (size int64) {
	for _, p := range packs {
		size += p.size + p.loose
	}
	return size
}

// mergeable returns the packs that are due to be merged: the smallest ones, as far as each is no larger than all
// before it together. A byte is thus copied only when its pack at least doubles.
func mergeable(packs []*pack) []*pack {
	slices.SortFunc(packs, func(a, b *pack) int { return cmp.Compare(a.size, b.size) })
	count, sum := 0, int64(0)
	for i, p := range packs {
		if p.size <= sum && p.size < smallPack {
			count = i + 1
		}
		sum += p.size
	}
	if count < mergeFrom {
		return nil
	}
	return packs[:count]
}

// tidy collects or merges if either is due, unless another process is already at it.
func (s *Store) tidy(limit int64) error {
	if packs := s.sealed(); totalSize(packs) <= limit && mergeable(packs) == nil {
		return nil
	}
	lock := s.upkeepLock()
	if locked, err := lock.TryLock(); err != nil || !locked {
		return s.writeError(err)
	}
	defer lock.Close()
	s.refresh()
	packs := s.sealed()
	if totalSize(packs) > limit {
		return s.collect(limit - limit/4) // with room to spare, so that the next cook does not collect again
	}
	return s.rewrite(mergeable(packs), func(*pack, entry) bool { return true })
}

// rewrite replaces packs with new ones that hold the newest intact record of each slot, among those that keep takes.
// The new packs are sealed before the old ones go, and whoever has an old one open can go on reading it.
func (s *Store) rewrite(packs []*pack, keep func(*pack, entry) bool) error {
	var places []place
	for _, p := range packs {
		for _, e := range p.entries() {
			if keep(p, e) {
				places = append(places, place{e, p})
			}
		}
	}
	slices.SortFunc(places, func(a, b place) int { return cmp.Compare(b.time, a.time) })
	copied := make(map[slot]bool, len(places))
	for len(places) > 0 {
		w, err := newWriter(s.path(packFolder))
		if err != nil {
			return s.writeError(err)
		}
		for ; err == nil && len(places) > 0 && w.size() < fullPack; places = places[1:] {
			if r, ok := places[0].from.read(places[0].entry); ok && !copied[r.slot()] {
				copied[r.slot()] = true
				var write func()
				if write, err = w.add(r); write != nil {
					write()
				}
			}
		}
		var merged *pack
		if err == nil {
			merged, err = w.seal()
		}
		if err != nil {
			w.abandon()
			os.Remove(w.file.Name())
			return s.writeError(err)
		}
		s.mu.Lock()
		s.packs = append(s.packs, merged)
		s.mu.Unlock()
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.packs = slices.DeleteFunc(s.packs, func(p *pack) bool { return slices.Contains(packs, p) })
	for _, p := range packs {
		p.close()
		os.Remove(p.file.Name()) // Windows refuses while another process has it open; a later merge tries again
	}
	return nil
}
