package external

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
)

func TestRequestVersion1(t *testing.T) {
	const frozen = `{"version":1,"id":1,"words":[["a","\u00e9\ud83d\ude00"],[]],"ids":[[0,1],[]]}` + "\n"
	var s session
	if got := string(s.request([]rnn.Input{{Symbols: []string{"a", "é😀"}, IDs: []int32{0, 1}}, {}})); got != frozen {
		t.Errorf("got %s", got)
	}
}

// answers are answers to request 1, of two words, with their rows or a phrase
// of their error.
var answers = map[string]string{
	`{"id":1,"kind":"logits","outputs":[[1,-2e0],[ 3 , 4 ]],"note":"NaN"}`: "[[1 -2] [3 4]]",
	"\ufeff" + `{"version":1,"id":1,"kind":"logits","outputs":[1,[2]]}`:    "[[1] [2]]",
	`{"id":1,"kind":"logits","outputs":[[NaN,null],[Infinity,-Infinity]]}`: "[[NaN NaN] [+Inf -Inf]]",
	`{"id":1,"kind":"probabilities","outputs":[NaN,null]}`:                 "[[NaN] [NaN]]",
	`{"id":1,"kind":"probabilities","outputs":[0.5,1.5]}`:                  "1.5 as a probability",
	`{"id":1,"kind":"odds","outputs":[0,1]}`:                               `"kind" is "odds"`,
	`{"id":1,"kind":"scores","outputs":[-3,70]}`:                           "[[-3] [70]]",
	`{"id":1,"outputs":[0,1]}`:                                             "does not say",
	`{"kind":"logits","outputs":[0,1]}`:                                    "copy its id",
	`{"version":2,"id":1,"kind":"logits","outputs":[0,1]}`:                 "version 2",
	`{"id":1,"kind":"logits","outputs":[0]}`:                               `1 "outputs" for 2 words`,
	`{"id":1,"kind":"logits","outputs":[[0],[0,1]]}`:                       "1 scores and another 2",
	`{"id":1,"kind":"logits","outputs":[[],[]]}`:                           "no scores",
	`{"id":1,"kind":"logits","outputs":[[[0]],[[1]]]}`:                     "flat list",
	`{"id":1,"kind":"logits","outputs":[true,false]}`:                      "not a number",
	`{"id":1,"kind":"logits","outputs":["1,2","3,4"]}`:                     "not a number",
	`{"error":"got NaN"}`:                                                  `reports the error "got NaN"`,
	`[[0],[1]]`:                                                            "not an answer",
	`{'id': 1}`:                                                            "not an answer",
}

func TestAnswers(t *testing.T) {
	for line, want := range answers {
		s := session{id: 1}
		rows, err := s.answer([]byte(line), 2)
		if got := fmt.Sprint(rows, err); !strings.Contains(got, want) {
			t.Errorf("%s: got %s, want %s", line, got, want)
		}
	}
}

func TestKindMayNotChange(t *testing.T) {
	s := session{id: 1, kind: probabilities}
	if _, err := s.answer([]byte(`{"id":1,"kind":"logits","outputs":[0]}`), 1); err == nil {
		t.Error("an answer contradicted the kind, and was accepted")
	}
}

func TestOneLogProbabilityIsNoLogit(t *testing.T) {
	for outputs, refused := range map[string]bool{"[-0.1]": true, "[[-0.1,-2.4]]": false} {
		s := session{id: 1, kind: logits, logarithms: true}
		if _, err := s.answer([]byte(`{"id":1,"outputs":`+outputs+`}`), 1); (err != nil) != refused {
			t.Errorf("%s: got the error %v", outputs, err)
		}
	}
}

func TestSplitCommand(t *testing.T) {
	got, err := splitCommand(` C:\py\python  "my model's.py" --name='a "b"' "" `)
	if want := []string{`C:\py\python`, "my model's.py", `--name=a "b"`, ""}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v", got, err)
	}
}

func FuzzAnswer(f *testing.F) {
	for _, line := range slices.Sorted(maps.Keys(answers)) {
		f.Add([]byte(line))
	}
	f.Fuzz(func(t *testing.T, line []byte) {
		s := session{id: 1}
		rows, err := s.answer(line, 2)
		if err == nil && (len(rows) != 2 || len(rows[0]) == 0 || len(rows[0]) != len(rows[1]) || s.kind == "") {
			t.Fatalf("accepted the rows %v of kind %q", rows, s.kind)
		}
	})
}
