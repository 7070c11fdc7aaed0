package optimize

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"flowcanvas/datasets"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

// The files of a search, beside [rundir.Config], [rundir.Episodes] and its policy's.
const (
	LogFile    = "log.jsonl"
	ResultFile = "result.json"
)

// version is that of the log and the result.
const version = 1

// journal is the log and the episodes of its steps. A step's episodes are written
// before its line, so whatever lies beyond the last whole line is a kill's leftovers.
type journal struct {
	dir   *rundir.Dir
	ahead []Step           // logged, and not yet handed to the method
	size  int64            // of the whole lines
	read  int64            // how far the episodes have been handed over
	posed map[string]Place // of each problem that the episodes' file holds, by its digest
}

// EpisodeLine is a line of the episodes' file. A task is played many times and may be long,
// so only its first line has the Problem, and the others say where that line is.
type EpisodeLine struct {
	Step int `json:"step"`
	policy.Episode
	Problem   *datasets.Problem `json:"problem,omitempty"`
	ProblemAt Place             `json:"problem_at,omitzero"`
}

// Place names one of a step's episodes.
type Place struct {
	Step    int `json:"step"`
	Episode int `json:"episode"` // from 0
}

// ReadLog returns the finished steps in a log.
func ReadLog(path string) ([]Step, error) {
	steps, _, err := readLog(path)
	return steps, err
}

func readLog(path string) (steps []Step, size int64, err error) {
	return rundir.ReadLines(path, func(s Step) int { return s.Version }, version)
}

func openJournal(dir *rundir.Dir) (*journal, error) {
	steps, size, err := readLog(dir.Path(LogFile))
	if errors.Is(err, fs.ErrNotExist) {
		if _, noPolicy := os.Stat(dir.Path(policy.ManifestFile)); noPolicy == nil {
			return nil, fmt.Errorf("the search has left a policy, but its log is gone: %w", err)
		}
		err = nil
	}
	return &journal{dir: dir, ahead: steps, size: size, posed: map[string]Place{}}, err
}

func (j *journal) replaying() bool { return len(j.ahead) > 0 }

func (j *journal) diverged() error {
	return fmt.Errorf("step %d of %s is not what the search does now: its tasks, settings, models or this program have changed", j.ahead[0].Number, j.dir.Path(LogFile))
}

func (j *journal) append(s Step, episodes []policy.Episode) (err error) {
	lines := make([]EpisodeLine, len(episodes))
	for i, e := range episodes {
		key := Digest(s.problems[i])
		if lines[i] = (EpisodeLine{s.Number, e, nil, j.posed[key]}); lines[i].ProblemAt == (Place{}) {
			lines[i].Problem, j.posed[key] = &s.problems[i], Place{s.Number, i}
		}
	}
	if s.EpisodesEnd = j.read; len(lines) > 0 {
		if s.EpisodesEnd, err = rundir.AppendLines(j.dir.Path(rundir.Episodes), j.read, lines...); err != nil {
			return err
		}
	}
	if j.size, err = rundir.AppendLines(j.dir.Path(LogFile), j.size, s); err != nil {
		return err
	}
	var logged Step
	line, err := json.Marshal(s)
	err = errors.Join(err, json.Unmarshal(line, &logged))
	j.ahead = append(j.ahead, logged)
	return err
}

// next hands over the next step, which must be the one that is asked for.
func (j *journal) next(kind StepKind, key string) (Step, []policy.Episode, error) {
	s := j.ahead[0]
	if s.Kind != kind || s.Key != key {
		return s, nil, j.diverged()
	}
	episodes, err := j.episodes(s)
	if err != nil {
		return s, nil, fmt.Errorf("%s lacks the episodes of step %d: %w", j.dir.Path(rundir.Episodes), s.Number, err)
	}
	j.ahead, j.read = j.ahead[1:], s.EpisodesEnd
	return s, episodes, nil
}

func (j *journal) episodes(s Step) (episodes []policy.Episode, err error) {
	if s.Episodes == 0 {
		return nil, nil
	}
	f, err := os.Open(j.dir.Path(rundir.Episodes))
	if err != nil {
		return nil, err
	}
	defer f.Close()
	lines := json.NewDecoder(io.NewSectionReader(f, j.read, s.EpisodesEnd-j.read))
	for i := range s.Episodes {
		var line EpisodeLine
		if err := lines.Decode(&line); err != nil {
			return nil, err
		}
		if episodes = append(episodes, line.Episode); line.Problem != nil {
			j.posed[Digest(line.Problem)] = Place{s.Number, i}
		}
	}
	return episodes, nil
}
