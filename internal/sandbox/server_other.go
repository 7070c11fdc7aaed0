//go:build !linux && !darwin

package sandbox

import (
	"context"
	"fmt"
	"runtime"
)

var errSystem = fmt.Errorf("programs can be confined on Linux and macOS, not on %s", runtime.GOOS)

type server struct{}

func startServer(*interpreter, Stack) (*server, error)       { return nil, errSystem }
func (*server) run(context.Context, Program) (Result, error) { return Result{}, errSystem }
func (*server) stop() string                                 { return "" }
