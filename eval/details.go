package eval

import (
	"fmt"
	"maps"
	"math"
	"runtime/debug"
	"slices"

	"flowcanvas/actions"
	"flowcanvas/canvas"
	"flowcanvas/env"
)

// Details is the rest of what a paper should say of a candidate: ten rows, after the
// survey arXiv:2603.22386. A nil field was not measured. Counts are means per episode
// unless they say otherwise.
type Details struct {
	Kind    Kind     `json:"kind"`
	Matches string   `json:"matches,omitempty"` // self-consistency: whose tokens it was given
	Overlap *Overlap `json:"training_overlap"`

	Representation Representation          `json:"representation"`
	Structure      Structure               `json:"structural_setting"`
	Configuration  Configuration           `json:"configuration"`
	Offline        OfflineCost             `json:"offline_cost"`
	Online         OnlineCost              `json:"online_cost"`
	Traces         TraceStatistics         `json:"trace_statistics"`
	Graphs         GraphMetrics            `json:"graph_metrics"`
	Robustness     map[Condition]*Stressed `json:"robustness"`
	Randomness     Randomness              `json:"randomness"`
	Failures       []Failure               `json:"failure_analysis"`
}

// Representation says how workflows are written down.
type Representation struct {
	Format      string   `json:"format"`
	Schema      string   `json:"schema"`
	Interpreter string   `json:"interpreter"`
	Operators   []string `json:"operators"` // on offer to a designer, or else used
}

// Structure says who decides the graph, and when.
type Structure struct {
	Setting    string         `json:"setting"` // static, generate or edit
	Decided    string         `json:"decided"`
	LegalEdits []actions.Kind `json:"legal_edits"`
	Routing    string         `json:"routing"`
	StopRules  string         `json:"stop_rules"`
}

// Configuration says which models ran, and how.
type Configuration struct {
	Models    map[string]string `json:"models"` // by role, or by operator if it has its own
	Decoding  string            `json:"decoding"`
	APIs      string            `json:"callable_apis"`
	Verifiers []Count           `json:"verifier_positions"` // the commonest, in episodes
	Memory    string            `json:"memory"`
}

// OnlineCost is what answering a task costs with an empty cache.
type OnlineCost struct {
	Tokens            float64  `json:"executor_tokens"`
	OutputTokens      float64  `json:"output_tokens"`
	DesignerTokens    float64  `json:"designer_tokens"`
	Calls             float64  `json:"executor_calls"`
	Programs          float64  `json:"program_runs"`
	Latency           *float64 `json:"latency_seconds"` // without the time of a designer in this process
	SlowLatency       *float64 `json:"latency_p95_seconds"`
	Dollars           *float64 `json:"dollars"`
	TokensPerSuccess  *float64 `json:"tokens_per_success"`
	DollarsPerSuccess *float64 `json:"dollars_per_success"`
}

// TraceStatistics describe the episodes that met no outage, but for Stops, which counts all.
type TraceStatistics struct {
	Turns     float64                `json:"designer_turns"`
	Edits     float64                `json:"edits"`
	Rejected  float64                `json:"rejected_turns"`
	Rounds    float64                `json:"operator_runs"`
	Retries   float64                `json:"retries"`   // runs of a node beyond its first
	Fallbacks float64                `json:"fallbacks"` // failed steps that the workflow went on from
	Truncated float64                `json:"truncated_replies"`
	Stops     map[env.StopReason]int `json:"stop_reasons"`
}

// GraphMetrics describe the final workflows.
type GraphMetrics struct {
	Nodes        float64 `json:"nodes"`
	Depth        float64 `json:"depth"`
	Width        float64 `json:"width"`
	MessageBytes float64 `json:"message_bytes"` // of text that nodes handed on
	Edits        float64 `json:"edits"`
	Distinct     int     `json:"distinct_workflows"`
	Entropy      float64 `json:"workflow_entropy_bits"`
	VoteShare    float64 `json:"merely_votes"` // the share of workflows that only solve and merge
}

