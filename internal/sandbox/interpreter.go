package sandbox

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// interpreter describes the Python installation that runs programs.
type interpreter struct {
	Executable string
	Version    string
	Prefix     string   // of the installation itself, even in a virtual environment
	Path       []string // the standard library and site-packages
}

// describe runs with -I, so the working folder and PYTHON* variables have no say. It
// leaves out what .pth files add to sys.path, which may be any folder of the user's.
const describe = `
import json, os, site, sys
if sys.version_info < (3, 9):
    sys.exit("Python 3.9 or later is needed, not " + sys.version.split()[0])
stdlib = os.path.dirname(os.__file__)
native = [p for p in sys.path if os.path.basename(p) == "lib-dynload"]
path = [p for p in [stdlib] + native + site.getsitepackages() if os.path.isdir(p)]
print("\n" + json.dumps(dict(
    Executable=sys.executable, Version=sys.version.split()[0], Prefix=sys.base_prefix, Path=path)))
`

// findPython asks the python3 on PATH, which may be a shim, where it is installed.
func findPython(ctx context.Context) (*interpreter, error) {
	name, err := exec.LookPath("python3")
	if err != nil {
		return nil, fmt.Errorf("no python3 on PATH: %w", err)
	}
	out, err := exec.CommandContext(ctx, name, "-I", "-c", describe).Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return nil, fmt.Errorf("%s: %w: %s", name, err, lastLine(string(exit.Stderr)))
	} else if err != nil {
		return nil, err
	}
	var python interpreter
	if err := json.Unmarshal([]byte(lastLine(string(out))), &python); err != nil {
		return nil, fmt.Errorf("%s does not answer as Python does: %w", name, err)
	}
	return &python, nil
}

// readable lists what a program may read: the module folders, the given system paths
// and the installation's shared libraries. The prefix and its lib folder are not listed,
// since either may be the user's own. It refuses a list that would expose private files.
func (python *interpreter) readable(system ...string) ([]string, error) {
	paths := slices.Concat(python.Path, system)
	lib := filepath.Join(python.Prefix, "lib")
	entries, _ := os.ReadDir(lib) // an installation need not have one
	for _, entry := range entries {
		name := entry.Name()
		if !entry.IsDir() && (strings.Contains(name+".", ".so.") || strings.HasSuffix(name, ".dylib")) {
			paths = append(paths, filepath.Join(lib, name))
		}
	}
	paths = resolve(paths)

	home, _ := os.UserHomeDir() // a folder that is unknown needs no protection
	work, _ := os.Getwd()
	for _, private := range resolve([]string{home, work, os.TempDir(), os.Getenv("CANVAS_DATA_DIR"), os.Getenv("CANVAS_CACHE_DIR")}) {
		for _, path := range paths {
			if strings.HasPrefix(private+"/", strings.TrimSuffix(path, "/")+"/") {
				return nil, fmt.Errorf("programs could read %s, since Python needs %s", private, path)
			}
		}
	}
	return paths, nil
}

// resolve returns the real, distinct locations of those paths that exist.
func resolve(paths []string) []string {
	var found []string
	for _, path := range paths {
		if abs, err := filepath.Abs(path); path != "" && err == nil {
			if target, err := filepath.EvalSymlinks(abs); err == nil {
				found = append(found, target)
			}
		}
	}
	slices.Sort(found)
	return slices.Compact(found)
}

// packages lists the module folders' entries, whose names include package versions.
func (python *interpreter) packages() []string {
	var names []string
	for _, dir := range python.Path {
		entries, _ := os.ReadDir(dir) // a program could not import from it either
		for _, entry := range entries {
			if entry.Name() != "__pycache__" {
				names = append(names, entry.Name())
			}
		}
	}
	return names
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
