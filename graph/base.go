package graph

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"os"
	"slices"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
)

// The base is the flat part of the snapshot: every node that was up to date at one moment. It is mapped, and a cook
// decodes only the nodes that it touches. The file is
//
//	sections, a checksum for each block of them, the trailer, the trailer's length and checksum
//
// A block is checked when it is first used. Numbers in sections are little-endian.
const (
	baseName  = "snapshot"
	baseMagic = "galley snapshot 1"
	blockSize = 4096
)

const (
	tableSection  = iota // a stamp.Table of the Disk nodes, which have the first ids
	stampSection         // 8 bytes for each of them
	recordSection        // nodes, one after another
	offsetSection        // 8 bytes for each node and one more: where its record starts
	indexSection         // an open-addressed hash table: 4 bytes of hash, and the id plus one
	readerSection        // 4 bytes for each edge: the id of the node that reads, grouped by what is read
	groupSection         // 4 bytes for each node and one more: where its readers start
	sectionCount
)

type base struct {
	data     mmap.MMap
	starts   [sectionCount + 1]int
	checked  bitset
	table    stamp.Table
	count    int
	revision revision
	serial   uint64 // ties a journal to this file
	volatile []id
}

func emptyBase() *base { return &base{revision: 1} }

// checksum is the IEEE polynomial, whose tables, unlike Castagnoli's, cost nothing to set up.
func checksum(data []byte) uint32 { return crc32.ChecksumIEEE(data) }

func word(data []byte) int { return int(binary.LittleEndian.Uint32(data)) }

// openBase returns an empty base unless the file is there, of this identity, and sound so far.
func openBase(path string, identity []byte) *base {
	file, err := os.Open(path)
	if err != nil {
		return emptyBase()
	}
	defer file.Close()
	b := &base{}
	if b.data, err = mmap.Map(file, mmap.RDONLY, 0); err != nil || !b.readTrailer(identity) {
		b.close()
		return emptyBase()
	}
	return b
}

func (b *base) readTrailer(identity []byte) bool {
	end := len(b.data) - 8
	if end < 0 || word(b.data[end:]) > end {
		return false
	}
	start := end - word(b.data[end:])
	r := wire.NewReader(b.data[start:end])
	if int(checksum(r.Rest())) != word(b.data[end+4:]) || r.String() != baseMagic || !bytes.Equal(r.Bytes(), identity) {
		return false
	}
	b.count, b.revision, b.serial = r.Int(), revision(r.Uint()), r.Uint()
	for i := range b.starts {
		b.starts[i] = r.Int()
	}
	b.volatile = wire.ReadList(r, func(r *wire.Reader) id { return id(r.Uint()) })
	size := b.starts[sectionCount]
	if r.Err() != nil || size+4*((size+blockSize-1)/blockSize) != start {
		return false
	}
	b.table = b.read(tableSection, 0, b.size(tableSection))
	return b.table != nil && b.read(stampSection, 0, b.size(stampSection)) != nil
}

func (b *base) close() {
	if b.data != nil {
		_ = b.data.Unmap()
	}
	b.data, b.table = nil, nil
}

func (b *base) size(section int) int { return b.starts[section+1] - b.starts[section] }

// read returns part of a section, or nil if it is damaged.
func (b *base) read(section, from, to int) []byte {
	from, to = from+b.starts[section], to+b.starts[section]
	size := b.starts[sectionCount]
	for block := from / blockSize; block*blockSize < to; block++ {
		if !b.checked.has(id(block)) {
			if int(checksum(b.data[block*blockSize:min(size, (block+1)*blockSize)])) != word(b.data[size+4*block:]) {
				return nil
			}
			b.checked.flip(id(block))
		}
	}
	return b.data[from:to:to]
}

func (b *base) stamps() []stamp.Stamp {
	list := make([]stamp.Stamp, b.table.Len())
	for i := range list {
		list[i] = stamp.Stamp(binary.LittleEndian.Uint64(b.data[b.starts[stampSection]+8*i:]))
	}
	return list
}

func (b *base) node(i id) (*node, bool) {
	offsets := b.read(offsetSection, 8*int(i), 8*int(i)+16)
	if offsets == nil {
		return nil, false
	}
	record := b.read(recordSection, int(binary.LittleEndian.Uint64(offsets)), int(binary.LittleEndian.Uint64(offsets[8:])))
	r := wire.NewReader(slices.Clone(record)) // so that the node outlives the mapping
	n := &node{id: i, kind: Kind(r.Uint()), name: r.String()}
	n.decodeValue(r)
	n.reads = decodeReads(r)
	return n, r.Err() == nil
}

func hashKey(key Key) uint32 {
	return (checksum(unsafe.Slice(unsafe.StringData(key.Name), len(key.Name))) + uint32(key.Kind)) * 0x9e3779b1
}

// slotOf uses the high bits of the hash, which the multiplication mixed.
func slotOf(hash uint32, slots int) int { return int(uint64(hash) * uint64(slots) >> 32) }

// candidates offers the ids that may have a key, until one is taken. It reports whether the base was sound.
func (b *base) candidates(key Key, take func(id) bool) bool {
	slots := b.size(indexSection) / 8
	if slots == 0 {
		return true
	}
	hash := hashKey(key)
	for at := slotOf(hash, slots); ; at = (at + 1) % slots {
		slot := b.read(indexSection, 8*at, 8*at+8)
		if slot == nil {
			return false
		}
		if word(slot[4:]) == 0 || word(slot) == int(hash) && take(id(word(slot[4:])-1)) {
			return true
		}
	}
}

// readers visits the nodes that read i. It reports whether the base was sound.
func (b *base) readers(i id, visit func(id)) bool {
	if int(i) >= b.count {
		return true
	}
	group := b.read(groupSection, 4*int(i), 4*int(i)+8)
	if group == nil {
		return false
	}
	list := b.read(readerSection, 4*word(group), 4*word(group[4:]))
	for at := 0; at < len(list); at += 4 {
		visit(id(word(list[at:])))
	}
	return list != nil
}

func (n *node) encodeValue(w *wire.Writer) {
	w.Bool(n.volatile)
	w.Uint(uint64(n.changed))
	w.Uint(uint64(n.reshaped))
	w.Uint(uint64(n.computed))
	w.Uint(uint64(n.shape))
	w.Bytes(n.value)
}

func (n *node) decodeValue(r *wire.Reader) {
	n.volatile = r.Bool()
	n.changed, n.reshaped, n.computed = revision(r.Uint()), revision(r.Uint()), revision(r.Uint())
	n.shape, n.value = uint32(r.Uint()), r.Bytes()
}

func encodeReads(w *wire.Writer, reads []edge) {
	w.Int(4 * len(reads))
	for _, read := range reads {
		*w = binary.LittleEndian.AppendUint32(*w, uint32(read))
	}
}

func decodeReads(r *wire.Reader) []edge {
	data := r.Bytes()
	reads := make([]edge, len(data)/4)
	for i := range reads {
		reads[i] = edge(word(data[4*i:]))
	}
	return reads
}
