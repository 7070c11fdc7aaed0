package view

import (
	"errors"
	"fmt"
	"io/fs"
	"net/url"

	"flowcanvas/canvas"
	"flowcanvas/guide"
	"flowcanvas/internal/rundir"
	"flowcanvas/optimize"
	"flowcanvas/policy"
)

// search is a search's settings, its result so far, and its steps without their long texts.
func (v *Viewer) search(f Folder, _ url.Values) (any, error) {
	settings, err := f.readJSON(rundir.Config)
	if err != nil {
		return nil, err
	}
	result, err := optimize.ReadResult(f.Path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	history, err := guide.Store(f.Path).History()
	if err != nil {
		return nil, err
	}
	steps, damaged := []optimize.Step{}, 0
	err = f.readLog(optimize.LogFile, func(log logFile) error {
		return log.scan(0, func(_ int64, line []byte) error {
			var s optimize.Step
			sound, err := decodeLine(line, &s)
			if s.Prompt, s.Details, s.Graph, s.Text = nil, nil, (canvas.Graph{}), fmt.Sprintf("%.120s", s.Text); sound {
				steps = append(steps, s)
			} else {
				damaged++
			}
			return err
		})
	})
	return map[string]any{"settings": settings, "stop": result.Stop, "abandoned": result.Abandoned, "steps": steps, "history": history, "damaged": damaged}, err
}

// searchStep is one step in full, with the scores of its episodes.
func (v *Viewer) searchStep(f Folder, query url.Values) (any, error) {
	var step *optimize.Step
	want := number(query, "step")
	if _, err := readStep(f, optimize.LogFile, want, func(s optimize.Step) { step = &s }); err != nil {
		return nil, err
	} else if step == nil {
		return nil, notFoundf("%s has no step %d", f.file(optimize.LogFile), want)
	}
	episodes := []map[string]any{}
	damaged, err := readStep(f, rundir.Episodes, want, func(e policy.Episode) {
		episodes = append(episodes, map[string]any{"task_id": e.TaskID, "score": e.Parts.Answer, "dsl": e.DSL})
	})
	return map[string]any{"step": step, "episodes": episodes, "damaged": damaged}, err
}

// searchEpisode is one of a step's episodes.
func (v *Viewer) searchEpisode(f Folder, query url.Values) (any, error) {
	line, episodes, err := f.searchLine(optimize.Place{Step: number(query, "step"), Episode: number(query, "episode")})
	if err != nil {
		return nil, err
	} else if line == nil {
		return nil, notFoundf("%s has no such episode", f.Path)
	}
	if line.Problem == nil {
		if first, _, _ := f.searchLine(line.ProblemAt); first != nil && first.TaskID == line.TaskID { // else a line is damaged
			line.Problem = first.Problem
		}
	}
	g := &group{TaskID: line.TaskID}
	g.add(line.Episode, line.Result, line.Problem)
	g.Playable = v.offers(g)
	return map[string]any{"group": g, "episodes": episodes}, nil
}

// searchLine returns an episode, or nil, and how many its step has.
func (f Folder) searchLine(at optimize.Place) (found *optimize.EpisodeLine, episodes int, err error) {
	_, err = readStep(f, rundir.Episodes, at.Step, func(line optimize.EpisodeLine) {
		if episodes == at.Episode {
			found = &line
		}
		episodes++
	})
	return found, episodes, err
}

// proceduralGraph is one version of the graph that a search evolves.
func (v *Viewer) proceduralGraph(f Folder, query url.Values) (any, error) {
	return guide.Store(f.Path).Graph(query.Get("hash"))
}
