package sandbox

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// Root is refused some things for lacking capabilities, and owns none of an ordinary user's
// files. So where the tests run as root, those of the guards run again as nobody.
func TestGuardsHoldForAnOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("the other tests already run as one")
	}
	const nobody = 65534
	home, err := os.MkdirTemp("", "canvas-nobody-") // t.TempDir's parent is root's alone
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(home)
	program, err := os.ReadFile(os.Args[0])
	if err != nil {
		t.Fatal(err)
	}
	copied := filepath.Join(home, "sandbox.test")
	if err := os.WriteFile(copied, program, 0o755); err != nil { //nolint:gosec // another user must run it
		t.Fatal(err)
	}
	if err := os.Chown(home, nobody, nobody); err != nil {
		t.Skipf("this system has no other user: %v", err)
	}
	asNobody := func(name string, args ...string) ([]byte, error) {
		cmd := exec.CommandContext(t.Context(), name, args...)
		cmd.Dir, cmd.Env = home, []string{"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + home, "TMPDIR=" + home}
		cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: nobody, Gid: nobody}}
		return cmd.CombinedOutput()
	}
	if out, err := asNobody("/bin/sh", "-c", "python3 -V"); err != nil {
		t.Skipf("nobody has no python3: %s", out)
	}
	tests := []string{"TestGuards", "TestLimits", "TestFinishingNeedsEvidence", "TestNothingOutlivesItsOwner"}
	out, err := asNobody(copied, "-test.v", "-test.run=^("+strings.Join(tests, "|")+")$")
	if err != nil || strings.Count(string(out), "\n--- PASS: ") != len(tests) {
		t.Errorf("%v:\n%s", err, out)
	}
}
