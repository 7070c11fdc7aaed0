package sandbox

import (
	"errors"
	"fmt"
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Confinement rests on the rights of Landlock ABI 1, so it is as strict on every kernel
// since 5.13. What later versions add (truncation, ioctl, TCP, signals) is left to seccomp.
const (
	allRights     = unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1 - 1
	readRights    = unix.LANDLOCK_ACCESS_FS_READ_FILE | unix.LANDLOCK_ACCESS_FS_READ_DIR
	scratchRights = readRights | unix.LANDLOCK_ACCESS_FS_WRITE_FILE |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR |
		unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR
)

func confine(python *interpreter, scratch string) (confinement, error) {
	filter, err := seccompFilter()
	if err != nil {
		return confinement{}, err
	}
	readable, err := python.readable("/lib", "/lib64", "/usr/lib", "/usr/lib64",
		"/etc/ld.so.cache", "/usr/share/zoneinfo", "/dev/urandom")
	if err != nil {
		return confinement{}, err
	}
	var moves uint64 // between the scratch folder's own folders, which ABI 1 always forbids
	if abi, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION); errno == 0 && abi >= 2 {
		moves = unix.LANDLOCK_ACCESS_FS_REFER
	}
	handled := allRights | moves // all of struct landlock_ruleset_attr in ABI 1
	fd, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, uintptr(unsafe.Pointer(&handled)), unsafe.Sizeof(handled), 0)
	if errno != 0 {
		return confinement{}, fmt.Errorf("this kernel offers no Landlock (Linux 5.13 or later, with it enabled): %w", errno)
	}
	ruleset := os.NewFile(fd, "landlock")
	err = errors.Join(allow(fd, scratch, scratchRights|moves), allow(fd, os.DevNull, unix.LANDLOCK_ACCESS_FS_READ_FILE|unix.LANDLOCK_ACCESS_FS_WRITE_FILE))
	for _, path := range readable {
		err = errors.Join(err, allow(fd, path, readRights))
	}
	if err != nil {
		return confinement{}, errors.Join(err, ruleset.Close())
	}
	return confinement{Seccomp: filter, OwnPID: ownPID, ruleset: ruleset}, nil
}

// allow grants rights on path and everything beneath it.
func allow(ruleset uintptr, path string, rights uint64) error {
	f, err := os.OpenFile(path, unix.O_PATH, 0)
	if err != nil {
		return err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil {
		return err
	} else if !info.IsDir() {
		rights &^= unix.LANDLOCK_ACCESS_FS_READ_DIR
	}
	rule := unix.LandlockPathBeneathAttr{Allowed_access: rights, Parent_fd: int32(f.Fd())}
	_, _, errno := unix.Syscall6(unix.SYS_LANDLOCK_ADD_RULE, ruleset, unix.LANDLOCK_RULE_PATH_BENEATH, uintptr(unsafe.Pointer(&rule)), 0, 0, 0)
	if errno != 0 {
		return fmt.Errorf("adding a Landlock rule for %s: %w", path, errno)
	}
	return nil
}
