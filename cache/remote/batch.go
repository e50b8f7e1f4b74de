package remote

import "sync"

const (
	maxBatches = 8   // in flight
	maxUploads = 256 // results in flight
)

// A batcher gathers the items that arrive while earlier batches are in flight, so batches grow with the load and a
// lone item never waits.
type batcher[T sized] struct {
	run func([]T) []error // returns an error for each item

	mu      sync.Mutex
	items   []T
	replies []chan error
	running int
}

type sized interface{ cost() int64 }

// do returns when all the items have been handled, with an error for each. No batch costs more than limit.
func (b *batcher[T]) do(items []T, limit int64) []error {
	replies := make([]chan error, len(items))
	for i := range replies {
		replies[i] = make(chan error, 1)
	}
	b.mu.Lock()
	b.items, b.replies = append(b.items, items...), append(b.replies, replies...)
	for range min(maxBatches-b.running, len(items)) {
		b.running++
		go b.work(limit)
	}
	b.mu.Unlock()
	errs := make([]error, len(items))
	for i, reply := range replies {
		errs[i] = <-reply
	}
	return errs
}

func (b *batcher[T]) work(limit int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for len(b.items) > 0 {
		n := 1
		for total := b.items[0].cost(); n < len(b.items) && total+b.items[n].cost() <= limit; n++ {
			total += b.items[n].cost()
		}
		items, replies := b.items[:n:n], b.replies[:n:n]
		b.items, b.replies = b.items[n:], b.replies[n:]
		b.mu.Unlock()
		for i, err := range b.run(items) {
			replies[i] <- err
		}
		b.mu.Lock()
	}
	b.running--
}

// A queue does work in the background, maxUploads pieces at a time. Adding to it never waits.
type queue struct {
	mu      sync.Mutex
	waiting []func()
	running int
	all     sync.WaitGroup
}

func (q *queue) add(work func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.waiting = append(q.waiting, work); q.running < maxUploads {
		q.running++
		q.all.Go(q.work)
	}
}

func (q *queue) work() {
	q.mu.Lock()
	defer q.mu.Unlock()
	for len(q.waiting) > 0 {
		work := q.waiting[0]
		q.waiting[0], q.waiting = nil, q.waiting[1:]
		q.mu.Unlock()
		work()
		q.mu.Lock()
	}
	q.running--
}

func (q *queue) wait() { q.all.Wait() }
