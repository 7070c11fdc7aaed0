package lm

import (
	"context"
	"fmt"
	"os"

	"github.com/shirou/gopsutil/v4/mem"
	"github.com/shirou/gopsutil/v4/process"
)

const (
	// tapeBytes bounds the activations kept for one backward pass. A larger batch is
	// split, and a long sequence gets what it needs.
	tapeBytes = 1100 << 20
	// minCacheBytes is the smallest KV cache.
	minCacheBytes = 512 << 20
)

// fitInMemory fails if a model cannot join what this process already holds. It
// returns the size of its KV cache: half again its weights, where there is room.
func fitInMemory(ctx context.Context, c Config, opt Options) (cacheBytes int, err error) {
	self, err := (&process.Process{Pid: int32(os.Getpid())}).MemoryInfoWithContext(ctx)
	if err != nil {
		return 0, fmt.Errorf("reading the use of memory: %w", err)
	}
	machine, err := mem.VirtualMemoryWithContext(ctx)
	if err != nil {
		return 0, fmt.Errorf("reading the size of memory: %w", err)
	}
	weights := c.weights() * opt.Precision.format(c.DType == "bfloat16").BytesPerWeight()
	need := float64(self.RSS) + weights + 2*float64(c.Vocab)*float64(c.Hidden) + minCacheBytes
	if opt.Training {
		need += weights + tapeBytes
	}
	have := float64(min(machine.Total, containerMemory()))
	if need > have {
		return 0, fmt.Errorf("it needs about %.1f GB of memory and this machine has %.1f GB: choose a smaller model", need/1e9, have/1e9)
	}
	return int(min(max(1.5*weights, minCacheBytes), minCacheBytes+(have-need)/3)), nil
}

// containerMemory is the limit that a Linux container sets, if any.
func containerMemory() uint64 {
	limit := ^uint64(0)
	if data, err := os.ReadFile("/sys/fs/cgroup/memory.max"); err == nil {
		_, _ = fmt.Sscan(string(data), &limit) // "max" leaves it unlimited
	}
	return limit
}
