package grpo

import (
	"bytes"
	"math/rand/v2"
	"os"
	"reflect"
	"strings"
	"testing"

	"flowcanvas/internal/rundir"
)

const weights = rundir.Adapter + "/adapter_model.safetensors"

// finished returns a job that has been trained to its end.
func finished(t *testing.T) Job {
	job := newJob(t, tinyModel(t), 2, knows)
	job.Steps, job.WarmSteps, job.Group = 2, 1, 2
	train(t, job)
	return job
}

func TestDamageToOneFileLosesNoStep(t *testing.T) {
	job := finished(t)
	for _, name := range []string{rundir.Checkpoint, rundir.SpareCheckpoint, weights, "adapter/trained-on.json", "warm-start/adapter_config.json"} {
		path := job.Dir.Path(name)
		whole := must(os.ReadFile(path))
		for kind, damage := range map[string]func() error{
			"removed": func() error { return os.Remove(path) },
			"halved":  func() error { return os.Truncate(path, int64(len(whole)/2)) },
			"zeroed":  func() error { return os.WriteFile(path, make([]byte, len(whole)), 0o600) },
		} {
			must(0, damage())
			if steps := train(t, job); len(steps) > 0 || !bytes.Equal(must(os.ReadFile(path)), whole) {
				t.Errorf("%s %s: it took %d steps again, or was not mended", name, kind, len(steps))
			}
		}
	}
}

func TestAChangedByteNeverChangesACheckpoint(t *testing.T) {
	job := finished(t)
	path, rng := job.Dir.Path(rundir.Checkpoint), rand.New(rand.NewPCG(1, 0))
	whole, want := must(os.ReadFile(path)), must(readCheckpoint(path))
	for i := range 200 {
		data, at := bytes.Clone(whole), i
		if i >= 100 { // past the fields that describe the vectors
			at = rng.IntN(len(data))
		}
		data[at] ^= 1 << rng.IntN(8)
		must(0, os.WriteFile(path, data, 0o600))
		if got := must(job.lastCheckpoint(job.Dir.Path(""))); !reflect.DeepEqual(got.Progress, want.Progress) || got.sum() != want.CRC {
			t.Errorf("byte %d: %+v", at, got.Progress)
		}
	}
}

func TestWithoutAnIntactCheckpointNothingIsOverwritten(t *testing.T) {
	job := finished(t)
	before := must(os.ReadFile(job.Dir.Path(weights)))
	refused := func(job Job, want string) {
		t.Helper()
		_, dry := Rehearse(t.Context(), job, job.Dir.Path(""))
		for _, err := range []error{dry, Train(t.Context(), job)} {
			if err == nil || !strings.Contains(err.Error(), want) || !bytes.Equal(must(os.ReadFile(job.Dir.Path(weights))), before) {
				t.Errorf("got %v, want %q and the adapter as it was", err, want)
			}
		}
	}
	other := job
	other.NoSandbox = true
	refused(other, "began with the sandbox")
	for _, name := range copies {
		must(0, os.Truncate(job.Dir.Path(name), 100))
	}
	refused(job, "damaged")
	for _, name := range copies {
		must(0, os.Remove(job.Dir.Path(name)))
	}
	refused(job, "checkpoint is gone")
}

// A kill just before a checkpoint leaves logs and an adapter that are a step ahead of it.
func TestResumingWithNoStepsLeftUndoesAnUnfinishedOne(t *testing.T) {
	job := finished(t)
	want := map[string][]byte{}
	for _, name := range []string{rundir.Checkpoint, rundir.SpareCheckpoint, rundir.Metrics, rundir.Episodes, weights} {
		want[name] = must(os.ReadFile(job.Dir.Path(name)))
	}
	further := job
	further.Steps++
	train(t, further)
	for _, name := range copies {
		must(0, rundir.Write(job.Dir.Path(name), want[name]))
	}
	train(t, job)
	for name, data := range want {
		if !bytes.Equal(must(os.ReadFile(job.Dir.Path(name))), data) {
			t.Errorf("%s is not as it was at the checkpoint", name)
		}
	}
}
