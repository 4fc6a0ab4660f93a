// Package fuzz hunts for words on which a model is wrong: guided searches, each
// an [lstar.Oracle], and a [Target] for Go's own fuzzer.
//
// A search serves as an equivalence oracle against a hypothesis, and as a fault
// finder against a spec. Finding nothing proves nothing.
package fuzz
