package cli

import (
	"fmt"
	"io"
	"os"
	"time"

	"golang.org/x/term"

	"github.com/rnncheck/rnncheck/harness"
	"github.com/rnncheck/rnncheck/harness/internal/report"
)

// meter shows progress: one line rewritten on a terminal, and in a log a line
// every few seconds.
type meter struct {
	w      io.Writer
	width  int
	period time.Duration
	next   time.Duration
}

func newMeter(w io.Writer, quiet bool) *meter {
	if quiet {
		return &meter{w: io.Discard}
	}
	if file, ok := w.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 1 {
			return &meter{w: w, width: width, period: 100 * time.Millisecond}
		}
	}
	return &meter{w: w, period: 5 * time.Second, next: time.Second}
}

func (m *meter) show(p harness.Progress) {
	if p.Elapsed < m.next {
		return
	}
	m.next = p.Elapsed + m.period
	line := fmt.Sprintf("%5.1fs  %s: %s steps", p.Elapsed.Seconds(), p.Stage, report.Amount(p.Steps))
	if p.States > 0 {
		line += ", " + report.Count(p.States, "state")
	}
	if p.Findings > 0 {
		line += ", " + report.Count(p.Findings, "finding")
	}
	if m.width == 0 {
		_, _ = fmt.Fprintln(m.w, line)
		return
	}
	_, _ = fmt.Fprintf(m.w, "\r%-*.*s", m.width-1, m.width-1, line)
}

func (m *meter) clear() {
	if m.width > 0 {
		_, _ = fmt.Fprintf(m.w, "\r%*s\r", m.width-1, "")
	}
}
