package cache

import (
	"errors"
	"io"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// A roots file is the path of a checkout, then a log of the slots that it used, each with the time. What a checkout
// wrote is not listed, since a record has its own time. The log only orders collection, so it needs no checksum.
const (
	rootSize     = slotSize + 8
	compactRoots = 4 << 20 // from here on, a log is rid of repeats whenever its size doubles
)

func (s *Store) use(at slot) {
	s.notes.Lock()
	defer s.notes.Unlock()
	s.used[at] = struct{}{}
}

func (s *Store) useUnlessDamaged(at slot) bool {
	s.notes.Lock()
	defer s.notes.Unlock()
	_, damaged := s.damaged[at]
	if !damaged {
		s.used[at] = struct{}{}
	}
	return !damaged
}

func appendRoot(b []byte, at slot, when int64) []byte {
	return le.AppendUint64(append(b, at[:]...), uint64(when))
}

// noteRoots appends what was used since the last call to the checkout's roots file.
func (s *Store) noteRoots(checkout string) error {
	s.notes.Lock()
	used := s.used
	s.used = map[slot]struct{}{}
	s.notes.Unlock()
	if len(used) == 0 {
		return nil
	}
	path := s.path(rootsFolder, digest.Of([]byte(checkout)).String()[:32])
	var file *os.File
	err := inFolder(filepath.Dir(path), func() (err error) {
		file, err = os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o666)
		return err
	})
	if err != nil {
		return err
	}
	defer file.Close()
	end, err := file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	var head wire.Writer
	head.String(checkout)
	start := int64(len(head))
	end = start + max(end-start, 0)/rootSize*rootSize
	log, now := make([]byte, 0, len(used)*rootSize), time.Now().UnixNano()
	for at := range used {
		log = appendRoot(log, at, now)
	}
	if grown := end + int64(len(log)); end > compactRoots && bits.Len64(uint64(grown)) > bits.Len64(uint64(end)) {
		last := map[slot]int64{}
		readRoots(path, last)
		for at, when := range last {
			if _, again := used[at]; !again {
				log = appendRoot(log, at, when)
			}
		}
		if end, err = start, file.Truncate(start); err != nil {
			return err
		}
	}
	if _, err := file.WriteAt(head, 0); err != nil {
		return err
	}
	_, err = file.WriteAt(log, end)
	return err
}

// readRoots raises the times in last to those of a roots file, and reports whether its checkout is still there.
func readRoots(path string, last map[slot]int64) bool {
	data, _ := os.ReadFile(path)
	r := wire.NewReader(data)
	if _, err := os.Stat(r.String()); errors.Is(err, fs.ErrNotExist) {
		return false
	}
	now := time.Now().UnixNano()
	for root := range slices.Chunk(r.Rest(), rootSize) {
		if len(root) == rootSize {
			last[slot(root)] = max(last[slot(root)], min(int64(le.Uint64(root[slotSize:])), now))
		}
	}
	return true
}

// lastUses returns when any checkout last used each slot, and forgets the checkouts that are gone.
func (s *Store) lastUses() map[slot]int64 {
	last := map[slot]int64{}
	files, _ := os.ReadDir(s.path(rootsFolder))
	for _, file := range files {
		if path := s.path(rootsFolder, file.Name()); !readRoots(path, last) {
			os.Remove(path)
		}
	}
	return last
}
