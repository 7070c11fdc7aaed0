package memo

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"time"
)

// Entry is one file of a cache.
type Entry struct {
	Path  string
	Bytes int64 // on the disk
	Used  time.Time
}

// The names of a cache's folders and of their files, finished or not.
var (
	shardName = regexp.MustCompile(`^[0-9a-f]{2}$`)
	entryName = regexp.MustCompile(`^(?:[0-9a-f]{62}|` + unfinished + `\d+)$`)
)

// Entries lists the cache in dir, which need not exist and may be in use. It leaves out
// whatever a cache would not have put there.
func Entries(ctx context.Context, dir string) (entries []Entry, err error) {
	shards, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, shard := range shards {
		if !shard.IsDir() || !shardName.MatchString(shard.Name()) {
			continue
		}
		more, err := readShard(filepath.Join(dir, shard.Name()))
		if err = errors.Join(err, ctx.Err()); err != nil {
			return nil, err
		}
		entries = append(entries, more...)
	}
	return entries, err
}

func readShard(dir string) (entries []Entry, err error) {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if info, gone := file.Info(); gone == nil && info.Mode().IsRegular() && entryName.MatchString(file.Name()) {
			entries = append(entries, Entry{filepath.Join(dir, file.Name()), onDisk(info.Size()), info.ModTime()})
		}
	}
	return entries, err
}

// Surplus reorders entries, and returns those to remove so that the rest, the most
// recently used, fit in limit bytes and were all used after a time.
func Surplus(entries []Entry, limit int64, after time.Time) []Entry {
	slices.SortFunc(entries, func(a, b Entry) int { return b.Used.Compare(a.Used) })
	for i, entry := range entries {
		if limit -= entry.Bytes; limit < 0 || !entry.Used.After(after) {
			return entries[i:]
		}
	}
	return nil
}

// Remove deletes an entry, unless another process has. Those who want it next have a miss.
func (e Entry) Remove() error {
	if err := os.Remove(e.Path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
