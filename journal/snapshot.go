package journal

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"

	"tipster/lm"
)

// A snapshot is the number of records that it follows, in 8 little-endian bytes, then the model's
// state, then the CRC-32 of both.
const countSize = 8

func snapshot(model lm.Snapshotter, path string, records int) (err error) {
	partial := path + ".partial"
	file, err := os.Create(partial)
	if err != nil {
		return err
	}
	sum := crc32.NewIEEE()
	both := io.MultiWriter(file, sum)
	err = errors.Join(binary.Write(both, binary.LittleEndian, uint64(records)), model.Snapshot(both),
		binary.Write(file, binary.LittleEndian, sum.Sum32()), file.Sync(), file.Close())
	if err != nil {
		return errors.Join(err, os.Remove(partial))
	}
	return os.Rename(partial, path)
}

// restore gives the number of records that the model now stands after. A snapshot that is damaged, or
// ahead of the journal, only saved time, and is removed.
func restore(model lm.Snapshotter, path string, records int) (int, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return 0, nil
	}
	if err != nil {
		return 0, err
	}
	end := len(content) - crc32.Size
	if end < countSize || crc32.ChecksumIEEE(content[:end]) != binary.LittleEndian.Uint32(content[end:]) ||
		binary.LittleEndian.Uint64(content) > uint64(records) {
		return 0, os.Remove(path)
	}
	if err := model.Restore(content[countSize:end]); err != nil {
		return 0, fmt.Errorf("%s: %w; remove it, and the updates will be computed again", path, err)
	}
	return int(binary.LittleEndian.Uint64(content)), nil
}
