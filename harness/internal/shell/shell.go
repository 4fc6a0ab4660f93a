// Package shell writes commands that a user can paste.
package shell

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/rnncheck/rnncheck/harness/config"
)

var bare = regexp.MustCompile(`^[\pL\pN_@%+=:,./-]+$`)

// Join quotes the arguments for a POSIX shell.
func Join(args ...string) string {
	quoted := make([]string, len(args))
	for i, arg := range args {
		switch {
		case bare.MatchString(arg):
			quoted[i] = arg
		case strings.ContainsFunc(arg, func(r rune) bool { return !unicode.IsPrint(r) }):
			quoted[i] = escaped(arg)
		default:
			quoted[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func escaped(arg string) string {
	var b strings.Builder
	for _, c := range []byte(arg) {
		if c < ' ' || c > '~' || c == '\'' || c == '\\' {
			fmt.Fprintf(&b, `\%03o`, c)
		} else {
			b.WriteByte(c)
		}
	}
	return "$'" + b.String() + "'"
}

// Alphabet writes symbols as --alphabet reads them.
func Alphabet(names []string) string {
	if !slices.ContainsFunc(names, func(n string) bool { return utf8.RuneCountInString(n) != 1 || n == "," || n == "[" }) {
		return strings.Join(names, "")
	}
	if len(names) > 1 && !slices.ContainsFunc(names, func(n string) bool { return strings.ContainsAny(n, ",[") || strings.TrimSpace(n) != n }) {
		return strings.Join(names, ",")
	}
	return jsonList(names)
}

// ModelFlags returns the flags that feed a model as these settings do.
func ModelFlags(m config.Model) []string {
	var args []string
	text := func(flag, value string) {
		if value != "" {
			args = append(args, flag, value)
		}
	}
	number := func(flag string, value *int) {
		if value != nil {
			text(flag, strconv.Itoa(*value))
		}
	}
	count := func(flag string, value int, sideFlag string, side config.Side) {
		if value > 0 {
			number(flag, &value)
		}
		if side != 0 {
			text(sideFlag, side.String())
		}
	}
	text("--alphabet", Alphabet(m.Alphabet))
	text("--vocab", m.Vocab)
	number("--bos", m.BOS)
	number("--eos", m.EOS)
	number("--unknown-id", m.UnknownID)
	number("--pad-id", m.PadID)
	count("--pad-to", m.PadTo, "--pad-side", m.PadSide)
	count("--truncate", m.Truncate, "--truncate-side", m.TruncateSide)
	number("--accept-class", m.AcceptClass)
	if m.Threshold != nil {
		text("--threshold", strconv.FormatFloat(*m.Threshold, 'g', -1, 64))
	}
	text("--activation", m.Activation)
	text("--head-activation", m.HeadActivation)
	text("--output", m.Output)
	text("--state-dict", m.StateDict)
	if m.Timeout > 0 {
		text("--timeout", time.Duration(m.Timeout).String())
	}
	return args
}

func jsonList(names []string) string {
	data, _ := json.Marshal(names)
	return string(data)
}
