//go:build !unix

package cputime

import "time"

var start = time.Now()

// Used returns the time since the process began, in place of its CPU time.
func Used() time.Duration { return time.Since(start) }
