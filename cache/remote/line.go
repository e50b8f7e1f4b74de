package remote

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"time"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
)

const (
	attempts   = 3
	firstPause = 100 * time.Millisecond
)

var (
	errCut      = errors.New("the server is no longer used")
	errNotFound = status.Error(codes.NotFound, "not found")
	errCorrupt  = errors.New("the server sent damaged data")
)

// A localError is a failure on this side, which says nothing about the server.
type localError struct{ error }

func (e localError) Unwrap() error { return e.error }

// A line is one use of a server: reading, uploading or executing. The first fault that retries do not cure cuts it,
// which ends every call in flight, so the delay is that of one call however many are waiting.
type line struct {
	*server
	ctx  context.Context
	cut  context.CancelFunc
	warn func(reason string)

	sender  batcher[blob]
	fetcher batcher[*download]
	sent    sync.Map // of address: known to be on the server
	damaged sync.Map // of address: to be sent even if the server says that it has it

	mu       sync.Mutex
	slow     time.Duration // for how long some slow look-up was in flight
	slowUpTo time.Time
}

func (c *Client) newLine(ctx context.Context, s *server, format string) *line {
	l := &line{server: s}
	l.ctx, l.cut = context.WithCancel(ctx)
	l.warn = func(reason string) { c.warnOnce(s.url.Host, fmt.Sprintf(format, s.url, s.scrub(reason))) }
	l.sender.run, l.fetcher.run = l.sendBatch, l.fetchBatch
	return l
}

func (l *line) alive() bool { return l != nil && l.ctx.Err() == nil }

func (l *line) fail(err error) error {
	if l.alive() {
		l.warn(status.Convert(err).Message())
		l.cut()
	}
	return errCut
}

// retryAfter returns how long to wait before trying again, if that may help.
func retryAfter(err error, attempt int) (time.Duration, bool) {
	pause := firstPause << (2 * attempt)
	pause += rand.N(pause / 2)
	failure := status.Convert(err)
	for _, detail := range failure.Details() {
		if info, ok := detail.(*errdetails.RetryInfo); ok {
			return max(pause, info.GetRetryDelay().AsDuration()), true
		}
	}
	switch failure.Code() {
	case codes.Unavailable, codes.ResourceExhausted, codes.Aborted, codes.Internal, codes.Unknown:
		return pause, true
	}
	return 0, false
}

// call makes a request, with retries. It may take the line's timeout, counted afresh whenever it calls progress.
// The error is errNotFound, errCorrupt, a localError or errCut.
func (l *line) call(request func(ctx context.Context, progress func()) error) error {
	for attempt := 0; l.alive(); attempt++ {
		ctx, cancel := context.WithCancel(l.ctx)
		watchdog := time.AfterFunc(l.timeout, cancel)
		err := request(ctx, func() { watchdog.Reset(l.timeout) })
		timedOut := ctx.Err() != nil
		watchdog.Stop()
		cancel()
		pause, again := retryAfter(err, attempt)
		switch last := attempt == attempts-1; {
		case err == nil || errors.As(err, new(localError)) || errors.Is(err, errCorrupt) && last:
			return err
		case status.Code(err) == codes.NotFound:
			return errNotFound
		case timedOut:
			return l.fail(fmt.Errorf("no answer in %s", l.timeout))
		case !again || last || pause > l.timeout:
			return l.fail(err)
		}
		l.sleep(pause)
	}
	return errCut
}

func (l *line) sleep(pause time.Duration) {
	select {
	case <-time.After(pause):
	case <-l.ctx.Done():
	}
}

// noteLookup cuts the line to a server that answers, but so slowly that a long cook would wait without bound.
func (l *line) noteLookup(start time.Time) {
	now := time.Now()
	if now.Sub(start) < l.timeout/4 {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.slow += min(now.Sub(start), now.Sub(l.slowUpTo))
	if l.slowUpTo = now; l.slow > 3*l.timeout {
		_ = l.fail(fmt.Errorf("look-ups take over %s each", l.timeout/4))
	}
}
