// Package cputime is the clock of the benchmarks.
package cputime
