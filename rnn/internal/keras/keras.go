// Package keras reads a network from a model that Keras 2 or 3 saved, as a
// .keras archive or as an HDF5 file. It follows the model's data flow, and
// refuses by name any layer or setting that it cannot run exactly.
package keras

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/rnncheck/rnncheck/rnn/internal/archive"
	"github.com/rnncheck/rnncheck/rnn/internal/hdf5"
	"github.com/rnncheck/rnncheck/rnn/internal/source"
)

const (
	maxConfigBytes = 2 << 20
	saveModel      = `save the whole model with model.save("model.keras")`
)

// ReadArchive reads a .keras file.
func ReadArchive(r *io.SectionReader) (*source.Model, error) {
	a, err := archive.Open(r)
	if err != nil {
		return nil, err
	}
	var metadata struct {
		Version string `json:"keras_version"`
	}
	data, err := a.Read("metadata.json", maxConfigBytes)
	if err != nil {
		return nil, err
	}
	if err := json.Unmarshal(data, &metadata); err != nil {
		return nil, badConfig(err)
	}
	config, err := a.Read("config.json", maxConfigBytes)
	if err != nil {
		return nil, err
	}
	if !a.Has("model.weights.h5") {
		return nil, errors.New("its weights are missing, sharded or not in HDF5; " + saveModel)
	}
	if data, err = a.Read("model.weights.h5", source.MaxFileBytes); err != nil {
		return nil, err
	}
	file, err := hdf5.Read(io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))))
	if err != nil {
		return nil, err
	}
	return build(config, metadata.Version, archiveStore(file))
}

// ReadHDF5 reads a .h5 file.
func ReadHDF5(r *io.SectionReader) (*source.Model, error) {
	file, err := hdf5.Read(r)
	if err != nil {
		return nil, err
	}
	attribute := func(name string) string { return strings.Join(file.Strings[hdf5.Attribute{Name: name}], "") }
	if attribute("model_config") == "" {
		return nil, errors.New("the HDF5 file does not describe a Keras model, as happens with save_weights; " + saveModel)
	}
	return build([]byte(attribute("model_config")), attribute("keras_version"), legacyStore(file))
}

func build(config []byte, version string, s *store) (*source.Model, error) {
	major, _, _ := strings.Cut(version, ".")
	if major != "2" && major != "3" {
		return nil, fmt.Errorf("it was saved by Keras %q, and rnncheck reads Keras 2 and 3; load it in one of those and %s", version, saveModel)
	}
	root, err := parseConfig(config)
	if err != nil {
		return nil, err
	}
	f := &flow{store: s, keras2: major == "2"}
	out, err := f.model(root, nil)
	if err != nil {
		return nil, err
	}
	if left := slices.Sorted(maps.Keys(s.unused)); len(left) > 0 {
		return nil, fmt.Errorf("the weights %q belong to no layer, so as far as this file shows the model is %w", left[0], source.ErrNotRecurrent)
	}
	def, err := out.definition()
	if err != nil {
		return nil, err
	}
	return &source.Model{Definition: def, Notices: f.notices}, nil
}

func badConfig(err error) error {
	return fmt.Errorf("its description of the model cannot be read (%w); %s", err, saveModel)
}
