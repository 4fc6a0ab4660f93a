package save

import (
	"archive/zip"
	"bytes"
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"maps"
	"path"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// container is a model file taken apart. A file that is not understood has no
// blocks.
type container struct {
	// blocks are the runs of bytes that may be float32 tensors.
	blocks [][]byte
	// join returns the file, with any changes to the blocks.
	join func() []byte
}

func split(data []byte) container {
	c := container{join: func() []byte { return data }}
	switch {
	case bytes.HasPrefix(data, []byte("PK")):
		return splitZip(data)
	case len(data) > 8 && data[8] == '{' && binary.LittleEndian.Uint64(data) <= uint64(len(data)-8):
		c.blocks = safetensorsBlocks(data)
	default:
		c.blocks = onnxBlocks(nil, data, inModel, 0)
	}
	return c
}

func safetensorsBlocks(data []byte) (blocks [][]byte) {
	end := 8 + binary.LittleEndian.Uint64(data)
	var entries map[string]tensorEntry
	if json.Unmarshal(data[8:end], &entries) != nil {
		return nil
	}
	data = data[end:]
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		e := entries[name]
		if from, to := e.Offsets[0], e.Offsets[1]; e.DType == "F32" && from >= 0 && from < to && to <= len(data) {
			blocks = append(blocks, data[from:to])
		}
	}
	return blocks
}

// place is a kind of ONNX message, and inside leads from each to the tensors.
type place int

const (
	inModel place = iota + 1
	inFunction
	inGraph
	inNode
	inAttribute
	inTensor
	inData
)

var inside = map[place]map[protowire.Number]place{
	inModel:     {7: inGraph, 25: inFunction},
	inFunction:  {7: inNode},
	inGraph:     {1: inNode, 5: inTensor},
	inNode:      {5: inAttribute},
	inAttribute: {5: inTensor, 6: inGraph},
	inTensor:    {4: inData, 9: inData},
}

func onnxBlocks(blocks [][]byte, m []byte, at place, depth int) [][]byte {
	if at == inData {
		return append(blocks, m)
	}
	const maxDepth = 256
	for len(m) > 0 && depth < maxDepth {
		number, wire, size := protowire.ConsumeField(m)
		if size < 0 {
			break
		}
		if next := inside[at][number]; next != 0 && wire == protowire.BytesType {
			_, _, tag := protowire.ConsumeTag(m)
			content, _ := protowire.ConsumeBytes(m[tag:])
			blocks = onnxBlocks(blocks, content, next, depth+1)
		}
		m = m[size:]
	}
	return blocks
}

// splitZip finds PyTorch's storages, which are uncompressed members of a folder
// named data. Joining corrects their checksums and moves nothing, since PyTorch
// aligns them for mmap.
func splitZip(data []byte) (c container) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return c
	}
	var checksums [][][]byte
	// The directory's records are in the order of archive.File.
	directory := data
	for _, f := range archive.File {
		offset, err := f.DataOffset()
		if err != nil || offset > int64(len(data)) || f.CompressedSize64 > uint64(int64(len(data))-offset) {
			return container{}
		}
		if rest := data[offset+int64(f.CompressedSize64):]; len(rest) < len(directory) {
			directory = rest
		}
	}
	for _, f := range archive.File {
		const recordSize, crcAt, hasDescriptor = 46, 16, 8
		at := bytes.Index(directory, []byte("PK\x01\x02"))
		if at < 0 || len(directory) < at+recordSize+len(f.Name) {
			return container{}
		}
		copies := [][]byte{directory[at+crcAt:]}
		directory = directory[at+recordSize+len(f.Name):]
		if f.Method != zip.Store || path.Base(path.Dir(f.Name)) != "data" {
			continue
		}
		offset, _ := f.DataOffset() // checked above
		block, rest := data[offset:][:f.CompressedSize64], data[offset+int64(f.CompressedSize64):]
		if f.Flags&hasDescriptor != 0 {
			copies = append(copies, bytes.TrimPrefix(rest, []byte("PK\x07\x08")))
		} else if header := bytes.LastIndex(data[:offset], []byte("PK\x03\x04")); header >= 0 {
			copies = append(copies, data[header+14:])
		}
		c.blocks, checksums = append(c.blocks, block), append(checksums, copies)
	}
	c.join = func() []byte {
		for i, block := range c.blocks {
			for _, field := range checksums[i] {
				binary.LittleEndian.PutUint32(field, crc32.ChecksumIEEE(block))
			}
		}
		return data
	}
	return c
}
