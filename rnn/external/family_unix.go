//go:build unix

package external

import (
	"os/exec"
	"syscall"
)

// startFamily starts cmd in a process group of its own, and returns what kills
// that group.
func startFamily(cmd *exec.Cmd) (kill func(), err error) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	dieWithParent(cmd.SysProcAttr)
	kill = func() { _ = syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) } // fails only if none is left
	cmd.Cancel = func() error {
		kill()
		return nil
	}
	return kill, cmd.Start()
}
