package serve

import (
	"bytes"
	"fmt"
	"net/http"
	"time"
)

const (
	// backlog is how many events a listener may fall behind before it is cut off, which makes it connect again.
	backlog = 256
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat = 20 * time.Second
)

type changeEvent struct {
	Changed  []string `json:"changed"`
	Removed  []string `json:"removed"`
	Affected []string `json:"affected"`
}

type statusEvent struct {
	OK       bool     `json:"ok"`
	Level    string   `json:"level"`
	Profile  string   `json:"profile"`
	Errors   []string `json:"errors"`
	Warnings []string `json:"warnings"`
}

func event[T any](name string, data T) []byte {
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", name, marshal(data))
}

func (s *Server) announce(r *release, changed, removed []string) {
	if len(changed)+len(removed) == 0 {
		return
	}
	text := event("change", changeEvent{changed, removed, r.affected(changed, removed)})
	s.lock.Lock()
	defer s.lock.Unlock()
	s.broadcast(text)
}

func (s *Server) setStatus(cook Cook) {
	text := event("status", statusEvent{len(cook.Errors) == 0, cook.Level, cook.Profile, cook.Errors, cook.Warnings})
	s.lock.Lock()
	defer s.lock.Unlock()
	if !bytes.Equal(text, s.status) {
		s.status = text
		s.broadcast(text)
	}
}

// broadcast is called with the lock held.
func (s *Server) broadcast(text []byte) {
	for listener := range s.listeners {
		select {
		case listener <- text:
		default:
			delete(s.listeners, listener)
			close(listener)
		}
	}
}

func (s *Server) serveEvents(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "text/event-stream")
	if r.Method == http.MethodHead {
		return
	}
	listener := make(chan []byte, backlog)
	s.lock.Lock()
	s.listeners[listener] = struct{}{}
	text := append([]byte("retry: 500\n\n"), s.status...)
	s.lock.Unlock()
	defer func() {
		s.lock.Lock()
		defer s.lock.Unlock()
		delete(s.listeners, listener)
	}()
	for text != nil {
		if _, err := w.Write(text); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case text = <-listener:
		case <-time.After(heartbeat):
			text = []byte(":\n\n")
		case <-r.Context().Done():
			return
		}
	}
}
