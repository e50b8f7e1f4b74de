package vp8

import "math/bits"

// A coder is the arithmetic coder of RFC 6386, section 7. Odds are the chance of false, in 256ths.
type coder struct {
	out     []byte
	low     uint64 // the start of the interval, of which 8+pending bits are not yet in out
	size    uint32 // of the interval, from 128 to 255
	pending int
}

func newCoder() *coder { return &coder{size: 255} }

// put writes a bit, and returns it so that a tree can be walked and written at once.
func (c *coder) put(odds uint8, bit bool) bool {
	split := 1 + (c.size-1)*uint32(odds)>>8
	if bit {
		c.low, c.size = c.low+uint64(split), c.size-split
	} else {
		c.size = split
	}
	shift := bits.LeadingZeros8(uint8(c.size))
	c.low, c.size, c.pending = c.low<<shift, c.size<<shift, c.pending+shift
	if c.pending >= 8 {
		top := c.low >> c.pending
		for i, carry := len(c.out)-1, top > 255; carry; i-- {
			c.out[i]++
			carry = c.out[i] == 0
		}
		c.out, c.low, c.pending = append(c.out, byte(top)), c.low&(1<<c.pending-1), c.pending-8
	}
	return bit
}

const even = 128

func (c *coder) number(value, width int) {
	for i := width - 1; i >= 0; i-- {
		c.put(even, value>>i&1 == 1)
	}
}

func (c *coder) finish() []byte {
	c.number(0, 32)
	return c.out
}

// cost returns about how many 256ths of a bit it takes to write some bits at some odds.
func cost(odds uint8, counts [2]int) int {
	log := func(n int) int { // exact at powers of two, and straight between them
		whole := bits.Len(uint(n)) - 1
		return whole<<8 + n<<8>>whole - 256
	}
	return counts[0]*(8<<8-log(int(odds))) + counts[1]*(8<<8-log(256-int(odds)))
}

// oddsOf returns the odds that suit some counts of false and true.
func oddsOf(counts [2]int) uint8 {
	return uint8(min(max(256*counts[0]/max(counts[0]+counts[1], 1), 1), 255))
}
