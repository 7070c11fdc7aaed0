package datasets

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// ErrTestOnly is the error for another split of a benchmark that has only a test split.
var ErrTestOnly = errors.New("it is for testing only")

func (b *benchmark) testOnly() bool { return b.train == nil && b.byID == nil }

// TestOnly reports whether t says that it is from a benchmark that has only a test split.
func (t Task) TestOnly() bool {
	b := benchmarks[sourceName(t.Source)]
	return b != nil && b.testOnly() || strings.HasPrefix(t.ID, humanEvalID)
}

// humanEvalID starts the ids of HumanEval, which are used as they are.
const humanEvalID = "HumanEval/"

// A selection says which tasks of a part make up a split.
type selection struct {
	part *part
	name string // of the part, for ids and messages; empty if there is only one
	keep func(*draft) bool
	note string
}

// load fills in set with the split of b that it names.
func (b *benchmark) load(ctx context.Context, set *Set, opt Options) error {
	if opt.Dir != "" {
		if _, err := os.Stat(opt.Dir); err != nil {
			return fmt.Errorf("data folder: %w", err)
		}
	}
	folder := cmp.Or(b.folder, set.Name)
	local := func(p *part) []string { return p.find(opt.Dir, folder) }
	if set.Split != Test && b.testOnly() {
		return fmt.Errorf("%s has no %s split: %w", set.Name, set.Split, ErrTestOnly)
	}
	from := b.selection(set.Split, benchmarks[folder].hasOnlySample(local))
	paths := local(from.part)
	var drafts []*draft
	var total int
	read := func(paths ...string) (_ int, err error) {
		drafts, total, err = b.read(paths)
		return total, err
	}
	var err error
	if paths != nil {
		_, err = read(paths...)
	} else if paths, err = from.part.fetch(ctx, folder, opt, read); err != nil {
		err = fmt.Errorf("%s:%s needs %s, which is not in the data folder, and %w; get it from %s, and put it under --data-dir",
			set.Name, set.Split, path.Join(folder, from.part.files[0]), err, b.home)
	}
	if err != nil {
		return err
	}

	if set.Sample = total < from.part.size; set.Sample {
		set.note("this sample has %d of the publisher's %d %s", total, from.part.size, strings.TrimSpace(from.name+" tasks"))
	}
	set.note("%s", from.part.subsets[filepath.Base(paths[0])])
	set.note("%s", from.part.note)
	set.note("%s", from.note)
	if total > len(drafts) {
		set.note("%d with nothing to grade by are left out", total-len(drafts))
	}
	if !b.abstain && slices.ContainsFunc(drafts, func(d *draft) bool { return d.Gold.Unanswerable }) {
		set.note("unanswerable questions are left out")
	}
	for i, d := range drafts {
		if from.keep(d) && (b.abstain || !d.Gold.Unanswerable) {
			if d.ID = cmp.Or(d.ID, strconv.Itoa(i)); !strings.HasPrefix(d.ID, humanEvalID) {
				d.ID = set.Name + "/" + path.Join(from.name, strings.TrimPrefix(d.ID, from.name+"/"))
			}
			d.setSource(set.Name)
			d.Problem.MayAbstain = b.abstain
			set.Tasks = append(set.Tasks, d.Task)
		}
	}
	return nil
}

// hasOnlySample reports whether b's lone sample is all that there is of it.
func (b *benchmark) hasOnlySample(find func(*part) []string) bool {
	if b.lone == nil {
		return false
	}
	sample := find(b.lone)
	other := func(p *part) bool { files := find(p); return files != nil && !slices.Equal(files, sample) }
	return sample != nil && !other(b.train) && !other(b.test)
}

func (b *benchmark) selection(split Split, onlySample bool) selection {
	all := func(*draft) bool { return true }
	switch {
	case onlySample:
		return selection{part: b.lone, keep: func(d *draft) bool { return sampleShares.of(d) == split }}
	case b.byID != nil:
		return selection{part: b.test, keep: func(d *draft) bool { return b.byID(d.ID) == split }}
	case split == Test && b.train == nil:
		return selection{part: b.test, keep: all}
	case split == Test:
		return selection{part: b.test, name: "test", keep: all}
	case b.validation == nil:
		return selection{
			part: b.train, name: "train", keep: func(d *draft) bool { return trainShares.of(d) == split },
			note: "validation is a tenth of the publisher's training set, held out by hash",
		}
	case split == Validation:
		return selection{part: b.validation, name: "validation", keep: all}
	}
	return selection{part: b.train, name: "train", keep: all}
}

// find returns the files of p's best layout in dir, or none.
func (p *part) find(dir, folder string) []string {
	if dir == "" {
		return nil
	}
	for _, pattern := range p.files {
		for _, ending := range []string{"", ".gz"} {
			paths, _ := fs.Glob(os.DirFS(dir), path.Join(folder, pattern)+ending) // the patterns are well formed
			for i := range paths {
				paths[i] = filepath.Join(dir, paths[i])
			}
			if paths != nil {
				return paths
			}
		}
	}
	return nil
}

// read returns the tasks in the files that can be graded, and counts all of them.
func (b *benchmark) read(paths []string) (drafts []*draft, total int, err error) {
	forgive := func(err error) error {
		if b.gaps && errors.Is(err, errNoGold) {
			total++
			return nil
		}
		return err
	}
	for _, path := range paths {
		if drafts, err = readDrafts(drafts, path, rowReader{limits: benchmarkLimits}, parser{kind: b.kind}, forgive); err != nil {
			return nil, 0, err
		}
	}
	kept := drafts[:0]
	for _, d := range drafts {
		if err := d.settle(habits{}); err == nil {
			kept = append(kept, d)
		} else if forgive(err) != nil {
			return nil, 0, d.at.name(err)
		}
	}
	return kept, total + len(kept), nil
}
