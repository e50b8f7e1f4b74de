// Package remote shares results through a cache server and runs programs on a build farm, by the Remote Execution
// API v2 or by Bazel's HTTP layout.
//
// A server can cost time but never gives wrong bytes or fails a cook. Everything that it sends is checked. After a
// fault that retries do not cure there is one warning, and from then on every call says at once to work locally.
package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	repb "github.com/bazelbuild/remote-apis/build/bazel/remote/execution/v2"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/internal/digest"
)

// A Client serves one cook. It is safe for many goroutines, and connects on first use.
type Client struct {
	store *cache.Store
	warn  func(string)
	cache *server // nil without a cache
	farm  *server // nil without a farm

	reads, writes, runs *line
	upload              bool
	uploads             queue

	platform *repb.Platform
	jobs     chan struct{}

	warned sync.Map // of topics
	filed  sync.Map // of cache.Key: the digest of the data that the cache has or is getting
	lost   sync.Map // of digest.Digest: blobs that the cache could not deliver
}

// New checks the settings, and returns a Client that keeps what it downloads in store. It ends with ctx.
func New(ctx context.Context, settings Settings, store *cache.Store, warn func(message string)) (*Client, error) {
	settings.Timeout = cmp.Or(settings.Timeout, DefaultTimeout)
	if settings.Jobs < 0 || settings.Timeout < 0 {
		return nil, errors.New("--remote-jobs and --remote-timeout cannot be negative")
	}
	if settings.Upload && settings.Cache == "" {
		return nil, errors.New("--remote-upload needs --remote-cache")
	}
	c := &Client{store: store, warn: warn, upload: settings.Upload, jobs: make(chan struct{}, cmp.Or(settings.Jobs, DefaultJobs))}
	var err error
	if c.platform, err = parsePlatform(settings.Platform); err != nil {
		return nil, err
	}
	if settings.Cache != "" {
		if c.cache, err = newServer(&settings, "--remote-cache", settings.Cache); err != nil {
			return nil, err
		}
		c.reads = c.newLine(ctx, c.cache, "the remote cache at %s failed, so this cook goes on without it: %s")
		c.writes = c.newLine(c.reads.ctx, c.cache, "the remote cache at %s took no more uploads: %s")
	}
	if settings.Exec != "" {
		if c.farm, err = newServer(&settings, "--remote-exec", settings.Exec); err != nil {
			return nil, err
		} else if c.farm.isHTTP() {
			return nil, errors.New("--remote-exec must be a grpc:// or grpcs:// URL")
		}
		c.runs = c.newLine(ctx, c.farm, "the build farm at %s failed, so this cook goes on without it: %s")
	}
	return c, nil
}

func parsePlatform(properties []string) (*repb.Platform, error) {
	platform := &repb.Platform{}
	for _, property := range properties {
		name, value, ok := strings.Cut(property, "=")
		if !ok || name == "" {
			return nil, fmt.Errorf("--remote-platform %q is not of the form name=value", property)
		}
		platform.Properties = append(platform.Properties, &repb.Platform_Property{Name: name, Value: value})
	}
	slices.SortFunc(platform.Properties, func(a, b *repb.Platform_Property) int {
		return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Value, b.Value))
	})
	return platform, nil
}

func (c *Client) warnOnce(topic, message string) {
	if _, said := c.warned.LoadOrStore(topic, true); !said {
		c.warn(message)
	}
}

// Caches reports whether there is a cache to ask. A nil Client has none.
func (c *Client) Caches() bool { return c != nil && c.reads.alive() }

// Executes reports whether there is a farm to ask. A nil Client has none.
func (c *Client) Executes() bool { return c != nil && c.runs.alive() }

// Offers reports whether Fetch is worth trying for a blob.
func (c *Client) Offers(d digest.Digest) bool {
	if !c.Caches() {
		return false
	}
	_, known := c.recall(d)
	return known && !c.isLost(d)
}

// Close waits for the uploads, and disconnects.
func (c *Client) Close() {
	c.uploads.wait()
	for _, l := range []*line{c.reads, c.writes, c.runs} {
		if l != nil {
			l.cut()
			l.transport.close()
		}
	}
}
