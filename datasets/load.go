package datasets

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"flowcanvas/internal/hub"
)

// Options says where benchmarks are kept, what a bare name means, and how to read a file.
type Options struct {
	Dir      string       // a folder of benchmark files, used before any download
	CacheDir string       // downloads go to its datasets folder
	Split    Split        // for a name without one; empty means Test
	Progress hub.Progress // may be nil
	File     FileOptions  // not applied to data sets that have a name
}

// Set is the tasks of one split, in a fixed order.
type Set struct {
	Name    string
	Split   Split // empty for the whole of a file
	Tasks   []Task
	Sample  bool   // only a sample of the benchmark was present
	Note    string // a sentence for reports on what the split is, if not simply the publisher's
	Reading string // how a file's columns were understood, if there was any doubt
}

// note adds a clause to the set's Note.
func (s *Set) note(format string, args ...any) {
	switch clause := fmt.Sprintf(format, args...); {
	case clause == "":
	case s.Note == "":
		s.Note = strings.ToUpper(clause[:1]) + clause[1:] + "."
	default:
		s.Note = strings.TrimSuffix(s.Note, ".") + "; " + clause + "."
	}
}

// First cuts the set to its first n tasks, unless n is 0, and has its Note say so.
func (s Set) First(n int) Set {
	if n > 0 && n < len(s.Tasks) {
		s.Note = strings.TrimSpace(fmt.Sprintf("%s Only the first %d of its %d tasks were used.", s.Note, n, len(s.Tasks)))
		s.Tasks = slices.Clone(s.Tasks[:n]) // so that the rest can be freed
	}
	return s
}

// Hash identifies the set's problems and how they are graded, in order. The names of
// its file and its tasks, and the file's format, do not count.
func (s Set) Hash() string {
	sum := sha256.New()
	encoder := json.NewEncoder(sum)
	for _, task := range s.Tasks {
		task.Gold.Reference = ""
		_ = encoder.Encode([]any{task.Problem, task.Gold}) // plain data, written to a hash
	}
	return fmt.Sprintf("%.8x", sum.Sum(nil))
}

const starterName = "starter"

// Names lists the data sets that [Load] knows by name.
func Names() []string {
	return append([]string{starterName}, slices.Sorted(maps.Keys(benchmarks))...)
}

// IsFile reports whether spec, as [Load] takes it, is not the name of a data set.
func IsFile(spec string) bool {
	name, _ := cutSplit(spec)
	return !slices.Contains(Names(), strings.ToLower(name))
}

func cutSplit(spec string) (name string, split Split) {
	if i := strings.LastIndexByte(spec, ':'); i >= 0 {
		if _, err := os.Stat(spec); err != nil {
			return spec[:i], Split(spec[i+1:])
		}
	}
	return spec, ""
}

// Load reads the tasks that spec names: a data set or a file, with an optional
// ":train", ":validation" or ":test". Without one, a name means opt.Split and a file
// means all of it. The set is never empty.
func Load(ctx context.Context, spec string, opt Options) (Set, error) {
	var set Set
	set.Name, set.Split = cutSplit(spec)
	isFile := IsFile(spec)
	if !isFile {
		set.Name, set.Split = strings.ToLower(set.Name), cmp.Or(set.Split, opt.Split, Test)
	} else if _, err := os.Stat(set.Name); errors.Is(err, fs.ErrNotExist) {
		return Set{}, fmt.Errorf("no data set or file %q; the data sets are %s", set.Name, strings.Join(Names(), ", "))
	}
	var err error
	switch {
	case set.Split != "" && !slices.Contains(splits, set.Split):
		err = fmt.Errorf("%s has no split %q; use train, validation or test", set.Name, set.Split)
	case isFile:
		err = loadFile(&set, opt.File)
	case set.Name == starterName:
		set.Tasks = starter(set.Split)
	default:
		err = benchmarks[set.Name].load(ctx, &set, opt)
	}
	if err != nil {
		return Set{}, err
	}
	if len(set.Tasks) == 0 {
		return Set{}, fmt.Errorf("%s has no tasks", spec)
	}
	return set, nil
}
