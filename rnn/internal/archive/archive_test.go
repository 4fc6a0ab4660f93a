package archive

import (
	"archive/zip"
	"bytes"
	"hash/crc32"
	"testing"

	"github.com/rnncheck/rnncheck/rnn/internal/weights/weightstest"
)

const content = "weights"

// read stores content under each header, and reads the member "w" back.
func read(t *testing.T, headers ...zip.FileHeader) ([]byte, error) {
	var buffer bytes.Buffer
	z := zip.NewWriter(&buffer)
	for _, h := range headers {
		h.CompressedSize64 = uint64(len(content))
		w, err := z.CreateRaw(&h)
		if err == nil {
			_, err = w.Write([]byte(content))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if err := z.Close(); err != nil {
		t.Fatal(err)
	}
	a, err := Open(weightstest.Section(buffer.Bytes()))
	if err != nil {
		return nil, err
	}
	return a.Read("w", 1<<40)
}

func TestRead(t *testing.T) {
	sum, size := crc32.ChecksumIEEE([]byte(content)), uint64(len(content))
	if got, err := read(t, zip.FileHeader{Name: "w", CRC32: sum, UncompressedSize64: size}); string(got) != content {
		t.Errorf("got %q, %v", got, err)
	}
	for phrase, headers := range map[string][]zip.FileHeader{
		"checksum":         {{Name: "w", CRC32: sum + 1, UncompressedSize64: size}},
		"claims to unpack": {{Name: "w", CRC32: sum, UncompressedSize64: 1 << 30}},
		"unexpected EOF":   {{Name: "w", CRC32: sum, UncompressedSize64: size + 1}},
		"not a valid zip":  {{Name: "w", CRC32: sum, UncompressedSize64: 1}},
		"twice":            {{Name: "w"}, {Name: "w"}},
		"lacks":            {{Name: "v"}},
	} {
		weightstest.Refuses(t, phrase, func() error {
			_, err := read(t, headers...)
			return err
		})
	}
}
