// Package regex compiles regular expressions to minimal automata.
//
// A pattern matches whole words. Over an alphabet of single characters it is
// RE2, as package regexp reads it, except that . matches a newline too. Over
// longer names, each name stands where a character would, and spaces or commas
// part the names:
//
//	login (read|write)* logout
//	[^sudo]* delete .*
//	.* "log out" [read write] .*
//
// A literal that is not in the alphabet is an error, so that a misspelt rule
// cannot pass by matching nothing.
package regex
