package cache

import (
	"fmt"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// A Key is the digest of everything that decides a step's result.
type Key digest.Digest

// A Result is what a step made.
type Result struct {
	Data  []byte          // opaque to the store
	Blobs []digest.Digest // every blob that Data names
}

func parseResult(body []byte) (Result, bool) {
	r := wire.NewReader(body)
	blobs := wire.ReadList(r, (*wire.Reader).Digest)
	return Result{Data: r.Rest(), Blobs: blobs}, r.Err() == nil
}

// Lookup returns the newest intact result of a key, which is the caller's to keep. Its blobs may have been lost.
func (s *Store) Lookup(key Key) (Result, bool) {
	r, ok := s.find(slotOf(key, resultRecord), key, func(record) bool { return true })
	if !ok {
		return Result{}, false
	}
	s.use(r.slot())
	return parseResult(r.body)
}

// Record stores the result of a key, in place of any earlier one. Put its blobs first.
func (s *Store) Record(key Key, result Result) error {
	size := 10 + len(result.Blobs)*digest.Size + len(result.Data)
	if size > maxBody {
		return fmt.Errorf("a step's result takes %d bytes, and the store's limit is %d", size, maxBody)
	}
	w := make(wire.Writer, 0, size)
	wire.WriteList(&w, result.Blobs, (*wire.Writer).Digest)
	return s.append(record{name: key, kind: resultRecord, body: append(w, result.Data...)})
}
