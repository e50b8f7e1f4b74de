package publish

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

func workersFor(n int) int { return min(runtime.GOMAXPROCS(0), n) }

// each calls do for every index below n, in parallel. A worker takes neighbours together: they tend to share a
// folder, and two that create files in one folder wait for each other.
func each(n int, do func(worker, i int)) { eachOn(workersFor(n), n, do) }

// eachWaiting is each for calls that mostly wait for the disk, as removing a file does where its blocks are discarded.
func eachWaiting(n int, do func(i int)) {
	const most = 32
	eachOn(min(1+n/4, most), n, func(_, i int) { do(i) })
}

func eachOn(count, n int, do func(worker, i int)) {
	if n == 0 {
		return
	}
	const longestRun = 256
	run := min(1+n/(16*count), longestRun)
	var next atomic.Int64
	work := func(worker int) {
		for {
			start := int(next.Add(int64(run))) - run
			if start >= n {
				return
			}
			for i := start; i < min(start+run, n); i++ {
				do(worker, i)
			}
		}
	}
	var workers sync.WaitGroup
	for worker := 1; worker < count; worker++ {
		workers.Go(func() { work(worker) })
	}
	work(0)
	workers.Wait()
}

// joinSome joins the errors that are not nil, up to as many as a person would read.
func joinSome(list []error) error {
	const most = 100
	list = slices.DeleteFunc(list, func(err error) bool { return err == nil })
	if len(list) > most {
		list = append(list[:most:most], fmt.Errorf("and %d more outputs failed", len(list)-most))
	}
	return errors.Join(list...)
}
