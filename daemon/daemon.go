// Package daemon lets a resident process run a command in the place of the one that was started.
//
// The command gets the client's arguments, folder, environment and umask, and the client gets its output and status,
// so the result is what the client would have had alone. Whenever that cannot be promised, as when the daemon is
// another binary, busy, stuck or dead, the client is told to do the work itself. There is one daemon for a checkout
// and a user, and no other user can reach it.
package daemon

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/galley/galley/internal/digest"
	"github.com/galley/galley/internal/stamp"
	"github.com/galley/galley/internal/wire"
)

// A Status describes a running daemon.
type Status struct {
	PID     int    `json:"pid"`
	Root    string `json:"root"`
	Version string `json:"version"`
	Cooks   int    `json:"cooks"`
	// Sweeping says why each cook looks at every file, if it has to.
	Sweeping string `json:"sweeping,omitempty"`
	// Usable says that it would cook for the process that asked.
	Usable bool `json:"usable"`
}

// A frame is a kind, a 32-bit length and a body. The first two kinds must keep their meaning, so that any version can
// ask after and stop any other.
const (
	askStatus = 's' // an identity; answered by a Status as JSON
	askStop   = 'q' // answered by hanging up, once all is released
	askRun    = 'r' // an identity and a command; answered by accepted, or by hanging up

	accepted = 'a'
	toStdout = '1'
	toStderr = '2'
	exited   = 'x'

	maxFrame = 16 << 20
)

// A link is one connection. Frames may be sent from several goroutines.
type link struct {
	*net.UnixConn
	reader  *bufio.Reader
	sending sync.Mutex
}

func newLink(conn *net.UnixConn) *link { return &link{UnixConn: conn, reader: bufio.NewReader(conn)} }

func (l *link) send(kind byte, body []byte) error {
	l.sending.Lock()
	defer l.sending.Unlock()
	_, err := l.Write(append(binary.LittleEndian.AppendUint32([]byte{kind}, uint32(len(body))), body...))
	return err
}

func (l *link) receive() (kind byte, body []byte, err error) {
	var head [5]byte
	if _, err := io.ReadFull(l.reader, head[:]); err != nil {
		return 0, nil, err
	}
	size := binary.LittleEndian.Uint32(head[1:])
	if size > maxFrame {
		return 0, nil, fmt.Errorf("a message of %d bytes is too long", size)
	}
	body = make([]byte, size)
	_, err = io.ReadFull(l.reader, body)
	return head[0], body, err
}

// socketOf returns where a checkout's daemon listens. That is outside the checkout, whose path may be too long for a
// socket, and which people copy and clean.
func socketOf(root string) (*net.UnixAddr, error) {
	real, err := filepath.EvalSymlinks(root)
	if err != nil {
		return nil, err
	}
	return &net.UnixAddr{Net: "unix", Name: filepath.Join(socketFolder(), digest.Of([]byte(real)).String()[:24])}, nil
}

func dial(root string) (*link, error) {
	socket, err := socketOf(root)
	if err == nil {
		_, err = os.Lstat(socket.Name)
	}
	if err == nil {
		err = checkPrivate(socketFolder())
	}
	if err != nil {
		return nil, err
	}
	conn, err := net.DialUnix("unix", nil, socket)
	if err != nil {
		return nil, err
	}
	return newLink(conn), nil
}

// identity covers what a daemon cannot take over from a client: the binary, the group, and the variables that Go reads
// only once.
func identity() []byte {
	program, _ := os.Executable()
	info, _ := stamp.Of(program)
	fixed := slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(variable), "=")
		return !slices.Contains([]string{"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE", "SSL_CERT_DIR", "GODEBUG", "GOMEMLIMIT"}, name)
	})
	slices.Sort(fixed)
	var w wire.Writer
	w.Uint(uint64(info.Stamp))
	w.Uint(uint64(os.Getegid()))
	w.Strings(fixed)
	return w
}
