package mesh

import (
	"slices"

	"github.com/galley/galley/passes"
	"github.com/galley/galley/passes/world"
)

// Reorder returns the pass reorder.
func Reorder() *passes.Pass {
	return &passes.Pass{
		Name:    "reorder",
		Version: "1",
		Doc: "Orders triangles so that a GPU finds their vertices in its cache, and vertices by first use. Triangles that are " +
			"blended keep their order, which shows. Put weld first.",
		Contract: passes.Contract{Modifies: geometryNames()},
		World:    editing(func(e *editor) error { return e.rearrange(e.reorder) }),
	}
}

func (e *editor) reorder(group []*primitive) (changed bool) {
	if slices.ContainsFunc(group, func(p *primitive) bool { return p.indexed == world.None }) {
		return false
	}
	for _, p := range group {
		blended := e.anyMaterial(p.json, func(material world.JSON) bool { return material.Get("alphaMode") == `"BLEND"` })
		if p.mode != triangles || len(p.indices)%3 != 0 || blended {
			continue
		}
		if ordered := cacheOrder(p.indices); !slices.Equal(ordered, p.indices) {
			p.indices, changed = ordered, true
			e.ctx.Log.Count("triangles reordered", len(ordered)/3)
		}
	}
	return renumber(group...) || changed
}

// cacheSize is small enough for any GPU, and an order that suits it suits a larger cache too.
const cacheSize = 16

// cacheOrder returns the triangles in the order of Sander, Nehab and Barczak's Tipsify, which takes linear time: draw all
// that surround one vertex, then go on with the oldest vertex whose triangles can be drawn before it leaves the cache.
func cacheOrder(indices []uint32) []uint32 {
	type vertex struct {
		start   int32 // of its triangles in around; the next vertex's is their end
		left    int32 // how many of them are not drawn
		entered int32 // when it last entered the cache
	}
	base := slices.Min(indices) // primitives that share vertices mostly use a range each
	all := make([]vertex, slices.Max(indices)-base+2)
	for _, v := range indices {
		all[v-base].left++
	}
	var end int32
	for i := range all {
		end += all[i].left
		all[i].start = end
	}
	around := make([]uint32, len(indices))
	for i := len(indices) - 1; i >= 0; i-- {
		v := &all[indices[i]-base]
		v.start--
		around[v.start] = uint32(i) / 3
	}

	out, drawn := make([]uint32, 0, len(indices)), make([]bool, len(indices)/3)
	var trail []uint32 // vertices that had triangles left when they were passed over
	now, unread := int32(cacheSize+1), 0
	for hub := indices[0] - base; ; {
		fan := len(out)
		for _, t := range around[all[hub].start:all[hub+1].start] {
			if drawn[t] {
				continue
			}
			drawn[t] = true
			for _, index := range indices[3*t : 3*t+3] {
				v := &all[index-base]
				if v.left--; now-v.entered > cacheSize {
					v.entered = now
					now++
				}
				out = append(out, index)
			}
		}
		if len(out) == len(indices) {
			return out
		}
		best := int32(-1)
		for _, index := range out[fan:] {
			v := &all[index-base]
			if v.left == 0 {
				continue
			}
			age := now - v.entered
			if trail = append(trail, index-base); age+2*v.left > cacheSize {
				age = 0
			}
			if age > best {
				best, hub = age, index-base
			}
		}
		for all[hub].left == 0 && len(trail) > 0 {
			hub, trail = trail[len(trail)-1], trail[:len(trail)-1]
		}
		for ; all[hub].left == 0; unread++ {
			hub = indices[unread] - base
		}
	}
}
