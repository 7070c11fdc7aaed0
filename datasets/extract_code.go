package datasets

import "flowcanvas/internal/answer"

// extractCode returns the script or snippet that reply gives.
func (p Problem) extractCode(reply string) string { return answer.Code(reply, "") }
