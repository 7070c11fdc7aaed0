package rundir

import (
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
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
