package rnn_test

import (
	"slices"
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
)

func TestFeed(t *testing.T) {
	begin, end := []int32{7}, []int32{8}
	for _, c := range []struct {
		feed    rnn.Feed
		want    []int32
		streams bool
	}{
		{rnn.Feed{}, []int32{1, 2, 3}, true},
		{rnn.Feed{Prefix: begin, Suffix: end}, []int32{7, 1, 2, 3, 8}, true},
		{rnn.Feed{Truncate: 2, Suffix: end}, []int32{1, 2, 8}, false},
		{rnn.Feed{Truncate: 2, KeepEnd: true, Prefix: begin}, []int32{7, 2, 3}, false},
		{rnn.Feed{Truncate: 4, KeepEnd: true}, []int32{1, 2, 3}, false},
		{rnn.Feed{PadTo: 6, PadID: 9, Suffix: end}, []int32{1, 2, 3, 8, 9, 9}, false},
		{rnn.Feed{PadTo: 5, PadID: 9, PadLeft: true, Prefix: begin}, []int32{9, 7, 1, 2, 3}, false},
		{rnn.Feed{PadTo: 2}, []int32{1, 2, 3}, false},
	} {
		got := c.feed.Append([]int32{5}, []int32{1, 2, 3})
		if got[0] != 5 || !slices.Equal(got[1:], c.want) || c.feed.Streams() != c.streams {
			t.Errorf("%+v: %v, streams %v; want 5 then %v, %v", c.feed, got, c.feed.Streams(), c.want, c.streams)
		}
	}
}
