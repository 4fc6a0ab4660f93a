package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"time"

	"github.com/spf13/cobra"

	"github.com/rnncheck/rnncheck/harness/config"
	"github.com/rnncheck/rnncheck/harness/result"
)

// fuzzRound is how long the fuzzer runs before L* refines on what it has stored.
const fuzzRound = 20 * time.Second

func (a *app) fuzz() *cobra.Command {
	cmd := &cobra.Command{Use: "fuzz [DIR]", Short: "Run go test -fuzz, refine, and fuzz again, going on past known faults", Args: arguments(0, 1),
		Long: `Run the fuzz target in DIR in rounds until the budget ends. Each round starts by
refining the automaton on the corpus, and passes over the families of faults that
the corpus holds. It exits 1 if the model fails on the corpus at the end.`}
	budget := config.Duration(time.Minute)
	cmd.Flags().Func("budget", "stop after this `TIME` (default 1m)", func(v string) error { return budget.UnmarshalText([]byte(v)) })
	target := cmd.Flags().String("target", "FuzzModel", "the fuzz target's `NAME`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		ctx, pattern, found := cmd.Context(), "^"+*target+"$", 0
		if listed, err := goTest(ctx, first(args), "-list", pattern); err != nil || !bytes.Contains(listed, []byte(*target+"\n")) {
			return fmt.Errorf("go test finds no target %s; rnncheck init writes one\n%s", *target, listed)
		}
		for round, end := 1, time.Now().Add(time.Duration(budget)); time.Until(end) > time.Second && ctx.Err() == nil; round++ {
			printf(a.err, "round %d: refining, then fuzzing\n", round)
			out, err := goTest(ctx, first(args), "-run", "^$", "-fuzz", pattern, "-fuzzminimizetime", "1x", "-fuzztime", min(fuzzRound, time.Until(end)).Round(time.Second).String())
			switch at := bytes.Index(out, []byte("--- FAIL")); {
			// Go's fuzzer sometimes reports its own time limit as a failure.
			case err == nil, ctx.Err() != nil, bytes.Contains(out, []byte("context deadline exceeded")):
			case at < 0 || !bytes.Contains(out, []byte("which go test replays")):
				return fmt.Errorf("go test -fuzz failed:\n%s", out)
			default:
				found++
				printf(a.out, "%s\n", out[at:])
			}
		}
		if out, _ := goTest(context.WithoutCancel(ctx), first(args), "-count", "1", "-run", pattern); !bytes.HasPrefix(out, []byte("PASS")) {
			a.exit = result.ExitFinding
			printf(a.out, "New families of faults: %d. The model fails on the corpus; go test shows how.\n", found)
			return nil
		}
		printf(a.out, "No fault was found, which is evidence and not a proof.\n")
		return ctx.Err()
	}
	return cmd
}

func goTest(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "go", append([]string{"test"}, args...)...)
	cmd.Dir, cmd.Env, cmd.WaitDelay = dir, append(os.Environ(), "RNNCHECK_PAST_KNOWN=1"), 5*time.Second
	cmd.Cancel = func() error { return cmd.Process.Signal(os.Interrupt) }
	out, err := cmd.CombinedOutput()
	if _, ran := errors.AsType[*exec.ExitError](err); err != nil && !ran {
		out = fmt.Appendln(out, err)
	}
	return out, err
}
