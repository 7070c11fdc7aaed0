package operators

import "flowcanvas/datasets"

// The values of [Operator.MaxCalls].

// always is the bound of an operator that asks as often on any kind of task.
func always(calls int) func(datasets.Kind) int { return func(datasets.Kind) int { return calls } }

// writeCalls bounds [Call.write].
func writeCalls(kind datasets.Kind) int {
	if kind == datasets.Label {
		return 1 + labelAttempts
	}
	return 1
}

func verifyCalls(kind datasets.Kind) int {
	if kind == datasets.Math {
		return programAttempts
	}
	return writeCalls(kind)
}

func reviseCalls(kind datasets.Kind) int {
	if kind == datasets.Code {
		return codeAttempts
	}
	return programAttempts + writeCalls(kind)
}

// exceptOnCode is the bound of an operator that asks nothing on a code task.
func exceptOnCode(calls func(datasets.Kind) int) func(datasets.Kind) int {
	return func(kind datasets.Kind) int {
		if kind == datasets.Code {
			return 0
		}
		return calls(kind)
	}
}
