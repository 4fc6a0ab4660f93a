package rnn_test

import (
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
)

func TestPaddingOfIDZero(t *testing.T) {
	for _, c := range []struct {
		padding           rnn.Padding
		reserves, endOnly bool
	}{
		{rnn.Padding{}, false, false},
		{rnn.Padding{ByLength: true}, false, true},
		{rnn.Padding{Trailing: new(int32(0))}, true, true},
		{rnn.Padding{Trailing: new(int32(3))}, false, false},
	} {
		if reserves, endOnly := c.padding.Reserves(0), c.padding.EndOnly(0); reserves != c.reserves || endOnly != c.endOnly {
			t.Errorf("%+v: got %t and %t", c, reserves, endOnly)
		}
	}
}
