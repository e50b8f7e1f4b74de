// Package index is a sorted map from text to bytes that is searched where it lies, so that one look-up in a large
// stored value decodes nothing else. It trusts its input: whoever stores an Index checks it.
package index

import (
	"encoding/binary"
	"iter"
	"maps"
	"slices"
	"sort"
	"strings"
	"unsafe"
)

// An Index is the number of entries, then where each key and each value ends, then the keys and values. Keys that it
// returns alias it. The nil Index is empty.
type Index []byte

// Append appends the Index of a map to data.
func Append[V ~[]byte](data []byte, entries map[string]V) []byte {
	keys := slices.Sorted(maps.Keys(entries))
	data = binary.LittleEndian.AppendUint32(data, uint32(len(keys)))
	end := 0
	for _, key := range keys {
		data = binary.LittleEndian.AppendUint32(data, uint32(end+len(key)))
		end += len(key) + len(entries[key])
		data = binary.LittleEndian.AppendUint32(data, uint32(end))
	}
	data = slices.Grow(data, end)
	for _, key := range keys {
		data = append(append(data, key...), entries[key]...)
	}
	return data
}

func (x Index) word(i int) int { return int(binary.LittleEndian.Uint32(x[4*i:])) }

// Len returns the number of entries.
func (x Index) Len() int {
	if len(x) == 0 {
		return 0
	}
	return x.word(0)
}

func (x Index) at(i int) (string, []byte) {
	text, start := x[4+8*x.Len():], 0
	if i > 0 {
		start = x.word(2 * i)
	}
	key := text[start:x.word(2*i+1)]
	return unsafe.String(unsafe.SliceData(key), len(key)), text[x.word(2*i+1):x.word(2*i+2)]
}

func (x Index) search(key string) (int, bool) {
	return sort.Find(x.Len(), func(i int) int { other, _ := x.at(i); return strings.Compare(key, other) })
}

// Get returns the value of a key, and whether it is there.
func (x Index) Get(key string) ([]byte, bool) {
	i, found := x.search(key)
	if !found {
		return nil, false
	}
	_, value := x.at(i)
	return value, true
}

// Prefixed yields in order the entries whose keys start with prefix, with the prefix cut off.
func (x Index) Prefixed(prefix string) iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for i, _ := x.search(prefix); i < x.Len(); i++ {
			key, value := x.at(i)
			if rest, ok := strings.CutPrefix(key, prefix); !ok || !yield(rest, value) {
				return
			}
		}
	}
}
