package sandbox

import "slices"

// Stack is a group of large libraries that an interpreter imports once, before it
// forks programs. It saves time, and does not limit what a program may import.
type Stack string

// The stacks. PyTorch and TensorFlow are slow to import, so each has its own.
const (
	Standard   Stack = ""
	Science    Stack = "science"
	Torch      Stack = "torch"
	TensorFlow Stack = "tensorflow"
)

// stackImports are imported unconfined, so no task or program can add to them.
// Those that are not installed are skipped.
var stackImports = map[Stack][]string{
	Science: {"numpy", "pandas", "pandas.testing", "numpy.testing", "scipy", "scipy.stats", "sklearn", "sklearn.datasets",
		"sklearn.cluster", "sklearn.ensemble", "matplotlib", "matplotlib.pyplot", "matplotlib.backends.backend_agg", "seaborn"},
	Torch:      {"numpy", "pandas", "numpy.testing", "torch"},
	TensorFlow: {"numpy", "pandas", "numpy.testing", "tensorflow"},
}

// StackFor returns the stack that suits a program which imports these top-level modules.
func StackFor(modules []string) Stack {
	switch {
	case slices.Contains(modules, "tensorflow"):
		return TensorFlow
	case slices.Contains(modules, "torch"):
		return Torch
	case slices.ContainsFunc(modules, func(name string) bool { return slices.Contains(stackImports[Science], name) }):
		return Science
	}
	return Standard
}
