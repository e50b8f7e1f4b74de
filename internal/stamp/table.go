package stamp

import (
	"cmp"
	"encoding/binary"
	"path/filepath"
	"runtime"
	"slices"
	"sort"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"

	"github.com/galley/galley/internal/names"
)

// A Table is a list of paths, laid out so that it can be swept where it lies, with no decoding. Paths have slashes,
// and are relative to a root or absolute. It carries no checksum: whoever stores one checks it before use.
//
// The layout is 32-bit words: the number of paths and of runs; the end of each path's last element in the text; for
// each run of paths in one folder, the index of its last path plus one, and where the folder's name starts and ends.
// The text follows.
type Table []byte

// runLength bounds a run, so that one huge folder is still swept in parallel.
const runLength = 512

// Compare orders paths as a Table needs them: by folder, then by name.
func Compare(a, b string) int {
	folderA, nameA := split(a)
	folderB, nameB := split(b)
	return cmp.Or(strings.Compare(folderA, folderB), strings.Compare(nameA, nameB))
}

// split leaves the folder its final slash.
func split(path string) (folder, name string) {
	_, name = names.Split(path)
	return path[:len(path)-len(name)], name
}

// NewTable lays out paths, which are sorted by Compare.
func NewTable(paths []string) Table {
	var text, folders []byte
	var runs []uint32
	table := make([]byte, 8, 8+4*len(paths))
	start := 0
	for i, path := range paths {
		folder, name := split(path)
		text = append(append(text, name...), 0)
		table = binary.LittleEndian.AppendUint32(table, uint32(len(text)))
		if i+1 < len(paths) && i+1-start < runLength {
			if next, _ := split(paths[i+1]); next == folder {
				continue
			}
		}
		runs = append(runs, uint32(i+1), uint32(len(folders)), uint32(len(folders)+len(folder)))
		folders, start = append(folders, folder...), i+1
	}
	binary.LittleEndian.PutUint32(table, uint32(len(paths)))
	binary.LittleEndian.PutUint32(table[4:], uint32(len(runs)/3))
	for i, word := range runs {
		if i%3 != 0 {
			word += uint32(len(text))
		}
		table = binary.LittleEndian.AppendUint32(table, word)
	}
	return slices.Concat(table, text, folders)
}

func (t Table) word(i int) int { return int(binary.LittleEndian.Uint32(t[4*i:])) }

// Len returns the number of paths.
func (t Table) Len() int {
	if len(t) == 0 {
		return 0
	}
	return t.word(0)
}

func (t Table) text() []byte { return t[4*(2+t.Len()+3*t.word(1)):] }

// name ends in a zero byte.
func (t Table) name(text []byte, i int) []byte {
	if i == 0 {
		return text[:t.word(2)]
	}
	return text[t.word(1+i):t.word(2+i)]
}

// run returns a folder that aliases the table.
func (t Table) run(r int) (folder string, start, end int) {
	at := 2 + t.Len() + 3*r
	if r > 0 {
		start = t.word(at - 3)
	}
	text := t.text()[t.word(at+1):t.word(at+2)]
	return unsafe.String(unsafe.SliceData(text), len(text)), start, t.word(at)
}

// Path returns the path at an index.
func (t Table) Path(i int) string {
	folder, _, _ := t.run(sort.Search(t.word(1), func(r int) bool { _, _, end := t.run(r); return end > i }))
	name := t.name(t.text(), i)
	return string(append([]byte(folder), name[:len(name)-1]...))
}

// Find returns the index of a path.
func (t Table) Find(path string) (int, bool) {
	return sort.Find(t.Len(), func(i int) int { return Compare(path, t.Path(i)) })
}

// Outside returns the indices of the absolute paths.
func (t Table) Outside() []int {
	var list []int
	for r := 0; t.Len() > 0 && r < t.word(1); r++ {
		if folder, start, end := t.run(r); filepath.IsAbs(folder) {
			for i := start; i < end; i++ {
				list = append(list, i)
			}
		}
	}
	return list
}

// Join returns where a path of a Table is.
func Join(root, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return root + "/" + path
}

// Sweep looks at every path, in parallel, and returns in order the indices of those that do not have their stamp.
func (t Table) Sweep(root string, stamps []Stamp) []int {
	if t.Len() == 0 {
		return nil
	}
	var next atomic.Int64
	var lock sync.Mutex
	var moved []int
	work := func() {
		var found []int
		text := t.text()
		for r := int(next.Add(1)) - 1; r < t.word(1); r = int(next.Add(1)) - 1 {
			path, start, end := t.run(r)
			folder := openFolder(Join(root, path))
			for i := start; i < end; i++ {
				if stamps[i] == Unknown || folder.stamp(t.name(text, i)) != stamps[i] {
					found = append(found, i)
				}
			}
			folder.close()
		}
		lock.Lock()
		defer lock.Unlock()
		moved = append(moved, found...)
	}
	var workers sync.WaitGroup
	for range min(runtime.GOMAXPROCS(0), 1+t.Len()/runLength) - 1 {
		workers.Go(work)
	}
	work()
	workers.Wait()
	slices.Sort(moved)
	return moved
}
