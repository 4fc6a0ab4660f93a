package cli

import (
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/rnncheck/rnncheck/harness/config"
)

type (
	cfg    = config.Config
	parser = encoding.TextUnmarshaler
)

// parseSymbols reads 01, login,read or a JSON list.
func parseSymbols(text string) (names []string, err error) {
	switch {
	case text == "":
		return nil, errors.New("name the symbols, as in 01 or login,read")
	case strings.HasPrefix(text, `["`) && strings.HasSuffix(text, "]"):
		return names, json.Unmarshal([]byte(text), &names)
	case !strings.Contains(text, ","):
		return strings.Split(text, ""), nil
	}
	for name := range strings.SplitSeq(strings.TrimSuffix(text, ","), ",") {
		if names = append(names, strings.TrimSpace(name)); strings.TrimSpace(name) == "" {
			return nil, errors.New(`a name is empty; if a comma or a space is a symbol, give a JSON list such as ["a",","]`)
		}
	}
	return names, nil
}

func (s *settings) alphabetFlags() *settings {
	s.add("alphabet", "the `SYMBOLS` in the order of their ids: 01, or login,read", func(c *cfg, v string) (err error) {
		c.Model.Alphabet, err = parseSymbols(v)
		return err
	})
	s.text("vocab", "`FILE` of symbols and ids: a JSON object, a JSON list, or one symbol a line", func(c *cfg) *string { return &c.Model.Vocab })
	return s
}

func (s *settings) modelFlags() *settings {
	s.alphabetFlags()
	s.number("bos", "the `ID` fed before every word", 0, func(c *cfg, n int) { c.Model.BOS = &n })
	s.number("eos", "the `ID` fed after every word", 0, func(c *cfg, n int) { c.Model.EOS = &n })
	s.number("unknown-id", "the `ID` fed for a symbol outside the vocabulary", 0, func(c *cfg, n int) { c.Model.UnknownID = &n })
	s.number("pad-to", "pad every input to `N` ids", 1, func(c *cfg, n int) { c.Model.PadTo = n })
	s.number("pad-id", "the padding's `ID` (default 0)", 0, func(c *cfg, n int) { c.Model.PadID = &n })
	s.parsed("pad-side", "the `SIDE` to pad: left or right (default right)", func(c *cfg) parser { return &c.Model.PadSide })
	s.number("truncate", "the service keeps only `N` symbols of a word", 1, func(c *cfg, n int) { c.Model.Truncate = n })
	s.parsed("truncate-side", "the `SIDE` that is cut off (default right)", func(c *cfg) parser { return &c.Model.TruncateSide })
	s.number("accept-class", "the output `N`, of two, that means accept (default 1)", 0, func(c *cfg, n int) { c.Model.AcceptClass = &n })
	s.add("threshold", "the probability `P` above which the service accepts (default 0.5, or the larger of two outputs); with --output scores, the score", func(c *cfg, value string) error {
		x, err := strconv.ParseFloat(value, 64)
		if err != nil {
			return errors.New("give a number, such as 0.9")
		}
		c.Model.Threshold = &x
		return nil
	})
	s.weightsFlags("", "", func(c *cfg) *config.Weights { return &c.Model.Weights })
	s.parsed("timeout", "the `TIME` that an exec: model has for each request", func(c *cfg) parser { return &c.Model.Timeout })
	s.text("expect", "first compare the model, as read, with your framework's outputs in `FILE`", func(c *cfg) *string { return &c.Model.Expect })
	return s
}

