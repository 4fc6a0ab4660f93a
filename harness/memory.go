package harness

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/rnncheck/rnncheck/corpus"
	"github.com/rnncheck/rnncheck/dfa"
	"github.com/rnncheck/rnncheck/harness/config"
	"github.com/rnncheck/rnncheck/harness/result"
)

// memory is the corpus as a run sees it: the entries of today's alphabet and domain.
type memory struct {
	store   *corpus.Store
	summary *result.Corpus
	// words has the findings and what go test hit, and then the rest; each part
	// shortest first. That is the order in which L* is given them.
	words    []dfa.Word
	labelled []dfa.Word
	labels   map[string]dfa.Class
}

func (r *run) openMemory() (*memory, error) {
	m := &memory{labels: map[string]dfa.Class{}}
	if r.opts.Corpus == "" {
		return m, nil
	}
	var err error
	if m.store, err = corpus.Open(r.opts.Corpus); err != nil {
		return nil, err
	}
	entries, err := m.store.Entries()
	if err != nil {
		return nil, err
	}
	var later []dfa.Word
	for _, e := range entries {
		w, err := r.Alphabet.Word(e.Word...)
		if err != nil || !r.Domain.Contains(w) {
			continue
		}
		if e.Kind == corpus.Finding || e.FoundBy == foundByFuzzer || e.FoundBy == foundByRapid {
			m.words = append(m.words, w)
		} else {
			later = append(later, w)
		}
		if e.Authority == corpus.Person {
			if int(e.Expected) >= r.Model.Classes() {
				return nil, fmt.Errorf("%s labels %s with class %d, but the model's classes are 0 to %d; give this model its own --corpus", r.opts.Corpus, r.Alphabet.Format(w), e.Expected, r.Model.Classes()-1)
			}
			m.labelled, m.labels[w.Key()] = append(m.labelled, w), e.Expected
		}
	}
	m.words = slices.Concat(m.words, later)
	m.summary = &result.Corpus{Dir: r.opts.Corpus, Replayed: len(m.words), Skipped: len(entries) - len(m.words)}
	return m, nil
}

// The found_by of words from go test.
const (
	foundByFuzzer = "go test -fuzz"
	foundByRapid  = "rapid"
)

// remember stores a word. The default corpus is optional, so that a model in a
// read-only folder can be audited; one that the user named is not.
func (r *run) remember(w dfa.Word, e corpus.Entry) error {
	m := r.memory
	if m.store == nil {
		return nil
	}
	e.Word = r.Alphabet.Spell(w)
	added, err := m.store.Add(e)
	if filepath.Base(r.opts.Corpus) == config.DefaultCorpus && (errors.Is(err, fs.ErrPermission) || errors.Is(err, syscall.EROFS)) {
		r.notef("%s cannot be written, so nothing is kept for the next run; name a folder with --corpus", r.opts.Corpus)
		m.store = nil
		return nil
	}
	if added {
		m.summary.Added++
	}
	return err
}
