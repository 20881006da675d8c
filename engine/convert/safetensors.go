package convert

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"tipster/engine/gguf"
)

var le = binary.LittleEndian

// maxHeaderSize is the safetensors format's own limit.
const maxHeaderSize = 100_000_000

var floatTypes = map[string]gguf.Type{"F32": gguf.F32, "F16": gguf.F16, "BF16": gguf.BF16}

// stored is a tensor in a safetensors file.
type stored struct {
	Dtype string   `json:"dtype"`
	Shape []int    `json:"shape"` // outputs first: the reverse of ggml's order
	Span  [2]int64 `json:"data_offsets"`

	file *os.File
}

func (s stored) data() *io.SectionReader {
	return io.NewSectionReader(s.file, s.Span[0], s.Span[1]-s.Span[0])
}

// checkpoint is the tensors of all of a model's shards.
type checkpoint struct {
	files   []*os.File
	tensors map[string]stored
}

func openCheckpoint(dir string, shards []string) (*checkpoint, error) {
	c := &checkpoint{tensors: map[string]stored{}}
	for _, shard := range shards {
		if err := c.add(filepath.Join(dir, shard)); err != nil {
			c.close()
			return nil, err
		}
	}
	return c, nil
}

func (c *checkpoint) close() {
	for _, file := range c.files {
		_ = file.Close() // only read
	}
}

func (c *checkpoint) add(path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("%s is missing; %s", path, fetchAgain)
	} else if err != nil {
		return err
	}
	c.files = append(c.files, file)
	tensors, err := readShard(file)
	if err != nil {
		start, _ := io.ReadAll(io.NewSectionReader(file, 0, 64)) // only to word the error
		return unreadable(path, start, err)
	}
	for name, tensor := range tensors {
		if other, seen := c.tensors[name]; seen {
			return fmt.Errorf("%s and %s both hold %s; save the model again into an empty folder", other.file.Name(), path, name)
		}
		c.tensors[name] = tensor
	}
	return nil
}

// readShard parses a file's header, and makes each span count from the start of the file.
func readShard(file *os.File) (map[string]stored, error) {
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	var headerSize int64
	if err := binary.Read(file, le, &headerSize); err != nil {
		return nil, err
	}
	if headerSize < 0 || headerSize > min(maxHeaderSize, info.Size()-8) {
		return nil, fmt.Errorf("it has %d bytes, and claims a header of %d", info.Size(), headerSize)
	}
	var header map[string]json.RawMessage
	if err := json.NewDecoder(io.LimitReader(file, headerSize)).Decode(&header); err != nil {
		return nil, err
	}
	delete(header, "__metadata__")
	dataStart := 8 + headerSize
	tensors := map[string]stored{}
	for _, name := range slices.Sorted(maps.Keys(header)) {
		t := stored{file: file}
		if err := json.Unmarshal(header[name], &t); err != nil {
			return nil, err
		}
		if t.Span[0] < 0 || t.Span[1] < t.Span[0] || t.Span[1] > info.Size()-dataStart {
			return nil, fmt.Errorf("it has %d bytes of data, and %s is at %d to %d", info.Size()-dataStart, name, t.Span[0], t.Span[1])
		}
		t.Span = [2]int64{dataStart + t.Span[0], dataStart + t.Span[1]}
		tensors[name] = t
	}
	return tensors, nil
}
