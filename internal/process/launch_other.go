//go:build !linux

package process

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"time"
)

// Sandboxed reports whether this system confines programs beyond giving them a private root.
func Sandboxed() bool { return false }

const memoryFolder = "" // there is none

func memoryHasRoom() bool { return false }

// A launcher starts the programs of one workspace.
type launcher struct{}

func (launcher) close() {}

func (launcher) run(ctx context.Context, c *command, log *Log) (end ending, err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return end, err
	}
	defer reader.Close()
	cmd, tree, err := startTree(func() *exec.Cmd {
		return &exec.Cmd{Path: c.path, Args: c.argv, Env: c.env, Dir: c.dir, Stdout: writer, Stderr: writer}
	})
	writer.Close()
	if err != nil {
		return end, err
	}
	defer tree.close()
	copied := make(chan struct{})
	go func() {
		defer close(copied)
		_, _ = io.Copy(log, reader)
	}()
	stop := context.AfterFunc(ctx, func() { tree.kill() })
	err = cmd.Wait()
	stop()
	end.stragglers = tree.kill()
	select {
	case <-copied:
	case <-time.After(time.Second / 2): // something that left the tree still holds the pipe
		end.stragglers = true
		reader.Close()
		<-copied
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		end.failure, err = exit.Error(), nil
	}
	return end, err
}
