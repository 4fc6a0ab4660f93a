package keras

import (
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rnncheck/rnncheck/rnn/internal/hdf5"
	"github.com/rnncheck/rnncheck/rnn/internal/weights"
)

// store finds each layer's weights, which the two formats file differently.
type store struct {
	// unused holds the model's datasets that no layer has taken yet.
	unused map[string]weights.Tensor
	// paths lists a layer's datasets, in the order of layer.weights.
	paths func(l *layer) []string
}

func (s *store) take(l *layer) ([]weights.Tensor, error) {
	var tensors []weights.Tensor
	for _, p := range s.paths(l) {
		t, ok := s.unused[p]
		if !ok {
			return nil, fmt.Errorf("the weights %q are missing; %s", p, saveModel)
		}
		delete(s.unused, p)
		tensors = append(tensors, t)
	}
	return tensors, nil
}

// trainingState matches what an archive keeps beside the model's weights.
var trainingState = regexp.MustCompile(`^(optimizer|_?(compiled?_)?(metrics|loss)\w*)/|/seed_generator/`)

// archiveStore reads the layout of .keras, where a layer is filed under its
// class and not its name: layers/dense, layers/dense_1.
func archiveStore(file hdf5.File) *store {
	s := &store{unused: map[string]weights.Tensor{}}
	// Keras on Windows has written backslashes, and Keras 2.13 another folder name.
	normal := strings.NewReplacer(`\`, "/", "_layer_checkpoint_dependencies", "layers")
	for name, t := range file.Datasets {
		if name = normal.Replace(name); !trainingState.MatchString(name) {
			s.unused[name] = t
		}
	}
	all := slices.Sorted(maps.Keys(s.unused))
	s.paths = func(l *layer) []string {
		prefix := l.archivePath() + "/"
		from, _ := slices.BinarySearch(all, prefix)
		to := from
		for to < len(all) && strings.HasPrefix(all[to], prefix) {
			to++
		}
		return all[from:to]
	}
	return s
}

var wordStart, caseChange = regexp.MustCompile(`(.)([A-Z][a-z]+)`), regexp.MustCompile(`([a-z])([A-Z])`)

func (l *layer) archivePath() string {
	if l.parent == nil {
		return ""
	}
	name := strings.ToLower(caseChange.ReplaceAllString(wordStart.ReplaceAllString(l.Class, "${1}_$2"), "${1}_$2"))
	if l.ordinal > 0 {
		name += "_" + strconv.Itoa(l.ordinal)
	}
	return path.Join(l.parent.archivePath(), "layers", name)
}

// legacyStore reads the layout of .h5, where each outermost layer has a group
// that lists its weights' names.
func legacyStore(file hdf5.File) *store {
	const root = "model_weights"
	s := &store{unused: map[string]weights.Tensor{}}
	for name, t := range file.Datasets {
		if strings.HasPrefix(name, root+"/") {
			s.unused[name] = t
		}
	}
	s.paths = func(l *layer) (paths []string) {
		outer := l
		for outer.parent != nil && outer.parent.parent != nil {
			outer = outer.parent
		}
		group := path.Join(root, outer.Config.Name)
		for _, name := range file.Strings[hdf5.Attribute{Path: group, Name: "weight_names"}] {
			if outer == l || strings.Contains("/"+name, "/"+l.Config.Name+"/") {
				paths = append(paths, path.Join(group, name))
			}
		}
		return paths
	}
	return s
}
