package subject

import (
	"fmt"

	"github.com/rnncheck/rnncheck/rnn"
	"github.com/rnncheck/rnncheck/rnn/load"
)

// checkLogits speaks up when an output that is taken for a logit comes from an
// activation, such as tanh, and so may be none.
func (m *Model) checkLogits(loaded *load.Model) error {
	if loaded == nil || m.Settings.Output != "" {
		return nil
	}
	def := loaded.Network.Definition()
	last, ok := lastActivation(def)
	if def.Link != rnn.LinkLogits || !ok || def.Outputs() > 2 {
		return nil
	}
	if m.Settings.Threshold != nil {
		return fmt.Errorf("its head ends in %v, so it is not clear what --threshold is compared with; give --output scores if with the output itself, or --output logits if with its sigmoid or softmax", last)
	}
	if def.Outputs() == 1 {
		m.Notices = append(m.Notices, fmt.Sprintf("the head ends in %v, and its output is cut at 0; --output scores and --threshold X cut it elsewhere", last))
	}
	return nil
}

// lastActivation returns the function that gives the scores, if all that follows
// it is a scale and a shift.
func lastActivation(def rnn.Definition) (rnn.Func, bool) {
	if len(def.Head) == 0 {
		return def.Layers[len(def.Layers)-1].Activation.Func, true
	}
	head := def.Head
	if n := len(head) - 1; n > 0 && onlyScales(head[n]) {
		head = head[:n]
	}
	last := head[len(head)-1]
	return last.Activation.Func, last.Kind == rnn.Activate
}

func onlyScales(s rnn.Stage) bool {
	for i := range s.Weights.Rows {
		used := 0
		for _, w := range s.Weights.Row(i) {
			if w != 0 {
				used++
			}
		}
		if used > 1 {
			return false
		}
	}
	return s.Kind == rnn.Dense
}
