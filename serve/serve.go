// Package serve gives a running game the cooked files over HTTP, tells it what changes, and shows models in a viewer.
//
// It promises to serve only what the manifest of its own level and profile lists, with the bytes that it lists, and
// only after the saves that came before the request have been cooked. It knows no engine: it is told of each cook.
package serve

import (
	"embed"
	"io/fs"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Prefix is where the server's own pages are.
const Prefix = "/_galley/"

//go:embed viewer
var viewer embed.FS

// Options describe a Server.
type Options struct {
	// Refresh returns once all that has been saved is cooked, and Cooked has been told. With force it cooks in any case.
	Refresh func(force bool)
	// Hosts are names that the server answers to, besides localhost and its own address.
	Hosts []string
	// Origins are those whose pages may read from it, besides pages on this machine.
	Origins []string
}

// A Server is an http.Handler.
type Server struct {
	options Options

	lock      sync.Mutex
	release   *release // nil until a cook has published
	status    []byte   // the last status event
	listeners map[chan []byte]struct{}
	verified  sync.Map // by path, a proof
}

// New returns a server that has nothing to serve until Cooked is called.
func New(options Options) *Server {
	return &Server{options: options, listeners: map[chan []byte]struct{}{}}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := w.Header()
	header.Set("X-Content-Type-Options", "nosniff")
	header.Set("Content-Security-Policy", "sandbox") // a cooked page or SVG runs no script, and has no origin
	header.Set("Cross-Origin-Resource-Policy", "same-site")
	header.Set("Cache-Control", "no-cache")
	header.Set("Vary", "Origin")
	if !s.knowsHost(r) {
		http.Error(w, "galley serve does not answer to this host name; add it with --allow-host", http.StatusForbidden)
		return
	}
	if origin := r.Header.Get("Origin"); origin != "" && origin != "http://"+r.Host {
		if !s.knowsOrigin(origin) {
			http.Error(w, "galley serve does not answer pages from this origin; add it with --allow-origin", http.StatusForbidden)
			return
		}
		header.Set("Access-Control-Allow-Origin", origin)
		header.Set("Access-Control-Allow-Headers", "Range, If-Range, If-None-Match, Cache-Control, Last-Event-ID")
		header.Set("Access-Control-Expose-Headers", "ETag, Content-Range, Accept-Ranges")
	}
	switch page, own := strings.CutPrefix(r.URL.Path, Prefix); {
	case r.Method == http.MethodOptions:
		w.WriteHeader(http.StatusNoContent)
	case r.Method != http.MethodGet && r.Method != http.MethodHead:
		header.Set("Allow", "GET, HEAD, OPTIONS")
		http.Error(w, "galley serve only reads", http.StatusMethodNotAllowed)
	case r.URL.Path == "/" || r.URL.Path+"/" == Prefix:
		http.Redirect(w, r, Prefix, http.StatusFound)
	case !own:
		s.serveFile(w, r, strings.TrimPrefix(r.URL.Path, "/"))
	case page == "events":
		s.serveEvents(w, r)
	case page == "models":
		s.serveModels(w)
	default:
		servePage(w, r, page)
	}
}

func servePage(w http.ResponseWriter, r *http.Request, page string) {
	if page == "" {
		page = "index.html"
	}
	content, err := fs.ReadFile(viewer, "viewer/"+page)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Content-Security-Policy", "default-src 'self'; connect-src 'self' data:; base-uri 'none'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", mediaType(page))
	_, _ = w.Write(content)
}

// knowsHost keeps out a page whose own host name has been pointed at this machine.
func (s *Server) knowsHost(r *http.Request) bool {
	name := (&url.URL{Host: r.Host}).Hostname()
	if own, ok := r.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr); ok && own.IP.Equal(net.ParseIP(name)) {
		return true
	}
	return isLocal(name) || slices.ContainsFunc(s.options.Hosts, func(host string) bool { return strings.EqualFold(host, name) })
}

func (s *Server) knowsOrigin(origin string) bool {
	parsed, err := url.Parse(origin)
	return err == nil && isLocal(parsed.Hostname()) ||
		slices.ContainsFunc(s.options.Origins, func(known string) bool { return strings.EqualFold(strings.TrimSuffix(known, "/"), origin) })
}

func isLocal(name string) bool {
	address, err := netip.ParseAddr(name)
	return err == nil && address.IsLoopback() || strings.HasSuffix("."+strings.ToLower(name), ".localhost")
}

func marshal[T any](value T) []byte {
	text, _ := json.Marshal(value, jsontext.AllowInvalidUTF8(true)) // strings and booleans cannot fail
	return text
}
