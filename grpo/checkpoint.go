package grpo

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"

	"github.com/vmihailenco/msgpack/v5"

	"flowcanvas/internal/kernel"
	"flowcanvas/internal/rundir"
)

const checkpointVersion = 1

// progress is how far a run has got. Its random streams depend on the seed and
// the step alone, so they need no saving.
type progress struct {
	Step         int   `msgpack:"step"` // steps done
	MetricsSize  int64 `msgpack:"metrics_size"`
	EpisodesSize int64 `msgpack:"episodes_size"`
}

// checkpoint is one file, so that it is replaced atomically.
type checkpoint struct {
	Version  int      `msgpack:"version"`
	Progress progress `msgpack:"progress"`
	Updates  int      `msgpack:"updates"`
	// Vectors holds the parameters and AdamW's two moments, as little-endian float32.
	Vectors [][]byte `msgpack:"vectors"`
	CRC     uint32   `msgpack:"crc"`
}

func (c checkpoint) sum() uint32 {
	crc := crc32.ChecksumIEEE(fmt.Append(nil, c.Progress.Step, c.Progress.MetricsSize, c.Progress.EpisodesSize, c.Updates))
	for _, v := range c.Vectors {
		crc = crc32.Update(crc, crc32.IEEETable, v)
	}
	return crc
}

func (l *Learner) vectors() [][]byte {
	return [][]byte{kernel.Cast[byte](l.Adapter().Params()), kernel.Cast[byte](l.optimizer.mean), kernel.Cast[byte](l.optimizer.variance)}
}

func (l *Learner) save(path string, p progress) error {
	c := checkpoint{Version: checkpointVersion, Progress: p, Updates: l.optimizer.updates, Vectors: l.vectors()}
	c.CRC = c.sum()
	data, err := msgpack.Marshal(c)
	if err != nil {
		return err
	}
	return rundir.Write(path, data)
}

func (l *Learner) restore(path string) (progress, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return progress{}, err
	}
	var c checkpoint
	if err = msgpack.Unmarshal(data, &c); err == nil {
		err = rundir.CheckVersion(c.Version, checkpointVersion)
	}
	into := l.vectors()
	switch {
	case err != nil:
	case c.CRC != c.sum() || len(c.Vectors) != len(into):
		err = errors.New("it is damaged")
	case len(c.Vectors[0]) != len(into[0]):
		err = errors.New("it belongs to another model or rank")
	}
	if err != nil {
		return progress{}, fmt.Errorf("cannot resume from %s: %w", path, err)
	}
	l.optimizer.updates = c.Updates
	l.Update(func([]float32) {
		for i, v := range c.Vectors {
			copy(into[i], v)
		}
	})
	return c.Progress, nil
}
