package harness

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/rnncheck/rnncheck/corpus"
	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/fuzz"
	"github.com/rnncheck/rnncheck/harness/config"
	"github.com/rnncheck/rnncheck/harness/result"
	"github.com/rnncheck/rnncheck/lstar"
	"github.com/rnncheck/rnncheck/properties/prove"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
)

const byCertificate = "its certificate"

// goal is the length up to which a proof of c could still say something.
func (r *run) goal(c *check) int { return min(r.Domain.Max, c.shortest()-1) }

func (r *run) unproved(c *check) bool {
	if c.proof == nil || c.proof.Length == config.All {
		return false
	}
	return int(c.proof.Length) < r.goal(c)
}

// proveBriefly leaves most of its allowance to the searches if there is a fault,
// since the proof can then only say how short the shortest is.
func (r *run) proveBriefly(ctx context.Context, a *allowance) error {
	if r.refuted() && r.opts.Policy.RequireProof == 0 && r.result.Run.Shards == 0 {
		ctx, part, cancel := a.part(ctx, 0.5)
		defer cancel()
		return r.prove(ctx, part)
	}
	return r.prove(ctx, a)
}

// prove shares its allowance among the checks that are open.
func (r *run) prove(ctx context.Context, a *allowance) error {
	open := slices.DeleteFunc(slices.Clone(r.checks), func(c *check) bool { return !r.unproved(c) })
	for i, c := range open {
		if err := r.within(ctx, a, 1/float64(len(open)-i), func(ctx context.Context, a *allowance) error { return r.ladder(ctx, a, c) }); err != nil {
			return err
		}
	}
	return nil
}

// within runs work on a share of an allowance, whose end is no error.
func (r *run) within(ctx context.Context, a *allowance, share float64, work func(context.Context, *allowance) error) error {
	ctx, part, cancel := a.part(ctx, share)
	defer cancel()
	if part.spent() {
		return nil
	}
	if err := work(ctx, part); !ended(ctx, err) {
		return err
	}
	return nil
}

// enumerable is about the most words that any budget can try one by one.
const enumerable = 1e10

// cheap is a few seconds' worth of a model's largest units of search.
const cheap = 32

// words is about how many words there are up to a length.
func (r *run) words(length int) float64 {
	count := 1.0
	for ; length > 0 && count <= enumerable; length-- {
		count *= float64(max(2, r.Alphabet.Size()))
	}
	return count
}

// ladder runs the prover, and then enumeration if that could still do better.
func (r *run) ladder(ctx context.Context, a *allowance, c *check) error {
	if c.Exact() && r.leads() {
		share := 0.9
		if r.words(r.goal(c)) < enumerable {
			share = 0.3
		}
		if err := r.within(ctx, a, share, func(ctx context.Context, a *allowance) error { return r.runProver(ctx, a, c) }); err != nil {
			return err
		}
	}
	if !r.unproved(c) || r.words(int(c.proof.Length)) > enumerable && r.Domain.Within == nil && c.proof.Method != byEnumeration {
		return nil
	}
	return r.enumerate(ctx, c, lstar.EnumerateOptions{Steps: a.stepsLeft()})
}

func (r *run) runProver(ctx context.Context, a *allowance, c *check) error {
	claim, err := certificate.NewClaim(r.Model, c.DFA, r.Domain)
	if err != nil {
		c.proof.Stopped = fmt.Sprintf("Only enumeration applies: %v.", err)
		return nil
	}
	opts := prove.Options{Steps: a.stepsLeft(), Threads: r.threads, Memory: int64(r.opts.Budget.Memory / 6), Enough: r.goal(c), Bounded: c.shortest() < dfa.Unbounded,
		Spent: func(steps int64) { r.tally("prover", steps, 0) }}
	if need := int(r.opts.Policy.RequireProof); need > 0 && r.opts.Policy.Certificate == "" {
		opts.Enough = min(opts.Enough, need)
	}
	// Where enumeration is cheap, the prover gets only a chance to be far cheaper.
	if cost := r.words(r.goal(c)); cost < cheap*float64(r.Model.UnitSteps(1<<20)) && r.opts.Policy.Certificate == "" {
		opts.Steps = min(cmp.Or(opts.Steps, int64(cost)), int64(cost)/8+1)
	}
	out, err := prove.Run(ctx, claim, opts)
	if err != nil {
		return err
	}
	c.raise(out.Length, out.Method)
	if c.proof.Stopped = out.Stopped; out.Proof != nil {
		out.Proof.Check = c.Name
		return r.storeProof(c, *out.Proof)
	}
	// Where a proof fails is a good place to search.
	c.task.Seeds = slices.Concat(out.Leads, c.task.Seeds)
	ctx = context.WithoutCancel(ctx)
	task := r.anyLength(c)
	faults, err := task.Faults(ctx, r.runner, out.Leads)
	if err == nil {
		slices.SortFunc(faults, dfa.Compare)
		r.excused.Join(r.runner.Excused())
		r.runner.Limit(r.meter.left() - r.runner.Steps())
		faults, err = fuzz.Shrunk(ctx, task, r.runner, faults)
		r.spend(0)
	}
	if err != nil {
		return err
	}
	return r.report(ctx, c, faults, "prover", time.Now())
}

