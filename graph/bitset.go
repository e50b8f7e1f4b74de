package graph

import (
	"iter"
	"math/bits"
)

// A bitset is a set of ids that grows as needed.
type bitset []uint64

func (s bitset) has(i id) bool { return int(i/64) < len(s) && s[i/64]&(1<<(i%64)) != 0 }

func (s *bitset) flip(i id) {
	if missing := int(i/64) + 1 - len(*s); missing > 0 {
		*s = append(*s, make([]uint64, missing)...)
	}
	(*s)[i/64] ^= 1 << (i % 64)
}

func (s bitset) all() iter.Seq[id] {
	return func(yield func(id) bool) {
		for w, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(id(w*64 + bits.TrailingZeros64(word))) {
					return
				}
			}
		}
	}
}
