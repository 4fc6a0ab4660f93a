// Package harness audits a recurrent network: it extracts the rule that the
// network learned, hunts for words on which it is wrong, and proves what it can.
//
// [Audit] is the whole job. [Test] and [Fuzz] run it under go test, and the
// rnncheck command is a thin layer over the same functions. A run that finds a
// fault is no error: the error is for bad input, and the result has the verdict.
package harness
