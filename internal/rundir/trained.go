package rundir

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
)

// TrainedOn is the file, in an adapter's folder, that lists the problems it has learnt from.
const TrainedOn = "trained-on.json"

const trainedOnVersion = 1

type trainedOn struct {
	Version int      `json:"version"`
	Digests []digest `json:"digests"`
}

// digest is stored in hexadecimal, since many readers of JSON round large numbers.
type digest uint64

func (d digest) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%016x", uint64(d)), nil }

func (d *digest) UnmarshalText(text []byte) error {
	n, err := strconv.ParseUint(string(text), 16, 64)
	*d = digest(n)
	return err
}

// ReadTrainedOn returns the sorted digests of the problems that an adapter has learnt
// from. It fails with [fs.ErrNotExist] if the adapter was trained elsewhere.
func ReadTrainedOn(adapter string) ([]uint64, error) {
	var stored trainedOn
	if err := ReadJSON(filepath.Join(adapter, TrainedOn), &stored, &stored.Version, trainedOnVersion); err != nil {
		return nil, err
	}
	return sortedSet[uint64](stored.Digests), nil
}

// AddTrainedOn adds to that list. Nothing leaves it, since a run's files may change
// before it is resumed.
func AddTrainedOn(adapter string, digests []uint64) error {
	all, err := ReadTrainedOn(adapter)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(adapter, 0o700)
	}
	if err != nil {
		return err
	}
	return WriteJSON(filepath.Join(adapter, TrainedOn), trainedOn{trainedOnVersion, sortedSet[digest](append(all, digests...))})
}

// sortedSet is never nil.
func sortedSet[To, From ~uint64](all []From) []To {
	set := make([]To, len(all))
	for i, d := range all {
		set[i] = To(d)
	}
	slices.Sort(set)
	return slices.Compact(set)
}
