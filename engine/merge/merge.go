package merge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"
	"gonum.org/v1/gonum/blas/gonum"

	"tipster/engine/gguf"
	"tipster/llama/ggml"
)

// F16 serves a matrix whose largest weight lies between these. Below, most would be subnormal and lose digits.
const (
	leastF16 = 1.0 / 1024
	mostF16  = 65504
)

const panelRows = 32 // merged at a time, by one thread

var errOutsideF16 = errors.New("its weights are outside the range of F16")

// Options says how a merge runs.
type Options struct {
	Threads  int                     // 0 is every core
	Progress func(done, total int64) // optional; in bytes of the base
}

// Merge writes to out, by rename, the model in the file base with the adapter added to it. The matrices
// that change become F16, since BF16 would round small updates away. They are F32 if they were, or if
// any is outside F16's range. All else is copied. The bytes do not depend on the threads or the CPU's features.
func (a *Adapter) Merge(ctx context.Context, base, out string, opts Options) error {
	file, err := gguf.Open(base)
	if err != nil {
		return err
	}
	defer file.Close()
	m := merger{opts, file, map[string]update{}}
	for _, u := range a.updates {
		if t, _ := file.Tensor(u.matrix); !slices.Equal(t.Shape, []int{u.ins, u.outs}) || !ggml.Type(t.Type).HoldsReals() {
			return fmt.Errorf("%s does not fit %s, which has no matrix %s of %d by %d weights", a.Path(), base, u.matrix, u.outs, u.ins)
		}
		m.updates[u.matrix] = u
	}
	if err = m.write(ctx, out, gguf.F16); errors.Is(err, errOutsideF16) {
		err = m.write(ctx, out, gguf.F32)
	}
	return cmp.Or(ctx.Err(), err)
}

type merger struct {
	Options
	base    *gguf.File
	updates map[string]update
}

func (m merger) write(ctx context.Context, out string, narrowest gguf.Type) error {
	w := gguf.NewWriter()
	w.CopyMetadata(m.base)
	var done, total int64
	for _, stored := range m.base.Tensors() {
		total += stored.Size
		t := copied(m.base, stored)
		if u, changed := m.updates[t.name]; changed {
			if t.kind != gguf.F32 {
				t.kind = narrowest
			}
			t.write = func(out io.Writer) error { return m.matrix(out, stored, u, t.kind) }
		}
		w.AddTensor(t.name, t.kind, t.shape, func(out io.Writer) error {
			if err := ctx.Err(); err != nil {
				return err
			}
			err := t.write(out)
			if done += stored.Size; m.Progress != nil {
				m.Progress(done, total)
			}
			return err
		})
	}
	return w.WriteFile(out)
}

// matrix writes W + B A. Stack has put the scale in B.
func (m merger) matrix(out io.Writer, stored gguf.Tensor, u update, kind gguf.Type) error {
	a, errA := u.floats(u.a)
	b, errB := u.floats(u.b)
	if err := errors.Join(errA, errB); err != nil {
		return err
	}
	panels := (u.outs + panelRows - 1) / panelRows
	encoded, peaks := make([][]byte, panels), make([]float32, panels)
	var group errgroup.Group
	group.SetLimit(cmp.Or(m.Threads, runtime.GOMAXPROCS(0)))
	for panel := range panels {
		group.Go(func() error {
			first := panel * panelRows
			rows, err := m.rows(stored, first, min(panelRows, u.outs-first))
			if err != nil {
				return err
			}
			addProduct(rows, b[first*u.rank:], a, u.ins, u.rank)
			encoded[panel], peaks[panel] = ggml.Type(kind).Encode(rows), largest(rows)
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	switch peak := largest(peaks); {
	case !finite(peak):
		return errors.New("with the adapter added, its weights are not finite; tune again with a lower learning rate")
	case kind == gguf.F16 && (peak > mostF16 || 0 < peak && peak < leastF16):
		return errOutsideF16
	}
	for _, panel := range encoded {
		if _, err := out.Write(panel); err != nil {
			return err
		}
	}
	return nil
}

func (m merger) rows(t gguf.Tensor, first, n int) ([]float32, error) {
	size := t.Type.RowSize(t.Shape[0])
	raw, rows := make([]byte, int64(n)*size), make([]float32, n*t.Shape[0])
	if read, err := m.base.Data(t).ReadAt(raw, int64(first)*size); read < len(raw) {
		return nil, fmt.Errorf("reading %s: %w", m.base.Path, err)
	}
	ggml.Type(t.Type).Decode(rows, raw)
	return rows, nil
}

// addProduct adds b a to rows. gonum's axpy rounds alike on every x86-64, which oneDNN's products do not.
func addProduct(rows, b, a []float32, ins, rank int) {
	for row := range len(rows) / ins {
		for i, factor := range b[row*rank:][:rank] {
			gonum.Implementation{}.Saxpy(ins, factor, a[i*ins:], 1, rows[row*ins:], 1)
		}
	}
}
