package export

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"flowcanvas/env"
	"flowcanvas/internal/rundir"
	"flowcanvas/reward"
)

const (
	chatVersion    = 1
	episodeVersion = 1 // the newest that [BestChats] reads
)

// Chat is one episode in the conversational form that TRL and most other trainers read.
type Chat struct {
	Version  int       `json:"version"`
	Source   string    `json:"source"`
	TaskID   string    `json:"task_id"` // unique within a source
	Messages []Message `json:"messages"`

	reward float64
}

// Message is one turn of a [Chat].
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// ChatOptions say which episodes count as good, and how their designer saw them.
type ChatOptions struct {
	MinScore float64 // of the answer, from 0 to 1
	System   string  // the designer's instructions
	OneTurn  bool    // it wrote all its actions as one message
}

// episode is what a chat needs of a line of episodes.jsonl.
type episode struct {
	Version int
	Source  string
	TaskID  string `json:"task_id"`
	Stop    env.StopReason
	Parts   reward.Parts
	Turns   []env.Turn
}

// BestChats reads a run's episodes, and returns the best good one of each task, the highest
// reward first, and how many it read. It ignores a last line that is still being written.
func BestChats(ctx context.Context, episodes io.Reader, opt ChatOptions) (chats []Chat, read int, err error) {
	best := map[[2]string]Chat{}
	for lines := bufio.NewReader(episodes); ctx.Err() == nil; read++ {
		line, err := lines.ReadBytes('\n')
		if errors.Is(err, io.EOF) && !json.Valid(line) {
			break
		} else if err != nil && !errors.Is(err, io.EOF) {
			return nil, read, err
		}
		var e episode
		if err = json.Unmarshal(line, &e); err == nil {
			err = rundir.CheckVersion(e.Version, episodeVersion)
		}
		if err != nil {
			return nil, read, fmt.Errorf("line %d: %w", read+1, err)
		}
		task := [2]string{e.Source, e.TaskID}
		if rival, seen := best[task]; e.good(opt.MinScore) && (!seen || e.Parts.Reward >= rival.reward) {
			best[task] = e.chat(opt)
		}
	}
	return slices.SortedFunc(maps.Values(best), func(a, b Chat) int {
		return cmp.Or(cmp.Compare(b.reward, a.reward), cmp.Compare(a.Source, b.Source), cmp.Compare(a.TaskID, b.TaskID))
	}), read, ctx.Err()
}

// good reports whether every turn of an episode is worth imitating. Other tokenizers would
// take a marker such as <|im_end|> in an action for the end of a turn; observations have none.
func (e episode) good(minScore float64) bool {
	return e.Stop == env.Finished && e.Parts.Gate && e.Parts.Answer >= minScore && len(e.Turns) > 0 &&
		!slices.ContainsFunc(e.Turns, func(t env.Turn) bool { return !t.Accepted || strings.Contains(t.Action, "<|") })
}

func (e episode) chat(opt ChatOptions) Chat {
	messages := []Message{{"system", opt.System}}
	for i, turn := range e.Turns {
		if opt.OneTurn && i > 0 {
			messages[len(messages)-1].Content += "\n" + turn.Action
		} else {
			messages = append(messages, Message{"user", turn.Observation}, Message{"assistant", turn.Action})
		}
	}
	return Chat{chatVersion, e.Source, e.TaskID, messages, e.Parts.Reward}
}
