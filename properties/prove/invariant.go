package prove

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/properties/prove/certificate"
)

const (
	// batch is how many anchors are unrolled against one snapshot. It is fixed, so
	// that the result does not depend on the number of threads.
	batch = 16
	// Scales go from widest to finest, each narrowing times the last.
	widest, finest, narrowing = 2.8, 0.01, 0.7
	// firstPatience is the backlog at which a finer attempt first starts.
	firstPatience = 128
	// maxAnchorBytes bounds the anchors of all attempts.
	maxAnchorBytes = 1 << 28
	// The survey grows from firstSurvey steps a walker to lastSurvey, at half the
	// cost of the attempts.
	firstSurvey, lastSurvey = 32, 8192
)

var (
	errTooFine  = errors.New("the sets do not contract")
	errTooLarge = errors.New("its regions would not fit in memory")
	errTooLoose = errors.New("the bounds are too loose at this scale")
)

// search makes attempts at finer and finer scales.
type search struct {
	*prover
	survey   *survey
	surveyed int
	// attempted is the steps that the attempts have taken.
	attempted int64
	// scale is the next attempt's, which starts when all have a backlog over patience.
	scale    float32
	live     []*attempt
	patience int
	// last is the word at which an attempt last failed.
	last dfa.Word
}

func (p *prover) findInvariant(ctx context.Context) error {
	if p.search == nil {
		p.search = &search{prover: p, survey: p.newSurvey(), scale: widest, patience: firstPatience}
	}
	s := p.search
	closed, err := s.run(ctx)
	if errors.Is(err, errSpent) || errors.Is(err, errFault) || errors.Is(err, errTooFine) || errors.Is(err, errTooLarge) {
		p.Bounded, p.noInvariant = !errors.Is(err, errSpent), fmt.Sprintf("No invariant closed: %v", err)
		if s.last != nil {
			p.noInvariant += "; the last to fail was at " + p.show(s.last)
		}
		if p.out.Stopped = p.noInvariant + "."; p.Bounded {
			p.search = nil
		}
		return nil
	} else if err != nil {
		return err
	}
	proof := closed.proof()
	steps, err := certificate.Check(ctx, p.Claim, proof, p.Threads)
	if _ = p.spend(ctx, SetCost*steps); err != nil {
		return err
	}
	p.out = Outcome{Length: dfa.Unbounded, Method: ByInvariant, Proof: proof}
	return nil
}

// run always advances the attempt that seems nearest to closing. One that is too
// coarse may breed anchors for long before it fails, and one that is too fine is
// slow, so a finer one starts whenever all have fallen behind.
func (s *search) run(ctx context.Context) (*attempt, error) {
	for {
		var t *attempt
		if len(s.live) > 0 {
			t = slices.MinFunc(s.live, func(a, b *attempt) int { return a.backlog() - b.backlog() })
		}
		if s.scale >= finest && (t == nil || t.backlog() > s.patience) {
			if err := s.begin(ctx); err != nil {
				return nil, err
			}
			if t != nil {
				s.patience *= 2
			}
			continue
		} else if t == nil {
			return nil, errTooFine
		}
		if bytes := s.bytes(); bytes > maxAnchorBytes || s.Memory > 0 && bytes > s.Memory {
			return nil, errTooLarge
		}
		// What is left of a hopeless rung's budget goes to the next.
		if t.unrolled > 4*batch && !s.affords(2*t.steps/int64(t.unrolled)*int64(len(t.queue))) {
			return nil, errSpent
		}
		if err := s.spend(ctx, 0); err != nil {
			return nil, err
		}
		before := s.used
		failure, err := t.advance(ctx)
		_ = s.spend(ctx, 0)
		t.steps, s.attempted = t.steps+s.used-before, s.attempted+s.used-before
		if err == nil && len(t.queue) > 0 {
			continue
		} else if !errors.Is(err, errTooLoose) {
			return t, err
		}
		s.live = slices.DeleteFunc(s.live, func(other *attempt) bool { return other.scale >= t.scale })
		if failure != nil {
			s.last = failure
			if err := s.follow(ctx, failure); err != nil {
				return nil, err
			}
		}
	}
}

func (s *search) bytes() (total int64) {
	for _, t := range s.live {
		total += int64(len(t.anchors)) * int64(2048+400*s.space.size)
	}
	return total
}

// begin extends the survey, and starts an attempt at the next scale.
func (s *search) begin(ctx context.Context) error {
	goal := int(min(lastSurvey, firstSurvey+s.attempted/(2*walkers)))
	for ; s.surveyed < goal; s.surveyed++ {
		if err := s.spend(ctx, 0); err != nil {
			return err
		}
		s.survey.step()
	}
	points := make([][][]float32, s.Demand.States())
	for _, x := range s.survey.samples {
		points[x.state] = append(points[x.state], x.hidden)
	}
	t := &attempt{prover: s.prover, scale: s.scale, charts: make([]*chart, len(points)), start: &anchor{dirty: true}}
	var unseen *chart
	for q := range t.charts {
		switch {
		case points[q] != nil:
			t.charts[q] = s.newChart(points[q], s.scale)
		case unseen == nil:
			unseen = s.newChart(points[dfa.Start][:1], s.scale)
			fallthrough
		default:
			like := *unseen
			like.buckets, t.charts[q] = map[uint64][]*anchor{}, &like
		}
		if ctx.Err() != nil {
			return errSpent
		}
	}
	t.queue, s.live = []*anchor{t.start}, append(s.live, t)
	s.scale *= narrowing
	return nil
}
