package reward

// PassAtK estimates without bias the chance that at least one of k replies is right,
// from n replies of which c are: 1 − C(n−c, k)/C(n, k) (Chen et al., 2021).
// No such estimate exists for k above n, which is taken as n.
func PassAtK(n, c, k int) float64 {
	allWrong := 1.0
	for i := range min(k, n) {
		allWrong *= float64(max(n-c-i, 0)) / float64(n-i)
	}
	return 1 - allWrong
}
