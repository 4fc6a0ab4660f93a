// Package samefile tells whether two paths name one file.
package samefile

import "os"

// Stat returns the file that both paths name, if they name one.
func Stat(a, b string) (info os.FileInfo, same bool) {
	first, err := os.Stat(a)
	if err != nil {
		return nil, false
	}
	second, err := os.Stat(b)
	return first, err == nil && os.SameFile(first, second)
}
