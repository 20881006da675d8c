package nn

import (
	"context"
	"fmt"
	"io"

	"golang.org/x/sync/errgroup"

	"tipster/llama/ggml"
)

// Matrix is frozen weights: Outs rows of Ins elements. It reaches the device only in the forms that
// Backend.Load is asked for.
type Matrix struct {
	Type      ggml.Type
	Ins, Outs int
	Data      io.ReaderAt
	// Delicate weights, such as the output head, are never multiplied in 16 bits by cuBLAS, nor in int8 going back.
	Delicate bool
	// Smoothing, if it is set, multiplies the inputs of an int8 product, and divides their weights.
	// Matrices that are given the same activations must have the same.
	Smoothing []float32
	padding   int // rows past the last token: see Head
	forms     map[layout]form
}

// Use is what a pass multiplies for.
type Use int

// The uses. Unless its pass is Quick, Training goes forward in floating point even where the others take
// int8: rounding there would blur the KL, and cost the gradient three times what it does going back.
const (
	Generating Use = iota
	Training
	Backward // through the transposed weights
	Stored   // tuned: in F32, through the weights in the file
)

type layout struct {
	format     ggml.Format // tuned
	plain      ggml.Type   // stock
	transposed bool
}

type form struct {
	packed ggml.Packed
	plain  Tensor
}

func (b *Backend) layout(m *Matrix, use Use) layout {
	l := layout{transposed: use == Backward}
	switch {
	case b.Tuned && b.Format == ggml.FormatInt8 && (use == Training || m.Delicate && use == Backward):
		l.format = ggml.TrainingFormat()
	case b.Tuned:
		l.format = b.Format
	case b.Format == ggml.FormatF32 || m.Type == ggml.F32 || m.Delicate && use != Backward:
		l.plain = ggml.F32
	case use == Backward:
		l.plain = ggml.BF16 // small gradients would vanish in F16
	default:
		l.plain = m.Type
	}
	return l
}

// Load puts on the device the forms that the matrices lack for a use. The buffer is nil if they lack none.
func (b *Backend) Load(ctx context.Context, matrices []*Matrix, use Use) (*ggml.Buffer, error) {
	buffer := b.Device.NewBuffer(2 * len(matrices))
	fresh := map[*Matrix]form{}
	for _, m := range matrices {
		l := b.layout(m, use)
		if _, loaded := m.forms[l]; loaded {
			continue
		}
		ins, outs := m.Ins, m.Outs
		if l.transposed {
			ins, outs = outs, ins
		}
		if b.Tuned {
			var smoothing []float32
			if l.format == ggml.FormatInt8 && !l.transposed {
				smoothing = m.Smoothing
			}
			fresh[m] = form{packed: buffer.Packed(l.format, ins, outs, smoothing)}
		} else {
			fresh[m] = form{plain: buffer.Tensor(l.plain, ins, outs)}
		}
	}
	if len(fresh) == 0 {
		buffer.Close()
		return nil, nil
	}
	err := buffer.Allocate("the model's weights")
	if err == nil && !b.Device.Dry() {
		err = b.fill(ctx, fresh, use == Backward)
	}
	if err != nil {
		buffer.Close()
		return nil, err
	}
	for m, f := range fresh {
		if m.forms == nil {
			m.forms = map[layout]form{}
		}
		m.forms[b.layout(m, use)] = f
	}
	return buffer, nil
}

func (b *Backend) fill(ctx context.Context, forms map[*Matrix]form, transposed bool) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(b.Device.Threads)
	if transposed {
		group.SetLimit(2) // each may hold a whole matrix
	}
	for m, f := range forms {
		group.Go(func() error {
			switch {
			case ctx.Err() != nil:
				return ctx.Err()
			case b.Tuned && !transposed:
				return m.eachPanel(f.packed.PackRows)
			case b.Tuned && f.packed.Format != ggml.FormatInt8:
				return m.eachPanel(f.packed.PackColumns)
			case b.Tuned:
				return m.eachTransposedPanel(f.packed.PackRows)
			case transposed:
				return m.eachTransposedPanel(encodeInto(f.plain))
			}
			return m.WriteTo(f.plain)
		})
	}
	return group.Wait()
}

// WriteTo copies the weights into a tensor of their shape, whose type is theirs, F32, F16 or BF16.
func (m *Matrix) WriteTo(t Tensor) error {
	if t.Type() == m.Type {
		return m.eachRawPanel(func(first int, rows []byte) { t.Write(first*m.Type.RowBytes(m.Ins), rows) })
	}
	return m.eachPanel(encodeInto(t))
}

func encodeInto(t Tensor) func(first int, rows []float32) {
	return func(first int, rows []float32) { t.Write(first*t.Type().RowBytes(t.Dim(0)), t.Type().Encode(rows)) }
}

// Floats returns all the weights.
func (m *Matrix) Floats() ([]float32, error) {
	values := make([]float32, m.Ins*m.Outs)
	return values, m.eachPanel(func(first int, rows []float32) { copy(values[first*m.Ins:], rows) })
}

func (m *Matrix) eachTransposedPanel(visit func(first int, rows []float32)) error {
	values, err := m.Floats()
	if err != nil {
		return err
	}
	panel := make([]float32, ggml.PanelRows*m.Outs)
	for first := 0; first < m.Ins; first += ggml.PanelRows {
		n := min(m.Ins-first, ggml.PanelRows)
		for out := range m.Outs {
			for i, value := range values[out*m.Ins+first:][:n] {
				panel[i*m.Outs+out] = value
			}
		}
		visit(first, panel[:n*m.Outs])
	}
	return nil
}

func (m *Matrix) eachPanel(visit func(first int, rows []float32)) error {
	floats := make([]float32, min(m.Outs, ggml.PanelRows)*m.Ins)
	return m.eachRawPanel(func(first int, raw []byte) {
		rows := floats[:len(raw)/m.Type.RowBytes(m.Ins)*m.Ins]
		m.Type.Decode(rows, raw)
		visit(first, rows)
	})
}

func (m *Matrix) eachRawPanel(visit func(first int, rows []byte)) error {
	rowBytes := m.Type.RowBytes(m.Ins)
	raw := make([]byte, min(m.Outs, ggml.PanelRows)*rowBytes)
	for first := 0; first < m.Outs; first += ggml.PanelRows {
		rows := raw[:min(m.Outs-first, ggml.PanelRows)*rowBytes]
		if n, err := m.Data.ReadAt(rows, int64(first*rowBytes)); n < len(rows) {
			return fmt.Errorf("reading weights: %w", err)
		}
		visit(first, rows)
	}
	return nil
}
