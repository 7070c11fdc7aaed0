package datasets

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Limits on a task file, after decompression.
const (
	maxLineBytes = 16 << 20
	maxFileBytes = 1 << 30
)

// taskFile reads one split of a file of task lines, or all of it.
func taskFile(path string, split Split) ([]Task, error) {
	taken := map[string]bool{}
	repeats := map[string]int{}
	tasks, err := readTasks(path, func(_ int, line []byte) (Task, error) {
		task, err := ParseTask(line)
		for id := task.ID; taken[task.ID]; {
			repeats[id]++
			task.ID = fmt.Sprintf("%s#%d", id, repeats[id]+1)
		}
		taken[task.ID] = true
		if task.Source == "" {
			task.Source = filepath.Base(path)
		}
		return task, err
	})
	return slices.DeleteFunc(tasks, func(t Task) bool { return split != "" && splitOf(t.Problem) != split }), err
}

// readTasks parses each line of a file, given its index among the tasks.
func readTasks(path string, parse func(index int, line []byte) (Task, error)) ([]Task, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var r io.Reader = file
	if strings.EqualFold(filepath.Ext(path), ".gz") {
		if r, err = gzip.NewReader(file); err != nil {
			return nil, fmt.Errorf("%s is not a gzip file: %w", path, err)
		}
	}
	var tasks []Task
	err = EachLine(r, path, func(line []byte) error {
		task, err := parse(len(tasks), line)
		tasks = append(tasks, task)
		return err
	})
	if err != nil {
		return nil, err
	}
	return tasks, nil
}

// EachLine calls use with each line of r that is not blank. It honours a byte-order
// mark, and puts name and the line's number before any error.
func EachLine(r io.Reader, name string, use func(line []byte) error) error {
	limited := &io.LimitedReader{R: transform.NewReader(r, unicode.BOMOverride(transform.Nop)), N: maxFileBytes + 1}
	lines := bufio.NewScanner(limited)
	lines.Buffer(nil, maxLineBytes)
	n := 1
	for ; lines.Scan() && lines.Err() == nil && limited.N > 0; n++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := use(line); err != nil {
				return fmt.Errorf("%s:%d: %w", name, n, err)
			}
		}
	}
	switch err := lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return fmt.Errorf("%s:%d: the line is longer than %d MiB", name, n, maxLineBytes>>20)
	case err != nil:
		return fmt.Errorf("%s:%d: %w", name, n, err)
	case limited.N == 0:
		return fmt.Errorf("%s is larger than %d GiB", name, maxFileBytes>>30)
	}
	return nil
}
