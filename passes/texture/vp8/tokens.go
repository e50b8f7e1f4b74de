package vp8

// The kinds of block, as the probabilities are indexed.
const (
	lumaBlock = iota
	meansBlock
	chromaBlock
)

// A tokenWriter writes coefficients (section 13). Without a coder it only counts the branches that it would take.
type tokenWriter struct {
	coder  *coder
	odds   [probabilities]uint8
	counts [probabilities][2]int
}

func (t *tokenWriter) branch(at int, bit bool) bool {
	switch {
	case t.coder != nil:
		t.coder.put(t.odds[at], bit)
	case bit:
		t.counts[at][1]++
	default:
		t.counts[at][0]++
	}
	return bit
}

func (t *tokenWriter) fixed(odds uint8, bit bool) {
	if t.coder != nil {
		t.coder.put(odds, bit)
	}
}

// edge holds 1 for each block along a side of a macroblock that had coefficients: four of luma, two of each chroma, and
// the means.
type edge [9]int

func (t *tokenWriter) frame(blocks []macroblock, across int) {
	tops := make([]edge, across)
	var left edge
	for i, m := range blocks {
		top := &tops[i%across]
		if i%across == 0 {
			left = edge{}
		}
		if m.levels == nil {
			*top, left = edge{}, edge{}
			continue
		}
		write := func(l *levels, kind, x, y int) {
			top[x] = t.block(l, kind, top[x]+left[y])
			left[y] = top[x]
		}
		write(&m.levels.means, meansBlock, 8, 8)
		for b := range m.levels.luma {
			write(&m.levels.luma[b], lumaBlock, b%4, b/4)
		}
		for b := range m.levels.chroma {
			write(&m.levels.chroma[b], chromaBlock, 4+b/4*2+b%2, 4+b/2)
		}
	}
}

// block returns 1 if there was any coefficient.
func (t *tokenWriter) block(l *levels, kind, context int) int {
	i, end := 0, len(l)
	if kind == lumaBlock {
		i = 1
	}
	for end > 0 && l[end-1] == 0 {
		end--
	}
	for afterZero := false; i < len(l); i++ {
		at := ((kind*8+bandOf[i])*3 + context) * branches
		if !afterZero && !t.branch(at, i < end) {
			break
		}
		size := int(max(l[i], -l[i]))
		if context, afterZero = min(size, 2), size == 0; t.branch(at+1, size > 0) {
			t.size(at, size)
			t.fixed(even, l[i] < 0)
		}
	}
	return min(end, 1)
}

func (t *tokenWriter) size(at, size int) {
	if !t.branch(at+2, size > 1) {
		return
	}
	if !t.branch(at+3, size > 4) {
		if t.branch(at+4, size > 2) {
			t.branch(at+5, size == 4)
		}
		return
	}
	category := 0
	for size -= 5; size >= 1<<len(extraBits[category]); category++ {
		size -= 1 << len(extraBits[category])
	}
	if t.branch(at+6, category > 1) {
		t.branch(at+8, category > 3)
		t.branch(at+8+category/2, category%2 == 1)
	} else {
		t.branch(at+7, category == 1)
	}
	for i, odds := range extraBits[category] {
		t.fixed(odds, size>>(len(extraBits[category])-1-i)&1 == 1)
	}
}

// adapt changes each probability whose counts repay it, and says so in the frame's header.
func (t *tokenWriter) adapt(header *coder) {
	for i, counts := range t.counts {
		better := oddsOf(counts)
		saved := cost(defaultOdds[i], counts) + cost(keepOdds[i], [2]int{1, 0}) - cost(better, counts) - cost(keepOdds[i], [2]int{0, 1})
		if t.odds[i] = defaultOdds[i]; header.put(keepOdds[i], saved > 8<<8) {
			header.number(int(better), 8)
			t.odds[i] = better
		}
	}
}