// Randomness is what it takes to get the same numbers again.
type Randomness struct {
	Seed         uint64            `json:"seed"`
	ExecutorSeed int64             `json:"executor_seed"`
	Samples      int               `json:"samples"`
	Hashes       map[string]string `json:"split_hashes"`
	Clusters     int               `json:"clusters"` // tasks, counting those that share a passage or text as one
	ScoreCI      [2]float64        `json:"score_ci"`
}

func (e *evaluation) details(r *row, result Result) *Details {
	p, all := r.passes[Plain], e.everything()
	shapes := map[*shape]int{}
	for _, o := range p.each(all) {
		if o.shape != nil {
			shapes[o.shape]++
		}
	}
	d := &Details{
		Kind: r.Kind, Overlap: e.overlap(r), Representation: representation(r, shapes), Structure: structure(r),
		Offline: r.Designer.Training, Online: e.onlineCost(p, result), Traces: traceStatistics(p, all), Graphs: graphMetrics(p, all, shapes),
		Robustness: e.robustness(r), Randomness: e.randomness(result), Failures: e.failures(p),
	}
	d.Configuration = e.configuration(r, d, shapes)
	if r.Kind == Alone {
		d.Offline = free()
	}
	if r.voter {
		d.Graphs.VoteShare = 1
	}
	if r.matches != nil {
		d.Matches = r.matches.Name
	}
	return d
}

func representation(r *row, shapes map[*shape]int) Representation {
	rep := Representation{Format: "canvas DSL", Schema: "graph JSON, version 1", Interpreter: "canvas", Operators: canvas.Names(r.Library)}
	if build, ok := debug.ReadBuildInfo(); ok {
		rep.Interpreter += " " + build.Main.Version
	}
	if r.Kind == Fixed || r.Kind == Alone {
		rep.Operators = []string{}
		for s := range shapes { // there is one
			rep.Operators = s.operators
		}
	}
	return rep
}

func structure(r *row) Structure {
	s := Structure{
		Setting: "static", Decided: "before the evaluation, for all tasks", LegalEdits: []actions.Kind{},
		Routing: "stages in order; checkers choose branches and end loops", StopRules: "the last stage",
	}
	switch {
	case r.Kind == Designed:
		s.Setting, s.Decided = "edit", "for each task, while the graph runs"
		if r.Designer.Card.OneTurn {
			s.Setting, s.Decided = "generate", "for each task, without seeing any result"
		}
		s.LegalEdits = []actions.Kind{
			actions.Add, actions.Parallel, actions.Conditional, actions.Loop, actions.Delete, actions.Modify, actions.SetPrompt, actions.Finish,
		}
		s.StopRules = fmt.Sprintf("finish, %d turns, or a full context", r.Designer.Card.MaxTurns)
	case r.Kind == Selected:
		s.Setting, s.Decided = "select", "for each task, before anything runs"
	case r.voter && r.passes[Plain].outcomes[0][0].setting.Tokens > 0:
		s.StopRules = "its budget of tokens"
	case r.voter:
		s.StopRules = fmt.Sprint(usualSamples, " samples")
	}
	return s
}

func (e *evaluation) configuration(r *row, d *Details, shapes map[*shape]int) Configuration {
	c := Configuration{
		Models: map[string]string{}, Decoding: "greedy, with repeats of a request sampled", APIs: "none", Memory: "none between tasks",
	}
	engine := e.Config.Engine
	if engine.Executor != nil {
		c.Models["executor"] = engine.Executor.Identity()
	}
	for _, name := range d.Representation.Operators {
		if op, _ := r.Library.Find(name); op.Executor != "" {
			c.Models[name] = op.Executor
		}
	}
	if e.Samples > 1 {
		c.Decoding = fmt.Sprintf("sampled at temperature %g", e.Temperature)
	}
	if engine.MaxTokens > 0 {
		c.Decoding += fmt.Sprintf("; replies of at most %d tokens", engine.MaxTokens)
	}
	if r.Kind == Designed {
		c.Models["designer"], c.Decoding = r.Designer.Model, c.Decoding+"; the designer is greedy"
	}
	if d.Online.Programs > 0 {
		c.APIs = "Python, in the sandbox"
	}
	positions := map[string]int{}
	for s, n := range shapes {
		for _, position := range s.checkers {
			positions[position] += n
		}
	}
	c.Verifiers = append([]Count{}, commonest(positions)...)
	return c
}

