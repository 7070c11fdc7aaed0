package lm

import "testing"

func TestAnEmbeddingIsTheSameFromCachedPages(t *testing.T) {
	m, tokens := tiny(t, "llama", F32), randomTokens(1, 2*pageTokens+5)
	want := must(m.NewSampler(nil).Embed(t.Context(), tokens))
	s := m.NewSampler(nil)
	other := must(s.Embed(t.Context(), append(tokens[:pageTokens+3:pageTokens+3], randomTokens(2, 9)...)))
	if got := must(s.Embed(t.Context(), tokens)); largestGap(got, want) != 0 || largestGap(other, want) == 0 {
		t.Errorf("it is off by %v, and that of another text by %v", largestGap(got, want), largestGap(other, want))
	}
}
