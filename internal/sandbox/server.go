//go:build linux || darwin

package sandbox

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"
)

// server is a warm interpreter running server.py. It serves one run at a time, so its
// scratch folder, emptied after each, belongs to that run alone.
type server struct {
	cmd     *exec.Cmd
	control *net.UnixConn // closing it, or dying, makes the server kill its child and exit
	replies *json.Decoder
	scratch string
	stderr  bytes.Buffer
}

// confinement is how a child confines itself on this system.
type confinement struct {
	Seccomp []byte   // Linux: the filter, with ownPID standing for the child's id
	OwnPID  uint32   // Linux
	Wrapper []string // macOS: the command under which the child restarts Python
	ruleset *os.File // descriptor 4: the Landlock rules on Linux, a placeholder on macOS
}

func startServer(python *interpreter, stack Stack) (_ *server, err error) {
	scratch, err := os.MkdirTemp("", "canvas-sandbox-")
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.Remove(scratch))
		}
	}()
	s := &server{scratch: resolve([]string{scratch})[0]}
	rules, err := confine(python, s.scratch)
	if err != nil {
		return nil, err
	}
	defer rules.ruleset.Close()
	config, err := json.Marshal(struct {
		confinement
		Apart               string
		Path, Imports       []string
		FileSize, OpenFiles int
	}{rules, apartSource, python.Path, stackImports[stack], maxFileSize, maxOpenFiles})
	if err != nil {
		return nil, err
	}
	var theirs *os.File
	if s.control, theirs, err = socketPair(); err != nil {
		return nil, err
	}
	defer theirs.Close()
	s.replies = json.NewDecoder(s.control)

	command := []string{python.Executable, "-S", "-B", "-c", serverSource}
	s.cmd = exec.Command(command[0], command[1:]...)
	s.cmd.Args = append(s.cmd.Args, string(config))
	if rules.Wrapper != nil {
		s.cmd.Args = append(s.cmd.Args, command...)
	}
	s.cmd.Dir = s.scratch
	s.cmd.Env = []string{
		"HOME=" + s.scratch, "TMPDIR=" + s.scratch, "TZ=UTC", "PYTHONHASHSEED=0", "PYTHONUTF8=1",
		"LD_LIBRARY_PATH=" + filepath.Join(python.Prefix, "lib"), // for builds with no run path
		// Thread pools and their arenas would use up the address space.
		"MALLOC_ARENA_MAX=1", "OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1", "MKL_NUM_THREADS=1",
		"TF_NUM_INTEROP_THREADS=1", "TF_NUM_INTRAOP_THREADS=1", "ARROW_DEFAULT_MEMORY_POOL=system",
		// There are no other processes, no screen and no GPU.
		"JOBLIB_MULTIPROCESSING=0", "MPLBACKEND=agg", "CUDA_VISIBLE_DEVICES=-1",
	}
	s.cmd.Stderr = &s.stderr
	s.cmd.ExtraFiles = []*os.File{theirs, rules.ruleset}
	s.cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // no terminal, and no Ctrl-C
	if err := s.cmd.Start(); err != nil {
		return nil, errors.Join(err, s.control.Close())
	}
	return s, nil
}

func socketPair() (*net.UnixConn, *os.File, error) {
	syscall.ForkLock.RLock() // macOS cannot create the pair with close-on-exec set
	fds, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	if err != nil {
		return nil, nil, os.NewSyscallError("socketpair", err)
	}
	ours, theirs := os.NewFile(uintptr(fds[0]), "control"), os.NewFile(uintptr(fds[1]), "control")
	defer ours.Close()
	conn, err := net.FileConn(ours)
	if err != nil {
		return nil, nil, errors.Join(err, theirs.Close())
	}
	return conn.(*net.UnixConn), theirs, nil
}

// fork starts a child that owns the given files, and returns its process id.
func (s *server) fork(files []*os.File) (pid int32, err error) {
	var fds []int
	for _, f := range files {
		fds = append(fds, int(f.Fd()))
	}
	if _, _, err := s.control.WriteMsgUnix([]byte("r"), syscall.UnixRights(fds...), nil); err != nil {
		return 0, err
	}
	err = s.reply(&pid, 5*time.Minute) // a new server first imports its stack
	return pid, err
}

// exit is how a child ended.
type exit struct {
	Status  syscall.WaitStatus
	Seconds float64 // of processor time
}

// reply reads the server's next message, waiting no longer than patience.
func (s *server) reply(message any, patience time.Duration) error {
	if err := s.control.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return err
	}
	if err := s.replies.Decode(message); err != nil {
		return fmt.Errorf("no reply from the fork server: %w", err)
	}
	return nil
}

// kill ends the current child, if any. A server that cannot be told fails its next reply.
func (s *server) kill() { _, _ = s.control.Write([]byte("k")) }

// stop ends the server and its child, removes the scratch folder, and says how it ended.
func (s *server) stop() string {
	_ = syscall.Kill(-s.cmd.Process.Pid, syscall.SIGKILL) // not yet waited for, so the id is ours
	_ = s.control.Close()
	_ = s.cmd.Wait()
	_ = os.RemoveAll(s.scratch)
	if last := lastLine(s.stderr.String()); last != "" {
		return last
	}
	return s.cmd.ProcessState.String()
}
