package ggml

import (
	"strings"
	"testing"
)

func TestAGPURefusesWhatCUDAWouldGetWrong(t *testing.T) {
	attention := func(size, keys, maskRows, sequences int) func(*Graph) {
		return func(g *Graph) {
			cache := g.Cast(g.Count(size, keys, 2, sequences), F16)
			g.FlashAttention(g.Count(size, 7, 2, sequences), cache, cache, g.Cast(g.Count(keys, maskRows, 1, sequences), F16), 1)
		}
	}
	for want, build := range map[string]func(*Graph){
		"":                    attention(64, 256, 8, 3),
		"that head size":      attention(32, 256, 8, 3),
		"multiple of 256":     attention(64, 200, 8, 3),
		"whole tiles of rows": attention(64, 256, 7, 3),
		"FLASH_ATTN_EXT with a result of shape [64 2 7 32768]: its launch": attention(64, 256, 8, 32768),
		"at most 1,024 long": func(g *Graph) { g.SortDescending(g.Count(1025, 256)) },
		"65,535 blocks":      func(g *Graph) { g.Concat(g.Count(3, 65535), g.Count(3, 1), 1) },
		"than 32 bits count": func(g *Graph) { g.Count(151936, 14135) },
		"F32 and contiguous": func(g *Graph) { g.BlockMax(g.Columns(g.Count(20, 2), 0, 16), 8) },
		"multiple of 32":     func(g *Graph) { g.RMSNormBack(g.Count(48), g.Count(48), 1) },
		"pair of elements":   func(g *Graph) { g.MatMul(g.Slice(g.Count(9), 1, 8), g.Count(8)) },
		"whole matrix":       func(g *Graph) { g.Copy(g.View(g.Count(99), 0, [4]int{2, 3, 2, 1}, [3]int{1, 6, 12})) },
	} {
		device, err := Pretend(&Pretence{Memory: 80e9}).Open(1)
		if err != nil {
			t.Fatal(err)
		}
		g := device.NewGraph(16)
		build(g)
		if err := g.Compute(t.Context()); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
		g.Close()
		device.Close()
	}
}
