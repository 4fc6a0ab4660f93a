// Package kernel is the float32 arithmetic of package rnn: matrix products,
// and elementwise passes that fuse a gate function with the sums around it.
//
// Every instruction set performs the same IEEE operations in the same order on
// each value, so all give the same bits. The portable code is the definition;
// the assembly comes from the module in gen.
package kernel

//go:generate go -C gen run .
