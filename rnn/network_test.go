package rnn_test

import (
	"strings"
	"testing"

	"github.com/rnncheck/rnncheck/rnn"
)

func TestTheEnvironmentPicksTheKernel(t *testing.T) {
	t.Setenv("RNNCHECK_KERNEL", "portable")
	if got := mustNew(t, oneUnit(0, 0, 0)).Kernel(); got != "portable" {
		t.Errorf("the kernel is %s", got)
	}
	t.Setenv("RNNCHECK_KERNEL", "mmx")
	if _, err := rnn.New(oneUnit(0, 0, 0)); err == nil || !strings.Contains(err.Error(), `RNNCHECK_KERNEL: this machine has no kernel "mmx"`) {
		t.Errorf("the error is %v", err)
	}
}
