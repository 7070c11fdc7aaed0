package grpo

import "flowcanvas/internal/lm"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func attentionLoRA(rank int) lm.LoRA {
	return lm.LoRA{Rank: rank, Alpha: float64(2 * rank), Targets: []string{"q_proj", "k_proj", "v_proj", "o_proj"}}
}
