//go:build unix && !linux

package process

import (
	"os/exec"
	"syscall"
)

// A tree is a program and all that it starts: a process group.
type tree int

func startTree(build func() *exec.Cmd) (cmd *exec.Cmd, _ tree, err error) {
	err = retryBusy(func() error {
		cmd = build()
		cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
		return cmd.Start()
	})
	if err != nil {
		return nil, 0, err
	}
	return cmd, tree(cmd.Process.Pid), nil
}

// kill reports whether any process was left.
func (t tree) kill() bool { return syscall.Kill(-int(t), syscall.SIGKILL) == nil }

func (tree) close() {}
