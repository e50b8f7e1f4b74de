package daemon

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/galley/galley/internal/wire"
)

// answerTime is how long a daemon may take to accept a command before it is taken to be stuck.
const answerTime = 2 * time.Second

// A Command is one run of the program.
type Command struct {
	Args           []string // without the program's name
	Stdout, Stderr io.Writer
	// Columns is the width of the terminal that Stderr is, or 0 if it is none.
	Columns int
}

// ErrUnavailable means that no daemon finished the command, and that nothing was written to Stdout.
var ErrUnavailable = errors.New("no daemon is running for this project")

// Forward has the daemon of a project run a command, and returns its exit status. Cancelling ctx interrupts it.
func Forward(ctx context.Context, root string, command Command) (int, error) {
	l, err := dial(root)
	if err != nil {
		return 0, ErrUnavailable
	}
	defer l.Close()
	folder, err := os.Getwd()
	mask := swapUmask(0o077)
	swapUmask(mask)
	var w wire.Writer
	w.Bytes(identity())
	w.Strings(command.Args)
	w.Int(command.Columns)
	w.String(folder)
	w.Strings(os.Environ())
	w.Int(mask)
	if errors.Join(err, l.SetDeadline(time.Now().Add(answerTime)), l.send(askRun, w)) != nil {
		return 0, ErrUnavailable
	}
	if kind, _, err := l.receive(); kind != accepted || errors.Join(err, l.SetDeadline(time.Time{})) != nil {
		return 0, ErrUnavailable
	}
	defer context.AfterFunc(ctx, func() { _ = l.CloseWrite() })()
	return relay(l, command)
}

// relay holds back the result, and whatever follows it, until the command has ended, so it is never printed twice.
func relay(l *link, command Command) (int, error) {
	type piece struct {
		kind byte
		text []byte
	}
	var held []piece
	for {
		kind, body, err := l.receive()
		switch {
		case err != nil:
			return 0, ErrUnavailable
		case kind == toStderr && held == nil:
			_, _ = command.Stderr.Write(body)
		case kind != exited:
			held = append(held, piece{kind, body})
		default:
			for _, p := range held {
				if p.kind == toStderr {
					_, _ = command.Stderr.Write(p.text)
				} else if err == nil {
					_, err = command.Stdout.Write(p.text)
				}
			}
			return wire.NewReader(body).Int(), err
		}
	}
}

// Ask returns the status of a project's daemon, or ErrUnavailable.
func Ask(root string) (status Status, err error) {
	l, err := dial(root)
	if err != nil {
		return status, ErrUnavailable
	}
	defer l.Close()
	err = errors.Join(l.SetDeadline(time.Now().Add(5*answerTime)), l.send(askStatus, identity()))
	_, body, unanswered := l.receive()
	if errors.Is(unanswered, os.ErrDeadlineExceeded) {
		return status, errors.New("the daemon does not answer\n  help: end its process; cooks do without it meanwhile")
	} else if err != nil || unanswered != nil {
		return status, ErrUnavailable // it was on its way out
	}
	return status, json.Unmarshal(body, &status)
}

// Stop ends a project's daemon and waits for it, or returns ErrUnavailable. A client that it was working for carries
// on alone.
func Stop(root string) error {
	l, err := dial(root)
	if err != nil {
		return ErrUnavailable
	}
	defer l.Close()
	if errors.Join(l.SetDeadline(time.Now().Add(time.Minute)), l.send(askStop, nil)) != nil {
		return ErrUnavailable
	}
	if _, _, err := l.receive(); errors.Is(err, os.ErrDeadlineExceeded) {
		return errors.New("the daemon does not stop\n  help: end its process")
	}
	return nil
}

// Start makes sure that a project has a daemon that this process can use. If need be, it runs this program in the
// background with args, which must lead to Serve.
func Start(ctx context.Context, root string, args []string) (Status, error) {
	if status, err := Ask(root); status.Usable || err != nil && !errors.Is(err, ErrUnavailable) {
		return status, err
	}
	if err := Stop(root); err != nil && !errors.Is(err, ErrUnavailable) {
		return Status{}, err
	}
	program, err := os.Executable()
	socket, unknown := socketOf(root)
	if err := errors.Join(err, unknown, makeSocketFolder()); err != nil {
		return Status{}, err
	}
	log, err := os.Create(socket.Name + logEnding)
	if err != nil {
		return Status{}, err
	}
	defer log.Close()
	child := exec.Command(program, args...)
	child.Dir, child.Stderr, child.SysProcAttr = socketFolder(), log, detached()
	if err := child.Start(); err != nil {
		return Status{}, err
	}
	ended := make(chan error, 1)
	go func() { ended <- child.Wait() }()
	for over := false; ; {
		if status, err := Ask(root); err == nil { // which may be that of another Start
			return status, nil
		} else if over {
			said, _ := os.ReadFile(log.Name())
			return status, fmt.Errorf("the daemon did not start: %s", strings.TrimPrefix(strings.TrimSpace(string(said)), "error: "))
		}
		select {
		case <-ctx.Done():
			return Status{}, errors.Join(ctx.Err(), child.Process.Kill())
		case <-ended:
			over = true
		case <-time.After(2 * time.Millisecond):
		}
	}
}
