package world

import (
	"iter"
	"slices"

	"github.com/galley/galley/internal/wire"
)

// A page is small, since most models have a handful of rows and most components sit on few entities.
const pageSize = 32

// A column holds one value for each of some rows.
type column struct {
	first    int // the number of pages[0]
	pages    []*[pageSize]JSON
	count    int
	saved    chunk
	verified bool
}

func (c *column) get(id ID) JSON {
	if c == nil || id < 0 {
		return ""
	}
	if p := int(id)/pageSize - c.first; uint(p) < uint(len(c.pages)) && c.pages[p] != nil {
		return c.pages[p][id%pageSize]
	}
	return ""
}

func (c *column) set(id ID, value JSON) {
	old := c.get(id)
	if old == value {
		return
	}
	p := int(id) / pageSize
	if len(c.pages) == 0 {
		c.first = p
	} else if p < c.first {
		first := max(0, min(p, c.first-len(c.pages))) // doubling keeps a fill from the end linear
		c.pages = slices.Insert(c.pages, 0, make([]*[pageSize]JSON, c.first-first)...)
		c.first = first
	}
	for p -= c.first; len(c.pages) <= p; {
		c.pages = append(c.pages, nil)
	}
	if c.pages[p] == nil {
		c.pages[p] = new([pageSize]JSON)
	}
	c.pages[p][id%pageSize] = value
	if old == "" {
		c.count++
	} else if value == "" {
		c.count--
	}
	c.saved, c.verified = chunk{}, c.verified && value == ""
}

func (c *column) all() iter.Seq2[ID, JSON] {
	return func(yield func(ID, JSON) bool) {
		if c == nil {
			return
		}
		first := c.first
		for p, page := range c.pages {
			for i := 0; page != nil && i < pageSize; i++ {
				if page[i] != "" && !yield(ID((first+p)*pageSize+i), page[i]) {
					return
				}
			}
		}
	}
}

func (c *column) clone() column {
	copied := *c
	copied.pages = make([]*[pageSize]JSON, len(c.pages))
	for p, page := range c.pages {
		if page != nil {
			copied.pages[p] = new(*page)
		}
	}
	return copied
}

// encode writes each row's distance from the last, then its value, or nothing when that is the last one's again.
func (c *column) encode() []byte {
	size := 0
	for _, value := range c.all() {
		size += len(value) + 3
	}
	out := make(wire.Writer, 0, size)
	var lastID ID
	var last JSON
	for id, value := range c.all() {
		out.Int(int(id - lastID))
		if value == last {
			out.String("")
		} else {
			out.String(string(value))
		}
		lastID, last = id, value
	}
	return out
}

func (c *column) decode(data []byte, rows int) error {
	r := wire.NewReader(data)
	var last JSON
	for id := 0; len(r.Rest()) > 0; {
		if id += r.Int(); id < 0 || id >= rows {
			return wire.ErrDamaged
		}
		if value := r.String(); value != "" {
			last = JSON(value)
		}
		c.set(ID(id), last)
	}
	return r.Err()
}
