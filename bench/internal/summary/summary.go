// Package summary reduces a benchmark's rounds to one figure.
package summary

import "slices"

// Median sorts values, of which there must be some, and returns their median.
func Median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
