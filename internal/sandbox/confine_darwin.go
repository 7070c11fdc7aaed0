package sandbox

import (
	"fmt"
	"os"
	"path/filepath"
)

// profile is the fixed part of the Seatbelt policy. Paths are passed as parameters,
// so that none is read as policy.
const profile = `(version 1)
(deny default)
(allow file-read-metadata)
(allow file-read-data (literal "/"))
(allow file-map-executable)
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.version") (sysctl-name "kern.hostname") (sysctl-name "kern.usrstack64"))
(allow signal (target self))
(deny process-info*)
(allow process-info-pidinfo (target self))
(allow process-exec (literal (param "PYTHON")) (subpath (param "PREFIX")))
(allow file-read* (regex #"^/(opt/homebrew|opt/local|usr/local)/.*\.dylib$"))
(allow file-read* file-write-data (literal "/dev/null"))
(allow file-read* file-write-data file-write-create file-write-unlink (subpath (param "SCRATCH")))
`

func confine(python *interpreter, scratch string) (confinement, error) {
	executable, err := filepath.EvalSymlinks(python.Executable)
	if err != nil {
		return confinement{}, err
	}
	prefix, err := filepath.EvalSymlinks(python.Prefix)
	if err != nil {
		return confinement{}, err
	}
	readable, err := python.readable(executable,
		filepath.Join(filepath.Dir(python.Executable), "..", "pyvenv.cfg"),
		// A framework build keeps its library and its real executable here.
		filepath.Join(prefix, "Python"), filepath.Join(prefix, "Python3"), filepath.Join(prefix, "Resources", "Python.app"),
		"/usr/lib", "/System/Library", "/System/Volumes/Preboot/Cryptexes/OS", "/usr/share/zoneinfo", "/dev/urandom")
	if err != nil {
		return confinement{}, err
	}
	policy := profile
	wrapper := []string{"/usr/bin/sandbox-exec", "-D", "PYTHON=" + executable, "-D", "PREFIX=" + prefix, "-D", "SCRATCH=" + scratch}
	for i, path := range readable {
		policy += fmt.Sprintf("(allow file-read* (subpath (param \"READ%d\")))\n", i)
		wrapper = append(wrapper, "-D", fmt.Sprintf("READ%d=%s", i, path))
	}
	null, err := os.Open(os.DevNull)
	return confinement{Wrapper: append(wrapper, "-p", policy), ruleset: null}, err
}
