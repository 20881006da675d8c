package transformer

import (
	"context"
	"fmt"
	"slices"

	"tipster/engine/gguf"
	"tipster/engine/nn"
	"tipster/llama/ggml"
)

// Load checks every tensor of the file against c, and loads all but the matrices, which wait for
// Prepare. The file must stay open as long as the model.
func Load(file *gguf.File, c Config, backend *nn.Backend) (*Model, error) {
	buffer := backend.Device.NewBuffer(len(file.Tensors()))
	r := &reader{Reader: NewReader(file), buffer: buffer, resident: map[nn.Tensor]*nn.Matrix{}}
	m := &Model{Config: c, Backend: backend, buffers: []*ggml.Buffer{buffer}}
	r.model(m)
	if err := r.finish(); err != nil {
		m.Close()
		return nil, err
	}
	return m, nil
}

// Prepare loads the matrices in the form that a use needs, unless they are loaded.
func (m *Model) Prepare(ctx context.Context, use nn.Use) error {
	buffer, err := m.Backend.Load(ctx, m.matrices(), use)
	if buffer != nil {
		m.buffers = append(m.buffers, buffer)
	}
	return err
}

func (m *Model) matrices() []*nn.Matrix {
	matrices := []*nn.Matrix{m.head}
	for _, l := range m.layers {
		matrices = append(matrices, l.weights[:]...)
	}
	return matrices
}

// Close frees the weights.
func (m *Model) Close() {
	for _, buffer := range m.buffers {
		buffer.Close()
	}
}

// Reader finds a file's tensors and checks their shapes. It keeps its first fault for Err.
type Reader struct {
	file   *gguf.File
	unread map[string]bool
	err    error
}

// NewReader starts with every tensor unread.
func NewReader(file *gguf.File) *Reader {
	r := &Reader{file: file, unread: map[string]bool{}}
	for _, t := range file.Tensors() {
		r.unread[t.Name] = true
	}
	return r
}

// Matrix is the tensor of that name and shape. After a fault it must not be read.
func (r *Reader) Matrix(name string, ins, outs int) *nn.Matrix {
	t, found := r.file.Tensor(name)
	delete(r.unread, name)
	switch {
	case r.err != nil:
	case !found:
		r.err = fmt.Errorf("it has no tensor %s", name)
	case !slices.Equal(t.Shape, []int{ins, outs}) && (outs != 1 || !slices.Equal(t.Shape, []int{ins})):
		r.err = fmt.Errorf("its tensor %s has shape %v where %v is needed", name, t.Shape, []int{ins, outs})
	case !ggml.Type(t.Type).HoldsReals():
		r.err = fmt.Errorf("its tensor %s has type %s, which cannot hold weights", name, t.Type)
	default:
		return &nn.Matrix{Type: ggml.Type(t.Type), Ins: ins, Outs: outs, Data: r.file.Data(t)}
	}
	return &nn.Matrix{}
}

// Rows is the number of rows of a matrix, or 0 if the file has none of that name.
func (r *Reader) Rows(name string) int {
	t, found := r.file.Tensor(name)
	switch {
	case !found:
		return 0
	case len(t.Shape) < 2:
		return 1
	}
	return t.Shape[1]
}

// Err is the first fault. A tensor left unread is one, since ignoring it would give wrong results.
func (r *Reader) Err() error {
	for _, t := range r.file.Tensors() {
		if r.err == nil && r.unread[t.Name] {
			return unsupported("it has a tensor %s that tipster does not compute", t.Name)
		}
	}
	return r.err
}

// reader also notes the tensors that go to the device as they are.
type reader struct {
	*Reader
	buffer   *ggml.Buffer
	resident map[nn.Tensor]*nn.Matrix
}

func (r *reader) model(m *Model) {
	embedding := r.vocabulary("token_embd.weight", m.Config)
	m.embedding = r.keep(embedding, embeddingType(embedding.Type, m.Backend.Device.GPU))
	m.head = embedding
	if r.Rows("output.weight") > 0 {
		m.head = r.vocabulary("output.weight", m.Config)
	}
	if m.Backend.Format == ggml.FormatInt8 {
		if m.headRows = m.embedding; m.head != embedding {
			m.headRows = r.keep(m.head, m.head.Type)
		}
	}
	m.head = m.Backend.Head(m.head)
	m.norm = r.vector("output_norm.weight", m.Width)
	if r.Rows("rope_freqs.weight") > 0 {
		if divisors := r.Matrix("rope_freqs.weight", m.Heads.Size/2, 1); r.err == nil {
			m.Rotary.Divisors, r.err = divisors.Floats()
		}
	}
	for i := range m.Heads.Layers {
		m.layers = append(m.layers, r.layer(i, m.Config))
	}
}

func (r *reader) layer(i int, c Config) layer {
	name := func(part string) string { return fmt.Sprintf("blk.%d.%s.weight", i, part) }
	l := layer{attentionNorm: r.vector(name("attn_norm"), c.Width), mlpNorm: r.vector(name("ffn_norm"), c.Width)}
	if r.Rows(name("attn_q_norm")) > 0 {
		l.queryNorm, l.keyNorm = r.vector(name("attn_q_norm"), c.Heads.Size), r.vector(name("attn_k_norm"), c.Heads.Size)
	}
	for p := range Projections {
		ins, outs := c.Shape(p)
		l.weights[p] = r.Matrix(p.TensorName(i)+".weight", ins, outs)
		if bias := p.TensorName(i) + ".bias"; r.Rows(bias) > 0 {
			l.biases[p] = r.vector(bias, outs)
		}
	}
	return l
}

// vocabulary is a matrix with a row for each token, less its padding rows.
func (r *reader) vocabulary(name string, c Config) *nn.Matrix {
	m := r.Matrix(name, c.Width, max(r.Rows(name), c.Vocabulary))
	m.Outs = c.Vocabulary
	return m
}

// embeddingType avoids quantized types on a GPU, which cannot gather the rows of most of them.
func embeddingType(stored ggml.Type, gpu bool) ggml.Type {
	if gpu && stored != ggml.F32 && stored != ggml.BF16 {
		return ggml.F16
	}
	return stored
}

func (r *reader) vector(name string, n int) nn.Tensor { return r.keep(r.Matrix(name, n, 1), ggml.F32) }

func (r *reader) keep(m *nn.Matrix, as ggml.Type) nn.Tensor {
	if r.err != nil {
		return nn.Tensor{}
	}
	t := r.buffer.Tensor(as, m.Ins, m.Outs)
	r.resident[t] = m
	return t
}

func (r *reader) finish() error {
	if err := r.Err(); err != nil {
		return fmt.Errorf("%w; download or convert it again, or use another model", err)
	}
	if err := r.buffer.Allocate("the model's embeddings"); err != nil {
		return err
	}
	for t, m := range r.resident {
		if err := m.WriteTo(t); err != nil {
			return err
		}
	}
	return nil
}
