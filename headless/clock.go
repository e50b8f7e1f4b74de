package headless

import "time"

// A Clock counts whole microseconds from the start of a run.
type Clock interface {
	Now() int64
	// Tick is called as each frame starts.
	Tick()
}

// DefaultFrameTime is a sixtieth of a second, in microseconds.
const DefaultFrameTime = 16_667

// A FakeClock moves by Step at each frame, and at no other time.
type FakeClock struct{ Time, Step int64 }

// Now implements Clock.
func (c *FakeClock) Now() int64 { return c.Time }

// Tick implements Clock.
func (c *FakeClock) Tick() { c.Time += c.Step }

// RealClock returns a clock that starts now. Traces made with it do not repeat.
func RealClock() Clock { return realClock{time.Now()} }

type realClock struct{ start time.Time }

func (c realClock) Now() int64 { return time.Since(c.start).Microseconds() }
func (realClock) Tick()        {}
