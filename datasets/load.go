package datasets

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"flowcanvas/internal/hub"
)

// Split is one of the disjoint parts of a data set.
type Split string

// The splits.
const (
	Train      Split = "train"
	Validation Split = "validation"
	Test       Split = "test"
)

var splits = []Split{Train, Validation, Test}

// Options says where benchmarks are kept, and what a bare name means.
type Options struct {
	Dir      string       // a folder of benchmark files, used before any download
	CacheDir string       // downloads go to its datasets folder
	Split    Split        // for a name without one; empty means Test
	Progress hub.Progress // may be nil
}

// Set is the tasks of one split, in a fixed order.
type Set struct {
	Name  string
	Split Split // empty for the whole of a file
	Tasks []Task
}

// A source gives one split of a data set that has a name.
type source func(ctx context.Context, split Split, opt Options) ([]Task, error)

var sources = map[string]source{
	"starter":   func(_ context.Context, split Split, _ Options) ([]Task, error) { return starter(split), nil },
	"gsm8k":     gsm8k,
	"humaneval": humanEval,
}

// Names lists the data sets that [Load] knows by name.
func Names() []string { return slices.Sorted(maps.Keys(sources)) }

// Load reads the tasks that spec names: a data set or a file of task lines, with an
// optional ":train", ":validation" or ":test". Without one, a name means opt.Split
// and a file means all of it. The set is never empty.
func Load(ctx context.Context, spec string, opt Options) (Set, error) {
	set := Set{Name: spec}
	if i := strings.LastIndexByte(spec, ':'); i >= 0 {
		if _, err := os.Stat(spec); err != nil {
			set.Name, set.Split = spec[:i], Split(spec[i+1:])
		}
	}
	load, named := sources[strings.ToLower(set.Name)]
	if named {
		set.Name = strings.ToLower(set.Name)
		if set.Split == "" {
			if set.Split = opt.Split; set.Split == "" {
				set.Split = Test
			}
		}
	} else if _, err := os.Stat(set.Name); errors.Is(err, fs.ErrNotExist) {
		return Set{}, fmt.Errorf("no data set or file %q; the data sets are %s", set.Name, strings.Join(Names(), ", "))
	}
	var err error
	switch {
	case set.Split != "" && !slices.Contains(splits, set.Split):
		err = fmt.Errorf("%s has no split %q; use train, validation or test", set.Name, set.Split)
	case named:
		set.Tasks, err = load(ctx, set.Split, opt)
	default:
		set.Tasks, err = taskFile(set.Name, set.Split)
	}
	if err != nil {
		return Set{}, err
	}
	if len(set.Tasks) == 0 {
		return Set{}, fmt.Errorf("%s has no tasks", spec)
	}
	return set, nil
}

// digest identifies a problem by its words, whatever their case, spacing and Unicode form.
func digest(p Problem) uint64 {
	sum := sha256.Sum256([]byte(strings.Join(strings.Fields(strings.ToLower(norm.NFC.String(p.Text))), " ")))
	return binary.BigEndian.Uint64(sum[:])
}

// splitOf assigns problems to splits by hash, 8:1:1. Duplicates stay together, and
// adding tasks to a file moves none of the others.
func splitOf(p Problem) Split {
	switch digest(p) % 10 {
	case 0:
		return Test
	case 1:
		return Validation
	default:
		return Train
	}
}