// weightsFlags defines one model's own flags. For a second model, whose names it.
func (s *settings) weightsFlags(prefix, whose string, of func(*cfg) *config.Weights) {
	for _, f := range []struct {
		name, value, usage string
		field              func(*cfg) *string
	}{
		{"activation", "FUNCTION", "for bare weights, an Elman layer's `FUNCTION`: tanh or relu", func(c *cfg) *string { return &of(c).Activation }},
		{"head-activation", "FUNCTION", "for bare weights, the `FUNCTION` inside an MLP head", func(c *cfg) *string { return &of(c).HeadActivation }},
		{"output", "KIND", "the `KIND` of output, where the model does not say: logits, sigmoid, softmax, log-softmax, probabilities or scores", func(c *cfg) *string { return &of(c).Output }},
		{"state-dict", "KEY", "the `KEY` of the weights, in a checkpoint that holds several", func(c *cfg) *string { return &of(c).StateDict }},
	} {
		if whose != "" {
			f.usage = fmt.Sprintf("--%s `%s` for %s", f.name, f.value, whose)
		}
		s.text(prefix+f.name, f.usage, f.field)
	}
}

func (s *settings) oldWeightsFlags() *settings {
	s.weightsFlags("old-", "the OLD model", func(c *cfg) *config.Weights { return &c.Policy.OldWeights })
	return s
}

func (s *settings) specFlag() *settings {
	s.text("spec", "the `SPEC`: regex:PATTERN, grammar:NAME, or a file of an automaton, labelled words or another model", func(c *cfg) *string { return &c.Spec })
	s.weightsFlags("spec-", "a spec that is a model", func(c *cfg) *config.Weights { return &c.SpecWeights })
	return s
}

func (s *settings) checkFlags() *settings {
	s.specFlag()
	var class *int
	property := func(name, usage string, build func(string) config.Property) {
		s.add(name, usage, func(c *cfg, v string) error {
			if v == "" {
				return errors.New("it is empty")
			}
			c.Properties = append(c.Properties, build(v))
			return nil
		})
	}
	property("never-accept", "no word that matches `REGEX` may be accepted; repeatable", func(v string) config.Property { return config.Property{NeverAccept: v, Class: class} })
	property("always-accept", "every word that matches `REGEX` must be accepted; repeatable", func(v string) config.Property { return config.Property{AlwaysAccept: v, Class: class} })
	s.number("class", "the class `N` that accept stands for in those two", 0, func(_ *cfg, n int) { class = &n })
	property("invariant", "a `CHANGE` that must not matter: same-state, pumping, reverse, ignore:A,B, alike:A,B or swap:A,B; repeatable", func(v string) config.Property { return config.Property{Invariant: v} })
	return s
}

func (s *settings) domainFlags() *settings {
	s.text("data", "`FILE` of your real words, labelled or not", func(c *cfg) *string { return &c.Data })
	s.number("min-length", "words have at least `N` symbols (default 1)", 0, func(c *cfg, n int) { c.Domain.MinLength = &n })
	s.number("max-length", "words have at most `N` symbols (default 1000 for search, and no limit for proof)", 0, func(c *cfg, n int) { c.Domain.MaxLength = &n })
	s.text("domain", "only words that match `REGEX` matter", func(c *cfg) *string { return &c.Domain.Regex })
	s.add("symbols", "check only words of these `SYMBOLS`", func(c *cfg, v string) (err error) {
		c.Domain.Symbols, err = parseSymbols(v)
		return err
	})
	return s
}

func (s *settings) corpusFlag() *settings {
	s.text("corpus", "keep counterexamples and findings in `DIR` (default "+config.DefaultCorpus+")", func(c *cfg) *string { return &c.Corpus })
	return s
}

func (s *settings) seedFlags() *settings {
	s.add("seed", "the random seed `N`", func(c *cfg, v string) (err error) {
		if c.Budget.Seed, err = strconv.ParseUint(v, 10, 64); err != nil {
			return errors.New("give a whole number from 0")
		}
		return nil
	})
	return s.threadsFlag()
}

func (s *settings) threadsFlag() *settings {
	s.number("threads", "use `N` threads (default every core)", 0, func(c *cfg, n int) { c.Budget.Threads = n })
	return s
}

