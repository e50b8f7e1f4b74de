package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// headroom is how much garbage may pile up however little is live. Most cooks end before they have made this much.
	headroom = 32 << 20
	// leanPercent is the garbage allowed on a large heap, as a share of what is live: the graph of a large project.
	leanPercent = 50
	// firstHeap is the size at which Go first collects, at a setting of 100 percent.
	firstHeap = 4 << 20
)

// paceCollector keeps the garbage collector from running while the heap is small, and makes it thrifty once it is large.
func paceCollector() {
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

func pace(live uint64) {
	debug.SetGCPercent(max(leanPercent, int(100*headroom/max(live, firstHeap))))
	// The cleanup runs after the next collection. Its object is too large to share a block with others.
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		pace(sample[0].Value.Uint64())
	}, struct{}{})
}
