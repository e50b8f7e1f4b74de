package remote

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"sync"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

// maxConnections leaves room for other clients under the 512 that an nginx worker takes by default.
const maxConnections = 200

// An httpTransport keeps results under /ac/ and blobs under /cas/. A batch is so many requests at once.
type httpTransport struct {
	endpoint *endpoint
	base     *url.URL
	client   *http.Client
}

func newHTTP(e *endpoint, instance string) *httpTransport {
	base := e.url.JoinPath(instance)
	base.RawQuery = e.query
	return &httpTransport{e, base, &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, TLSClientConfig: e.tls, ForceAttemptHTTP2: true,
			MaxConnsPerHost: maxConnections, MaxIdleConnsPerHost: maxConnections, MaxIdleConns: maxConnections,
		},
		// Following one could take the headers, which may be secret, to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

func (h *httpTransport) close() { h.client.CloseIdleConnections() }

func (h *httpTransport) batchLimit(context.Context) (int64, error) { return maxBatch / 4, nil }

func (h *httpTransport) do(ctx context.Context, method, folder string, a address, body io.Reader, size int64) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, h.base.JoinPath(folder, a.hash()).String(), body)
	if err != nil {
		return nil, err
	}
	request.ContentLength = size
	for _, header := range h.endpoint.headers {
		request.Header.Add(header[0], header[1])
	}
	reply, err := h.client.Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	if reply.StatusCode/100 == 2 {
		return reply.Body, nil
	}
	discard(reply.Body)
	code := codes.FailedPrecondition
	switch {
	case reply.StatusCode == http.StatusNotFound && method != http.MethodPut:
		code = codes.NotFound
	case reply.StatusCode >= 500, reply.StatusCode == http.StatusTooManyRequests, reply.StatusCode == http.StatusRequestTimeout:
		code = codes.Unavailable
	}
	return nil, status.Errorf(code, "it answered %s with %s", method, reply.Status)
}

// discard reads a short body to its end, so that the connection can be used again.
func discard(body io.ReadCloser) {
	_, _ = io.CopyN(io.Discard, body, 64<<10)
	body.Close()
}

func (h *httpTransport) get(ctx context.Context, folder string, a address, limit int64) ([]byte, error) {
	body, err := h.do(ctx, http.MethodGet, folder, a, nil, 0)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(io.LimitReader(body, limit+1))
}

func (h *httpTransport) put(ctx context.Context, folder string, a address, content io.Reader, size int64) error {
	body, err := h.do(ctx, http.MethodPut, folder, a, content, size)
	if err == nil {
		discard(body)
	}
	return err
}

func (h *httpTransport) getResult(ctx context.Context, action address) (*repb.ActionResult, error) {
	data, err := h.get(ctx, "ac", action, maxMessage)
	result := &repb.ActionResult{}
	if err == nil && proto.Unmarshal(data, result) != nil {
		err = errCorrupt
	}
	return result, err
}

func (h *httpTransport) putResult(ctx context.Context, action address, result *repb.ActionResult) error {
	data, err := proto.Marshal(result)
	if err != nil {
		return err
	}
	return h.put(ctx, "ac", action, bytes.NewReader(data), int64(len(data)))
}

// gather makes a request for each address, and returns the answers of those that were found.
func gather[T any](addresses []address, request func(address) (T, error)) (map[address]T, error) {
	var all errgroup.Group
	all.SetLimit(maxConnections)
	var mu sync.Mutex
	found := map[address]T{}
	for _, a := range addresses {
		all.Go(func() error {
			answer, err := request(a)
			if err == nil {
				mu.Lock()
				defer mu.Unlock()
				found[a] = answer
			} else if status.Code(err) != codes.NotFound {
				return err
			}
			return nil
		})
	}
	err := all.Wait()
	return found, err
}

// missing says that every small blob is: asking costs as much as sending, and sending heals a damaged copy.
func (h *httpTransport) missing(ctx context.Context, addresses []address) (map[address]bool, error) {
	const small = 16 << 10
	present, err := gather(addresses, func(a address) (bool, error) {
		if a.size <= small {
			return false, nil
		}
		body, err := h.do(ctx, http.MethodHead, "cas", a, nil, 0)
		if err == nil {
			body.Close()
		}
		return true, err
	})
	missing := map[address]bool{}
	for _, a := range addresses {
		missing[a] = !present[a]
	}
	return missing, err
}

func (h *httpTransport) readBatch(ctx context.Context, addresses []address) (map[address][]byte, error) {
	return gather(addresses, func(a address) ([]byte, error) { return h.get(ctx, "cas", a, a.size) })
}

func (h *httpTransport) writeBatch(ctx context.Context, blobs map[address][]byte) error {
	_, err := gather(slices.Collect(maps.Keys(blobs)), func(a address) (bool, error) {
		return true, h.write(ctx, a, bytes.NewReader(blobs[a]))
	})
	return err
}

func (h *httpTransport) read(ctx context.Context, a address) (io.ReadCloser, error) {
	return h.do(ctx, http.MethodGet, "cas", a, nil, 0)
}

func (h *httpTransport) write(ctx context.Context, a address, content io.Reader) error {
	return h.put(ctx, "cas", a, content, a.size)
}
