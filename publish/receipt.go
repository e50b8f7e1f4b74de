package publish

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"unsafe"

	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
)

// A receipt's file is the magic, the number of outputs and the length of the table as 32-bit words, a stamp for each
// output, the table of their paths, the summary, and a CRC-32 of all that. A torn write fails the CRC, so it may be
// patched in place.
const (
	receiptMagic  = "galleyR1"
	receiptHeader = len(receiptMagic) + 8
	stampSize     = 8
)

type summary struct {
	manifest stamp.Stamp
	count    int
	size     int64
	mark     []byte
}

// A receipt vouches that, while the manifest has its stamp, each output that has its stamp matches its line.
type receipt struct {
	summary
	body   []byte        // the file up to the summary
	stamps []stamp.Stamp // aliases body
	table  stamp.Table   // aliases body
	stored stamp.Stamp   // of the receipt's own file

	swept    bool
	suspects []int // sorted indices into the table
}

func (r *receipt) setBody(body []byte, count int) {
	r.body, r.count, r.table = body, count, body[receiptHeader+stampSize*count:]
	r.stamps = unsafe.Slice((*stamp.Stamp)(unsafe.Pointer(&body[receiptHeader])), count)
}

func newReceipt(outputs []output) *receipt {
	order := make([]*output, len(outputs))
	for i := range outputs {
		order[i] = &outputs[i]
	}
	slices.SortFunc(order, func(a, b *output) int { return stamp.Compare(a.Path, b.Path) })
	paths := make([]string, len(order))
	for i, o := range order {
		paths[i] = o.Path
	}
	table := stamp.NewTable(paths)
	body := make([]byte, receiptHeader+stampSize*len(paths)+len(table))
	copy(body, receiptMagic)
	binary.LittleEndian.PutUint32(body[len(receiptMagic):], uint32(len(paths)))
	binary.LittleEndian.PutUint32(body[len(receiptMagic)+4:], uint32(len(table)))
	r := &receipt{swept: true}
	r.setBody(body, len(paths))
	copy(r.table, table)
	for i, o := range order {
		r.size += o.Size
		if r.stamps[i] = o.stamp; o.stamp == stamp.Unknown {
			r.suspects = append(r.suspects, i)
		}
	}
	return r
}

// readReceipt returns nil unless the file is sound.
func readReceipt(path string) *receipt {
	const limit = 1 << 31
	file, info, _ := stamp.Open(path)
	if file == nil {
		return nil
	}
	defer file.Close()
	if info.Size < int64(receiptHeader+crc32.Size) || info.Size >= limit {
		return nil
	}
	data := make([]byte, info.Size)
	if _, err := io.ReadFull(file, data); err != nil {
		return nil
	}
	data, sum := data[:len(data)-crc32.Size], data[len(data)-crc32.Size:]
	count := int64(binary.LittleEndian.Uint32(data[len(receiptMagic):]))
	end := int64(receiptHeader) + stampSize*count + int64(binary.LittleEndian.Uint32(data[len(receiptMagic)+4:]))
	if string(data[:len(receiptMagic)]) != receiptMagic || end >= int64(len(data)) ||
		crc32.ChecksumIEEE(data) != binary.LittleEndian.Uint32(sum) {
		return nil
	}
	tail := wire.NewReader(data[end:])
	r := &receipt{stored: info.Stamp}
	r.manifest, r.size, r.mark = stamp.Stamp(tail.Uint()), int64(tail.Uint()), tail.Bytes()
	if tail.Err() != nil {
		return nil
	}
	r.setBody(data[:end], int(count))
	return r
}

func (r *receipt) sweep(dir string) { r.suspects, r.swept = r.table.Sweep(dir, r.stamps), true }

// save stores the receipt. If the file already holds it, only the stamps at the sorted indices are written again.
func (r *receipt) save(path string, indices []int) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE, 0o666)
	if errors.Is(err, os.ErrNotExist) && os.MkdirAll(filepath.Dir(path), 0o777) == nil {
		file, err = os.Create(path)
	}
	if err != nil {
		return err
	}
	write := func(data []byte, at int) {
		if err == nil {
			_, err = file.WriteAt(data, int64(at))
		}
	}
	if r.stored == stamp.Unknown {
		write(r.body, 0)
	}
	const near = 4096 // stamps; copying this many costs about as much as another call
	for len(indices) > 0 {
		n := 1
		for n < len(indices) && indices[n]-indices[n-1] < near {
			n++
		}
		start, end := receiptHeader+stampSize*indices[0], receiptHeader+stampSize*(indices[n-1]+1)
		write(r.body[start:end], start)
		indices = indices[n:]
	}
	var tail wire.Writer
	tail.Uint(uint64(r.manifest))
	tail.Uint(uint64(r.size))
	tail.Bytes(r.mark)
	tail = binary.LittleEndian.AppendUint32(tail, crc32.Update(crc32.ChecksumIEEE(r.body), crc32.IEEETable, tail))
	write(tail, len(r.body))
	if err := errors.Join(err, file.Truncate(int64(len(r.body)+len(tail))), file.Close()); err != nil {
		return err
	}
	info, err := stamp.Of(path)
	r.stored = info.Stamp
	return err
}

// keep makes r the folder's receipt, and reports whether its mark will be found. Failing to store a receipt costs
// the next cook time, and is no reason to fail this one.
func (f *Folder) keep(r *receipt, s summary, indices []int) (marked bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	s.mark = slices.Clone(s.mark)
	f.receipt, r.summary = r, s
	if f.receiptPath == "" {
		return false
	}
	if r.save(f.receiptPath, indices) != nil {
		_ = os.Remove(f.receiptPath)
		r.mark, r.stored = nil, stamp.Absent
	}
	return len(r.mark) > 0 && r.manifest != stamp.Unknown
}
