package train

import (
	"math"

	"github.com/rnncheck/rnncheck/rnn"
)

// probabilityGain stretches scores that are already probabilities over the
// range that logits have.
const probabilityGain = 16

// loss compares the softmax of one logit a class with the class wanted. With
// two classes the logits are zero and the decision's signed margin, so that
// training moves a word to the right side of the user's own threshold.
type loss struct {
	kind              Loss
	decision          rnn.Decision
	gain              float64
	scores, logits, p []float64
}

func newLoss(def rnn.Definition, opts Options) loss {
	classes := max(2, def.Outputs())
	l := loss{
		kind: opts.Loss, decision: *opts.Decision, gain: 1,
		scores: make([]float64, def.Outputs()), logits: make([]float64, classes), p: make([]float64, classes),
	}
	if def.Link == rnn.LinkProbability {
		l.gain = probabilityGain
	}
	return l
}

// measure returns the loss times weight, and sets its gradient.
func (l *loss) measure(scores, gradient []float32, class int, weight float64) (value float64, right bool) {
	for i, s := range scores {
		l.scores[i] = float64(s)
	}
	answer, margin := l.decision.Decide(l.scores)
	switch {
	case answer < 0:
		gradient[0] = float32(math.NaN())
		return math.NaN(), false
	case l.decision.Weights != nil:
		l.logits[answer], l.logits[1-answer] = 0, -margin*l.gain
	default:
		for i, s := range l.scores {
			l.logits[i] = (s - l.scores[answer]) * l.gain
		}
	}
	value = l.differentiate(class)
	for i := range gradient {
		d := l.p[i]
		if l.decision.Weights != nil {
			d = l.p[1] * l.decision.Weights[i]
		}
		gradient[i] = flush(float32(d * l.gain * weight))
	}
	return value * weight, answer == class
}

// differentiate takes logits whose largest is zero, and leaves the gradient in p.
func (l *loss) differentiate(class int) (value float64) {
	sum := 0.0
	for i, x := range l.logits {
		if l.p[i] = 1; x != 0 {
			l.p[i] = exp(x)
		}
		sum += l.p[i]
	}
	for i := range l.p {
		l.p[i] /= sum
	}
	if l.kind == CrossEntropy {
		l.p[class]--
		return math.Log(sum) - l.logits[class]
	}
	// Half the squared distance, which for two classes is (p - y)^2.
	miss := func(i int) float64 {
		if i == class {
			return l.p[i] - 1
		}
		return l.p[i]
	}
	dot := 0.0
	for i, p := range l.p {
		value, dot = value+miss(i)*miss(i)/2, dot+float64(p*miss(i))
	}
	for i := range l.p {
		l.p[i] *= miss(i) - dot
	}
	return value
}
