package serve

import (
	"bytes"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/manifest"
)

// A site is a server with an output folder that the test writes.
type site struct {
	*testing.T
	*Server
	out    string
	forced int
}

func newSite(t *testing.T) *site {
	s := &site{T: t, out: t.TempDir()}
	s.Server = New(Options{Hosts: []string{"devbox"}, Origins: []string{"https://game.test/"}, Refresh: func(force bool) {
		if force {
			s.forced++
		}
	}})
	return s
}

func (s *site) write(path, text string) {
	if err := os.WriteFile(filepath.Join(s.out, path), []byte(text), 0o666); err != nil {
		s.Fatal(err)
	}
}

// publish lists some files. One whose text is another's path references it.
func (s *site) publish(level string, files map[string]string) {
	m := manifest.Manifest{Level: level, Profile: "default"}
	for _, path := range slices.Sorted(maps.Keys(files)) {
		f := manifest.File{Path: path, Asset: path, Size: int64(len(files[path])), Digest: digest.Of([]byte(files[path]))}
		if files[files[path]] != "" {
			f.Refs = []string{files[path]}
		}
		m.Files = append(m.Files, f)
		s.write(path, files[path])
	}
	var text bytes.Buffer
	if err := m.Write(&text); err != nil {
		s.Fatal(err)
	}
	_ = os.Remove(filepath.Join(s.out, manifest.Name))
	s.write(manifest.Name, text.String())
}

func (s *site) cooked(written ...string) {
	s.Cooked(Cook{Level: "production", Profile: "default", Out: s.out, Published: true, Written: written})
}

func (s *site) get(want int, target string, headers ...string) *httptest.ResponseRecorder {
	s.Helper()
	if strings.HasPrefix(target, "/") {
		target = "http://localhost:7878" + target
	}
	r, w := httptest.NewRequest(http.MethodGet, target, nil), httptest.NewRecorder()
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	if s.ServeHTTP(w, r); w.Code != want {
		s.Fatalf("%s gave %d, want %d: %s", target, w.Code, want, w.Body)
	}
	return w
}

func (s *site) equal(got, want string) {
	s.Helper()
	if got != want {
		s.Fatalf("got %q, want %q", got, want)
	}
}

func TestTagsRangesAndTypes(t *testing.T) {
	s := newSite(t)
	s.publish("production", map[string]string{"a.GLB": "0123456789", "100% ž#1.unknown": "<script>", "index.html": "<script>"})
	s.cooked()
	first := s.get(200, "/a.GLB")
	s.equal(first.Header().Get("Content-Type"), "model/gltf-binary")
	s.get(304, "/a.GLB", "If-None-Match", first.Header().Get("ETag"))
	s.equal(s.get(206, "/a.GLB", "Range", "bytes=2-4").Body.String(), "234")
	s.equal(s.get(200, "/100%25%20z%CC%8C%231.unknown").Header().Get("Content-Type"), "application/octet-stream")
	page := s.get(200, "/index.html").Header()
	s.equal(page.Get("Content-Security-Policy")+" "+page.Get("X-Content-Type-Options"), "sandbox nosniff")
	s.equal(s.get(200, "/_galley/models").Body.String(), `[{"path":"a.GLB","world":false}]`)
}

func TestOnlyListedBytesAreServed(t *testing.T) {
	s := newSite(t)
	s.publish("production", map[string]string{"a": "right", "secret": "boss"})
	s.write("stray", "mine")
	s.Cooked(Cook{Errors: []string{"broken"}})
	s.get(503, "/a")
	s.cooked()
	for _, path := range []string{"/stray", "/./a", "/x/../a", "/../BUILD", "/A", "/_galley/../a"} {
		s.get(404, path)
	}

	s.Cooked(Cook{Errors: []string{"over budget"}, Barred: func(f manifest.File) bool { return f.Path == "secret" }})
	s.get(404, "/secret")
	if strings.Contains(s.get(200, "/"+manifest.Name).Body.String(), "secret") {
		t.Fatal("the manifest names a barred file")
	}
	s.equal(s.get(200, "/a").Body.String(), "right")

	s.write("a", "wrong")
	if s.get(503, "/a"); s.forced == 0 {
		t.Fatal("no cook was asked to mend an altered file")
	}
	s.publish("development", map[string]string{"debug": "grid"})
	s.cooked()
	s.get(503, "/debug")
}

func TestHostsAndOrigins(t *testing.T) {
	s := newSite(t)
	for host, want := range map[string]int{
		"localhost": 200, "game.localhost:1": 200, "127.0.0.1:7878": 200, "[::1]:7878": 200, "DevBox:7878": 200,
		"other.test": 403, "localhost.other.test": 403, "notlocalhost": 403, "192.0.2.1": 403,
	} {
		s.get(want, "http://"+host+Prefix)
	}
	for origin, want := range map[string]int{"http://localhost:5173": 200, "https://game.test": 200, "https://other.test": 403, "null": 403} {
		allowed := s.get(want, Prefix, "Origin", origin).Header().Get("Access-Control-Allow-Origin")
		s.equal(allowed, map[int]string{200: origin}[want])
	}
}

func TestEachChangeIsToldOnceWhoeverMadeIt(t *testing.T) {
	s := newSite(t)
	s.publish("production", map[string]string{"world": "model", "model": "image", "image": "1", "other": "1"})
	s.cooked()
	listener := make(chan []byte, backlog)
	s.listeners[listener] = struct{}{}
	s.publish("production", map[string]string{"world": "model", "model": "image", "image": "2", "new": "1"})
	s.cooked("image")
	s.cooked()
	close(listener)
	var got string
	for text := range listener {
		got += string(text)
	}
	s.equal(got, `event: change
data: {"changed":["image"],"removed":[],"affected":["image","model","world"]}

event: change
data: {"changed":["new"],"removed":["other"],"affected":["new"]}

`)
}
