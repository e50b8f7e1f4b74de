package watch

import (
	"hash/maphash"
	"io/fs"
	"os"
	"time"

	"github.com/galley/galley/internal/stamp"
)

const pollPeriod = 150 * time.Millisecond

// A poll is the last look at a tree that gives no events.
type poll struct {
	hash maphash.Hash
	sum  uint64
	next time.Time
}

// look counts any difference from the last look as a save. On a large tree it takes a fifth of the time at most.
func (w *Watcher) look() {
	began, hash := time.Now(), &w.poll.hash
	hash.Reset()
	_ = fs.WalkDir(os.DirFS(w.options.Root), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil || name == ".":
		case entry.IsDir() && (w.unwatched(name) || w.muted(name)):
			return fs.SkipDir
		case !entry.IsDir() && !w.muted(name):
			info, _ := stamp.Of(stamp.Join(w.options.Root, name))
			_, _ = hash.WriteString(name)
			maphash.WriteComparable(hash, info.Stamp)
		}
		return nil
	})
	if sum := hash.Sum64(); sum != w.poll.sum {
		w.poll.sum = sum
		w.save()
	}
	w.poll.next = time.Now().Add(max(pollPeriod, 4*time.Since(began)))
}