func (s *settings) budgetFlags(usual string) *settings {
	s.parsed("budget", "stop after this `TIME` (default "+usual+")", func(c *cfg) parser { return &c.Budget.Time })
	s.parsed("steps", "stop after `N` network steps, for the same result on every machine", func(c *cfg) parser { return &c.Budget.Steps })
	s.parsed("memory", "keep within this `SIZE`, such as 2GB", func(c *cfg) parser { return &c.Budget.Memory })
	s.seedFlags().corpusFlag()
	s.toggle("no-corpus", "read and keep no corpus", func(c *cfg, on bool) {
		if on {
			c.Corpus = ""
		}
	})
	return s
}

func (s *settings) searchFlags() *settings {
	s.toggle("fail-fast", "stop at the first finding", func(c *cfg, on bool) { c.Budget.FailFast = on })
	s.add("shard", "run share `I/N` of the work, from 1; auto reads Slurm, Kubernetes or GitLab", func(c *cfg, v string) (err error) {
		c.Budget.Shard, err = parseShard(v, os.Getenv)
		return err
	})
	return s
}

func (s *settings) certificateFlag(usage string) *settings {
	s.text("certificate", usage, func(c *cfg) *string { return &c.Policy.Certificate })
	return s
}

func (s *settings) policyFlags() *settings {
	s.parsed("require-proof", "exit 3 unless every word up to `LENGTH` (a number, or all) is proved", func(c *cfg) parser { return &c.Policy.RequireProof })
	s.certificateFlag("check the proof in `FILE` if it fits the model, and write any new proof there")
	s.fraction("min-agreement", "fail unless the rule matches this `SHARE` of each class's ordinary words", func(c *cfg, x float64) { c.Policy.MinAgreement = x })
	s.number("max-rule-states", "fail if the rule has over `N` states", 1, func(c *cfg, n int) { c.Policy.MaxRuleStates = n })
	s.text("baseline", "fail only on words that this `OLD` model gets right", func(c *cfg) *string { return &c.Policy.Baseline })
	s.oldWeightsFlags()
	s.text("rule", "fail if the rule differs from the one committed in `FILE`", func(c *cfg) *string { return &c.Policy.Rule })
	s.toggle("update-rule", "write this run's rule to that file", func(c *cfg, on bool) { c.Policy.UpdateRule = on })
	return s
}

// parseShard reads I/N, auto, or auto/N for a scheduler that does not give the count.
func parseShard(text string, env func(string) string) (config.Shard, error) {
	index, count, _ := strings.Cut(text, "/")
	var shard config.Shard
	number := func(text string) int {
		n, err := strconv.Atoi(text)
		if err != nil {
			return -1
		}
		return n
	}
	switch {
	case index != "auto":
		shard.Index = number(index)
	case env("SLURM_ARRAY_TASK_ID") != "":
		// A rerun of part of an array has another count, and merge then refuses it.
		shard.Index = (number(env("SLURM_ARRAY_TASK_ID"))-max(0, number(env("SLURM_ARRAY_TASK_MIN"))))/max(1, number(env("SLURM_ARRAY_TASK_STEP"))) + 1
		shard.Count = number(env("SLURM_ARRAY_TASK_COUNT"))
	case env("JOB_COMPLETION_INDEX") != "":
		shard.Index, shard.Count = number(env("JOB_COMPLETION_INDEX"))+1, number(env("RNNCHECK_SHARDS"))
		if shard.Count < 1 && count == "" {
			return shard, errors.New("an Indexed Job does not say how many shards it has; give auto/N, or set RNNCHECK_SHARDS")
		}
	case env("CI_NODE_INDEX") != "":
		shard.Index, shard.Count = number(env("CI_NODE_INDEX")), number(env("CI_NODE_TOTAL"))
	default:
		return shard, errors.New("none of SLURM_ARRAY_TASK_ID, JOB_COMPLETION_INDEX and CI_NODE_INDEX is set; give I/N")
	}
	if count != "" {
		shard.Count = number(count)
	}
	if shard.Index < 1 || shard.Index > shard.Count {
		return shard, fmt.Errorf("give I/N with I from 1 to N, such as 2/4 (this reads as %d/%d)", shard.Index, shard.Count)
	}
	return shard, nil
}
