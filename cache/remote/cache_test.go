package remote

import (
	"bytes"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/galley/galley/cache"
	"github.com/galley/galley/cache/remote/remotetest"
	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/testenv"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, program string) (server *remotetest.Server, dir string) {
	testenv.Program(t, program)
	dir = t.TempDir()
	server, err := remotetest.Start(program, dir)
	must(t, err)
	t.Cleanup(server.Kill)
	return server, dir
}

func proxy(t *testing.T, server *remotetest.Server, faults remotetest.Faults) string {
	front, err := server.Proxy(faults)
	must(t, err)
	t.Cleanup(front.Kill)
	return front.URL()
}

// A machine is a client with an empty store.
type machine struct {
	*Client
	mu       sync.Mutex
	warnings []string
}

func newMachine(t *testing.T, settings Settings) *machine {
	m, store := &machine{}, cache.Open(t.TempDir())
	var err error
	m.Client, err = New(t.Context(), settings, store, func(message string) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.warnings = append(m.warnings, message)
	})
	must(t, err)
	t.Cleanup(func() { m.Close(); store.Close() })
	return m
}

func (m *machine) requireWarning(t *testing.T, want string) {
	t.Helper()
	if want == "" && len(m.warnings) > 0 || want != "" && (len(m.warnings) != 1 || !strings.Contains(m.warnings[0], want)) {
		t.Errorf("the warnings are %q; want %q", m.warnings, want)
	}
}

func keyOf(n int) cache.Key { return cache.Key(digest.Of(fmt.Append(nil, n))) }

func content(seed, size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8(keyOf(seed)).Read(data)
	return data
}

func (m *machine) cook(t *testing.T, n int, data []byte, blobs ...[]byte) {
	result := cache.Result{Data: data}
	for _, b := range blobs {
		must(t, m.store.Put(digest.Of(b), b))
		result.Blobs = append(result.Blobs, digest.Of(b))
	}
	m.Upload(keyOf(n), result)
}

func forCaches(t *testing.T, test func(*testing.T, *remotetest.Server)) {
	for _, program := range []string{remotetest.BuildBox, remotetest.Nginx} {
		t.Run(program, func(t *testing.T) {
			server, _ := start(t, program)
			test(t, server)
		})
	}
}

func TestResultsTravelBetweenMachines(t *testing.T) {
	forCaches(t, func(t *testing.T, server *remotetest.Server) {
		const steps = 300
		dataOf := func(n int) []byte { return content(-n, []int{maxInline + 1, 0, 100}[min(n, 2)]) }
		blobsOf := func(n int) [][]byte {
			return [][]byte{content(n, []int{5 << 20, maxBatch - 128, 0, 20000}[min(n, 3)]), []byte("shared")}
		}
		ci, reader := newMachine(t, Settings{Cache: server.URL(), Upload: true}), newMachine(t, Settings{Cache: server.URL()})
		for n := range steps {
			ci.cook(t, n, dataOf(n), blobsOf(n)...)
		}
		reader.cook(t, steps, nil)
		ci.Close()
		reader.uploads.wait()
		ci.requireWarning(t, "")

		var all sync.WaitGroup
		for n := range steps {
			all.Go(func() {
				result, ok := reader.Lookup(keyOf(n))
				if !ok || !bytes.Equal(result.Data, dataOf(n)) || reader.store.Has(result.Blobs[0]) {
					t.Errorf("step %d: found %v, or with the wrong data, or its blob was fetched unasked", n, ok)
					return
				}
				err := reader.Fetch(result.Blobs...)
				for i, want := range blobsOf(n) {
					if got, lost := reader.store.Get(result.Blobs[i]); err != nil || lost != nil || !bytes.Equal(got, want) {
						t.Errorf("step %d, blob %d: %v, %v", n, i, err, lost)
					}
				}
			})
		}
		all.Wait()
		if _, ok := reader.Lookup(keyOf(steps)); ok {
			t.Error("a reader wrote to the cache")
		}
		reader.requireWarning(t, "")
	})
}

