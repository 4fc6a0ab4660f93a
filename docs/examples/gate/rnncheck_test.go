package gate_test

import (
	"testing"

	"github.com/rnncheck/rnncheck/harness"
)

func TestModel(t *testing.T) { harness.Test(t, harness.Load(t)) }

func FuzzModel(f *testing.F) { harness.Fuzz(f, harness.Load(f)) }
