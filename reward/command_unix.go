//go:build unix

package reward

import (
	"os/exec"
	"syscall"
)

// cancelWithChildren makes cancelling cmd also end the processes that it started.
func cancelWithChildren(cmd *exec.Cmd) {
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
}
