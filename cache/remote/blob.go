package remote

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"maps"
	"slices"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"
	"golang.org/x/sync/errgroup"
	"google.golang.org/protobuf/proto"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// An address is what a server knows a blob by.
type address struct {
	sha  [sha256.Size]byte
	size int64
}

func addressOf(data []byte) address { return address{sha256.Sum256(data), int64(len(data))} }

func (a address) hash() string        { return hex.EncodeToString(a.sha[:]) }
func (a address) proto() *repb.Digest { return &repb.Digest{Hash: a.hash(), SizeBytes: a.size} }

// cost is what the blob adds to a batch, with its framing.
func (a address) cost() int64 { return a.size + 128 }

func parseAddress(d *repb.Digest) (address, error) {
	sha, err := hex.DecodeString(d.GetHash())
	if err != nil || len(sha) != sha256.Size || d.GetSizeBytes() < 0 || d.GetSizeBytes() > maxBlob {
		return address{}, errCorrupt
	}
	return address{[sha256.Size]byte(sha), d.GetSizeBytes()}, nil
}

func (a address) write(w *wire.Writer) { w.Digest(a.sha); w.Uint(uint64(a.size)) }

func readAddress(r *wire.Reader) address { return address{r.Digest(), int64(r.Uint() % maxBlob)} }

const (
	maxBlob    = 1 << 40
	maxMessage = 256 << 20 // of a blob that is read into memory: a result, a tree or a log
)

// A meter works out the address of what is written to it.
type meter struct {
	hash.Hash
	size int64
}

func newMeter() *meter { return &meter{Hash: sha256.New()} }

func (m *meter) Write(p []byte) (int, error) { m.size += int64(len(p)); return m.Hash.Write(p) }
func (m *meter) address() address            { return address{[sha256.Size]byte(m.Sum(nil)), m.size} }

// The address of a blob is remembered in the store, as a result under a key made from its digest.
func addressKey(d digest.Digest) cache.Key {
	return cache.Key(digest.Of(append([]byte("SHA-256 of "), d[:]...)))
}

func (c *Client) recall(d digest.Digest) (address, bool) {
	result, ok := c.store.Lookup(addressKey(d))
	return readAddress(wire.NewReader(result.Data)), ok
}

func (c *Client) remember(d digest.Digest, a address) error {
	if known, _ := c.recall(d); known == a {
		return nil
	}
	var w wire.Writer
	a.write(&w)
	return c.store.Record(addressKey(d), cache.Result{Data: w})
}

// A blob is content that may have to be uploaded.
type blob struct {
	address
	content func(io.Writer) error
}

// blobOf finds the address of some content, whose digest may be zero.
func (c *Client) blobOf(d digest.Digest, content func(io.Writer) error) (blob, error) {
	if a, ok := c.recall(d); ok {
		return blob{a, content}, nil
	}
	m := newMeter()
	err := content(m)
	if err == nil && !d.IsZero() {
		err = c.remember(d, m.address())
	}
	return blob{m.address(), content}, err
}

func literal(data []byte) blob {
	return blob{addressOf(data), func(w io.Writer) error { _, err := w.Write(data); return err }}
}

// messageBlob fails only for text that is not UTF-8.
func messageBlob(m proto.Message) (blob, error) {
	data, err := proto.MarshalOptions{Deterministic: true}.Marshal(m)
	return literal(data), err
}

// send makes sure that the server has the blobs.
func (l *line) send(blobs []blob) error {
	limit, err := l.batchLimit()
	if err != nil {
		return err
	}
	blobs = slices.DeleteFunc(slices.Clone(blobs), func(b blob) bool { _, sent := l.sent.Load(b.address); return sent })
	return cmp.Or(l.sender.do(blobs, limit)...)
}

func (l *line) sendBatch(blobs []blob) []error {
	outcome := make(map[address]error, len(blobs))
	var addresses []address
	for _, b := range blobs {
		_, seen := outcome[b.address]
		if _, sent := l.sent.Load(b.address); !seen && !sent {
			outcome[b.address], addresses = nil, append(addresses, b.address)
		}
	}
	var missing map[address]bool
	err := l.call(func(ctx context.Context, _ func()) (err error) {
		missing, err = l.transport.missing(ctx, addresses)
		return err
	})
	small := map[address][]byte{}
	for _, b := range blobs {
		if _, damaged := l.damaged.LoadAndDelete(b.address); err != nil || !missing[b.address] && !damaged {
			continue
		}
		delete(missing, b.address)
		if b.cost() > l.limit {
			outcome[b.address] = l.call(func(ctx context.Context, progress func()) error { return l.stream(ctx, b, progress) })
			continue
		}
		var data bytes.Buffer
		if failure := b.content(&data); failure != nil {
			outcome[b.address] = localError{failure}
		} else {
			small[b.address] = data.Bytes()
		}
	}
	if len(small) > 0 {
		err = l.call(func(ctx context.Context, _ func()) error { return l.transport.writeBatch(ctx, small) })
	}
	errs := make([]error, len(blobs))
	for i, b := range blobs {
		if errs[i] = cmp.Or(err, outcome[b.address]); errs[i] == nil {
			l.sent.Store(b.address, true)
		}
	}
	return errs
}

