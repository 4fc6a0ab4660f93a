package keras

import (
	"encoding/json"
	"slices"
	"strings"
)

// module says whose code a class is. HDF5 files leave it out for most layers,
// which are then taken for Keras's own.
type module struct{ custom bool }

// UnmarshalJSON takes null for custom: Keras writes that for a class in __main__.
func (m *module) UnmarshalJSON(data []byte) error {
	var name string
	err := json.Unmarshal(data, &name)
	top, _, _ := strings.Cut(name, ".")
	m.custom = !slices.Contains([]string{"keras", "tf_keras", "tensorflow"}, top)
	return err
}
