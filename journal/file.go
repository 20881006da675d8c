package journal

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"time"

	"github.com/klauspost/compress/zstd"
)

// syncInterval bounds the work that a power cut can lose, beyond the call in hand.
const syncInterval = time.Second

// header begins a record, in little-endian order. Size bytes of the answer follow, as gob in a zstd
// frame, and then the CRC-32 of both.
type header struct {
	Size     uint32
	Question [8]byte
	Spent    bool          // the budget ran out in place of an answer
	Elapsed  time.Duration // of the run, when the answer came
	Time     int64         // the same moment, in Unix nanoseconds
}

var headerSize = binary.Size(header{})

func digest(question string) [8]byte {
	sum := sha256.Sum256([]byte(question))
	return [8]byte(sum[:])
}

// kept lets gob carry a nil answer.
type kept[Answer any] struct{ Answer Answer }

// file is read to the end of its replayable records, and then appended to.
type file struct {
	disk   *os.File
	reader *bufio.Reader
	size   int64 // when it was opened
	offset int64 // after the last record read

	records, replayable int           // read or written so far; to be read
	elapsed             time.Duration // at its last whole record
	synced              time.Time
}

// openFile finds the records to replay: those before any that is cut off or damaged and, with
// untilSpent, before the budget first ran out.
func openFile(path string, untilSpent bool) (*file, error) {
	disk, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return nil, err
	}
	info, err := disk.Stat()
	if err != nil {
		return nil, errors.Join(err, disk.Close())
	}
	f := &file{disk: disk, size: info.Size()}
	f.rewind()
	for ended := false; ; {
		h, _, err := f.next()
		if errors.Is(err, errTorn) {
			f.rewind()
			return f, nil
		}
		if err != nil {
			return nil, errors.Join(err, disk.Close())
		}
		if f.elapsed, ended = h.Elapsed, ended || untilSpent && h.Spent; !ended {
			f.replayable++
		}
	}
}

func (f *file) rewind() {
	f.reader, f.offset, f.records = bufio.NewReaderSize(io.NewSectionReader(f.disk, 0, f.size), 1<<16), 0, 0
}

var errTorn = errors.New("the journal has no more whole records")

func (f *file) next() (h header, frame []byte, err error) {
	if f.size-f.offset < int64(headerSize) {
		return h, nil, errTorn
	}
	start, err := f.reader.Peek(headerSize)
	if err != nil {
		return h, nil, err
	}
	_, invalid := binary.Decode(start, binary.LittleEndian, &h)
	end := headerSize + int(h.Size)
	if invalid != nil || int64(end+crc32.Size) > f.size-f.offset {
		return h, nil, errTorn
	}
	record := make([]byte, end+crc32.Size)
	if _, err := io.ReadFull(f.reader, record); err != nil {
		return h, nil, err
	}
	if crc32.ChecksumIEEE(record[:end]) != binary.LittleEndian.Uint32(record[end:]) {
		return h, nil, errTorn
	}
	f.offset, f.records = f.offset+int64(len(record)), f.records+1
	return h, record[headerSize:end], nil
}

func read[Answer any](f *file, question [8]byte) (header, Answer, error) {
	var value kept[Answer]
	h, frame, err := f.next()
	if err != nil {
		return h, value.Answer, err
	}
	if h.Question != question {
		return h, value.Answer, ErrDiverged
	}
	plain, err := zstd.DecodeTo(nil, frame)
	if err == nil {
		err = gob.NewDecoder(bytes.NewReader(plain)).Decode(&value)
	}
	if err != nil {
		err = fmt.Errorf("%w: record %d: %w", ErrDiverged, f.records, err)
	}
	return h, value.Answer, err
}

func write[Answer any](f *file, h header, answer Answer) error {
	var plain bytes.Buffer
	if err := gob.NewEncoder(&plain).Encode(kept[Answer]{answer}); err != nil {
		return err
	}
	frame := zstd.EncodeTo(nil, plain.Bytes())
	h.Size = uint32(len(frame))
	record, err := binary.Append(nil, binary.LittleEndian, h)
	if err != nil {
		return err
	}
	record = append(record, frame...)
	if _, err := f.disk.Write(binary.LittleEndian.AppendUint32(record, crc32.ChecksumIEEE(record))); err != nil {
		return err
	}
	if f.records++; time.Since(f.synced) < syncInterval {
		return nil
	}
	return f.sync()
}

func (f *file) sync() error {
	f.synced = time.Now()
	return f.disk.Sync()
}

// dropRest discards what follows the records that have been read.
func (f *file) dropRest() error {
	if err := f.disk.Truncate(f.offset); err != nil {
		return err
	}
	return f.sync()
}

func (f *file) close() error { return errors.Join(f.sync(), f.disk.Close()) }
