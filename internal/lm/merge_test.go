package lm

import (
	"testing"

	"flowcanvas/internal/lm/lmtest"
)

func TestMergedModelHasTheAdaptersLogits(t *testing.T) {
	for _, architecture := range lmtest.Architectures {
		m, dir, tokens := tiny(t, architecture, F32), t.TempDir(), randomTokens(1, 20)
		a := trained(m, []string{"k_proj", "v_proj", "up_proj", "down_proj"})
		must(0, a.SaveMerged(t.Context(), dir))
		merged := allLogits(must(Load(t.Context(), dir, Options{Precision: F32})), nil, tokens).Data
		gap, moved := largestGap(merged, allLogits(m, a, tokens).Data), largestGap(merged, allLogits(m, nil, tokens).Data)
		if !(gap < 1e-4 && moved > 1e-2) {
			t.Errorf("%s: off by %v from the adapter, and by %v from the base", architecture, gap, moved)
		}
	}
}