// stream uploads one large blob.
func (l *line) stream(ctx context.Context, b blob, progress func()) error {
	r, w := io.Pipe()
	var producer errgroup.Group
	producer.Go(func() error {
		err := b.content(w)
		w.CloseWithError(err)
		return err
	})
	err := l.transport.write(ctx, b.address, watched{r, progress})
	r.Close()
	if failure := producer.Wait(); failure != nil && !errors.Is(failure, io.ErrClosedPipe) {
		return localError{failure}
	}
	return err
}

// A watched reader reports its progress.
type watched struct {
	io.Reader
	progress func()
}

func (w watched) Read(p []byte) (int, error) {
	defer w.progress()
	return w.Reader.Read(p)
}

// A checked reader ends in errCorrupt, never io.EOF, unless it gave exactly the blob that was asked for.
type checked struct {
	from    io.Reader
	want    address
	got     *meter
	failure error
}

func (c *checked) Read(p []byte) (int, error) {
	n, err := c.from.Read(p)
	_, _ = c.got.Write(p[:n])
	if c.got.size > c.want.size || errors.Is(err, io.EOF) && c.got.address() != c.want {
		err = errCorrupt
	}
	if !errors.Is(err, io.EOF) {
		c.failure = err
	}
	return n, err
}

// A download hands a blob to keep, which reads to the end and may be called again after a failure.
type download struct {
	address
	keep func(io.Reader) error
}

func (d *download) deliver(r io.Reader) error {
	source := &checked{from: r, want: d.address, got: newMeter()}
	if err := d.keep(source); err != nil {
		return cmp.Or(source.failure, error(localError{err}))
	}
	return nil
}

// fetch returns an error for each download.
func (l *line) fetch(downloads []*download) []error {
	limit, err := l.batchLimit()
	if err != nil {
		return slices.Repeat([]error{err}, len(downloads))
	}
	return l.fetcher.do(downloads, limit)
}

func (l *line) fetchBatch(downloads []*download) []error {
	errs := make([]error, len(downloads))
	if d := downloads[0]; d.cost() > l.limit { // and so alone in its batch
		errs[0] = l.call(func(ctx context.Context, progress func()) error {
			body, err := l.transport.read(ctx, d.address)
			if err != nil {
				return err
			}
			defer body.Close()
			return d.deliver(watched{body, progress})
		})
		return errs
	}
	arrived := map[address][]byte{addressOf(nil): nil}
	err := l.call(func(ctx context.Context, _ func()) error {
		wanted := map[address]bool{}
		for _, d := range downloads {
			if _, ok := arrived[d.address]; !ok {
				wanted[d.address] = true
			}
		}
		found, err := l.transport.readBatch(ctx, slices.Collect(maps.Keys(wanted)))
		for a, data := range found {
			if addressOf(data) == a {
				arrived[a] = data
			} else {
				err = cmp.Or(err, errCorrupt)
			}
		}
		return err
	})
	for i, d := range downloads {
		if data, ok := arrived[d.address]; !ok {
			errs[i] = cmp.Or(err, errNotFound)
		} else if failure := d.keep(bytes.NewReader(data)); failure != nil {
			errs[i] = localError{failure}
		}
	}
	return errs
}

// readAll returns a blob that the server named.
func (l *line) readAll(d *repb.Digest) (data []byte, err error) {
	a, err := parseAddress(d)
	if err != nil || a.size > maxMessage {
		return nil, errCorrupt
	}
	err = l.fetch([]*download{{a, func(r io.Reader) (err error) { data, err = io.ReadAll(r); return err }}})[0]
	return data, err
}

// inlineOr returns what a result holds inline or else names, or nothing.
func (l *line) inlineOr(inline []byte, d *repb.Digest) ([]byte, error) {
	if len(inline) > 0 || d.GetSizeBytes() == 0 {
		return inline, nil
	}
	return l.readAll(d)
}
