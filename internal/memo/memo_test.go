package memo

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/vmihailenco/msgpack/v5"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// eightPerShard is a disk limit that gives each shard room for eight small entries.
const eightPerShard = shardCount * 8 * blockSize

func open(t testing.TB, dir string) *Cache[string] {
	c := must(Open(Options[string]{
		Dir: dir, MemoryBytes: 1 << 12, DiskBytes: eightPerShard,
		Transient: func(s string) bool { return s == "transient" },
	}))
	t.Cleanup(c.Close)
	return c
}

// computed asks for key, whose value is want, and reports whether that took work.
func computed(t testing.TB, c *Cache[string], key Key, want string) bool {
	t.Helper()
	got, fresh, err := c.Do(t.Context(), key, func(context.Context) (string, error) { return want, nil })
	if got != want || err != nil {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
	return fresh
}

func TestCallersShareWorkThatOutlivesTheFirst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, "")
		var calls, fresh atomic.Int32
		slow := func(ctx context.Context) (string, error) {
			calls.Add(1)
			time.Sleep(time.Minute)
			return "value", ctx.Err()
		}
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		var group sync.WaitGroup
		group.Go(func() {
			if _, _, err := c.Do(impatient, Key{}, slow); !errors.Is(err, context.DeadlineExceeded) {
				t.Errorf("the first caller got %v", err)
			}
		})
		synctest.Wait()
		for range 10 {
			group.Go(func() {
				if computed(t, c, Key{}, "value") {
					fresh.Add(1)
				}
			})
		}
		group.Wait()
		if calls.Load() != 1 || fresh.Load() != 1 {
			t.Errorf("%d calls, %d fresh", calls.Load(), fresh.Load())
		}
	})
}

func TestAbandonedWorkIsCancelledAndNotJoined(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c := open(t, "")
		var cancelled atomic.Int32
		endless := func(ctx context.Context) (string, error) {
			<-ctx.Done()
			cancelled.Add(1)
			time.Sleep(time.Minute)
			return "", ctx.Err()
		}
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		_, _, err := c.Do(ctx, Key{}, endless)
		synctest.Wait()
		if err == nil || cancelled.Load() != 1 || !computed(t, c, Key{}, "value") {
			t.Errorf("%v; %d cancelled", err, cancelled.Load())
		}
		time.AfterFunc(time.Second, c.Close)
		if _, _, err := c.Do(t.Context(), Key{1}, endless); err == nil {
			t.Error("Close did not cancel the work")
		}
		if _, _, err := c.Do(t.Context(), Key{}, endless); !errors.Is(err, ErrClosed) {
			t.Errorf("after Close: %v", err)
		}
	})
}

func TestWhatPersists(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "cache")
	c, outage := open(t, dir), errors.New("outage")
	if _, _, err := c.Do(t.Context(), Key{}, func(context.Context) (string, error) { return "half", outage }); !errors.Is(err, outage) {
		t.Fatal(err)
	}
	if !computed(t, c, Key{}, "value") || computed(t, open(t, dir), Key{}, "value") {
		t.Error("the error was stored, or the value was not")
	}
	if !computed(t, c, Key{1}, "transient") || computed(t, c, Key{1}, "transient") || !computed(t, open(t, dir), Key{1}, "transient") {
		t.Error("a transient value belongs in memory alone")
	}
	must(0, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func FuzzDamagedEntryIsAMiss(f *testing.F) {
	entry := func(version byte, key Key, value any) []byte {
		data := must(msgpack.Marshal(value))
		return slices.Concat([]byte{version}, header(key, data)[1:], data)
	}
	good := entry(formatVersion, Key{}, "value")
	for _, seed := range [][]byte{
		nil, good[:len(good)-1], []byte(strings.Replace(string(good), "value", "vague", 1)),
		entry(formatVersion+1, Key{}, "newer"), entry(formatVersion, Key{1}, "moved"), entry(formatVersion, Key{}, []int{1}),
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		dir := t.TempDir()
		c := open(t, dir)
		computed(t, c, Key{}, "value")
		must(0, os.WriteFile(c.disk.path(Key{}), data, 0o600))
		computed(t, open(t, dir), Key{}, "value")
		if computed(t, open(t, dir), Key{}, "value") {
			t.Error("the entry was not mended")
		}
	})
}

func TestUnwritableDiskLosesNoValue(t *testing.T) {
	dir := t.TempDir()
	must(0, os.WriteFile(filepath.Join(dir, "00"), nil, 0o600))
	if c := open(t, dir); !computed(t, c, Key{}, "value") || computed(t, c, Key{}, "value") {
		t.Error("the value was not kept in memory")
	}
}

func TestBoundsKeepWhatIsUsed(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir)
	computed(t, c, Key{}, "favourite")
	for i := range byte(100) {
		computed(t, c, Key{0, i + 1}, "other")
		must(0, os.Chtimes(c.disk.path(Key{0, i + 1}), time.Time{}, time.Unix(int64(i), 0)))
		if _, ok := c.memory.get(Key{}); !ok {
			t.Fatal("the favourite left memory")
		}
	}
	computed(t, c, Key{0, 0, 1}, strings.Repeat("x", 1<<16))
	if n := len(c.memory.young) + len(c.memory.old); n*entryOverhead > 1<<12 {
		t.Errorf("%d entries in memory", n)
	}
	if n := len(must(os.ReadDir(filepath.Join(dir, "00")))); n != 8 {
		t.Errorf("%d entries on disk", n)
	}
	if c := open(t, dir); computed(t, c, Key{}, "favourite") || !computed(t, c, Key{0, 1}, "other") {
		t.Error("the wrong entries were dropped")
	}
}

func TestProcessesShareAFolder(t *testing.T) {
	const variable = "MEMO_TEST_FOLDER"
	fill := func(dir string) (work int) {
		c := open(t, dir)
		for i := range 200 {
			if computed(t, c, must(KeyOf(i)), fmt.Sprint(i)) {
				work++
			}
		}
		return work
	}
	if dir := os.Getenv(variable); dir != "" {
		fill(dir)
		return
	}
	dir := t.TempDir()
	t.Setenv(variable, dir)
	var group sync.WaitGroup
	for range 3 {
		group.Go(func() {
			if out, err := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$").CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
	group.Wait()
	if work := fill(dir); work != 0 {
		t.Errorf("%d entries were missing", work)
	}
}
