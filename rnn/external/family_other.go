//go:build !unix && !windows

package external

import "os/exec"

// startFamily starts cmd. This system has no way to reach its descendants.
func startFamily(cmd *exec.Cmd) (kill func(), err error) { return func() {}, cmd.Start() }
