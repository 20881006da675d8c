package lora

import (
	"slices"

	"tipster/engine/nn"
	"tipster/engine/transformer"
)

// A step's questions recur in the next, and the reference never changes. So a CPU keeps the reference's
// pass over so many prefixes, if each is no larger than this.
const rememberedPrefixes, rememberedBytes = 2, 64 << 20

type remembered struct {
	tokens []int32
	known  nn.KnownPrefix
}

func (u *update) computePrefix(p *nn.Pass, adapter transformer.Adapter) *nn.Prefix {
	x := p.NewPrefix(u.model.Heads, len(u.prefix))
	if len(u.prefix) > 0 {
		positions := nn.AppendRange(nil, 0, len(u.prefix))
		u.model.Forward(p, transformer.Batch{Tokens: u.prefix, Positions: positions, Outputs: []int32{0}, Attention: x.Attention()}, adapter)
	}
	return x
}

// referencePrefix gives the prefix without the adapter. Call remember once the pass is computed.
func (u *update) referencePrefix(p *nn.Pass) (x *nn.Prefix, remember func()) {
	if !u.anchored {
		return nil, func() {}
	}
	if i := slices.IndexFunc(u.remembered, func(r remembered) bool { return slices.Equal(r.tokens, u.prefix) }); i >= 0 {
		recalled := u.remembered[i]
		x = p.NewPrefix(u.model.Heads, len(u.prefix))
		x.Recall(recalled.known)
		return x, func() { u.remembered = append(slices.Delete(u.remembered, i, i+1), recalled) }
	}
	x = u.computePrefix(p, nil)
	h := u.model.Heads
	if size := len(u.prefix) * h.Layers * 2 * h.KeyValues * h.Size * 4; !u.model.Backend.Tuned || size == 0 || size > rememberedBytes {
		return x, func() {}
	}
	read := x.Keep()
	return x, func() {
		u.remembered = slices.Delete(u.remembered, 0, max(0, len(u.remembered)+1-rememberedPrefixes))
		u.remembered = append(u.remembered, remembered{slices.Clone(u.prefix), read()})
	}
}
