package rundir

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/renameio/v2"
)

func TestARunIsNeverSharedOrOverwritten(t *testing.T) {
	path := t.TempDir()
	d, err := Create(path)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := Create(path); err == nil || !strings.Contains(err.Error(), "in use") {
		t.Errorf("while open: %v", err)
	}
	if err := WriteJSON(d.Path(Config), 1); err != nil || d.Close() != nil {
		t.Fatal(err)
	}
	if _, err := Create(path); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("once written: %v", err)
	}
	if info, err := os.Stat(d.Path(Config)); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("%v, %v", info, err)
	}
}

func TestAnUnfinishedFileIsSweptAndNoOther(t *testing.T) {
	path := t.TempDir()
	pending, err := renameio.TempFile(path, Checkpoint)
	if err != nil || pending.Close() != nil {
		t.Fatal(err)
	}
	d, err := Create(path)
	if _, gone := os.Stat(pending.Name()); err != nil || gone == nil {
		t.Fatalf("%v, %v", err, gone)
	}
	users := d.Path(".config.json20260101")
	if err := errors.Join(Write(users, nil), d.Close()); err != nil {
		t.Fatal(err)
	}
	_, err = Create(path)
	if _, gone := os.Stat(users); !errors.Is(err, ErrNotEmpty) || gone != nil {
		t.Errorf("%v, %v", err, gone)
	}
}

func TestAppendLinesDropsWhatNoCheckpointCovers(t *testing.T) {
	path := t.TempDir() + "/log"
	size, _ := AppendLines(path, 0, "<a>", "b")
	for _, line := range []string{"lost", "c"} {
		if _, err := AppendLines(path, size, line); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != "\"<a>\"\n\"b\"\n\"c\"\n" {
		t.Errorf("log = %q", got)
	}
}

func TestTrainedOnOnlyGrows(t *testing.T) {
	dir := t.TempDir() + "/adapter"
	if _, err := ReadTrainedOn(dir); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("no record: %v", err)
	}
	for _, digests := range [][]uint64{nil, {math.MaxUint64, 2}, {2, 1}} {
		if err := AddTrainedOn(dir, digests); err != nil {
			t.Fatal(err)
		}
	}
	if got, err := ReadTrainedOn(dir); err != nil || !slices.Equal(got, []uint64{1, 2, math.MaxUint64}) {
		t.Errorf("%v, %v", got, err)
	}
	if err := Write(dir+"/"+TrainedOn, []byte(`{"version": 2}`)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadTrainedOn(dir); err == nil || !strings.Contains(err.Error(), "version 2") {
		t.Errorf("a newer format: %v", err)
	}
}
