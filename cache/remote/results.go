package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"time"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/wire"
)

// A step is filed under an Action that is never run: a fixed Command, no inputs, and the step's key as salt. Its
// ActionResult lists each blob as an output file, so that the server keeps them with it. Its standard output is an
// envelope: a digest of the key and the rest, then the digest and address of each blob, then the result's data.
const (
	stepFormat = "galley-step-1"
	maxInline  = 64 << 10
)

// actionOf returns the Action of a key, and what that names.
func actionOf(key cache.Key) (action, command, root blob) {
	command, _ = messageBlob(&repb.Command{Arguments: []string{stepFormat}})
	root = literal(nil)
	action, _ = messageBlob(&repb.Action{CommandDigest: command.proto(), InputRootDigest: root.proto(), Salt: key[:]})
	return action, command, root
}

func sealOf(key cache.Key, body []byte) digest.Digest {
	h := digest.New()
	_, _ = h.Write(key[:])
	_, _ = h.Write(body)
	return h.Finish()
}

func openEnvelope(key cache.Key, envelope []byte) (result cache.Result, addresses []address, err error) {
	r := wire.NewReader(envelope)
	if seal := r.Digest(); seal != sealOf(key, r.Rest()) {
		return result, nil, errCorrupt
	}
	result.Blobs, addresses = wire.ReadList(r, (*wire.Reader).Digest), wire.ReadList(r, readAddress)
	if result.Data = r.Rest(); r.Err() != nil || len(addresses) != len(result.Blobs) {
		return result, nil, errCorrupt
	}
	return result, addresses, nil
}

// Lookup asks the cache for the result of a key. Its blobs stay there until Fetch. A result with a blob that Fetch
// could not get is a miss, so that its step runs.
func (c *Client) Lookup(key cache.Key) (cache.Result, bool) {
	if !c.Caches() {
		return cache.Result{}, false
	}
	action, _, _ := actionOf(key)
	var found *repb.ActionResult
	start := time.Now()
	err := c.reads.call(func(ctx context.Context, _ func()) (err error) {
		found, err = c.cache.transport.getResult(ctx, action.address)
		return err
	})
	c.reads.noteLookup(start)
	var envelope []byte
	if err == nil {
		envelope, err = c.reads.inlineOr(found.GetStdoutRaw(), found.GetStdoutDigest())
	}
	if err != nil {
		return cache.Result{}, c.noteMiss(err)
	}
	result, addresses, err := openEnvelope(key, envelope)
	if err != nil {
		return cache.Result{}, c.noteMiss(err)
	}
	for i, d := range result.Blobs {
		if c.isLost(d) && !c.store.Has(d) || c.remember(d, addresses[i]) != nil {
			return cache.Result{}, false
		}
	}
	if c.upload {
		c.filed.Store(key, digest.Of(result.Data))
	}
	return result, true
}

func (c *Client) isLost(d digest.Digest) bool {
	_, lost := c.lost.Load(d)
	return lost
}

// noteMiss warns of damage, and returns false.
func (c *Client) noteMiss(err error) bool {
	if errors.Is(err, errCorrupt) {
		c.warnOnce(c.cache.url.Host, fmt.Sprintf("the remote cache at %s sent damaged data, so the steps that it was for run here", c.cache.url))
	}
	return false
}

// Fetch downloads those of the blobs that the store lacks, and that a Lookup of this or an earlier cook named. What it
// cannot get stays missing from the store, and is no longer offered. Only the store's errors are returned.
func (c *Client) Fetch(blobs ...digest.Digest) error {
	var wanted []digest.Digest
	var downloads []*download
	for _, d := range blobs {
		if c.store.Has(d) || !c.Offers(d) {
			continue
		}
		a, _ := c.recall(d)
		wanted = append(wanted, d)
		// The store names it by its own BLAKE3, so even a wrong address cannot put other bytes under d.
		downloads = append(downloads, &download{a, func(r io.Reader) error { _, _, err := c.store.PutReader(r); return err }})
	}
	if len(downloads) == 0 {
		return nil
	}
	for i, err := range c.reads.fetch(downloads) {
		if local, ok := errors.AsType[localError](err); ok {
			return local.error
		}
		if err != nil || !c.store.Has(wanted[i]) {
			c.noteMiss(err)
			c.lost.Store(wanted[i], true)
		}
	}
	return nil
}

// Upload sends a result and its blobs to the cache in the background, if the settings allow it. The result must not
// change afterwards.
func (c *Client) Upload(key cache.Key, result cache.Result) {
	if !c.Caches() || !c.upload {
		return
	}
	// A result with a lost blob has been made again, and is sent again.
	sum := digest.Of(result.Data)
	if before, _ := c.filed.Swap(key, sum); before != sum || slices.ContainsFunc(result.Blobs, c.isLost) {
		c.uploads.add(func() { _ = c.send(key, result) }) // the line has warned, or the store has lost a blob
	}
}

func (c *Client) send(key cache.Key, result cache.Result) error {
	if !c.writes.alive() {
		return errCut
	}
	action, command, root := actionOf(key)
	blobs := []blob{action, command, root}
	filed := &repb.ActionResult{}
	var body wire.Writer
	wire.WriteList(&body, result.Blobs, (*wire.Writer).Digest)
	body.Int(len(result.Blobs))
	for i, d := range result.Blobs {
		b, err := c.blobOf(d, func(w io.Writer) error { return c.store.WriteTo(d, w) })
		if err != nil {
			return err
		}
		if c.isLost(d) {
			c.writes.damaged.Store(b.address, true)
		}
		b.write(&body)
		blobs = append(blobs, b)
		filed.OutputFiles = append(filed.OutputFiles, &repb.OutputFile{Path: strconv.Itoa(i), Digest: b.proto()})
	}
	body = append(body, result.Data...)
	seal := sealOf(key, body)
	if envelope := append(seal[:], body...); len(envelope) <= maxInline {
		filed.StdoutRaw = envelope
	} else {
		blobs = append(blobs, literal(envelope))
		filed.StdoutDigest = blobs[len(blobs)-1].proto()
	}
	if err := c.writes.send(blobs); err != nil {
		return err
	}
	return c.writes.call(func(ctx context.Context, _ func()) error {
		return c.cache.transport.putResult(ctx, action.address, filed)
	})
}
