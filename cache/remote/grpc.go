package remote

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"google.golang.org/genproto/googleapis/bytestream"
	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

const chunkSize = 256 << 10

// A grpcTransport is also the connection of its generated clients, which it makes on the first request.
type grpcTransport struct {
	instance string
	dial     func() (*grpc.ClientConn, error)
	hangUp   func() error
}

// headers go with every request.
type headers map[string]string

func (h headers) GetRequestMetadata(context.Context, ...string) (map[string]string, error) {
	return h, nil
}
func (headers) RequireTransportSecurity() bool { return false }

func newGRPC(e *endpoint, instance string) *grpcTransport {
	g := &grpcTransport{instance: instance, hangUp: func() error { return nil }}
	g.dial = sync.OnceValues(func() (*grpc.ClientConn, error) {
		security := insecure.NewCredentials()
		if e.tls != nil {
			security = credentials.NewTLS(e.tls)
		}
		metadata, err := proto.Marshal(&repb.RequestMetadata{ToolDetails: &repb.ToolDetails{ToolName: "galley"}, ToolInvocationId: newUUID()})
		if err != nil {
			return nil, err
		}
		h := headers{"build.bazel.remote.execution.v2.requestmetadata-bin": string(metadata)}
		for _, header := range e.headers {
			h[header[0]] = header[1]
		}
		const window = 16 << 20 // a distant server must not wait for the window to grow
		conn, err := grpc.NewClient("dns:///"+e.url.Host, grpc.WithTransportCredentials(security), grpc.WithPerRPCCredentials(h),
			grpc.WithUserAgent("galley"), grpc.WithDisableServiceConfig(), grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(maxMessage)),
			grpc.WithInitialWindowSize(window), grpc.WithInitialConnWindowSize(4*window),
			grpc.WithConnectParams(grpc.ConnectParams{Backoff: backoff.Config{BaseDelay: firstPause / 2, Multiplier: 2, MaxDelay: time.Second}, MinConnectTimeout: time.Minute}))
		if err == nil {
			g.hangUp = conn.Close
		}
		return conn, err
	})
	return g
}

func newUUID() string {
	var b [16]byte
	_, _ = rand.Read(b[:])
	b[6], b[8] = b[6]&0x0f|0x40, b[8]&0x3f|0x80
	return fmt.Sprintf("%x-%x-%x-%x-%x", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
}

func (g *grpcTransport) close() { _ = g.hangUp() }

func (g *grpcTransport) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	conn, err := g.dial()
	if err != nil {
		return err
	}
	return conn.Invoke(ctx, method, request, reply, options...)
}

func (g *grpcTransport) NewStream(ctx context.Context, desc *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	conn, err := g.dial()
	if err != nil {
		return nil, err
	}
	return conn.NewStream(ctx, desc, method, options...)
}

func (g *grpcTransport) batchLimit(ctx context.Context) (int64, error) {
	reply, err := repb.NewCapabilitiesClient(g).GetCapabilities(ctx, &repb.GetCapabilitiesRequest{InstanceName: g.instance})
	if status.Code(err) == codes.NotFound {
		return 0, status.Errorf(codes.InvalidArgument, "it has no instance %q; check --remote-instance", g.instance)
	} else if err != nil {
		return 0, err
	}
	offered := reply.GetCacheCapabilities()
	if len(offered.GetDigestFunctions()) > 0 && !slices.Contains(offered.GetDigestFunctions(), repb.DigestFunction_SHA256) {
		return 0, status.Error(codes.Unimplemented, "it does not take SHA-256")
	}
	if limit := offered.GetMaxBatchTotalSizeBytes(); limit > 0 {
		return min(limit, maxBatch), nil
	}
	return maxBatch, nil
}

func (g *grpcTransport) getResult(ctx context.Context, action address) (*repb.ActionResult, error) {
	return repb.NewActionCacheClient(g).GetActionResult(ctx, &repb.GetActionResultRequest{InstanceName: g.instance, ActionDigest: action.proto(), InlineStdout: true})
}

func (g *grpcTransport) putResult(ctx context.Context, action address, result *repb.ActionResult) error {
	_, err := repb.NewActionCacheClient(g).UpdateActionResult(ctx, &repb.UpdateActionResultRequest{InstanceName: g.instance, ActionDigest: action.proto(), ActionResult: result})
	return err
}

