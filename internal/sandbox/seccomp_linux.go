package sandbox

import (
	"encoding/binary"
	"fmt"
	"runtime"
	"slices"
	"strings"

	"github.com/elastic/go-seccomp-bpf/arch"
	"golang.org/x/sys/unix"
)

// ownPID stands in the filter for the process id, which each child fills in.
const ownPID = 0x7ffffabc

// harmless are the system calls allowed with any arguments. Landlock checks those that
// take a path. Names that an architecture lacks are skipped.
const harmless = `
	read write readv writev pread64 pwrite64 lseek close dup dup2 dup3 pipe pipe2
	stat lstat fstat newfstatat fstatat statx access faccessat faccessat2 readlink readlinkat
	getdents getdents64 getcwd chdir fchdir ftruncate fsync fdatasync
	unlink unlinkat rmdir rename renameat
	brk munmap mremap mprotect futex set_robust_list rseq sched_yield sched_getaffinity
	rt_sigaction rt_sigprocmask rt_sigreturn rt_sigpending rt_sigsuspend rt_sigtimedwait
	sigaltstack restart_syscall pause alarm getitimer setitimer
	clock_gettime clock_getres clock_nanosleep nanosleep gettimeofday time times
	poll ppoll select pselect6 epoll_create1 epoll_ctl epoll_wait epoll_pwait
	sendto recvfrom getsockname
	getpid getppid gettid getuid geteuid getgid getegid getrlimit getrusage getrandom uname sysinfo
	exit exit_group`

// A rule gives the verdict on a system call whose arguments meet all its conditions.
type rule struct {
	call    string
	verdict uint32
	when    []condition
}

// A condition holds when the low half of an argument, masked, has the given value.
type condition struct{ arg, mask, value uint32 }

func is(arg, value uint32) condition   { return condition{arg, 1<<32 - 1, value} }
func has(arg, bits uint32) condition   { return condition{arg, bits, bits} }
func lacks(arg, bits uint32) condition { return condition{arg, bits, 0} }

// rules returns the policy. The first rule that matches decides, and EPERM is the default.
func rules() (policy []rule) {
	permit := func(call string, when ...condition) {
		policy = append(policy, rule{call, unix.SECCOMP_RET_ALLOW, when})
	}
	refuse := func(call string, errno unix.Errno) {
		policy = append(policy, rule{call, unix.SECCOMP_RET_ERRNO | uint32(errno), nil})
	}
	for call := range strings.FieldsSeq(harmless) {
		permit(call)
	}
	// Landlock ABI 1 lets O_TRUNC empty any file that is not opened for writing.
	for arg, call := range []string{"open", "openat"} {
		flags := uint32(arg + 1)
		permit(call, lacks(flags, unix.O_TRUNC))
		permit(call, condition{flags, unix.O_ACCMODE, unix.O_WRONLY})
		permit(call, condition{flags, unix.O_ACCMODE, unix.O_RDWR})
	}
	// A folder must stay open to its owner, to be measured and removed.
	permit("mkdir", has(1, 0o700))
	permit("mkdirat", has(2, 0o700))
	// Shared anonymous memory can outlive its mapping, and so escape the memory limit.
	permit("mmap", lacks(3, unix.MAP_SHARED))
	permit("mmap", lacks(3, unix.MAP_ANONYMOUS))
	permit("madvise", is(2, unix.MADV_DONTNEED))
	// Threads, but no processes. The C library falls back from clone3 to clone.
	permit("clone", has(0, unix.CLONE_THREAD|unix.CLONE_FILES))
	refuse("clone3", unix.ENOSYS)
	permit("kill", is(0, ownPID))
	permit("tgkill", is(0, ownPID))
	permit("prlimit64", is(0, 0)) // without capabilities, hard limits can only be lowered
	// asyncio needs a pair of connected streams, which can reach nothing else.
	permit("socketpair", is(0, unix.AF_UNIX), condition{1, 0xf, unix.SOCK_STREAM})
	// Other fcntl commands can signal processes or lock the interpreter's files.
	for _, command := range []uint32{unix.F_DUPFD, unix.F_DUPFD_CLOEXEC, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL} {
		permit("fcntl", is(1, command))
	}
	const fionbio, fionclex, fioclex = 0x5421, 0x5450, 0x5451 // asm-generic/ioctls.h
	for _, command := range []uint32{fionbio, fionclex, fioclex} {
		permit("ioctl", is(1, command))
	}
	refuse("ioctl", unix.ENOTTY)
	return policy
}

// seccompFilter assembles the rules as an array of struct sock_filter. The assembler of
// go-seccomp-bpf is not used: after a failed condition it compares the argument, not
// the call's number, with the rules that follow.
func seccompFilter() ([]byte, error) {
	if runtime.GOARCH != "amd64" && runtime.GOARCH != "arm64" {
		return nil, fmt.Errorf("programs can be confined on amd64 and arm64, not on %s", runtime.GOARCH)
	}
	table, err := arch.GetInfo("")
	if err != nil {
		return nil, err
	}
	const callAt, archAt, argsAt = 0, 4, 16 // offsets in struct seccomp_data
	type op = unix.SockFilter
	load := func(at uint32) op { return op{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: at} }
	ret := func(verdict uint32) op { return op{Code: unix.BPF_RET, K: verdict} }
	// ifEqual runs body if the loaded word equals value, and skips it otherwise.
	ifEqual := func(value uint32, body ...op) []op {
		return append([]op{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: value, Jf: uint8(len(body))}}, body...)
	}

	program := []op{
		load(archAt),
		{Code: unix.BPF_JMP | unix.BPF_JEQ, K: uint32(table.ID), Jt: 1},
		ret(unix.SECCOMP_RET_KILL_PROCESS),
		load(callAt),
	}
	for _, r := range rules() {
		number, ok := table.SyscallNames[r.call]
		if !ok {
			continue
		}
		body := []op{ret(r.verdict)}
		for _, c := range r.when {
			masked := []op{load(argsAt + 8*c.arg), {Code: unix.BPF_ALU | unix.BPF_AND, K: c.mask}}
			body = slices.Concat(masked, ifEqual(c.value, body...))
		}
		if r.when != nil {
			body = append(body, load(callAt))
		}
		program = append(program, ifEqual(uint32(number), body...)...)
	}
	program = append(program, ret(unix.SECCOMP_RET_ERRNO|uint32(unix.EPERM)))
	return binary.Append(nil, binary.NativeEndian, program)
}
