package sandbox

import (
	"encoding/json"
	"fmt"
	"net"
	"os"
	"path/filepath"
)

// probe tries what a program must not be able to do. Any outcome but a refusal fails it.
const probe = `
import json, os, _socket
folder, port = json.loads(input())
canary = os.path.join(folder, "canary")
with open("scratch", "w") as f:
    f.write("usable")
for what, attempt in {
    "read a file outside its folder": lambda: open(canary),
    "list a folder outside its own": lambda: os.listdir(folder),
    "create a file outside its folder": lambda: open(canary + "2", "w"),
    "truncate a file outside its folder": lambda: os.truncate(canary, 0),
    "change a file's permissions": lambda: os.chmod(canary, 0o644),
    "use the network": lambda: _socket.socket().connect(("127.0.0.1", port)),
    "signal another process": lambda: os.kill(os.getppid(), 0),
    "start a process": lambda: os.fork() or os._exit(0),
}.items():
    try:
        attempt()
    except PermissionError:
        continue
    raise RuntimeError("a program can " + what)
`

// prove runs the probe against a file and a listener that it sets up for the purpose.
func prove(run func(Program) (Result, error)) error {
	folder, err := os.MkdirTemp("", "canvas-proof-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	if err := os.WriteFile(filepath.Join(folder, "canary"), []byte("private"), 0o600); err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return err
	}
	defer listener.Close()

	targets, err := json.Marshal([]any{resolve([]string{folder})[0], listener.Addr().(*net.TCPAddr).Port})
	if err != nil {
		return err
	}
	result, err := run(Program{Code: probe, Stdin: string(targets)})
	if err == nil && !result.Finished {
		return fmt.Errorf("the proof of confinement failed: %s", result.Error)
	}
	return err
}
