package eval

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"flowcanvas/executor"
	"flowcanvas/grpo"
	"flowcanvas/internal/rundir"
	"flowcanvas/policy"
)

// DesignerInfo is what a report says of a designer, beyond how it played.
type DesignerInfo struct {
	Model    string
	Local    bool   // it runs in this process
	Identity string // changes with its weights and its card
	Card     policy.Card
	// TrainedOn holds the sorted digests of the problems that it learnt from. It is nil if they are unknown.
	TrainedOn []uint64
	Training  OfflineCost
}

// OfflineCost is what it took to make a candidate. A nil field was not measured.
type OfflineCost struct {
	Steps          *int     `json:"steps"`
	Episodes       *int     `json:"episodes"` // each builds and grades one workflow
	ExecutorTokens *int     `json:"executor_tokens"`
	PaidTokens     *int64   `json:"executor_tokens_paid"`
	DesignerTokens *int     `json:"designer_tokens"`
	Seconds        *float64 `json:"seconds"`
	GPUHours       *float64 `json:"gpu_hours"`
	Dollars        *float64 `json:"dollars"`
}

// free is the offline cost of what nothing searched for.
func free() OfflineCost {
	return OfflineCost{new(0), new(0), new(0), new(int64(0)), new(0), new(0.0), new(0.0), new(0.0)}
}

// Overlap is how many of the tasks a designer was trained on, judged by their words.
type Overlap struct {
	Tasks  int    `json:"tasks"`
	Unseen *Score `json:"unseen,omitempty"` // the score on the others, if there is an overlap
}

// RemoteDesigner describes a model behind an API, of whose training nothing is known.
func RemoteDesigner(spec string, card policy.Card) DesignerInfo {
	return DesignerInfo{Model: spec, Identity: fmt.Sprint(card), Card: card}
}

// SavedDesigner reads what a designer's folder, and the run folder around it, say of it.
func SavedDesigner(saved policy.Saved) (info DesignerInfo, err error) {
	info = DesignerInfo{Model: saved.Base, Local: true, Card: saved.Card}
	if info.TrainedOn, err = rundir.ReadTrainedOn(saved.Adapter); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return info, err
	}
	if info.Identity, err = adapterIdentity(saved); err != nil {
		return info, err
	}
	if folder, err := filepath.Abs(saved.Adapter); err == nil && filepath.Base(folder) == rundir.Adapter {
		info.Training = trainingCost(filepath.Dir(folder))
	}
	return info, nil
}

func adapterIdentity(saved policy.Saved) (string, error) {
	sum, folder := sha256.New(), os.DirFS(saved.Adapter)
	fmt.Fprint(sum, saved.Base, saved.Card)
	names, err := fs.Glob(folder, "adapter_*")
	for _, name := range names {
		data, err := fs.ReadFile(folder, name)
		if err != nil {
			return "", fmt.Errorf("%s: %w", saved.Adapter, err)
		}
		sum.Write(data)
	}
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}

// trainingCost sums a run's GRPO steps. What its files do not say stays unmeasured.
func trainingCost(run string) OfflineCost {
	log, err := os.Open(filepath.Join(run, rundir.Metrics))
	if err != nil {
		return OfflineCost{}
	}
	defer log.Close()
	cost := free()
	for lines := json.NewDecoder(log); ; *cost.Steps++ {
		var m grpo.Metrics
		if err := lines.Decode(&m); errors.Is(err, io.EOF) && *cost.Steps > 0 {
			break
		} else if err != nil || m.Step != *cost.Steps+1 { // the log was cleared or damaged
			return OfflineCost{}
		}
		*cost.ExecutorTokens += m.Used
		*cost.PaidTokens += m.Paid
		*cost.DesignerTokens += m.DesignerTokens
		*cost.Seconds += m.Seconds
	}
	cost.Episodes, cost.Dollars = nil, nil
	var settings struct{ Version, Tasks, Group int }
	if rundir.ReadJSON(filepath.Join(run, rundir.Config), &settings, &settings.Version, rundir.ConfigVersion) == nil {
		cost.Episodes = new(*cost.Steps * settings.Tasks * settings.Group)
	}
	if spent, err := executor.ReadSpending(run); err == nil && spent.Dollars > 0 {
		cost.Dollars = &spent.Dollars
	}
	return cost
}

func (e *evaluation) overlap(r *row) *Overlap {
	if r.Designer.TrainedOn == nil {
		return nil
	}
	unseen := e.everything().where(func(i int) bool {
		_, seen := slices.BinarySearch(r.Designer.TrainedOn, e.tasks[i].Problem.Digest())
		return !seen
	})
	o := &Overlap{Tasks: len(e.tasks) - len(unseen.tasks)}
	if o.Tasks > 0 && len(e.scored(unseen).tasks) > 0 {
		o.Unseen = new(e.score(r.passes[Plain], unseen))
	}
	return o
}
