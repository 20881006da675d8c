package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"tipster/engine/paging"
	"tipster/engine/sampler"
	"tipster/engine/scheduler"
	"tipster/engine/transformer"
	"tipster/llama"
)

// All slots share one cache, and each token's attention passes over the whole of it, so a CPU does
// better with fewer jobs.
var (
	libllamaCPULimits = scheduler.Limits{Rows: 384, Jobs: 64, Forks: 32}
	libllamaGPULimits = scheduler.Limits{Rows: 1024, Jobs: llama.MaxSlots - 32 - 1, Forks: 32}
)

// libllamaModel is a model that the graph runner does not compute.
type libllamaModel struct {
	*llama.Model
	reason string
	limits scheduler.Limits
}

func (r *resident) loadLibllama(ctx context.Context, reason string) error {
	where := r.key.placement
	if where.askedInt8 {
		return fmt.Errorf("%s, so libllama runs it, which has no int8 products; give precision=auto or f32", reason)
	}
	model, err := llama.OpenModel(ctx, r.file, r.device, where.exact)
	if err != nil {
		return fmt.Errorf("%s, and libllama cannot run it: %w; use another model, or a newer llama.cpp (make LLAMA_PREFIX=DIR)", reason, err)
	}
	r.libllama, r.context = &libllamaModel{model, reason, libllamaCPULimits}, model.Context
	if r.device.GPU {
		r.libllama.limits = libllamaGPULimits
	}
	return nil
}

// CanTrain is nil if the model can be trained and can take an adapter, and otherwise says why not.
func (m *Model) CanTrain() error {
	if m.libllama == nil {
		return nil
	}
	return fmt.Errorf("this model can generate and score, but cannot be trained or take an adapter, because %s; "+
		"those need a model of one of these architectures, without experts or a stretched context: %s",
		m.libllama.reason, strings.Join(transformer.Architectures(), ", "))
}

// runLibllama runs a LongRoPE model's short and long jobs apart, so that a job's own length
// decides how it is rotated.
func (r *resident) runLibllama(ctx context.Context, jobs []scheduler.Job, temperature float64, finished func()) error {
	m := r.libllama
	boundary := m.ShortContext / llama.TokenMultiple * llama.TokenMultiple
	short, long := partition(jobs, func(job scheduler.Job) bool { return job.Tokens() <= boundary })
	if err := r.scheduleLibllama(ctx, short, boundary, temperature, finished); err != nil {
		return err
	}
	return r.scheduleLibllama(ctx, long, 0, temperature, finished)
}

func (r *resident) scheduleLibllama(ctx context.Context, jobs []scheduler.Job, maxTokens int, temperature float64, finished func()) error {
	if len(jobs) == 0 {
		return nil
	}
	free, _ := r.device.Memory()
	limits := r.libllama.fit(jobs, int(free/2), maxTokens)
	decoder, err := r.libllama.NewDecoder(ctx, decoderSize(limits))
	if err != nil {
		return err
	}
	defer decoder.Close()
	runner := libllamaRunner{decoder: decoder, vocabulary: r.tokenizer.Size(), temperature: temperature, threads: r.device.Threads}
	return scheduler.Run(ctx, jobs, limits, r.counted(runner.run), finished)
}

// fit sizes a decoder for the jobs, within a budget of bytes and, unless it is 0, maxTokens of cache.
func (m *libllamaModel) fit(jobs []scheduler.Job, budget, maxTokens int) scheduler.Limits {
	limits := m.limits
	limits.Jobs, limits.Forks = min(limits.Jobs, len(jobs)), min(limits.Forks, len(jobs))
	slotBytes := m.SlotBytes + 8*m.Vocabulary // its logits, and our copy
	for limits.Jobs > 1 && limits.Slots()*slotBytes > budget/2 {
		limits.Jobs, limits.Forks = limits.Jobs/2, max(1, limits.Forks/2)
	}
	room := budget - limits.Slots()*slotBytes - limits.Rows*4*m.Vocabulary
	tokens := min(scheduler.PagesUsual(jobs, limits.Jobs)*paging.PageTokens, room/(m.TokenBytes+limits.Rows*m.PairBytes))
	tokens = (max(tokens, 1) + llama.TokenMultiple - 1) / llama.TokenMultiple * llama.TokenMultiple
	if maxTokens > 0 {
		tokens = min(tokens, maxTokens)
	}
	limits.Pages, limits.Rows = tokens/paging.PageTokens, min(limits.Rows, tokens)
	return limits
}

func decoderSize(limits scheduler.Limits) llama.Size {
	return llama.Size{Tokens: limits.Pages * paging.PageTokens, Rows: max(limits.Rows, limits.Slots()), Slots: limits.Slots()}
}

// libllamaRunner computes the scheduler's batches with libllama. The scheduler's pages only count
// its tokens: libllama places them.
type libllamaRunner struct {
	decoder     *llama.Decoder
	slots       scheduler.Slots
	vocabulary  int
	temperature float64 // unless it is 0, divides the logits
	threads     int
}

func (r *libllamaRunner) run(ctx context.Context, b scheduler.Batch) ([]sampler.Logits, error) {
	logits := make([]sampler.Logits, len(b.Outputs))
	for _, wave := range r.slots.Plan(b) {
		for _, move := range wave.Moves {
			if move.To == scheduler.Nowhere {
				r.decoder.Clear(move.From)
			} else {
				r.decoder.Copy(move.From, move.To)
			}
		}
		rows, outputs := waveRows(b, wave)
		whole, err := r.decoder.Decode(ctx, rows)
		if err != nil {
			return nil, err
		}
		var readers sync.WaitGroup
		for first := range min(r.threads, len(outputs)) {
			readers.Go(func() {
				for i := first; i < len(outputs); i += r.threads {
					logits[outputs[i]] = r.read(whole[i], b.Outputs[outputs[i]].Want)
				}
			})
		}
		readers.Wait()
	}
	return logits, checkFinite(logits)
}

// waveRows also returns which of the batch's outputs the rows give, in order.
func waveRows(b scheduler.Batch, wave scheduler.Wave) (rows []llama.Row, outputs []int) {
	for slot, piece := range wave.Pieces {
		for i, token := range b.Tokens[piece.Row:][:piece.Rows()] {
			rows = append(rows, llama.Row{Token: token, Slot: slot, Position: piece.From.Tokens + i})
		}
		last := piece.Row + piece.Rows() - 1
		if i := slices.IndexFunc(b.Outputs, func(o scheduler.Output) bool { return o.Row == last }); i >= 0 {
			rows[len(rows)-1].Output, outputs = true, append(outputs, i)
		}
	}
	return rows, outputs
}

func (r *libllamaRunner) read(row []float32, want sampler.Want) sampler.Logits {
	row = row[:r.vocabulary]
	if r.temperature != 0 {
		for i := range row {
			row[i] /= float32(r.temperature)
		}
	}
	return sampler.Read(row, want)
}
