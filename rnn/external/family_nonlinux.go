//go:build unix && !linux

package external

import "syscall"

// dieWithParent has no portable form. The child still sees its input end.
func dieWithParent(*syscall.SysProcAttr) {}
