package main

import (
	"cmp"
	"fmt"
	"syscall"
	"time"

	"github.com/shirou/gopsutil/v4/cpu"
)

// maxForeignLoad is how much of one core other programs may use during a turn.
// Ollama's threads spin while they wait for each other, so one busy neighbour
// slows it many times over.
const maxForeignLoad = 0.1

// disturbed is set once a turn has shared the machine.
var disturbed bool

// alone runs turn, which must wait for the processes that it starts, and notes
// whether other programs competed with it.
func alone(turn func() error) error {
	start := time.Now()
	before, err := foreignSeconds()
	if err != nil {
		return err
	}
	if err := turn(); err != nil {
		return err
	}
	after, err := foreignSeconds()
	if load := (after - before) / max(time.Since(start).Seconds(), 1); err == nil && load > maxForeignLoad {
		disturbed = true
		fmt.Printf("  other programs used %.0f%% of a core meanwhile\n", 100*load)
	}
	return err
}

// foreignSeconds is the machine's processor time, less ours and our finished children's.
func foreignSeconds() (float64, error) {
	var self, children syscall.Rusage
	machine, err := cpu.Times(false)
	if err := cmp.Or(err, syscall.Getrusage(syscall.RUSAGE_SELF, &self), syscall.Getrusage(syscall.RUSAGE_CHILDREN, &children)); err != nil {
		return 0, err
	}
	ours := time.Duration(self.Utime.Nano() + self.Stime.Nano() + children.Utime.Nano() + children.Stime.Nano())
	return machine[0].User + machine[0].Nice + machine[0].System - ours.Seconds(), nil
}
