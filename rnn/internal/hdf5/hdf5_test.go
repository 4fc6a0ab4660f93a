package hdf5

import (
	"bytes"
	"encoding/binary"
	"slices"
	"testing"

	"github.com/rnncheck/rnncheck/rnn/internal/weights"
	"github.com/rnncheck/rnncheck/rnn/internal/weights/weightstest"
)

const sample = "keras3-hard-sigmoid.h5"

func TestReadsWhatH5pyWrote(t *testing.T) {
	file, err := Read(weightstest.Section(weightstest.Saved(t, sample)))
	if err != nil {
		t.Fatal(err)
	}
	layers := file.Strings[Attribute{"model_weights", "layer_names"}]
	if len(layers) != 4 || len(file.Datasets) != 9 {
		t.Fatalf("got the layers %q and %d datasets, want 4 and 9", layers, len(file.Datasets))
	}
	group := "model_weights/" + layers[0]
	table := file.Datasets[group+"/"+file.Strings[Attribute{group, "weight_names"}][0]]
	if values, err := table.Read(); len(values) != 12 || table.Type != weights.Float32 || !slices.Equal(table.Shape, []int{4, 3}) {
		t.Errorf("got %v of shape %v, %v", values, table.Shape, err)
	}
}

func readAll(data []byte) error {
	file, err := Read(weightstest.Section(data))
	for _, d := range file.Datasets {
		if err == nil && d.Type != 0 {
			_, err = d.Read()
		}
	}
	return err
}

func TestRefusals(t *testing.T) {
	sound := weightstest.Saved(t, sample)
	at := func(mark string) int { return bytes.Index(sound, []byte(mark)) }
	const rootAddress = 64
	shape := at("\x04\x00\x00\x00\x00\x00\x00\x00\x03\x00\x00\x00\x00\x00\x00\x00\x04")
	for _, c := range []struct {
		phrase string
		offset int
		value  uint64
	}{
		{"newer kind", len(signature), 3},
		{"past its end", rootAddress, 1 << 40},
		{"past its end", at("HEAP") + 8, 1 << 30},
		{"past its end", at("GCOL") + 8, 1 << 30},
		{"signature", at("TREE"), 0},
		{"circular", at("SNOD") + 16, binary.LittleEndian.Uint64(sound[rootAddress:])},
		{"outside the limit", shape, 1 << 40},
		{"has 48 bytes", shape, 1 << 26},
	} {
		data := slices.Clone(sound)
		binary.LittleEndian.PutUint64(data[c.offset:], c.value)
		weightstest.Refuses(t, c.phrase, func() error { return readAll(data) })
	}
}

func FuzzRead(f *testing.F) {
	f.Add(weightstest.Saved(f, sample))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Read(weightstest.Section(data))
		for name, d := range file.Datasets {
			if err != nil || d.Type == 0 {
				continue
			}
			count, _ := weights.Count(d.Shape)
			if values, err := d.Read(); err == nil && len(values) != count {
				t.Fatalf("%s has %d values for the shape %v", name, len(values), d.Shape)
			}
		}
	})
}
