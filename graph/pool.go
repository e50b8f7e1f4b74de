package graph

import (
	"slices"
	"sync"
	"sync/atomic"
)

// maxParked bounds the goroutines that wait at once, and so the memory in flight and the requests to a server.
const maxParked = 512

// A pool hands out jobs. A goroutine works only while it holds one, and does a parallel loop itself unless a job is
// free to help, so there is no goroutine an item and nested loops cannot starve each other.
type pool struct {
	lock     sync.Mutex
	idle     int
	parked   int
	loops    []*loop // oldest first, since their items are the largest
	resuming []chan struct{}
	pressure atomic.Bool // some goroutine waits to resume
}

type loop struct {
	do      func(int)
	size    int
	next    atomic.Int64
	helpers int           // guarded by the pool's lock
	done    chan struct{} // closed by the last helper, if the owner waits
}

func (l *loop) open() bool { return int(l.next.Load()) < l.size }

// step does one item, and reports whether there was one.
func (l *loop) step() bool {
	i := int(l.next.Add(1)) - 1
	if i < l.size {
		l.do(i)
	}
	return i < l.size
}

func (p *pool) each(n int, do func(int)) {
	if n == 0 {
		return
	}
	l := &loop{do: do, size: n}
	l.next.Store(1)
	p.lock.Lock()
	p.loops = append(p.loops, l)
	for extra := min(p.idle, n-1); extra > 0; extra-- {
		p.idle--
		p.release()
	}
	p.lock.Unlock()

	do(0)
	for l.step() {
	}

	p.lock.Lock()
	p.loops = slices.DeleteFunc(p.loops, func(other *loop) bool { return other == l })
	if l.helpers > 0 {
		l.done = make(chan struct{})
	}
	p.lock.Unlock()
	if l.done != nil {
		p.park(func() { <-l.done })
	}
}

// release passes a job on: to a goroutine that can finish what it began, or else to a loop. The lock is held.
func (p *pool) release() {
	if len(p.resuming) > 0 {
		close(p.resuming[0])
		p.resuming = p.resuming[1:]
		p.pressure.Store(len(p.resuming) > 0)
		return
	}
	if i := slices.IndexFunc(p.loops, (*loop).open); i >= 0 && p.parked < maxParked {
		p.loops[i].helpers++
		go p.help(p.loops[i])
		return
	}
	p.idle++
}

func (p *pool) help(l *loop) {
	for l.step() && !p.pressure.Load() {
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	if l.helpers--; l.helpers == 0 && l.done != nil {
		close(l.done)
	}
	p.release()
}

func (p *pool) park(wait func()) {
	p.lock.Lock()
	p.parked++
	p.release()
	p.lock.Unlock()

	wait()

	p.lock.Lock()
	var turn chan struct{}
	if p.idle > 0 {
		p.idle--
	} else {
		turn = make(chan struct{})
		p.resuming = append(p.resuming, turn)
		p.pressure.Store(true)
	}
	p.parked--
	p.lock.Unlock()
	if turn != nil {
		<-turn
	}
}
