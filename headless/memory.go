package headless

import (
	"maps"
	"runtime"
)

// An Allocation is the memory of one loaded asset.
type Allocation struct {
	Path  string
	Kind  Kind
	Phase string // in which it was loaded
	Bytes int64
}

// MemoryStats are in bytes, but for Allocations, which counts those of this frame.
type MemoryStats struct{ Live, Peak, Allocations int64 }

// Memory counts what a game holds.
type Memory interface {
	Allocate(Allocation)
	// Free takes what Allocate was given.
	Free(Allocation)
	// Tick is called as each frame starts.
	Tick()
	Stats() MemoryStats
	// Snapshot returns the live bytes by the tags of a scope. They add up to the live bytes. It is nil for a scope
	// that is not kept.
	Snapshot(scope string) map[string]int64
}

// Scopes are ways to tag an allocation, by name.
type Scopes map[string]func(Allocation) string

// DefaultScopes returns the scopes "kind" and "phase".
func DefaultScopes() Scopes {
	return Scopes{
		"kind":  func(a Allocation) string { return string(a.Kind) },
		"phase": func(a Allocation) string { return a.Phase },
	}
}

// CountedMemory returns the memory that adds up the decoded sizes of what is loaded.
func CountedMemory(scopes Scopes) Memory {
	c := &counted{scopes: scopes, tagged: map[string]map[string]int64{}}
	for name := range scopes {
		c.tagged[name] = map[string]int64{}
	}
	return c
}

type counted struct {
	stats  MemoryStats
	scopes Scopes
	tagged map[string]map[string]int64
}

func (c *counted) Allocate(a Allocation) {
	c.stats.Allocations++
	c.add(a, a.Bytes)
}

func (c *counted) add(a Allocation, bytes int64) {
	c.stats.Live += bytes
	c.stats.Peak = max(c.stats.Peak, c.stats.Live)
	for name, tagOf := range c.scopes {
		tag := tagOf(a)
		if c.tagged[name][tag] += bytes; c.tagged[name][tag] == 0 {
			delete(c.tagged[name], tag)
		}
	}
}

func (c *counted) Free(a Allocation)                      { c.add(a, -a.Bytes) }
func (c *counted) Tick()                                  { c.stats.Allocations = 0 }
func (c *counted) Stats() MemoryStats                     { return c.stats }
func (c *counted) Snapshot(scope string) map[string]int64 { return maps.Clone(c.tagged[scope]) }

// untagged is the part of a memory that ignores what is loaded.
type untagged struct{}

func (untagged) Allocate(Allocation)              {}
func (untagged) Free(Allocation)                  {}
func (untagged) Snapshot(string) map[string]int64 { return nil }

// FixedMemory returns a fake heap that always reports the same.
func FixedMemory(stats MemoryStats) Memory { return fixed{stats: stats} }

type fixed struct {
	untagged
	stats MemoryStats
}

func (fixed) Tick()                {}
func (f fixed) Stats() MemoryStats { return f.stats }

// HeapMemory returns a counter of this process's real heap, whose peak is the most that it has been seen to hold.
// Traces made with it do not repeat.
func HeapMemory() Memory { return &heap{} }

type heap struct {
	untagged
	peak, before int64 // before counts the allocations of earlier frames
}

func (h *heap) Tick() { h.before += h.Stats().Allocations }

func (h *heap) Stats() MemoryStats {
	var stats runtime.MemStats
	runtime.ReadMemStats(&stats)
	h.peak = max(h.peak, int64(stats.HeapAlloc))
	return MemoryStats{int64(stats.HeapAlloc), h.peak, int64(stats.Mallocs) - h.before}
}
