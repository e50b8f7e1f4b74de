package cache

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"testing/iotest"

	"github.com/galley/galley/internal/digest"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t testing.TB, dir string) *Store {
	s := Open(dir)
	t.Cleanup(func() { s.Close() })
	return s
}

func content(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(keyOf(seed)).Read(data)
	return data
}

func keyOf(n int) Key { return Key(digest.Of(fmt.Append(nil, n))) }

// blobOf returns the output of step n. One in sixteen is loose.
func blobOf(n int) []byte {
	if n%16 == 15 {
		return content(n, looseFrom+n%100)
	}
	return content(n, 8+n%16*200)
}

func storeStep(s *Store, n int) error {
	data := blobOf(n)
	d := digest.Of(data)
	if err := s.Put(d, data); err != nil {
		return err
	}
	return s.Record(keyOf(n), Result{Data: fmt.Append(nil, n), Blobs: []digest.Digest{d}})
}

// hasStep reports whether step n is a hit, and fails the test on any wrong byte.
func hasStep(t testing.TB, s *Store, n int) bool {
	t.Helper()
	want := blobOf(n)
	result, found := s.Lookup(keyOf(n))
	if found && (string(result.Data) != fmt.Sprint(n) || len(result.Blobs) != 1 || result.Blobs[0] != digest.Of(want)) {
		t.Errorf("step %d has the wrong result %v", n, result)
	}
	got, err := s.Get(digest.Of(want))
	if _, lost := errors.AsType[*LostError](err); !lost && !bytes.Equal(got, want) {
		t.Errorf("step %d has the wrong blob (error: %v)", n, err)
	}
	return found && err == nil
}

func fill(t testing.TB, dir string, from, to int) {
	s := Open(dir)
	for n := from; n < to; n++ {
		must(t, storeStep(s, n))
	}
	must(t, errors.Join(s.Flush(dir), s.Close()))
}

func requireSteps(t testing.TB, s *Store, from, to int) {
	t.Helper()
	for n := from; n < to; n++ {
		if !hasStep(t, s, n) {
			t.Fatalf("step %d is missing", n)
		}
	}
}

func filesOf(t testing.TB, dir string) (files []string, size int64) {
	must(t, filepath.Walk(dir, func(path string, info os.FileInfo, err error) error {
		if err == nil && !info.IsDir() && info.Size() > 0 {
			files, size = append(files, path), size+info.Size()
		}
		return err
	}))
	return files, size
}

func TestWritesAreReadableAtOnceAndByOthersAfterFlush(t *testing.T) {
	dir := t.TempDir()
	s, other := open(t, dir), open(t, dir)
	for n := range 400 {
		must(t, storeStep(s, n))
	}
	requireSteps(t, s, 0, 400)
	if hasStep(t, other, 0) {
		t.Error("a pack that is being written was read")
	}
	must(t, errors.Join(s.Flush(dir), other.Flush(dir)))
	requireSteps(t, s, 0, 400)
	requireSteps(t, other, 0, 400)
	if stats, err := other.Stats(); err != nil || stats.Blobs != 400 || stats.Results != 400 || stats.Packs != 1 {
		t.Errorf("stats are %+v, %v", stats, err)
	}
}

func TestReadingCreatesNothing(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "store")
	s := open(t, dir)
	hasStep(t, s, 1)
	_, err := s.Verify()
	must(t, errors.Join(err, s.Flush(dir), s.Collect(0)))
	if _, err := os.Stat(dir); err == nil {
		t.Error("the store's folder was made")
	}
}

func TestStreams(t *testing.T) {
	dir := t.TempDir()
	s := open(t, dir)
	for _, size := range []int{0, 8, looseFrom - 1, looseFrom, 3*looseFrom + 1} {
		data, path := content(size, size), filepath.Join(t.TempDir(), "file")
		must(t, os.WriteFile(path, data, 0o666))
		d, n, err := s.PutFile(path)
		must(t, err)
		var got bytes.Buffer
		must(t, s.WriteTo(d, &got))
		if listed, _ := s.Size(d); d != digest.Of(data) || n != int64(size) || listed != n || !bytes.Equal(got.Bytes(), data) {
			t.Errorf("a file of %d bytes came back changed", size)
		}
		before, _ := s.Stats()
		must(t, s.Put(d, data))
		if after, _ := s.Stats(); after != before {
			t.Errorf("a blob of %d bytes was written twice", size)
		}
	}
	if _, _, err := s.PutReader(iotest.TimeoutReader(bytes.NewReader(content(1, 100)))); err == nil {
		t.Error("a failed read was stored")
	}
}

func TestNewestResultWinsAndPacksStayFew(t *testing.T) {
	dir := t.TempDir()
	for n := range 150 {
		s := Open(dir)
		if got, _ := s.Lookup(keyOf(-1)); n > 0 && string(got.Data) != fmt.Sprint(n-1) {
			t.Fatalf("after record %d the result is %q", n-1, got.Data)
		}
		must(t, errors.Join(storeStep(s, n), s.Record(keyOf(-1), Result{Data: fmt.Append(nil, n)}), s.Flush(dir), s.Close()))
	}
	s := open(t, dir)
	requireSteps(t, s, 0, 150)
	if stats, _ := s.Stats(); stats.Packs > 2*mergeFrom {
		t.Errorf("%d packs are left", stats.Packs)
	}
}

func TestCollectKeepsWhatWasUsedLast(t *testing.T) {
	dir := t.TempDir()
	fill(t, dir, 0, 32)
	fill(t, dir, 32, 64)
	user := open(t, dir)
	for n := range 32 {
		user.Lookup(keyOf(n)) // which keeps its blob too
	}
	must(t, user.Flush(dir))
	s := open(t, dir)
	before, _ := s.Stats()
	limit := before.Bytes/2 + 1000
	must(t, s.Collect(limit))
	requireSteps(t, open(t, dir), 0, 32)
	if _, size := filesOf(t, dir); size > limit+2000 || hasStep(t, open(t, dir), 40) {
		t.Errorf("%d bytes are left under a limit of %d", size, limit)
	}
	if !hasStep(t, user, 40) {
		t.Error("a running cook lost a pack that it had open")
	}
}

func TestFlushEnforcesTheCap(t *testing.T) {
	t.Setenv("GALLEY_CACHE_SIZE", "1MB")
	dir := t.TempDir()
	for n := 0; n < 160; n += 16 {
		fill(t, dir, n, n+16)
		if _, size := filesOf(t, dir); size > 1e6 {
			t.Fatalf("the store takes %d bytes", size)
		}
		requireSteps(t, open(t, dir), n, n+16)
	}
}

func BenchmarkPut(b *testing.B) {
	s, data := open(b, b.TempDir()), content(0, 4500)
	for n := 0; b.Loop(); n++ {
		must(b, s.Put(digest.Digest(keyOf(n)), data))
	}
}

func BenchmarkLargeStore(b *testing.B) {
	dir := b.TempDir()
	s := Open(dir)
	for n := range 300000 {
		must(b, s.Record(keyOf(n), Result{Data: []byte("result")}))
	}
	must(b, s.Close())
	b.Run("first use", func(b *testing.B) {
		for n := 0; b.Loop(); n++ {
			s := Open(dir)
			s.Lookup(keyOf(n))
			must(b, s.Close())
		}
	})
	b.Run("one edit", func(b *testing.B) {
		for n := 0; b.Loop(); n++ {
			s := Open(dir)
			s.Lookup(keyOf(n))
			must(b, errors.Join(storeStep(s, 1e6+n*16+8), storeStep(s, 1e6+n*16+9), s.Flush(dir), s.Close()))
		}
	})
}
