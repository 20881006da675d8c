package convert

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/x448/float16"

	"tipster/engine/gguf"
)

// dropTiedHead removes a head that only repeats the embedding, and reports whether none is left.
func (c *checkpoint) dropTiedHead() (bool, error) {
	head, saved := c.tensors[headName]
	embedding, found := c.tensors[embeddingName]
	if !saved || !found {
		return true, nil
	}
	headSum, embeddingSum := sha256.New(), sha256.New()
	_, headErr := io.Copy(headSum, head.data())
	_, embeddingErr := io.Copy(embeddingSum, embedding.data())
	same := bytes.Equal(headSum.Sum(nil), embeddingSum.Sum(nil))
	if same {
		delete(c.tensors, headName)
	}
	return same, cmp.Or(headErr, embeddingErr)
}

// check wants exactly these parameters: to leave a tensor out would change the model unseen.
func (c *checkpoint) check(parameters []parameter) error {
	wanted := map[string]parameter{}
	for _, p := range parameters {
		wanted[p.source] = p
	}
	for _, name := range slices.Sorted(maps.Keys(c.tensors)) {
		p, known := wanted[name]
		switch {
		case known:
			if err := c.tensors[name].check(p); err != nil {
				return err
			}
		case !strings.HasSuffix(name, ".rotary_emb.inv_freq"): // old checkpoints save this constant
			return fmt.Errorf("the tensor %s has no place in the architecture of config.json; give an unquantized model with no adapter or extra layers", name)
		}
	}
	for _, p := range parameters {
		if _, found := c.tensors[p.source]; !found {
			return fmt.Errorf("the weights lack %s, which config.json calls for; %s", p.source, fetchAgain)
		}
	}
	return nil
}

func (s stored) check(p parameter) error {
	shape := slices.Clone(p.shape)
	slices.Reverse(shape)
	elements, isFloat := floatTypes[s.Dtype]
	switch {
	case !isFloat:
		return fmt.Errorf("%s has type %s, and only F32, F16 and BF16 are read; %s", p.source, s.Dtype, useUnquantized)
	case !slices.Equal(s.Shape, shape):
		return fmt.Errorf("%s has shape %v, but config.json calls for %v; use the config.json that was saved with these weights", p.source, s.Shape, shape)
	case s.data().Size() != elements.RowSize(p.shape[0]*p.rows()):
		return fmt.Errorf("%s has %d bytes, which do not fit its shape; %s", p.source, s.data().Size(), fetchAgain)
	}
	return nil
}

// copyParameter streams one tensor in the form that llama.cpp wants.
func (c config) copyParameter(out io.Writer, p parameter, from stored) error {
	var data io.Reader = from.data()
	elements := floatTypes[from.Dtype]
	if p.storedAs(elements) != elements {
		wide, err := widen(from.data(), elements)
		if err != nil {
			return err
		}
		data, elements = bytes.NewReader(wide), gguf.F32
	}
	if !p.rotated || !c.architecture.pairedRope {
		_, err := io.Copy(out, data)
		return err
	}
	outputs := p.shape[len(p.shape)-1]
	bytesEach := int(elements.RowSize(p.shape[0]*p.rows())) / outputs
	return interleaveHalves(out, data, outputs/c.HeadSize, c.HeadSize, bytesEach)
}

// widen turns F16 or BF16 into F32.
func widen(data *io.SectionReader, from gguf.Type) ([]byte, error) {
	narrow := make([]uint16, data.Size()/2)
	if err := binary.Read(data, le, narrow); err != nil {
		return nil, err
	}
	var wide []byte
	for _, half := range narrow {
		bits := uint32(half) << 16
		if from == gguf.F16 {
			bits = math.Float32bits(float16.Frombits(half).Float32())
		}
		wide = le.AppendUint32(wide, bits)
	}
	return wide, nil
}

// interleaveHalves reorders each head's rows from a0 a1 .. b0 b1 .. to a0 b0 a1 b1 ..
func interleaveHalves(out io.Writer, data io.Reader, heads, headSize, rowBytes int) error {
	head := make([]byte, headSize*rowBytes)
	for range heads {
		if _, err := io.ReadFull(data, head); err != nil {
			return err
		}
		for row := range headSize {
			from := row/2 + row%2*(headSize/2)
			if _, err := out.Write(head[from*rowBytes:][:rowBytes]); err != nil {
				return err
			}
		}
	}
	return nil
}
