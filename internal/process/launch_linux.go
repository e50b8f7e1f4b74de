package process

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"
)

// A launcher starts the programs of one workspace. Its pipes and threads serve all of them.
type launcher struct {
	open   bool
	null   int
	output [2]int
	// Programs inherit the reading end of lifeline, and only Galley has the other. When that closes, however Galley
	// ends, the kernel sends SIGKILL to the process group that owns the reading end.
	lifeline [2]int
	threads  map[string]thread // by the programs that their rules were made for
	buffer   []byte
}

// makeRoom gives Go more processors than there are. A thread that starts a program keeps its own until the program has
// been loaded, which for a quick one is half the time, and nothing else of Galley could run meanwhile.
var makeRoom = sync.OnceFunc(func() { runtime.GOMAXPROCS(2 * runtime.GOMAXPROCS(0)) })

// launchers counts those that were set up. A cook of one program at a time has nothing else to run.
var launchers atomic.Int32

func (l *launcher) setUp() (err error) {
	if launchers.Add(1) > 1 {
		makeRoom()
	}
	if l.null, err = unix.Open(os.DevNull, unix.O_RDONLY|unix.O_CLOEXEC, 0); err != nil {
		return err
	}
	l.open, l.output, l.lifeline = true, [2]int{-1, -1}, [2]int{-1, -1}
	l.threads, l.buffer = map[string]thread{}, make([]byte, 16<<10)
	if err := errors.Join(unix.Pipe2(l.output[:], unix.O_CLOEXEC), unix.Pipe2(l.lifeline[:], unix.O_CLOEXEC)); err != nil {
		return err
	}
	_, signalErr := unix.FcntlInt(uintptr(l.lifeline[0]), unix.F_SETSIG, int(unix.SIGKILL))
	_, asyncErr := unix.FcntlInt(uintptr(l.lifeline[0]), unix.F_SETFL, unix.O_ASYNC)
	return errors.Join(signalErr, asyncErr, unix.SetNonblock(l.output[0], true))
}

func (l *launcher) close() {
	if !l.open {
		return
	}
	l.open = false
	for _, t := range l.threads {
		close(t)
	}
	for _, fd := range []int{l.null, l.output[0], l.output[1], l.lifeline[0], l.lifeline[1]} {
		unix.Close(fd)
	}
}

func (l *launcher) threadFor(c *command) (thread, error) {
	var key strings.Builder
	key.WriteString(os.Getenv(readableVariable))
	for _, program := range c.programs {
		target, _ := os.Readlink(program) // it may lead elsewhere by the next run
		key.WriteString(program + "\x00" + target + "\x00")
	}
	if t, ok := l.threads[key.String()]; ok {
		return t, nil
	}
	var a *access
	if c.confine != nil && Sandboxed() {
		a = c.confine()
	}
	t, err := newThread(a)
	if err == nil {
		l.threads[key.String()] = t
	}
	return t, err
}

func (l *launcher) run(ctx context.Context, c *command, log *Log) (end ending, err error) {
	if !l.open {
		if err := l.setUp(); err != nil {
			return end, err
		}
	}
	t, err := l.threadFor(c)
	if err != nil {
		return end, err
	}
	done := make(chan struct{})
	t <- func() {
		defer close(done)
		end, err = l.supervise(ctx, c, log)
	}
	<-done
	return end, err
}

// supervise runs a program from the calling thread.
func (l *launcher) supervise(ctx context.Context, c *command, log *Log) (end ending, err error) {
	pid, pidfd := 0, -1
	err = retryBusy(func() (err error) {
		pid, err = syscall.ForkExec(c.path, c.argv, &syscall.ProcAttr{
			Dir: c.dir, Env: c.env,
			Files: []uintptr{uintptr(l.null), uintptr(l.output[1]), uintptr(l.output[1]), closed, closed, closed, closed, closed, closed, closed, uintptr(l.lifeline[0])},
			Sys:   &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL, PidFD: &pidfd},
		})
		return err
	})
	if err != nil {
		return end, err
	}
	_, _ = unix.FcntlInt(uintptr(l.lifeline[0]), unix.F_SETOWN, -pid) // fails only if the group has already ended
	stop := context.AfterFunc(ctx, func() { _ = unix.Kill(-pid, unix.SIGKILL) })
	watched := []unix.PollFd{{Fd: int32(l.output[0]), Events: unix.POLLIN}, {Fd: int32(pidfd), Events: unix.POLLIN}}
	patience := 5 // milliseconds, on a kernel too old to give a descriptor for the process
	if pidfd >= 0 {
		defer unix.Close(pidfd)
		patience = -1
	}
	var status unix.WaitStatus
	for ended := 0; ended != pid; {
		_, _ = unix.Poll(watched, patience)
		if watched[0].Revents != 0 {
			l.readOutput(log)
		}
		if ended, err = unix.Wait4(pid, &status, unix.WNOHANG, nil); err != nil && !errors.Is(err, unix.EINTR) {
			break
		}
	}
	stop()
	end.stragglers = unix.Kill(-pid, unix.SIGKILL) == nil
	for read := 0; read < maxPipe && l.readOutput(log); {
		read += len(l.buffer)
	}
	if status.Signaled() {
		end.failure = "signal: " + status.Signal().String()
	} else if status.ExitStatus() != 0 {
		end.failure = fmt.Sprintf("exit status %d", status.ExitStatus())
	}
	return end, err
}

const (
	// closed leaves a descriptor unused, to put the lifeline above those that shell scripts redirect.
	closed = ^uintptr(0)
	// maxPipe is the most that an ended program can have left in a pipe.
	maxPipe = 1 << 20
)

// readOutput reports whether there was any.
func (l *launcher) readOutput(log *Log) bool {
	n, _ := unix.Read(l.output[0], l.buffer)
	if n > 0 {
		_, _ = log.Write(l.buffer[:n])
	}
	return n > 0
}
