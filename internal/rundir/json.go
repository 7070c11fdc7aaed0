package rundir

import (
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