func (e *evaluation) onlineCost(p *pass, result Result) OnlineCost {
	all := e.everything()
	c := OnlineCost{
		Tokens: result.Tokens, DesignerTokens: result.DesignerTokens, Calls: result.Calls,
		OutputTokens: p.rate(all, func(o *outcome) float64 { return float64(o.cost.OutputTokens) }),
		Programs:     p.rate(all, func(o *outcome) float64 { return float64(o.cost.Programs) }),
		Latency:      positive(p.mean(all, func(o *outcome) float64 { return o.seconds })),
		Dollars:      positive(p.rate(all, func(o *outcome) float64 { return o.cost.Dollars })),
	}
	var seconds []float64
	for _, o := range p.each(all) {
		if o.err == "" {
			seconds = append(seconds, o.seconds)
		}
	}
	if slices.Sort(seconds); c.Latency != nil {
		c.SlowLatency = &seconds[(95*len(seconds)+99)/100-1]
	}
	if result.Score > 0 {
		c.TokensPerSuccess = new(c.Tokens / result.Score)
		if c.Dollars != nil {
			c.DollarsPerSuccess = new(*c.Dollars / result.Score)
		}
	}
	return c
}

// positive takes a zero time or price to mean that nothing measured it.
func positive(x float64) *float64 {
	if x > 0 {
		return &x
	}
	return nil
}

// meanCount is [pass.mean] for a count.
func (p *pass) meanCount(g group, count func(*outcome) int) float64 {
	return p.mean(g, func(o *outcome) float64 { return float64(count(o)) })
}

func traceStatistics(p *pass, all group) TraceStatistics {
	t := TraceStatistics{
		Turns:     p.meanCount(all, func(o *outcome) int { return o.turns }),
		Edits:     p.meanCount(all, func(o *outcome) int { return o.edits }),
		Rejected:  p.meanCount(all, func(o *outcome) int { return o.rejected }),
		Rounds:    p.meanCount(all, func(o *outcome) int { return o.visits }),
		Retries:   p.meanCount(all, func(o *outcome) int { return o.repeats }),
		Fallbacks: p.meanCount(all, func(o *outcome) int { return o.fallbacks }),
		Truncated: p.meanCount(all, func(o *outcome) int { return o.cost.Truncated }),
		Stops:     map[env.StopReason]int{},
	}
	for _, o := range p.each(all) {
		t.Stops[o.stop]++
	}
	return t
}

func graphMetrics(p *pass, all group, shapes map[*shape]int) GraphMetrics {
	g := GraphMetrics{
		Nodes:        p.meanCount(all, func(o *outcome) int { return o.shape.nodes }),
		Depth:        p.meanCount(all, func(o *outcome) int { return o.shape.depth }),
		Width:        p.meanCount(all, func(o *outcome) int { return o.shape.width }),
		MessageBytes: p.meanCount(all, func(o *outcome) int { return o.messageBytes }),
		Edits:        p.meanCount(all, func(o *outcome) int { return o.edits }),
		VoteShare:    p.mean(all, func(o *outcome) float64 { return share(o.shape.votes) }),
		Distinct:     len(shapes),
	}
	counts, total := slices.Sorted(maps.Values(shapes)), 0.0
	for _, n := range counts {
		total += float64(n)
	}
	for _, n := range counts {
		g.Entropy += float64(n) / total * math.Log2(total/float64(n))
	}
	return g
}

func (e *evaluation) randomness(result Result) Randomness {
	r := Randomness{Seed: e.Seed, ExecutorSeed: e.Config.Engine.Seed, Samples: e.Samples, Hashes: map[string]string{}, ScoreCI: result.ScoreCI}
	for _, set := range e.data {
		r.Hashes[set.Name] = set.Hash
	}
	clusters := map[uint64]bool{}
	for _, t := range e.tasks {
		clusters[t.cluster] = true
	}
	r.Clusters = len(clusters)
	return r
}