func TestCorruptDownloadsAreMisses(t *testing.T) {
	forCaches(t, func(t *testing.T, server *remotetest.Server) {
		mark := []byte("the proxy looks for this")
		ci := newMachine(t, Settings{Cache: server.URL(), Upload: true})
		ci.cook(t, 0, nil, mark)
		ci.cook(t, 1, nil, bytes.Repeat(mark, 100000))
		ci.cook(t, 2, mark)
		ci.cook(t, 3, nil, []byte("sound"))
		ci.Close()
		m := newMachine(t, Settings{Cache: proxy(t, server, remotetest.Faults{Corrupt: mark})})
		for n := range 4 {
			result, _ := m.Lookup(keyOf(n))
			must(t, m.Fetch(result.Blobs...))
			if _, hit := m.Lookup(keyOf(n)); hit != (n == 3) || slices.ContainsFunc(result.Blobs, m.store.Has) != hit {
				t.Errorf("step %d: hit is %v", n, hit)
			}
		}
		m.requireWarning(t, "damaged data")
	})
}

func TestEvictedBlobIsAMissUntilItIsUploadedAgain(t *testing.T) {
	server, dir := start(t, remotetest.Nginx)
	data := content(0, 50000)
	for range 2 {
		ci, m := newMachine(t, Settings{Cache: server.URL(), Upload: true}), newMachine(t, Settings{Cache: server.URL()})
		ci.cook(t, 0, nil, data)
		ci.Close()
		_, before := m.Lookup(keyOf(0))
		must(t, os.Remove(filepath.Join(dir, "data", "cas", addressOf(data).hash())))
		must(t, m.Fetch(digest.Of(data)))
		if _, after := m.Lookup(keyOf(0)); !before || after || !m.Caches() {
			t.Errorf("a hit before: %v, after: %v", before, after)
		}
		m.requireWarning(t, "")
	}
}

func TestAbsentServerCostsOneWarning(t *testing.T) {
	forCaches(t, func(t *testing.T, server *remotetest.Server) {
		silent := newMachine(t, Settings{Cache: proxy(t, server, remotetest.Faults{Delay: time.Hour}), Upload: true, Timeout: 100 * time.Millisecond})
		dead := newMachine(t, Settings{Cache: server.URL(), Upload: true})
		for _, m := range []*machine{silent, dead} {
			var all sync.WaitGroup
			for n := range 100 {
				m.cook(t, n, nil, content(n, 100))
				all.Go(func() { m.Lookup(keyOf(n)) })
			}
			all.Wait()
			m.Close()
			m.requireWarning(t, "the remote cache at "+server.Scheme)
			server.Kill()
		}
	})
}

func TestTLSHeadersRetriesAndSecrets(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("Authorization") != "Bearer right":
			w.WriteHeader(http.StatusUnauthorized)
		case requests.Add(1) < attempts:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			w.WriteHeader(http.StatusNotFound)
		}
	}))
	defer server.Close()
	ca := filepath.Join(t.TempDir(), "ca.pem")
	must(t, os.WriteFile(ca, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}), 0o666))
	withPassword := strings.Replace(server.URL, "://", "://user:hunter2@", 1) + "?token=hunter2"
	for want, settings := range map[string]Settings{
		"":            {Cache: server.URL, CA: ca, Headers: []string{"Authorization: Bearer right"}},
		"401":         {Cache: withPassword, CA: ca, Headers: []string{"x-key=hunter2"}},
		"certificate": {Cache: withPassword},
	} {
		m := newMachine(t, settings)
		m.Lookup(keyOf(0))
		if m.requireWarning(t, want); strings.Contains(fmt.Sprint(m.warnings), "hunter2") {
			t.Errorf("a secret is in %q", m.warnings)
		}
	}
	if requests.Load() != attempts {
		t.Errorf("%d requests were made", requests.Load())
	}
}

func TestBadSettings(t *testing.T) {
	for want, settings := range map[string]Settings{
		"must be a URL":        {Cache: "user:hunter2@cache"},
		"as %2F":               {Cache: "https://ci:/hunter2@cache"},
		"an @ after":           {Cache: "https://hunter2?x@cache"},
		"line of its own":      {Cache: "https://cache/galley # ours"},
		"takes no path":        {Cache: "grpc://cache/main"},
		"grpc:// or grpcs://":  {Exec: "http://farm"},
		"needs --remote-cache": {Upload: true},
		"header 1":             {Cache: "http://cache", Headers: []string{"hunter2"}},
		"does not use TLS":     {Cache: "grpc://cache", CA: "ca.pem"},
		"go together":          {Cache: "grpcs://cache", Key: "key.pem"},
		"name=value":           {Exec: "grpc://farm", Platform: []string{"linux"}},
	} {
		if _, err := New(t.Context(), settings, nil, nil); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("got %v; want an error with %q", err, want)
		}
	}
}
