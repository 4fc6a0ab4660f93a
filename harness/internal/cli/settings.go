package cli

import (
	"cmp"
	"encoding"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/rnncheck/rnncheck/harness/config"
)

// settings are flags that change a config, which is read only after they are parsed.
type settings struct {
	flags    *pflag.FlagSet
	changes  []func(*config.Config) error
	file     string
	noConfig bool
	// source is the config file that was read, if one was.
	source string
}

func newSettings(cmd *cobra.Command) *settings {
	s := &settings{flags: cmd.Flags()}
	s.flags.SortFlags = false
	s.flags.StringVar(&s.file, "config", "", "read settings from `FILE` (default "+config.FileName+", if it is here)")
	s.flags.BoolVar(&s.noConfig, "no-config", false, "ignore "+config.FileName)
	return s
}

// givenOnce are the flags of which a second would drop a check in silence.
var givenOnce = []string{"spec", "data", "domain", "symbols", "baseline", "rule", "expect"}

// add defines a flag. Its value is tried at once, so that a bad one names its flag.
func (s *settings) add(name, usage string, apply func(c *config.Config, value string) error) {
	s.flags.Func(name, usage, func(value string) error {
		if s.flags.Changed(name) && slices.Contains(givenOnce, name) {
			return errors.New("it is given twice, and a run takes one")
		}
		s.changes = append(s.changes, func(c *config.Config) error { return apply(c, value) })
		return apply(&config.Config{}, value)
	})
}

func (s *settings) text(name, usage string, field func(*config.Config) *string) {
	s.add(name, usage, func(c *config.Config, value string) error {
		// An unset shell variable must not turn a check off in silence.
		if *field(c) = value; value == "" {
			return errors.New("it is empty")
		}
		return nil
	})
}

func (s *settings) parsed(name, usage string, field func(*config.Config) encoding.TextUnmarshaler) {
	s.add(name, usage, func(c *config.Config, value string) error { return field(c).UnmarshalText([]byte(value)) })
}

func (s *settings) number(name, usage string, least int, set func(*config.Config, int)) {
	s.add(name, usage, func(c *config.Config, value string) error {
		n, err := strconv.ParseInt(value, 10, 32)
		if err != nil || int(n) < least {
			return fmt.Errorf("give a whole number from %d", least)
		}
		set(c, int(n))
		return nil
	})
}

func (s *settings) fraction(name, usage string, set func(*config.Config, float64)) {
	s.add(name, usage, func(c *config.Config, value string) error {
		x, err := strconv.ParseFloat(value, 64)
		if err != nil || !(x > 0 && x <= 1) {
			return errors.New("give a number between 0 and 1, such as 0.9")
		}
		set(c, x)
		return nil
	})
}

func (s *settings) toggle(name, usage string, set func(*config.Config, bool)) {
	s.flags.BoolFunc(name, usage, func(value string) error {
		on, err := strconv.ParseBool(value)
		s.changes = append(s.changes, func(c *config.Config) error { set(c, on); return nil })
		return err
	})
}

// configs returns the settings for the model named, or for each of the file's.
func (s *settings) configs(model string) ([]config.Config, error) {
	all, err := s.fromFile(model)
	if err != nil {
		return nil, err
	}
	for i := range all {
		c := &all[i]
		// A flag replaces the file's setting, and also the one that it would clash with.
		if s.flags.Changed("alphabet") || s.flags.Changed("vocab") {
			c.Model.Alphabet, c.Model.Vocab = nil, ""
		}
		if s.flags.Changed("budget") || s.flags.Changed("steps") {
			c.Budget.Time, c.Budget.Steps = 0, 0
		}
		for _, change := range s.changes {
			if err := change(c); err != nil {
				return nil, err
			}
		}
		if err := c.Validate(); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (s *settings) fromFile(model string) ([]config.Config, error) {
	s.source = cmp.Or(s.file, config.FileName)
	if _, err := os.Stat(s.source); s.file == "" && (s.noConfig || errors.Is(err, fs.ErrNotExist)) {
		s.source = ""
		return []config.Config{{Model: config.Model{Path: model}, Corpus: config.DefaultCorpus}}, nil
	}
	file, err := config.Load(s.source)
	if err != nil {
		return nil, err
	}
	names := []string{model}
	if model == "" {
		names = file.Names()
	}
	all := make([]config.Config, len(names))
	for i, name := range names {
		if all[i], err = file.Config(name); err != nil {
			return nil, fmt.Errorf("%w, or give --no-config", err)
		}
	}
	return all, nil
}

// config is configs for a command that takes one model.
func (s *settings) config(args []string) (config.Config, error) {
	all, err := s.configs(first(args))
	if err != nil {
		return config.Config{}, err
	}
	if len(all) > 1 {
		return config.Config{}, fmt.Errorf("%s has %d models; name the one you mean", s.source, len(all))
	}
	return all[0], nil
}

func first(args []string) string {
	if len(args) == 0 {
		return ""
	}
	return args[0]
}
