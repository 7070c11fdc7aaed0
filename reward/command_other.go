//go:build !unix

package reward

import "os/exec"

// cancelWithChildren does nothing where there are no process groups.
func cancelWithChildren(*exec.Cmd) {}
