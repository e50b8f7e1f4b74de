package pack

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
	"github.com/galley/galley/publish"
)

const stagingName = ".galley-packing"

type job struct {
	Release
	dir, staging string
	cache        Cache
	workers      int
}

// Write puts the packs of a release in dir, and returns them by chunk. A pack that is already right is not touched, and
// a failure changes none. It removes the packs of chunks that are gone and the patches that lead to another release,
// and no other file. The cache may be nil, and jobs may be 0 for one a processor.
func Write(ctx context.Context, dir string, release Release, entries Cache, jobs int) ([]Pack, error) {
	layouts, err := release.layouts()
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return nil, err
	}
	lock, err := publish.Lock(dir)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	j := &job{release, dir, filepath.Join(dir, stagingName), entries, runtime.GOMAXPROCS(0)}
	if jobs > 0 {
		j.workers = min(jobs, j.workers)
	}
	if err := errors.Join(os.RemoveAll(j.staging), os.Mkdir(j.staging, 0o777)); err != nil {
		return nil, err
	}
	defer os.RemoveAll(j.staging)
	for _, l := range layouts {
		if l.Written = !j.isCurrent(l); l.Written {
			if err := j.stage(ctx, l); err != nil {
				return nil, err
			}
		}
	}
	stale, err := release.stale(dir, layouts)
	if err != nil {
		return nil, err
	}
	for _, name := range stale {
		if err := os.Remove(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	packs := make([]Pack, len(layouts))
	for i, l := range layouts {
		if l.Written {
			if err := j.install(l); err != nil {
				return nil, err
			}
		}
		packs[i] = l.Pack
	}
	return packs, nil
}

// look notes the size of a pack's file, and returns the key that is recorded once that very file is known to be right.
func (j *job) look(l *layout) cache.Key {
	info, _ := stamp.Of(filepath.Join(j.dir, l.File))
	l.Size = info.Size
	var w wire.Writer
	w.Uint(uint64(info.Stamp))
	w.Digest(l.entries[0].Digest) // it covers every file of a whole pack
	if j.Since != nil {
		wire.WriteList(&w, l.entries, func(w *wire.Writer, e entry) { w.String(e.Path); w.Digest(e.Digest) })
	}
	return keyOf("file", digest.Of(w))
}

func (j *job) isCurrent(l *layout) bool {
	if j.cache == nil {
		return false
	}
	_, found := j.cache.Lookup(j.look(l))
	return found
}

func (j *job) stage(ctx context.Context, l *layout) error {
	file, err := os.Create(filepath.Join(j.staging, l.File))
	if err != nil {
		return err
	}
	err = j.writeZip(ctx, file, l)
	if closed := file.Close(); err == nil {
		err = closed
	}
	return err
}

func (j *job) install(l *layout) error {
	staged, final := filepath.Join(j.staging, l.File), filepath.Join(j.dir, l.File)
	// With its time set back a little, any later write changes the file's stamp, however soon it comes.
	info, err := os.Stat(staged)
	trusted := err == nil && os.Chtimes(staged, time.Time{}, info.ModTime().Add(-time.Microsecond)) == nil
	// Renaming over a file would make ext4 write the whole pack to disk first.
	if old, err := os.Lstat(final); err == nil && !old.IsDir() {
		_ = os.Remove(final)
	}
	if err := os.Rename(staged, final); err != nil {
		return fmt.Errorf("cannot write %s: %w", final, err)
	}
	if key := j.look(l); trusted && j.cache != nil {
		_ = j.cache.Record(key, cache.Result{})
	}
	return nil
}

// stale lists the packs in dir that Galley wrote and that do not belong with these. Whole packs stay beside patches,
// being their base; a patch stays beside whole packs if it leads to the same content.
func (r Release) stale(dir string, layouts []*layout) ([]string, error) {
	entries, err := os.ReadDir(dir)
	var stale []string
	for _, entry := range entries {
		name := entry.Name()
		if !entry.Type().IsRegular() || !strings.HasSuffix(name, packSuffix) || r.Since != nil && !strings.HasSuffix(name, patchSuffix) {
			continue
		}
		comment := commentOf(filepath.Join(dir, name))
		if comment != "" && !slices.ContainsFunc(layouts, func(l *layout) bool {
			return name == l.File || name == l.Chunk+patchSuffix && comment == l.comment()
		}) {
			stale = append(stale, name)
		}
	}
	return stale, err
}

// commentOf returns the comment that ends a pack, or "" for any other file.
func commentOf(path string) string {
	file, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer file.Close()
	comment := make([]byte, len(commentPrefix)+2*digest.Size)
	if _, err := file.Seek(-int64(len(comment)), io.SeekEnd); err != nil {
		return ""
	}
	if _, err := io.ReadFull(file, comment); err != nil || !strings.HasPrefix(string(comment), commentPrefix) {
		return ""
	}
	return string(comment)
}
