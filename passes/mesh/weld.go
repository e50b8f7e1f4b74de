package mesh

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/galley/galley/passes"
)

// Weld returns the pass weld.
func Weld() *passes.Pass {
	return &passes.Pass{
		Name:    "weld",
		Version: "1",
		Doc: "Merges the vertices of a primitive that are equal, bit for bit, in every attribute and morph target, and removes " +
			"those that nothing draws.",
		Contract: passes.Contract{Modifies: geometryNames()},
		World: editing(func(e *editor) error {
			return e.rearrange(func(group []*primitive) bool {
				removed := weld(group)
				e.ctx.Log.Drop("vertices", removed)
				return removed > 0
			})
		}),
	}
}

// weld returns how many vertices went. With none gone, nothing has changed.
func weld(group []*primitive) int {
	if slices.ContainsFunc(group, func(p *primitive) bool { return p.mode == points }) {
		return 0 // indices would only add to their size
	}
	count := group[0].vertices.count()
	first, used, left := firstEqual(group[0].vertices), make([]bool, count), 0
	for _, p := range group {
		for _, v := range p.indices {
			if !used[first[v]] {
				used[first[v]] = true
				left++
			}
		}
	}
	if left == count {
		return 0
	}
	for _, p := range group {
		for i, v := range p.indices {
			p.indices[i] = first[v]
		}
	}
	renumber(group...)
	return count - left
}

// firstEqual returns, for each vertex, the first that equals it.
func firstEqual(v vertices) []uint32 {
	hashes, sizes := make([]uint64, v.count()), make([]int, len(v))
	for i, s := range v {
		sizes[i] = s.ElementSize()
		mix(hashes, s.Data, sizes[i])
	}
	equal := func(a, b int) bool {
		for i, size := range sizes {
			if data := v[i].Data; string(data[a*size:a*size+size]) != string(data[b*size:b*size+size]) {
				return false
			}
		}
		return true
	}
	width := bits.Len(uint(len(hashes))) + 1
	slots, first := make([]uint32, 1<<width), make([]uint32, len(hashes)) // a slot holds a vertex plus one
	for i, hash := range hashes {
		at := int(hash >> (64 - width))
		for slots[at] != 0 && (hashes[slots[at]-1] != hash || !equal(int(slots[at]-1), i)) {
			at = (at + 1) & (len(slots) - 1)
		}
		if slots[at] == 0 {
			slots[at] = uint32(i + 1)
		}
		first[i] = slots[at] - 1
	}
	return first
}

// mix adds an element of data to each hash.
func mix(hashes []uint64, data []byte, size int) {
	step := func(hash, word uint64) uint64 {
		const golden = 0x9e3779b97f4a7c15
		high, low := bits.Mul64(hash^word^golden, golden)
		return high ^ low
	}
	for i, hash := range hashes {
		element := data[i*size : i*size+size]
		for ; len(element) >= 8; element = element[8:] {
			hash = step(hash, binary.LittleEndian.Uint64(element))
		}
		if len(element) >= 4 {
			hash, element = step(hash, uint64(binary.LittleEndian.Uint32(element))), element[4:]
		}
		for _, b := range element {
			hash = step(hash, uint64(b))
		}
		hashes[i] = hash
	}
}
