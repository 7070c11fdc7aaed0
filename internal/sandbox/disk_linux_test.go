package sandbox

import (
	"errors"
	"os"
	"os/exec"
	"syscall"
	"testing"
)

// The test runs again in a namespace of its own, where its temporary folder holds 1 MB.
func TestAFullDiskIsNotTheProgramsFault(t *testing.T) {
	if os.Getenv("ON_SMALL_DISK") == "" {
		onSmallDisk := func(args ...string) ([]byte, error) {
			script := []string{"-rm", "sh", "-c", `mount -t tmpfs -o size=1m tmpfs "$TMPDIR" && exec "$@"`, "sh"}
			cmd := exec.CommandContext(t.Context(), "unshare", append(script, args...)...)
			cmd.Env = append(os.Environ(), "ON_SMALL_DISK=1", "TMPDIR="+t.TempDir())
			return cmd.CombinedOutput()
		}
		if out, err := onSmallDisk("true"); err != nil {
			t.Skipf("no disk can be mounted here: %v %s", err, out)
		}
		if out, err := onSmallDisk(os.Args[0], "-test.run=^"+t.Name()+"$"); err != nil {
			t.Errorf("%v:\n%s", err, out)
		}
		return
	}
	box := New()
	defer box.Close()
	if r, err := box.Run(t.Context(), Program{Code: `open("f", "w").write("x" * 2_000_000)`}); !errors.Is(err, syscall.ENOSPC) {
		t.Errorf("%+v, %v", r, err)
	}
	if r, err := box.Run(t.Context(), Program{Code: "print(1)"}); err != nil || !r.Finished {
		t.Errorf("the next program: %+v, %v", r, err)
	}
}
