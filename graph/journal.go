package graph

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
)

// The journal holds what each cook changed since the base was written, an entry a cook: its length, its checksum, and
// its fields. Each checksum continues the one before, and the first continues the base's serial, so any valid prefix
// is a state that the graph was once in.
const journalName = "journal"

type journal struct {
	size int64  // of the valid prefix
	sum  uint32 // of its last entry

	// What the file does not hold yet.
	nodes   []*node
	stamped []id
	flipped bitset
}

func (g *Graph) load() {
	if g.config.Folder == "" {
		g.adopt(emptyBase())
		return
	}
	g.files = g.fileStamps()
	g.adopt(openBase(filepath.Join(g.config.Folder, baseName), g.config.Identity))
	if g.base.data == nil {
		return
	}
	data, _ := os.ReadFile(filepath.Join(g.config.Folder, journalName)) // no journal is an empty one
	for len(data) >= 8 && word(data) <= len(data)-8 {
		entry := data[8 : 8+word(data)]
		sum := g.entrySum(entry)
		if int(sum) != word(data[4:]) || len(entry) == 0 {
			break
		}
		g.replay(wire.NewReader(entry))
		g.journal.size, g.journal.sum = g.journal.size+int64(8+len(entry)), sum
		data = data[8+len(entry):]
	}
	if g.damaged {
		g.Reset()
	}
}

// Outdated reports whether another process has written the snapshot since this one last read or wrote it.
func (g *Graph) Outdated() bool { return g.config.Folder != "" && g.files != g.fileStamps() }

func (g *Graph) fileStamps() [2]stamp.Stamp {
	base, _ := stamp.Of(filepath.Join(g.config.Folder, baseName))
	journal, _ := stamp.Of(filepath.Join(g.config.Folder, journalName))
	return [2]stamp.Stamp{base.Stamp, journal.Stamp}
}

func (g *Graph) entrySum(entry []byte) uint32 {
	return crc32.Update(g.journal.sum^uint32(g.base.serial), crc32.IEEETable, entry)
}

func (g *Graph) replay(r *wire.Reader) {
	g.revision = revision(r.Uint())
	for range r.Count() {
		i := id(r.Uint())
		if int(i) == len(g.nodes) {
			g.add(Key{Kind(r.Uint()), r.String()})
		}
		n := g.node(i)
		n.decodeValue(r)
		g.setVolatile(n, n.volatile)
		if r.Bool() {
			g.rewire(n, decodeReads(r))
		}
	}
	for range r.Count() {
		g.setStamp(id(r.Uint()), stamp.Stamp(r.Uint()))
	}
	for range r.Count() {
		g.stale.flip(id(r.Uint()))
	}
}

// Save writes down what has changed, if anything has. It must not be called during Run.
func (g *Graph) Save() error {
	j := &g.journal
	flipped := slices.Collect(j.flipped.all())
	if g.config.Folder == "" || len(j.nodes)+len(j.stamped)+len(flipped) == 0 {
		return nil
	}
	defer func() { g.files = g.fileStamps() }()
	if g.base.data == nil || g.damaged {
		return g.compact()
	}

	w := make(wire.Writer, 8, 4096)
	w.Uint(uint64(g.revision))
	w.Int(len(j.nodes))
	// Every cook replays the journal, so it may cost only a fraction of a sweep.
	limit := 64<<10 + len(g.base.data)/10 - int(j.size)
	for _, n := range j.nodes {
		if len(w) > limit {
			break
		}
		w.Uint(uint64(n.id))
		if n.unsaved&newKey != 0 {
			w.Uint(uint64(n.kind))
			w.String(n.name)
		}
		n.encodeValue(&w)
		w.Bool(n.unsaved&newReads != 0)
		if n.unsaved&newReads != 0 {
			encodeReads(&w, n.reads)
		}
	}
	wire.WriteList(&w, j.stamped, func(w *wire.Writer, i id) { w.Uint(uint64(i)); w.Uint(uint64(g.stampOf(i))) })
	wire.WriteList(&w, flipped, func(w *wire.Writer, i id) { w.Uint(uint64(i)) })
	if len(w) > limit {
		return g.compact()
	}
	if err := g.appendEntry(w); err != nil {
		return err
	}
	for _, n := range j.nodes {
		n.unsaved = 0
	}
	j.nodes, j.stamped, j.flipped = nil, nil, nil
	return nil
}

// appendEntry takes an entry with room for its frame.
func (g *Graph) appendEntry(framed []byte) error {
	sum := g.entrySum(framed[8:])
	binary.LittleEndian.PutUint64(framed, uint64(sum)<<32|uint64(len(framed)-8))
	file, err := os.OpenFile(filepath.Join(g.config.Folder, journalName), os.O_WRONLY|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	if err = file.Truncate(g.journal.size); err == nil {
		_, err = file.WriteAt(framed, g.journal.size)
	}
	if err = errors.Join(err, file.Close()); err == nil {
		g.journal.size, g.journal.sum = g.journal.size+int64(len(framed)), sum
	}
	return err
}
