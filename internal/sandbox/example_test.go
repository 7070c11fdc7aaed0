package sandbox_test

import (
	"context"
	"fmt"
	"log"

	"flowcanvas/internal/sandbox"
)

func Example() {
	box := sandbox.New()
	defer box.Close()
	result, err := box.Run(context.Background(), sandbox.Program{
		Code:  "def mean(xs):\n    return sum(xs) / len(xs)",
		Check: "assert mean([1, 3]) == 2\nassert mean([]) == 0",
	})
	if err != nil {
		log.Print(err)
		return
	}
	fmt.Println(result.Finished)
	fmt.Println(result.Error)
	// Output:
	// false
	// ZeroDivisionError: division by zero
	// line 2: return sum(xs) / len(xs); check: assert mean([]) == 0
}
