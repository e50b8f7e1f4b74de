package pack

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"io"
	"math"
	"os"

	"golang.org/x/sync/errgroup"
)

// A batch is neighbouring entries that one worker compresses. Few are in flight, which bounds memory.
type batch struct {
	entries []entry
	bodies  []body
	arena   []byte
	done    chan struct{}
}

const batchSize = 512 << 10

func nextBatch(entries []entry) *batch {
	const overhead = 1 << 10 // what an empty file counts for
	n := 0
	for size := int64(0); n < len(entries) && size < batchSize; n++ {
		size += overhead + entries[n].Size
	}
	return &batch{entries: entries[:n], bodies: make([]body, n), done: make(chan struct{})}
}

// writeZip compresses in parallel and writes in order.
func (j *job) writeZip(ctx context.Context, w io.Writer, l *layout) error {
	group, ctx := errgroup.WithContext(ctx)
	// One slow entry leaves the other workers this many batches to get on with.
	inFlight := 16 + 2*j.workers
	todo, ordered, arenas := make(chan *batch, inFlight), make(chan *batch, inFlight), make(chan []byte, 2*inFlight)
	group.Go(func() error {
		defer close(todo)
		defer close(ordered)
		for rest := l.entries; len(rest) > 0; {
			b := nextBatch(rest)
			rest = rest[len(b.entries):]
			for _, queue := range [...]chan *batch{ordered, todo} {
				select {
				case queue <- b:
				case <-ctx.Done():
					return ctx.Err()
				}
			}
		}
		return nil
	})
	for range j.workers {
		group.Go(func() error {
			c := compressor{job: j}
			for b := range todo {
				select {
				case b.arena = <-arenas:
				default:
				}
				for i, e := range b.entries {
					err := ctx.Err()
					if err == nil {
						b.bodies[i], err = c.body(e, &b.arena)
					}
					if err != nil {
						return err
					}
				}
				close(b.done)
			}
			return nil
		})
	}
	group.Go(func() error {
		archive := zip.NewWriter(bufio.NewWriterSize(w, 256<<10))
		for b := range ordered {
			select {
			case <-b.done:
			case <-ctx.Done():
				return ctx.Err()
			}
			for i, e := range b.entries {
				if err := j.writeEntry(archive, e, b.bodies[i]); err != nil {
					return err
				}
			}
			arenas <- b.arena[:0]
		}
		return errors.Join(archive.SetComment(l.comment()), archive.Close())
	})
	return group.Wait()
}

func header(e entry, b body) *zip.FileHeader {
	const (
		hasDescriptor = 1 << 3
		utf8Name      = 1 << 11
		firstDOSDate  = 1<<5 | 1 // 1 January 1980
		zip20, zip45  = 20, 45
	)
	h := &zip.FileHeader{
		Name: e.Path, Method: b.method, Flags: utf8Name, CreatorVersion: zip20, ReaderVersion: zip20,
		CRC32: b.crc, CompressedSize64: uint64(b.size), UncompressedSize64: uint64(e.Size),
	}
	h.ModifiedDate = firstDOSDate //nolint:staticcheck // CreateRaw does not read Modified
	if h.SetMode(0o644); e.Executable {
		h.SetMode(0o755)
	}
	if e.Size >= math.MaxUint32 { // the local header has no room for the sizes
		h.Flags, h.ReaderVersion = h.Flags|hasDescriptor, zip45
	}
	return h
}

func (j *job) writeEntry(archive *zip.Writer, e entry, b body) error {
	w, err := archive.CreateRaw(header(e, b))
	switch {
	case err != nil:
		return err
	case b.spool != "":
		file, err := os.Open(b.spool)
		if err != nil {
			return err
		}
		_, err = io.Copy(w, file)
		return errors.Join(err, file.Close(), os.Remove(b.spool))
	case int64(len(b.data)) < b.size:
		return j.stream(e, w)
	}
	_, err = w.Write(b.data)
	return err
}
