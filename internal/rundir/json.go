package rundir

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
)

// ReadJSON reads a file into v, of which version is a field, and fails unless this program reads that version.
func ReadJSON(path string, v any, version *int, newest int) error {
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err = json.Unmarshal(data, v); err == nil || *version > newest {
		err = CheckVersion(*version, newest)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}

// ReadLines reads a log of [AppendLines] whose every line has a version. It leaves out a last
// line that a kill cut short, and returns the size of the rest.
func ReadLines[T any](path string, version func(T) int, newest int) (values []T, size int64, err error) {
	data, err := os.ReadFile(path)
	data = data[:bytes.LastIndexByte(data, '\n')+1]
	for line := range bytes.Lines(data) {
		var v T
		if err = json.Unmarshal(line, &v); err == nil {
			err = CheckVersion(version(v), newest)
		}
		if err != nil {
			return nil, 0, fmt.Errorf("%s:%d: %w", path, len(values)+1, err)
		}
		values = append(values, v)
	}
	return values, int64(len(data)), err
}
