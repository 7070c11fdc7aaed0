package canvas

import "slices"

// Then returns g followed by the stages of next, whose nodes get new ids.
func (g Graph) Then(next Graph) Graph {
	g.Stages = slices.Clip(g.Stages)
	for _, stage := range next.Stages {
		stage.Nodes = slices.Clone(stage.Nodes)
		for i := range stage.Nodes {
			g.LastID++
			stage.Nodes[i].ID = g.LastID
		}
		g.Stages = append(g.Stages, stage)
	}
	return g
}
