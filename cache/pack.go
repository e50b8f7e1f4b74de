package cache

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"maps"
	"math"
	"math/bits"
	"os"
	"runtime/debug"
	"slices"
	"sort"

	"github.com/edsrzf/mmap-go"
	"github.com/gofrs/flock"
)

// A pack is records, then an index of entries sorted by slot, then a footer: the magic, the number of entries, the
// bytes of the loose blobs that it names, and a checksum of the footer. Until it has a footer, its writer holds a
// lock on a file beside it.
const (
	packExt    = ".pack"
	lockExt    = ".lock"
	magic      = "GLYPACK1"
	footerSize = len(magic) + 4 + 8 + 4
	tailSize   = 4096 // an index within this is read with the footer, which is cheaper than mapping it
)

var (
	errUnsealed = errors.New("the pack has no index")
	errInUse    = errors.New("the pack is being written")
)

// A pack is a sealed pack file. Its index is not checked: an entry only says where to look for a record, which is.
type pack struct {
	file    *os.File
	size    int64
	loose   int64
	index   []byte
	mapping mmap.MMap // nil if the index is on the heap
}

// openPack opens a pack, first sealing it if its writer died or its footer is damaged.
func openPack(path string) (*pack, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	p := &pack{file: file}
	if err = p.readIndex(); errors.Is(err, errUnsealed) {
		err = p.salvage()
	}
	if err != nil {
		p.close()
		return nil, err
	}
	return p, nil
}

func (p *pack) readIndex() (err error) {
	if p.size, err = p.file.Seek(0, io.SeekEnd); err != nil {
		return err
	}
	if p.size < int64(footerSize) {
		return errUnsealed
	}
	tail := make([]byte, min(p.size, tailSize))
	if _, err := p.file.ReadAt(tail, p.size-int64(len(tail))); err != nil {
		return err
	}
	footer := tail[len(tail)-footerSize:]
	if string(footer[:len(magic)]) != magic || crc32.ChecksumIEEE(footer[:footerSize-4]) != le.Uint32(footer[footerSize-4:]) {
		return errUnsealed
	}
	length := int64(le.Uint32(footer[len(magic):]))*entrySize + int64(footerSize)
	if length > p.size {
		return errUnsealed
	}
	p.loose = int64(le.Uint64(footer[len(magic)+4:]))
	if length > int64(len(tail)) {
		const granularity = 64 << 10 // of mappings on Windows, and a multiple of every page size
		start := (p.size - length) &^ (granularity - 1)
		if p.mapping, err = mmap.MapRegion(p.file, int(p.size-start), mmap.RDONLY, 0, start); err != nil {
			return err
		}
		tail = p.mapping
	}
	p.index = tail[len(tail)-int(length) : len(tail)-footerSize]
	return nil
}

// salvage indexes the valid prefix of a pack. It only appends, because other processes may have the pack open.
func (p *pack) salvage() error {
	lock := flock.New(p.file.Name() + lockExt)
	if locked, err := lock.TryLock(); err != nil || !locked {
		return errInUse
	}
	defer release(lock)
	if err := p.readIndex(); !errors.Is(err, errUnsealed) {
		return err
	}
	var entries map[slot]entry
	entries, p.loose = p.scan()
	tail := appendIndex(nil, entries, p.loose)
	p.index = tail[:len(tail)-footerSize]
	// If this fails the index still serves from memory, and the next process scans again.
	if file, err := os.OpenFile(p.file.Name(), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		n, _ := file.Write(tail)
		p.size += int64(n)
		file.Close()
	}
	return nil
}

// scan follows the headers from the start of the file up to the first that is not whole.
func (p *pack) scan() (entries map[slot]entry, loose int64) {
	entries = map[slot]entry{}
	in := bufio.NewReaderSize(io.NewSectionReader(p.file, 0, min(p.size, math.MaxUint32)), bufferSize)
	for offset := uint32(0); ; {
		head, _ := in.Peek(headerSize + 8)
		r, length, ok := parseHeader(head)
		if !ok {
			return entries, loose
		}
		r.body = head[headerSize:]
		size := r.looseSize()
		length += headerSize
		if _, err := in.Discard(int(length)); err != nil {
			return entries, loose
		}
		entries[r.slot()] = entry{r.slot(), offset, length, r.time}
		offset, loose = offset+length, loose+size
	}
}

func release(lock *flock.Flock) {
	_ = lock.Unlock()
	os.Remove(lock.Path())
}

// appendIndex appends what seals a pack.
func appendIndex(b []byte, entries map[slot]entry, loose int64) []byte {
	b = slices.Grow(b, len(entries)*entrySize+footerSize)
	sorted := slices.AppendSeq(make([]entry, 0, len(entries)), maps.Values(entries))
	slices.SortFunc(sorted, func(a, b entry) int { return bytes.Compare(a.slot[:], b.slot[:]) })
	for _, e := range sorted {
		b = e.appendTo(b)
	}
	start := len(b)
	b = le.AppendUint64(le.AppendUint32(append(b, magic...), uint32(len(entries))), uint64(loose))
	return le.AppendUint32(b, crc32.ChecksumIEEE(b[start:]))
}

// endOnFault is deferred by whatever reads an index: a mapped file that someone truncates faults when it is read.
func endOnFault(previous bool) {
	debug.SetPanicOnFault(previous)
	if failure := recover(); failure != nil {
		if _, isFault := failure.(interface{ Addr() uintptr }); !isFault {
			panic(failure)
		}
	}
}

// find looks up a slot. Slots are uniform, so it starts where the slot should be, and touches a page or two.
func (p *pack) find(at slot) (entry, bool) {
	defer endOnFault(debug.SetPanicOnFault(true))
	n := len(p.index) / entrySize
	compare := func(i int) int { return bytes.Compare(p.index[i*entrySize:][:slotSize], at[:]) }
	guess, _ := bits.Mul64(binary.BigEndian.Uint64(at[:]), uint64(n))
	low, high := int(guess), int(guess)
	for step := 16; low > 0 && compare(low) > 0; step *= 4 {
		low, high = max(low-step, 0), low
	}
	for step := 16; high < n && compare(high) < 0; step *= 4 {
		low, high = high, min(high+step, n)
	}
	i := low + sort.Search(high-low, func(i int) bool { return compare(low+i) >= 0 })
	if i == n || compare(i) != 0 {
		return entry{}, false
	}
	return parseEntry(p.index[i*entrySize:]), true
}

// entries returns the whole index.
func (p *pack) entries() (all []entry) {
	defer endOnFault(debug.SetPanicOnFault(true))
	for b := range slices.Chunk(p.index, entrySize) {
		all = append(all, parseEntry(b))
	}
	return all
}

func (p *pack) read(e entry) (record, bool) {
	if int64(e.offset)+int64(e.length) > p.size {
		return record{}, false
	}
	b := make([]byte, e.length)
	if _, err := p.file.ReadAt(b, int64(e.offset)); err != nil {
		return record{}, false
	}
	r, ok := parseRecord(b)
	return r, ok && r.slot() == e.slot
}

func (p *pack) close() {
	if p.mapping != nil {
		_ = p.mapping.Unmap()
	}
	p.file.Close()
}
