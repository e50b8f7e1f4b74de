package remote

import (
	"context"
	"io"
	"sync"
	"time"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
)

// maxBatch keeps a batch well under the 4 MiB that gRPC allows by default, and short on a slow link.
const maxBatch = 1 << 20

// A transport makes single requests, with no retries or checks. Its errors have gRPC's codes.
type transport interface {
	// batchLimit also checks that the server can be used.
	batchLimit(context.Context) (int64, error)
	getResult(ctx context.Context, action address) (*repb.ActionResult, error)
	putResult(ctx context.Context, action address, result *repb.ActionResult) error
	missing(context.Context, []address) (map[address]bool, error)
	// readBatch leaves out what the server lacks, and may return some blobs with an error.
	readBatch(context.Context, []address) (map[address][]byte, error)
	writeBatch(context.Context, map[address][]byte) error
	read(context.Context, address) (io.ReadCloser, error)
	write(context.Context, address, io.Reader) error
	close()
}

type server struct {
	*endpoint
	transport transport
	timeout   time.Duration

	asked    sync.Once
	limit    int64 // of a batch; set once asked
	limitErr error
}

func newServer(settings *Settings, flag, address string) (*server, error) {
	e, err := settings.endpoint(flag, address)
	if err != nil {
		return nil, err
	}
	s := &server{endpoint: e, timeout: settings.Timeout}
	if e.isHTTP() {
		s.transport = newHTTP(e, settings.Instance)
	} else {
		s.transport = newGRPC(e, settings.Instance)
	}
	return s, nil
}

func (l *line) batchLimit() (int64, error) {
	l.asked.Do(func() {
		l.limitErr = l.call(func(ctx context.Context, _ func()) (err error) {
			l.limit, err = l.transport.batchLimit(ctx)
			return err
		})
	})
	if l.limitErr != nil {
		return 0, l.fail(l.limitErr)
	}
	return l.limit, nil
}
