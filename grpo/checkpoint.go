package grpo

import (
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"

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
	NoSandbox    bool  `msgpack:"no_sandbox,omitempty"` // see [Job.NoSandbox]
	Spans        spans `msgpack:"spans"`
}

// copies are the files that each hold the checkpoint, in the order that they are written
// and tried. With two, damage to either loses nothing.
var copies = []string{rundir.Checkpoint, rundir.SpareCheckpoint}

// checkpoint is one file, so that it is replaced atomically.
type checkpoint struct {
	Version  int      `msgpack:"version"`
	Progress progress `msgpack:"progress"`
	Updates  int      `msgpack:"updates"`
	// Vectors holds the parameters and AdamW's two moments, as little-endian float32.
	Vectors [3][]byte `msgpack:"vectors"`
	CRC     uint32    `msgpack:"crc"`
}

func (c checkpoint) sum() uint32 {
	crc := crc32.ChecksumIEEE(fmt.Append(nil, c.Progress, c.Updates))
	for _, v := range c.Vectors {
		crc = crc32.Update(crc, crc32.IEEETable, v)
	}
	return crc
}

func (l *Learner) vectors() [3][]byte {
	return [3][]byte{kernel.Cast[byte](l.Adapter().Params()), kernel.Cast[byte](l.optimizer.mean), kernel.Cast[byte](l.optimizer.variance)}
}

func (l *Learner) save(dir *rundir.Dir, p progress) error {
	c := checkpoint{Version: checkpointVersion, Progress: p, Updates: l.optimizer.updates, Vectors: l.vectors()}
	c.CRC = c.sum()
	for _, name := range copies {
		if err := rundir.WriteStream(dir.Path(name), func(w io.Writer) error { return msgpack.NewEncoder(w).Encode(c) }); err != nil {
			return err
		}
	}
	return nil
}

// lastCheckpoint returns the first copy that is intact, or nil if the run in dir has yet to make one.
func (job Job) lastCheckpoint(dir string) (*checkpoint, error) {
	var faults []error
	for _, name := range copies {
		path := filepath.Join(dir, name)
		switch c, err := readCheckpoint(path); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			faults = append(faults, fmt.Errorf("cannot resume from %s: %w", path, err))
		case job.NoSandbox && !c.Progress.NoSandbox:
			return nil, errors.New("the run began with the sandbox, and would be another without it")
		case !job.NoSandbox && c.Progress.NoSandbox:
			return nil, errors.New("the run began without the sandbox, and would be another with it")
		default:
			return &c, nil
		}
	}
	if _, err := os.Stat(filepath.Join(dir, rundir.Metrics)); err == nil && faults == nil {
		return nil, fmt.Errorf("the run in %s has taken steps, but its checkpoint is gone", dir)
	}
	return nil, errors.Join(faults...)
}

func readCheckpoint(path string) (c checkpoint, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return c, err
	}
	if intact := msgpack.Unmarshal(data, &c) == nil && c.CRC == c.sum(); !intact && c.Version <= checkpointVersion {
		return c, errors.New("it is damaged")
	}
	return c, rundir.CheckVersion(c.Version, checkpointVersion)
}

func (l *Learner) restore(c *checkpoint) error {
	into := l.vectors()
	if len(c.Vectors[0]) != len(into[0]) {
		return errors.New("cannot resume: the checkpoint belongs to another model or rank")
	}
	l.optimizer.updates = c.Updates
	l.Update(func([]float32) {
		for i, v := range c.Vectors {
			copy(into[i], v)
		}
	})
	return nil
}
