package ggml

/*
#include "kernels.h"
*/
import "C"

// Store writes each row of k and v to its cell, page*PageTokens + token, of a BF16, F16 or F32 cache
// [2 * PageTokens * head size, heads, pages], and returns a view of the cache.
func (t Tuned) Store(cache, k, v, cells Tensor) Tensor {
	return t.inPlace(kernels.store, settings{}, cache, k, v, cells)
}

// AttentionPlan tells Attend what each row of a batch sees. One plan serves every layer.
type AttentionPlan struct{ tiles, pages, scores Tensor }

// PlanAttention takes tiles of six numbers: a first row, a count of rows, the tokens that the first
// row sees, where its context starts and ends among the pairs (page, tokens in use) of pages, and
// where it stops being that of the sequence before.
func (t Tuned) PlanAttention(tiles, pages []int32, longestContext int) AttentionPlan {
	return AttentionPlan{
		tiles:  t.g.Ints(tiles, len(tiles)),
		pages:  t.g.Ints(pages, len(pages)),
		scores: t.g.pool.tensor(F32, []int{3 * (longestContext/PageTokens/2 + 3) * PageTokens, C.TIPSTER_QUERIES * t.g.device.Threads}),
	}
}

// Attend is causal grouped-query attention of q over the cache that Store returned.
func (t Tuned) Attend(q, cache Tensor, plan AttentionPlan) Tensor {
	return t.op(kernels.attend, settings{}, F32, q.Shape(), q, cache, plan.tiles, plan.pages, plan.scores)
}

// TrainingPlan tells TrainAttend what each row of a batch sees. One plan serves every layer.
type TrainingPlan struct {
	tiles, keys, scratch Tensor
	headSize             int
}

// PlanTraining takes tiles of four numbers: a first row, a count of rows, and the start and length of
// the tile's part of keys, which ends with its rows' own. A key counts the prefix's rows, then the batch's.
func (t Tuned) PlanTraining(tiles []int32, keys Tensor, headSize, longestContext int) TrainingPlan {
	const block = C.TIPSTER_TRAINING_BLOCK
	padded := (longestContext + block - 1) / block * block
	scratch := []int{6*padded*headSize + 3*block*headSize + 2*block*padded, t.g.device.Threads}
	return TrainingPlan{t.g.Ints(tiles, len(tiles)), keys, t.g.pool.tensor(F32, scratch), headSize}
}

// TrainAttend is causal grouped-query attention over a prefix, which is optional, and the batch's k and v.
func (t Tuned) TrainAttend(q, k, v, prefixKeys, prefixValues Tensor, plan TrainingPlan) Tensor {
	return t.op(kernels.train_attend, settings{whole: C.int32_t(plan.headSize)}, F32, q.Shape(),
		q, k, v, plan.tiles, plan.keys, plan.scratch, q, prefixKeys, prefixValues)
}

// TrainAttendBack gives TrainAttend's gradients. Those of keys and values have a row for each entry of the plan's keys.
func (t Tuned) TrainAttendBack(dy, q, k, v, prefixKeys, prefixValues Tensor, plan TrainingPlan) (dq, dKeys, dValues Tensor) {
	g, listed := t.g, k.Dim(0)*plan.keys.Len()
	all := t.op(kernels.train_attend_back, settings{whole: C.int32_t(plan.headSize)}, F32, []int{q.Len() + 2*listed},
		q, k, v, plan.tiles, plan.keys, plan.scratch, dy, prefixKeys, prefixValues)
	table := func(first int) Tensor { return g.Reshape(g.Slice(all, first, listed), k.Dim(0), plan.keys.Len()) }
	return g.Reshape(g.Slice(all, 0, q.Len()), q.Shape()...), table(q.Len()), table(q.Len() + listed)
}
