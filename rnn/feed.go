package rnn

// Feed is what a service does to a word's ids before the network sees them:
// it truncates the word, adds Prefix and Suffix, then pads. The zero value
// changes nothing.
type Feed struct {
	// Prefix and Suffix are the begin and end markers.
	Prefix, Suffix []int32
	// Truncate, if positive, is how many of the word's symbols are kept: the
	// first, or with KeepEnd the last.
	Truncate int
	KeepEnd  bool
	// PadTo, if positive, is the length that PadID fills the input up to.
	PadTo   int
	PadID   int32
	PadLeft bool
}

// Streams reports whether a longer word only continues a shorter word's run,
// so that one hidden state stands for a prefix.
func (f Feed) Streams() bool { return f.PadTo == 0 && f.Truncate == 0 }

// Append appends the network's input for a word to dst.
func (f Feed) Append(dst, word []int32) []int32 {
	if f.Truncate > 0 && len(word) > f.Truncate {
		if f.KeepEnd {
			word = word[len(word)-f.Truncate:]
		} else {
			word = word[:f.Truncate]
		}
	}
	padding := f.PadTo - len(f.Prefix) - len(word) - len(f.Suffix)
	for ; f.PadLeft && padding > 0; padding-- {
		dst = append(dst, f.PadID)
	}
	dst = append(append(append(dst, f.Prefix...), word...), f.Suffix...)
	for ; padding > 0; padding-- {
		dst = append(dst, f.PadID)
	}
	return dst
}