// readCertificate finds a damaged file before the budget is spent. A missing one is to be written.
func (r *run) readCertificate() (err error) {
	if path := r.opts.Policy.Certificate; path != "" {
		if r.certificate, err = certificate.ReadFile(path); errors.Is(err, fs.ErrNotExist) && r.result.Run.Job != "verify" {
			return nil
		}
	}
	return err
}

// stale says why the stored certificate is not this model's, or nothing.
func (r *run) stale() string {
	switch model := r.result.Model; {
	case r.certificate.ModelSHA256 != model.SHA256:
		return "it was made for another model"
	case r.certificate.Threshold != model.Threshold:
		return fmt.Sprintf("it was made for the threshold %g", r.certificate.Threshold)
	}
	return ""
}

// recheck proves what it can from the stored certificate.
func (r *run) recheck(ctx context.Context, _ *allowance) error {
	for _, c := range r.checks {
		if r.certificate == nil || c.proof == nil || c.rechecked {
			continue
		}
		c.rechecked = true
		why, err := r.recheckOne(ctx, c)
		switch {
		case err != nil:
			return err
		case why == "":
			c.raise(dfa.Unbounded, byCertificate)
			c.proof.Certificate = r.opts.Policy.Certificate
		case r.result.Run.Job == "verify":
			r.result.Gates = append(r.result.Gates, result.Gate{Name: "certificate", Detail: fmt.Sprintf("%s is rejected for %s: %s", r.opts.Policy.Certificate, c.Name, why)})
		default:
			r.notef("%s does not prove %s: %s", r.opts.Policy.Certificate, c.Name, why)
		}
	}
	return nil
}

func (r *run) recheckOne(ctx context.Context, c *check) (rejection string, err error) {
	if why := r.stale(); why != "" {
		return why, nil
	}
	if !c.Exact() {
		return "only a check with a DFA can have a certificate", nil
	}
	claim, unfit := certificate.NewClaim(r.Model, c.DFA, r.Domain)
	if unfit != nil {
		return fmt.Sprint(unfit), nil
	}
	digest := claim.Digest()
	at := slices.IndexFunc(r.certificate.Proofs, func(p certificate.Proof) bool { return p.Claim == digest })
	if at < 0 {
		return "it was made for another spec, domain or alphabet", nil
	}
	steps, err := certificate.Check(ctx, claim, &r.certificate.Proofs[at], r.threads)
	if r.tally("certificate", prove.SetCost*steps, 0); errors.Is(err, certificate.ErrInvalid) {
		return err.Error(), nil
	}
	return "", err
}

// storeProof replaces the check's proof in the certificate, and keeps this model's others.
func (r *run) storeProof(c *check, proof certificate.Proof) error {
	path := r.opts.Policy.Certificate
	if path == "" {
		return nil
	}
	if r.certificate == nil || r.stale() != "" {
		r.certificate = &certificate.File{ModelSHA256: r.result.Model.SHA256, Threshold: r.result.Model.Threshold}
	}
	r.certificate.Proofs = append(slices.DeleteFunc(r.certificate.Proofs, func(p certificate.Proof) bool { return p.Check == proof.Check || p.Claim == proof.Claim }), proof)
	data, err := r.certificate.Marshal()
	if err != nil {
		return err
	}
	c.proof.Certificate, c.rechecked = path, true
	return corpus.WriteFile(path, data)
}
