package graph

import (
	"bufio"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
)

// compact writes a new base and starts an empty journal.
func (g *Graph) compact() error {
	kept, leaves := g.survivors()
	if g.damaged {
		g.Reset()
		kept, leaves = nil, 0
	}
	path := filepath.Join(g.config.Folder, baseName)
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(g.writeBase(file, kept, leaves), file.Close()); err != nil {
		return errors.Join(err, os.Remove(file.Name()))
	}
	g.base.close()
	// With the old file gone first, ext4 does not make the rename wait for the disk.
	_ = os.Remove(path)
	_ = os.Remove(filepath.Join(g.config.Folder, journalName))
	err = os.Rename(file.Name(), path)
	g.adopt(openBase(path, g.config.Identity))
	return err
}

// survivors returns the nodes worth keeping, Disk nodes first and in the order of a table, and how many those are.
// Stale nodes go, and so does a file that nothing reads, unless it is new: a failed cook has hashed it for the next.
func (g *Graph) survivors() ([]*node, int) {
	var disk, others []*node
	var wanted bitset
	for i := range id(len(g.nodes)) {
		switch n := g.node(i); {
		case g.stale.has(i):
		case n.kind == Disk:
			disk = append(disk, n)
		default:
			others = append(others, n)
			for _, read := range n.reads {
				if !wanted.has(read.target()) {
					wanted.flip(read.target())
				}
			}
		}
	}
	disk = slices.DeleteFunc(disk, func(n *node) bool { return !wanted.has(n.id) && n.computed <= g.base.revision && g.base.count > 0 })
	slices.SortFunc(disk, func(a, b *node) int { return stamp.Compare(a.name, b.name) })
	return append(disk, others...), len(disk)
}

func (g *Graph) writeBase(file io.Writer, nodes []*node, leaves int) error {
	renumbered := make([]id, len(g.nodes))
	for i, n := range nodes {
		renumbered[n.id] = id(i)
	}
	blocks := &blockWriter{to: file}
	out := bufio.NewWriterSize(blocks, 64*blockSize)
	var starts []int
	size := 0
	write := func(data []byte) { size += len(data); _, _ = out.Write(data) } // Flush reports the error
	section := func(data []byte) { starts = append(starts, size); write(data) }

	paths, stamps := make([]string, leaves), make([]byte, 0, 8*leaves)
	for i, n := range nodes[:leaves] {
		paths[i], stamps = n.name, binary.LittleEndian.AppendUint64(stamps, uint64(g.stampOf(n.id)))
	}
	section(stamp.NewTable(paths))
	section(stamps)

	section(nil)
	offsets := make([]byte, 8, 8+8*len(nodes))
	groups := make([]uint32, len(nodes)+1)
	var record wire.Writer
	var reads []edge
	var volatile []id
	for i, n := range nodes {
		reads = reads[:0]
		for _, read := range n.reads {
			reads = append(reads, edge(renumbered[read.target()])<<edgeShift|read&(1<<edgeShift-1))
			groups[renumbered[read.target()]]++
		}
		record = record[:0]
		record.Uint(uint64(n.kind))
		record.String(n.name)
		n.encodeValue(&record)
		encodeReads(&record, reads)
		write(record)
		offsets = binary.LittleEndian.AppendUint64(offsets, uint64(size-starts[recordSection]))
		if n.volatile {
			volatile = append(volatile, id(i))
		}
	}
	section(offsets)
	section(indexOf(nodes))

	for i := 1; i < len(groups); i++ {
		groups[i] += groups[i-1]
	}
	readers := make([]byte, 4*int(groups[len(nodes)]))
	for i, n := range nodes {
		for _, read := range n.reads {
			end := &groups[renumbered[read.target()]] // filled from its end, so that it is left at its start
			*end--
			binary.LittleEndian.PutUint32(readers[4*int(*end):], uint32(i))
		}
	}
	section(readers)
	packed, _ := binary.Append(nil, binary.LittleEndian, groups) // fixed-size numbers cannot fail
	section(packed)
	section(nil)
	if err := out.Flush(); err != nil {
		return err
	}

	var trailer wire.Writer
	trailer.String(baseMagic)
	trailer.Bytes(g.config.Identity)
	trailer.Int(len(nodes))
	trailer.Uint(uint64(g.revision))
	trailer.Uint(rand.Uint64())
	for _, start := range starts {
		trailer.Int(start)
	}
	wire.WriteList(&trailer, volatile, func(w *wire.Writer, i id) { w.Uint(uint64(i)) })
	tail := binary.LittleEndian.AppendUint32(append(blocks.sums, trailer...), uint32(len(trailer)))
	_, err := file.Write(binary.LittleEndian.AppendUint32(tail, checksum(trailer)))
	return err
}

func indexOf(nodes []*node) []byte {
	slots := len(nodes)*3/2 + 1
	index := make([]byte, 8*slots)
	for i, n := range nodes {
		hash := hashKey(n.key())
		at := slotOf(hash, slots)
		for word(index[8*at+4:]) != 0 {
			at = (at + 1) % slots
		}
		binary.LittleEndian.PutUint64(index[8*at:], uint64(i+1)<<32|uint64(hash))
	}
	return index
}

// A blockWriter keeps a checksum of each block that passes through it.
type blockWriter struct {
	to   io.Writer
	sums []byte
	size int
}

func (w *blockWriter) Write(data []byte) (int, error) {
	for rest := data; len(rest) > 0; {
		if w.size%blockSize == 0 {
			w.sums = append(w.sums, 0, 0, 0, 0)
		}
		part := rest[:min(len(rest), blockSize-w.size%blockSize)]
		sum := w.sums[len(w.sums)-4:]
		binary.LittleEndian.PutUint32(sum, crc32.Update(uint32(word(sum)), crc32.IEEETable, part))
		w.size, rest = w.size+len(part), rest[len(part):]
	}
	return w.to.Write(data)
}
