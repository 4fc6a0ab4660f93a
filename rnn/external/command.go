package external

import (
	"errors"
	"strings"
	"unicode"
)

// splitCommand splits at white space outside quotes. A backslash is an
// ordinary character, as Windows paths need.
func splitCommand(command string) ([]string, error) {
	var args []string
	var arg strings.Builder
	var quote rune
	started := false
	for _, r := range command + " " {
		switch {
		case quote != 0 && r == quote:
			quote = 0
		case quote == 0 && (r == '"' || r == '\''):
			quote, started = r, true
		case quote != 0 || !unicode.IsSpace(r):
			arg.WriteRune(r)
			started = true
		case started:
			args, started = append(args, arg.String()), false
			arg.Reset()
		}
	}
	if quote != 0 {
		return nil, errors.New("the command has an unmatched quote; close it")
	}
	if len(args) == 0 {
		return nil, errors.New(`the command is empty; give one, as in "exec:python adapter.py"`)
	}
	return args, nil
}
