package view

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/tidwall/gjson"

	"flowcanvas/internal/rundir"
)

const maxLineBytes = 64 << 20

// logFile is a file of JSON lines that another process may be appending to.
// One that does not exist yet is empty.
type logFile struct {
	file *os.File
	info fs.FileInfo
	size int64 // when it was opened; what came later is not read
}

// readLog opens a log for the length of a call.
func (f Folder) readLog(name string, read func(logFile) error) error {
	file, err := os.Open(f.file(name))
	if errors.Is(err, fs.ErrNotExist) {
		return read(logFile{})
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := read(logFile{file, info, info.Size()}); err != nil {
		return fmt.Errorf("%s: %w", file.Name(), err)
	}
	return nil
}

// errEnough ends a scan without a failure.
var errEnough = errors.New("enough")

// scan visits each line from an offset on, with its newline. A last line that has none
// is still being written, and is left out. A line is valid until visit returns.
func (l logFile) scan(at int64, visit func(at int64, line []byte) error) error {
	lines := bufio.NewScanner(io.NewSectionReader(l.file, at, max(l.size-at, 0)))
	lines.Buffer(make([]byte, 32<<10), maxLineBytes)
	lines.Split(func(data []byte, _ bool) (int, []byte, error) {
		if n := bytes.IndexByte(data, '\n') + 1; n > 0 {
			return n, data[:n], nil
		}
		return 0, nil, nil
	})
	for ; lines.Scan(); at += int64(len(lines.Bytes())) {
		if err := visit(at, lines.Bytes()); errors.Is(err, errEnough) {
			return nil
		} else if err != nil {
			return err
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("the line at byte %d is over %d MiB, so the file must be damaged", at, maxLineBytes>>20)
	}
	return lines.Err()
}

// lineAt returns the line that starts at an offset, or nil if there is none.
func (l logFile) lineAt(at int64) (found []byte, err error) {
	err = l.scan(at, func(_ int64, line []byte) error {
		found = line
		return errEnough
	})
	return found, err
}

// checkLine fails if a line is of a newer version. One with no version is merely damaged.
func checkLine(line []byte) error {
	if version := int(gjson.GetBytes(line, "version").Int()); version > readsVersion {
		return rundir.CheckVersion(version, readsVersion)
	}
	return nil
}

// decodeLine fills v, and reports whether the line was sound.
func decodeLine(line []byte, v any) (bool, error) {
	if err := checkLine(line); err != nil {
		return false, err
	}
	return json.Unmarshal(line, v) == nil, nil
}
