package reward_test

import (
	"math"
	"math/bits"
	"testing"

	"flowcanvas/reward"
)

func TestPassAtKIsTheShareOfSubsetsWithARightReply(t *testing.T) {
	const n = 8
	for c := range n + 1 {
		for k := 1; k <= n; k++ {
			passing, subsets := 0.0, 0.0
			for subset := range uint(1 << n) {
				if bits.OnesCount(subset) == k {
					subsets++
					passing += float64(min(subset&(1<<c-1), 1))
				}
			}
			if got := reward.PassAtK(n, c, k); math.Abs(got-passing/subsets) > 1e-12 {
				t.Errorf("PassAtK(%d, %d, %d) = %v, want %v", n, c, k, got, passing/subsets)
			}
		}
	}
}
