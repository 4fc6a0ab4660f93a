package grammar

import (
	"strings"
	"testing"

	"github.com/rnncheck/rnncheck/dfa"
)

func TestParensAcceptsWhatCancelsOut(t *testing.T) {
	alphabet := must(dfa.NewAlphabet(")", "a", "("))
	g, words := must(Lookup("parens", alphabet)), []dfa.Word{{}}
	for i := 0; len(words[i]) < 8; i++ {
		for s := range dfa.Symbol(3) {
			words = append(words, dfa.Concat(words[i], dfa.Word{s}))
		}
	}
	for i, class := range must(g.Exact.Classify(t.Context(), words)) {
		word := strings.Join(alphabet.Spell(words[i]), "")
		left := strings.ReplaceAll(word, "a", "")
		for strings.Contains(left, "()") {
			left = strings.ReplaceAll(left, "()", "")
		}
		if (class == dfa.Accept) != (left == "") {
			t.Fatalf("%q has class %d", word, class)
		}
	}
}
