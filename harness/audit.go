package harness

import (
	"context"
	"errors"

	"github.com/rnncheck/rnncheck/harness/config"
	"github.com/rnncheck/rnncheck/harness/result"
)

// Audit extracts the model's rule, searches for faults, and proves what the
// budget allows. If ctx ends, it returns the results so far, marked as cut short.
//
// Each stage is given a share of what is left of the budget.
func Audit(ctx context.Context, opts Options) (*result.Result, error) {
	return execute(ctx, "audit", opts, func(r *run) []stage {
		return []stage{
			{"replaying the corpus", 0, r.replay},
			{"checking the certificate", 0, r.recheck},
			{"trying every short word", 0.1, r.enumerateShort},
			{"searching", 0.15, r.hunt},
			{"extracting the rule", 0.9, r.extractBriefly},
			{"checking the certificate", 0, r.recheck},
			{"trying every short word", 0.1, r.enumerateShort},
			{"checking invariants", 0.2, r.checkInvariants},
			{"searching", 0.25, r.hunt},
			{"proving", 0.7, r.proveBriefly},
			{"searching", 1, r.hunt},
		}
	})
}

// Extract learns the model's rule, and a more faithful automaton beside it. It
// checks nothing, so its result has no verdict.
func Extract(ctx context.Context, opts Options) (*result.Result, error) {
	return execute(ctx, "extract", opts, func(r *run) []stage {
		return []stage{{"extracting the rule", 1, r.extractFully}}
	})
}

// Prove spends its budget on a proof that the model meets its spec and
// properties or, with neither, its own rule. Unless the policy asks for less, it
// requires every length.
func Prove(ctx context.Context, opts Options) (*result.Result, error) {
	if opts.Policy.RequireProof == 0 {
		opts.Policy.RequireProof = config.All
	}
	if opts.Budget.Time == 0 && opts.Budget.Steps == 0 {
		opts.Budget.Time = config.Duration(DefaultProveBudget)
	}
	return execute(ctx, "prove", opts, func(r *run) []stage {
		return []stage{
			{"replaying the corpus", 0, r.replay},
			{"extracting the rule", 0.5, r.extractIfNeeded},
			{"checking the certificate", 0, r.recheck},
			{"trying every short word", 0.05, r.enumerateShort},
			{"checking invariants", 0.1, r.checkInvariants},
			{"searching", 0.01, r.huntUnrefuted},
			{"proving", 0.95, r.prove},
			{"searching", 1, r.huntUnrefuted},
		}
	})
}

// Verify checks the policy's certificate, and searches for nothing. A certificate
// that does not prove every check fails a gate. With no spec or property, the
// check is the policy's committed rule.
func Verify(ctx context.Context, opts Options) (*result.Result, error) {
	switch {
	case opts.Policy.Certificate == "":
		return nil, errors.New("no certificate is named; give --certificate FILE")
	case opts.Spec == "" && opts.SpecFunc == nil && len(opts.Properties) == 0 && opts.Policy.Rule == "":
		return nil, errors.New("give the --spec, properties or --rule that the certificate is to prove")
	}
	opts.Corpus, opts.Budget.Shard = "", config.Shard{}
	opts.Policy = config.Policy{Certificate: opts.Policy.Certificate, Rule: opts.Policy.Rule, RequireProof: config.All}
	return execute(ctx, "verify", opts, func(r *run) []stage {
		if r.opts.Policy.Rule = ""; len(r.Invariants) > 0 {
			r.notef("invariants have no proof, so verify leaves them out; audit checks them")
			r.Invariants = nil
		}
		return []stage{{"checking the certificate", 0, r.recheck}}
	})
}

// stage is a step of a job. A share of zero means that it runs whatever the budget.
type stage struct {
	name  string
	share float64
	run   func(context.Context, *allowance) error
}

// errEnough ends a run that has what it was asked for.
var errEnough = errors.New("a finding was all that was asked for")

func execute(ctx context.Context, job string, opts Options, plan func(*run) []stage) (*result.Result, error) {
	r, err := open(ctx, job, opts)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	for _, s := range plan(r) {
		if err := r.perform(ctx, s); errors.Is(err, errEnough) {
			break
		} else if err != nil {
			return nil, err
		}
	}
	return r.conclude(ctx)
}

func (r *run) perform(ctx context.Context, s stage) error {
	ctx, a, cancel := r.meter.allot(ctx, s.share)
	defer cancel()
	if ctx.Err() != nil || a.spent() {
		return nil
	}
	r.progress.Stage = s.name
	r.tell()
	err := s.run(ctx, a)
	if r.opts.Budget.FailFast && r.refuted() && (err == nil || ended(ctx, err)) {
		return errEnough
	}
	if ended(ctx, err) {
		return nil
	}
	return err
}

// ended reports whether err is only ctx's end. Any other error is a real one.
func ended(ctx context.Context, err error) bool {
	return ctx.Err() != nil && (errors.Is(err, ctx.Err()) || errors.Is(err, context.Cause(ctx)))
}
