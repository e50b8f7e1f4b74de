package daemon

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"net"
	"os"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/gofrs/flock"

	"github.com/galley/galley/internal/wire"
)

// logEnding names, after the socket, the file that keeps what a daemon printed if it crashes.
const logEnding = ".log"

// Options describe a daemon.
type Options struct {
	Root    string
	Version string
	// Idle is how long it stays without a command.
	Idle time.Duration
	// Run runs a command and returns its exit status. Calls do not overlap. For the length of one, the process has the
	// client's folder, environment and umask.
	Run func(context.Context, Command) int
	// Doubt returns why each cook has to look at every file, or nil.
	Doubt func() error
}

type server struct {
	Options
	identity []byte
	stop     context.CancelFunc
	ended    chan struct{}

	busy     sync.Mutex
	cooks    atomic.Int64
	lastUsed time.Time // guarded by busy, as is untidy
	untidy   bool      // a long command has left garbage
}

// Serve is the daemon of a project until ctx ends, it is stopped or idle, or the project or the socket has gone.
func Serve(ctx context.Context, options Options) error {
	socket, err := socketOf(options.Root)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	s := &server{Options: options, identity: identity(), stop: stop, ended: make(chan struct{}), lastUsed: time.Now()}
	listener, err := listen(options.Root, socket)
	if err != nil {
		return err
	}
	defer close(s.ended)
	go func() {
		defer stop()
		for conn, err := listener.AcceptUnix(); err == nil; conn, err = listener.AcceptUnix() {
			go s.answer(ctx, newLink(conn))
		}
	}()
	own, err := os.Lstat(socket.Name)
	reachable := func() bool {
		now, err := os.Lstat(socket.Name)
		return err == nil && os.SameFile(own, now)
	}
	for ticks := time.Tick(min(options.Idle, time.Second)); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-ticks:
			if _, err := os.Stat(options.Root); err != nil || !reachable() || s.rest() {
				stop()
			}
		}
	}
	if listener.SetUnlinkOnClose(reachable()); reachable() {
		_ = os.Remove(socket.Name + logEnding)
	}
	err = errors.Join(err, listener.Close())
	s.busy.Lock() // for good
	return err
}

func makeSocketFolder() error {
	if err := os.Mkdir(socketFolder(), 0o700); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return checkPrivate(socketFolder())
}

// listen takes the socket, from a dead daemon if need be.
func listen(root string, socket *net.UnixAddr) (*net.UnixListener, error) {
	lock := flock.New(socketFolder() + "/lock")
	if err := makeSocketFolder(); err != nil {
		return nil, err
	} else if err := lock.Lock(); err != nil {
		return nil, err
	}
	defer lock.Close()
	if other, err := dial(root); err == nil {
		return nil, errors.Join(errors.New("a daemon is already running for this project"), other.Close())
	}
	_ = os.Remove(socket.Name) // if it stays, listening says so
	return net.ListenUnix("unix", socket)
}

// rest gives memory back between commands, and reports whether the daemon has been idle long enough to go.
func (s *server) rest() bool {
	if !s.busy.TryLock() {
		return false
	}
	defer s.busy.Unlock()
	if s.untidy {
		s.untidy = false
		go debug.FreeOSMemory()
	}
	return time.Since(s.lastUsed) >= s.Idle
}

func (s *server) answer(ctx context.Context, l *link) {
	defer l.Close()
	switch kind, body, err := l.receive(); {
	case err != nil:
	case kind == askStop:
		s.stop()
		<-s.ended
	case kind == askStatus:
		status := Status{PID: os.Getpid(), Root: s.Root, Version: s.Version, Cooks: int(s.cooks.Load()), Usable: bytes.Equal(body, s.identity)}
		if err := s.Doubt(); err != nil {
			status.Sweeping = err.Error()
		}
		text, _ := json.Marshal(status, jsontext.AllowInvalidUTF8(true)) // plain fields cannot fail
		_ = l.send(askStatus, text)
	case kind == askRun:
		// Once the daemon is on its way out, the client is to finish the work and not take it for interrupted.
		defer context.AfterFunc(ctx, func() { _ = l.Close() })()
		if status, ok := s.run(l, wire.NewReader(body)); ok {
			var w wire.Writer
			w.Int(status)
			_ = l.send(exited, w)
		}
	}
}

// run refuses a second client, which then waits for the checkout as it would with no daemon.
func (s *server) run(l *link, r *wire.Reader) (status int, ok bool) {
	if !bytes.Equal(r.Bytes(), s.identity) || !s.busy.TryLock() {
		return 0, false
	}
	defer s.busy.Unlock()
	command := Command{Args: r.Strings(), Columns: r.Int(), Stdout: stream{l, toStdout}, Stderr: stream{l, toStderr}}
	folder, environment, mask := r.String(), r.Strings(), r.Int()
	if r.Err() != nil || os.Chdir(folder) != nil {
		return 0, false
	}
	defer os.Chdir(socketFolder()) //nolint:errcheck // it only lets go of the client's folder
	defer swapUmask(swapUmask(mask))
	if !slices.Equal(environment, os.Environ()) {
		os.Clearenv()
		for _, variable := range environment {
			if name, value, _ := strings.Cut(variable, "="); name != "" && os.Setenv(name, value) != nil {
				return 0, false
			}
		}
	}
	if l.send(accepted, nil) != nil {
		return 0, false
	}
	ctx, interrupt := context.WithCancel(context.Background())
	defer interrupt()
	go func() {
		_, _, _ = l.receive() // a client says no more, so this is its interrupt or its end
		interrupt()
	}()
	began := time.Now()
	status = s.Run(ctx, command)
	s.cooks.Add(1)
	s.lastUsed, s.untidy = time.Now(), s.untidy || time.Since(began) > 200*time.Millisecond
	return status, true
}

// A stream is a client's standard output or error.
type stream struct {
	link *link
	kind byte
}

func (s stream) Write(text []byte) (n int, err error) {
	for piece := range slices.Chunk(text, 64<<10) {
		if err := s.link.send(s.kind, piece); err != nil {
			return n, err
		}
		n += len(piece)
	}
	return n, nil
}
