package cache

import (
	"encoding/binary"
	"hash/crc32"

	"github.com/galley/galley/internal/digest"
)

var le = binary.LittleEndian

type kind byte

const (
	blobRecord   kind = 1 // the body is the blob
	looseRecord  kind = 2 // the body is the size of a blob that has a file of its own
	resultRecord kind = 3 // the body is a Result
)

// A record's header is its name, kind, time, body length, body checksum and header checksum.
const (
	nameSize   = digest.Size
	headerSize = nameSize + 1 + 8 + 4 + 4 + 4
	maxBody    = 1 << 30
)

// A record is the unit of a pack.
type record struct {
	name [nameSize]byte // a blob's digest or a result's key
	kind kind
	time int64 // when it was written, in Unix nanoseconds
	body []byte
}

// A slot is what an index knows a record by: 120 bits of its name, and whether it is a blob or a result.
type slot [slotSize]byte

const slotSize = 16

func slotOf(name [nameSize]byte, k kind) slot {
	at := slot(name[:slotSize])
	if k == looseRecord {
		k = blobRecord
	}
	at[slotSize-1] = byte(k)
	return at
}

func (at slot) isResult() bool { return kind(at[slotSize-1]) == resultRecord }

func (r record) slot() slot { return slotOf(r.name, r.kind) }

// looseSize returns how many bytes the record stands for outside its pack.
func (r record) looseSize() int64 {
	if r.kind != looseRecord || len(r.body) != 8 {
		return 0
	}
	return int64(le.Uint64(r.body))
}

func (r record) appendTo(b []byte) []byte {
	start := len(b)
	b = append(append(b, r.name[:]...), byte(r.kind))
	b = le.AppendUint64(b, uint64(r.time))
	b = le.AppendUint32(b, uint32(len(r.body)))
	b = le.AppendUint32(b, crc32.ChecksumIEEE(r.body))
	b = le.AppendUint32(b, crc32.ChecksumIEEE(b[start:]))
	return append(b, r.body...)
}

// parseHeader returns the record that b starts with, less its body, and the body's length.
func parseHeader(b []byte) (r record, length uint32, ok bool) {
	if len(b) < headerSize || crc32.ChecksumIEEE(b[:headerSize-4]) != le.Uint32(b[headerSize-4:]) {
		return r, 0, false
	}
	r = record{name: [nameSize]byte(b), kind: kind(b[nameSize]), time: int64(le.Uint64(b[nameSize+1:]))}
	length = le.Uint32(b[nameSize+9:])
	return r, length, length <= maxBody
}

// parseRecord returns the record that is all of b. Its body aliases b.
func parseRecord(b []byte) (record, bool) {
	r, length, ok := parseHeader(b)
	if !ok || int(length) != len(b)-headerSize {
		return record{}, false
	}
	r.body = b[headerSize:]
	return r, crc32.ChecksumIEEE(r.body) == le.Uint32(b[nameSize+13:])
}

// An entry says where in a pack a record is.
type entry struct {
	slot   slot
	offset uint32
	length uint32 // with the header
	time   int64
}

const entrySize = slotSize + 4 + 4 + 8

func (e entry) appendTo(b []byte) []byte {
	b = le.AppendUint32(append(b, e.slot[:]...), e.offset)
	return le.AppendUint64(le.AppendUint32(b, e.length), uint64(e.time))
}

func parseEntry(b []byte) entry {
	return entry{slot(b), le.Uint32(b[slotSize:]), le.Uint32(b[slotSize+4:]), int64(le.Uint64(b[slotSize+8:]))}
}
