package regex

import (
	"regexp"
	"regexp/syntax"
	"strings"
	"unicode/utf8"
)

// token is a character, or a piece of RE2's syntax that is several long.
type token struct {
	text string
	// char is the character that text spells, or -1.
	char rune
	// escaped is set if char cannot be an operator.
	escaped bool
}

// compound matches the pieces of syntax that are longer than a character.
// Within brackets only escapes and POSIX classes are.
var compound = regexp.MustCompile(`^(?s:\\[pPx]\{[^}]*\}|\\x[[:xdigit:]]{2}|\\[pP].|\\[0-7]{1,3}|\\.|\[:\^?[a-z]+:\]|` +
	`\{(?:0|[1-9]\d*)(?:,(?:0|[1-9]\d*)?)?\}|\(\?P?<\w+>|\(\?[imsU-]*[:)]|\(\?<?[=!])`)

func lex(pattern string) []token {
	var tokens []token
	// first is where the open bracket's members start, or -1 outside brackets.
	first := -1
	for rest := pattern; rest != ""; {
		if body, ok := strings.CutPrefix(rest, `\Q`); ok {
			body, rest, _ = strings.Cut(body, `\E`)
			for _, r := range body {
				tokens = append(tokens, token{regexp.QuoteMeta(string(r)), r, true})
			}
			continue
		}
		t := next(rest, first >= 0)
		rest = rest[len(t.text):]
		switch {
		case first < 0 && t.text == "[":
			first = len(tokens) + 1
			if strings.HasPrefix(rest, "^") {
				first++
			}
		case t.text == "]" && first == len(tokens):
			t.escaped = true
		case t.text == "]":
			first = -1
		}
		tokens = append(tokens, t)
	}
	return tokens
}

func next(rest string, inBrackets bool) token {
	r, size := utf8.DecodeRuneInString(rest)
	if r == '\\' || inBrackets && r == '[' || !inBrackets && (r == '(' || r == '{') {
		if text := compound.FindString(rest); text != "" {
			if r == '\\' {
				if tree, err := syntax.Parse(text, syntax.Perl); err == nil && tree.Op == syntax.OpLiteral {
					return token{text, tree.Rune[0], true}
				}
			}
			return token{text, -1, false}
		}
	}
	return token{rest[:size], r, false}
}

// operator reports whether the token means anything but itself, outside brackets.
func (t token) operator() bool {
	return t.char < 0 || !t.escaped && strings.ContainsRune(operators, t.char)
}

const operators = `\.+*?()|[^$`

func (t token) repeats() bool {
	return t.text == "*" || t.text == "+" || t.text == "?" || t.char < 0 && t.text[0] == '{'
}
