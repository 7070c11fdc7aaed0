// Package stats gives 95% intervals for mean scores and for paired differences.
//
// Tasks are not always independent: questions about one passage tend to be right
// or wrong together. Each [Observation] therefore names its cluster, and every
// interval uses the number of independent tasks that the sample is worth (Kish's
// effective size, adjusted for few clusters as by Korn and Graubard). The tests
// check each interval's coverage by simulation.
package stats

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// z is the normal distribution's 97.5th percentile.
const z = 1.959964

// Observation is one task's score, from 0 to 1, or the difference of two.
type Observation struct {
	Value   float64
	Cluster uint64 // equal for tasks that are not independent
}

// Estimate is a mean and its 95% interval.
type Estimate struct {
	Mean     float64
	Interval [2]float64
}

// Score estimates the unweighted mean of the sets' mean scores. One set gets
// Wilson's interval, which is a little wide for scores between 0 and 1, such as F1.
// Several get Price and Bonett's.
func Score(sets ...[]Observation) Estimate {
	samples := describe(sets)
	if len(samples) != 1 {
		return padded(samples, 0, 2)
	}
	mean, n := samples[0].mean, samples[0].size
	centre, half := mean+z*z/(2*n), z*math.Sqrt(max(mean*(1-mean), 0)/n+z*z/(4*n*n))
	return bounded(mean, centre/(1+z*z/n), half/(1+z*z/n), 0)
}

// Difference estimates the unweighted mean of the sets' mean paired differences,
// with Bonett and Price's interval. Unlike a bootstrap's, it does not collapse
// when two candidates seldom or never disagree.
func Difference(sets ...[]Observation) Estimate { return padded(describe(sets), -1, 1) }

// sample is what an interval needs to know of a set.
type sample struct {
	mean, square float64 // of the values, and of their squares
	size         float64 // how many independent tasks it is worth
}

// describe skips the sets that are empty.
func describe(sets [][]Observation) (samples []sample) {
	for _, set := range sets {
		if len(set) == 0 {
			continue
		}
		var s sample
		for _, o := range set {
			s.mean, s.square = s.mean+o.Value, s.square+o.Value*o.Value
		}
		s.mean, s.square = s.mean/float64(len(set)), s.square/float64(len(set))
		s.size = effectiveSize(set, s.mean)
		samples = append(samples, s)
	}
	return samples
}

// effectiveSize lies between the number of clusters, if each holds copies of one
// task, and the number of tasks, if clusters make no difference.
func effectiveSize(set []Observation, mean float64) float64 {
	type cluster struct{ size, residual float64 }
	var clusters []cluster
	index, scatter := map[uint64]int{}, 0.0
	for _, o := range set {
		i, seen := index[o.Cluster]
		if !seen {
			i, index[o.Cluster], clusters = len(clusters), len(clusters), append(clusters, cluster{})
		}
		residual := o.Value - mean
		clusters[i] = cluster{clusters[i].size + 1, clusters[i].residual + residual}
		scatter += residual * residual
	}
	n, count := float64(len(set)), float64(len(clusters))
	if count == n {
		return n
	}
	var squaredSizes, jackknife float64
	for _, c := range clusters {
		squaredSizes += c.size * c.size
		shift := c.residual / (n - c.size) // of the mean, were this cluster left out
		jackknife += (count - 1) / count * shift * shift
	}
	least := n * n / squaredSizes
	if least < 2 || scatter < 1e-12 { // the data cannot show how alike a cluster's tasks are
		return least
	}
	designEffect := max(jackknife/(scatter/(n*(n-1))), 1)
	return max(n/designEffect*math.Pow(student(n-1)/student(least-1), 2), least)
}

// padded is Wald's interval after adding some observations at each end of the range,
// from lowest to 1. Small sets get the most, since they weigh most on the variance.
func padded(samples []sample, lowest, padding float64) Estimate {
	if len(samples) == 0 {
		return Estimate{0, [2]float64{lowest, 1}}
	}
	k, shares := float64(len(samples)), 0.0
	for _, s := range samples {
		shares += 1 / s.size
	}
	var mean, centre, variance, freedom float64
	for _, s := range samples {
		pad := padding / s.size / shares
		n := s.size + 2*pad
		first, second := (s.size*s.mean+pad*(lowest+1))/n, (s.size*s.square+pad*(lowest*lowest+1))/n
		v := (second - first*first) / ((n - 1) * k * k)
		mean, centre, variance = mean+s.mean/k, centre+first/k, variance+v
		freedom += v * v / max(s.size-1, 1) // Satterthwaite's
	}
	return bounded(mean, centre, student(variance*variance/freedom)*math.Sqrt(variance), lowest)
}

// bounded makes an interval that holds the mean and stays in the range.
func bounded(mean, centre, half, lowest float64) Estimate {
	return Estimate{mean, [2]float64{max(min(centre-half, mean), lowest), min(max(centre+half, mean), 1)}}
}

// student is the 97.5th percentile of Student's t with so many degrees of freedom.
func student(freedom float64) float64 {
	x := mathext.InvRegIncBeta(freedom/2, 0.5, 0.05)
	return math.Sqrt(freedom * (1 - x) / x)
}
