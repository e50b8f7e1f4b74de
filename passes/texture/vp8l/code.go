package vp8l

import (
	"math/bits"
	"slices"
)

// A writer packs bits, lowest first.
type writer struct {
	out     []byte
	pending uint64
	count   int
}

func (w *writer) put(value, width int) {
	w.pending |= uint64(value) << w.count
	for w.count += width; w.count >= 8; w.count -= 8 {
		w.out, w.pending = append(w.out, byte(w.pending)), w.pending>>8
	}
}

func (w *writer) word(s *word) { w.put(s.bits, s.width) }

// A word is how one symbol is written.
type word struct {
	count       int // how often it occurs
	length      int // as the stream declares it
	bits, width int // as it is written: a code's only symbol takes no bits
}

// A code is a prefix code, by symbol.
type code []word

// build makes a Huffman code for the counts, with no word longer than limit.
func (c code) build(limit int) {
	var used []*word
	for i := range c {
		if c[i].count > 0 {
			used = append(used, &c[i])
		}
	}
	if len(used) < 2 {
		append(used, &c[0])[0].length = 1
		return
	}
	byCount := slices.Clone(used)
	slices.SortStableFunc(byCount, func(a, b *word) int { return a.count - b.count })
	for floor := 1; setLengths(byCount, floor) > limit; {
		floor *= 2
	}
	next := 0
	for length := 1; length <= limit; length++ {
		next <<= 1
		for _, s := range used {
			if s.length == length {
				s.bits, s.width = int(bits.Reverse16(uint16(next))>>(16-length)), length
				next++
			}
		}
	}
}

// setLengths gives words, rarest first, their depths in a Huffman tree, counting none as rarer than floor. It returns the
// greatest. Joined nodes come in order of weight too, so two queues do the work of a heap.
func setLengths(words []*word, floor int) (longest int) {
	n := len(words)
	weights, parents := make([]int, 2*n-1), make([]int, 2*n-1)
	for i, s := range words {
		weights[i] = max(s.count, floor)
	}
	for leaf, joined, node := 0, n, n; node < len(weights); node++ {
		for range 2 {
			next := &joined
			if leaf < n && (joined == node || weights[leaf] <= weights[joined]) {
				next = &leaf
			}
			weights[node], parents[*next] = weights[node]+weights[*next], node
			*next++
		}
	}
	for i, s := range words {
		for s.length = 0; parents[i] != 0; i = parents[i] {
			s.length++
		}
		longest = max(longest, s.length)
	}
	return longest
}

// code writes the lengths of a code's words, themselves in a code.
func (w *writer) code(c code) {
	const fewZeros, manyZeros = 17, 18
	type item struct{ symbol, extra, width int }
	var items []item
	lengths := make(code, 19)
	for i := 0; i < len(c); {
		zeros := 0
		for i+zeros < len(c) && c[i+zeros].length == 0 && zeros < 138 {
			zeros++
		}
		next := item{symbol: c[i].length}
		switch {
		case zeros >= 11:
			next, i = item{manyZeros, zeros - 11, 7}, i+zeros
		case zeros >= 3:
			next, i = item{fewZeros, zeros - 3, 3}, i+zeros
		default:
			i++
		}
		items = append(items, next)
		lengths[next.symbol].count++
	}
	lengths.build(7)
	w.put(0, 1) // not the short form
	w.put(len(lengths)-4, 4)
	for _, symbol := range [...]int{17, 18, 0, 1, 2, 3, 4, 5, 16, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15} {
		w.put(lengths[symbol].length, 3)
	}
	w.put(0, 1) // every symbol has a length
	for _, it := range items {
		w.word(&lengths[it.symbol])
		w.put(it.extra, it.width)
	}
}