func protos(addresses []address) []*repb.Digest {
	list := make([]*repb.Digest, len(addresses))
	for i, a := range addresses {
		list[i] = a.proto()
	}
	return list
}

func (g *grpcTransport) missing(ctx context.Context, addresses []address) (map[address]bool, error) {
	if len(addresses) == 0 {
		return nil, nil
	}
	reply, err := repb.NewContentAddressableStorageClient(g).FindMissingBlobs(ctx, &repb.FindMissingBlobsRequest{InstanceName: g.instance, BlobDigests: protos(addresses)})
	missing := map[address]bool{}
	for _, d := range reply.GetMissingBlobDigests() {
		a, bad := parseAddress(d)
		missing[a], err = true, cmp.Or(err, bad)
	}
	return missing, err
}

func (g *grpcTransport) readBatch(ctx context.Context, addresses []address) (map[address][]byte, error) {
	if len(addresses) == 0 {
		return nil, nil
	}
	reply, err := repb.NewContentAddressableStorageClient(g).BatchReadBlobs(ctx, &repb.BatchReadBlobsRequest{InstanceName: g.instance, Digests: protos(addresses)})
	found := map[address][]byte{}
	for _, item := range reply.GetResponses() {
		a, bad := parseAddress(item.GetDigest())
		if failure := cmp.Or(status.ErrorProto(item.GetStatus()), bad); failure == nil {
			found[a] = item.GetData()
		} else if status.Code(failure) != codes.NotFound {
			err = failure
		}
	}
	return found, err
}

func (g *grpcTransport) writeBatch(ctx context.Context, blobs map[address][]byte) error {
	request := &repb.BatchUpdateBlobsRequest{InstanceName: g.instance}
	for a, data := range blobs {
		request.Requests = append(request.Requests, &repb.BatchUpdateBlobsRequest_Request{Digest: a.proto(), Data: data})
	}
	reply, err := repb.NewContentAddressableStorageClient(g).BatchUpdateBlobs(ctx, request)
	for _, item := range reply.GetResponses() {
		err = cmp.Or(err, status.ErrorProto(item.GetStatus()))
	}
	return err
}

func (g *grpcTransport) resource(middle string, a address) string {
	return strings.TrimPrefix(fmt.Sprintf("%s/%sblobs/%s/%d", g.instance, middle, a.hash(), a.size), "/")
}

// A chunkReader reads a stream, which ends with the context of its request.
type chunkReader struct {
	stream bytestream.ByteStream_ReadClient
	rest   []byte
}

func (r *chunkReader) Read(p []byte) (int, error) {
	for len(r.rest) == 0 {
		chunk, err := r.stream.Recv()
		if err != nil {
			return 0, err
		}
		r.rest = chunk.GetData()
	}
	n := copy(p, r.rest)
	r.rest = r.rest[n:]
	return n, nil
}

func (g *grpcTransport) read(ctx context.Context, a address) (io.ReadCloser, error) {
	stream, err := bytestream.NewByteStreamClient(g).Read(ctx, &bytestream.ReadRequest{ResourceName: g.resource("", a)})
	return io.NopCloser(&chunkReader{stream: stream}), err
}

func (g *grpcTransport) write(ctx context.Context, a address, content io.Reader) error {
	stream, err := bytestream.NewByteStreamClient(g).Write(ctx)
	if err != nil {
		return err
	}
	name := g.resource("uploads/"+newUUID()+"/", a)
	for offset := int64(0); offset < a.size; {
		chunk := make([]byte, min(chunkSize, a.size-offset))
		if _, err := io.ReadFull(content, chunk); err != nil {
			return err
		}
		end := offset + int64(len(chunk))
		err := stream.Send(&bytestream.WriteRequest{ResourceName: name, WriteOffset: offset, Data: chunk, FinishWrite: end == a.size})
		if errors.Is(err, io.EOF) {
			break // the server has the blob already, or has an error to tell
		} else if err != nil {
			return err
		}
		offset = end
	}
	reply, err := stream.CloseAndRecv()
	if err == nil && reply.GetCommittedSize() != a.size {
		return status.Errorf(codes.Aborted, "it took %d of %d bytes", reply.GetCommittedSize(), a.size)
	}
	return err
}
