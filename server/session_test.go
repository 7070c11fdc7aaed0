package server

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/vmihailenco/msgpack/v5"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

func TestAnEpisodeIsTheSameInProcessAndOnBothWires(t *testing.T) {
	s := start(t, says("Answer: "+gold), nil)
	plain, packed := s.dial(t), s.dial(t, MessagePack)
	both := func(kind string, data any) (got struct {
		Observation struct {
			env.Observation
			Instructions string
			TaskID       string `json:"task_id"`
			Legal        []env.Pattern
			Result       result
		}
		Reward *float64
		Done   *bool
	}) {
		a, b := plain.ask(kind, data), packed.ask(kind, data)
		if a.Raw != b.Raw {
			t.Fatalf("JSON gave\n%s\nand MessagePack\n%s", a.Raw, b.Raw)
		}
		if err := json.Unmarshal([]byte(a.Get("data").Raw), &got); err != nil || got.Reward == nil || got.Done == nil {
			t.Fatalf("%v: %s", err, a.Raw)
		}
		got.Observation.Reward, got.Observation.Done = *got.Reward, *got.Done
		return got
	}
	got := both("reset", fields{"seed": 5, "legal": true}).Observation
	if got.Instructions != s.config.Env.Instructions() {
		t.Errorf("the instructions are %q", got.Instructions)
	}
	ep, want := s.config.Env.Reset(*s.tasks.byID[got.TaskID])
	for i := 0; ; i++ {
		if got.Observation != want || !bytes.Equal(asJSON(got.Legal), asJSON(ep.Legal().Patterns())) {
			t.Fatalf("turn %d: got %+v, want %+v", i, got, want)
		}
		if i == len(sound) {
			break
		}
		got = both("step", fields{"text": sound[i]}).Observation
		want, _ = ep.Step(t.Context(), sound[i])
	}
	r := ep.Result()
	if want := (result{r.DSL, r.Graph, r.Output.Text, r.Parts, r.Cost, ""}); !bytes.Equal(asJSON(got.Result), asJSON(want)) || r.Parts.Reward < 0.9 {
		t.Errorf("got %+v, want %+v", got.Result, want)
	}
}

func TestResetChoosesTheTask(t *testing.T) {
	c := start(t, says("Answer: 42"), nil).dial(t)
	id := func(data any) string { return c.ask("reset", data).Get("data.observation.task_id").Str }
	for name, ids := range map[string][]string{
		"dealt":  {id(nil), id(nil), id(fields{"seed": nil, "prompt": "a column of the trainer's"})},
		"seeded": {id(fields{"seed": 0}), id(fields{"seed": 1}), id(fields{"seed": uint64(1<<64 - 2)})},
	} {
		if slices.Sort(ids); strings.Join(ids, "") != "abc" {
			t.Errorf("%s tasks: %v", name, ids)
		}
	}
	if got := id(fields{"task_id": "b", "seed": 1}); got != "b" {
		t.Errorf("got task %q", got)
	}
	expect(t, c.ask("reset", fields{"episode_id": "mine", "task": fields{"problem": "6 * 7?", "ground_truth": 42, "problem_type": "math"}}), "data.observation.text", "6 * 7?")
	c.step("add Custom")
	c.step("default")
	expect(t, c.ask("state", nil), "data.episode_id", "mine", "data.step_count", "2", "data.dsl", "Custom", "data.done", "false")
	expect(t, c.ask("step", fields{"text": "", "stop": "token_limit"}),
		"data.done", "true", "data.observation.stop", "token_limit", "data.observation.result.parts.answer", "1")
}

func TestTasksOfDifferentSourcesMayShareAnID(t *testing.T) {
	s := newServer(t, nil, func(c *Config) { c.Sets = append(c.Sets, c.Sets[0]) })
	if got := strings.Join(slices.Sorted(maps.Keys(s.tasks.byID)), " "); got != "a b c quiz/a quiz/b quiz/c" {
		t.Error(got)
	}
}

func TestGoldReachesNoClient(t *testing.T) {
	s := start(t, says("Answer: nobody \xff"), nil)
	c := s.dial(t, MessagePack)
	seen := c.ask("reset", nil).Raw
	for _, text := range sound {
		seen += c.step(text).Raw + c.ask("state", nil).Raw
	}
	_, tasks := s.request(t, "POST", "/canvas/tasks", `{"split":"train"}`)
	if seen += tasks.Raw; strings.Contains(seen, gold) || !strings.Contains(seen, "finished") || !strings.Contains(tasks.Raw, "Who is") {
		t.Error(seen)
	}
}

func TestAGradersErrorStaysOnTheServer(t *testing.T) {
	c := start(t, nil, func(c *Config) {
		rules, _ := reward.Preset("lean")
		c.Env, _ = env.New(env.Config{
			Engine: canvas.Engine{Library: operators.Builtin(), Executor: says("Answer: 1")}, Rules: rules,
			Grader: func(_ context.Context, task datasets.Task, _ string) (reward.Graded, error) {
				return reward.Graded{}, errors.New("cannot read " + task.Gold.Answers[0])
			},
		})
	}).dial(t)
	c.ask("reset", nil)
	c.step("add Custom")
	c.step("default")
	if got := c.step("finish").Raw; strings.Contains(got, gold) || !strings.Contains(got, "could not be graded") {
		t.Error(got)
	}
}

func TestBadMessagesAreNamedAndTheConnectionLives(t *testing.T) {
	c := start(t, says("Answer: "+gold), nil).dial(t)
	for _, test := range [][3]string{
		{`{"type":"step","data":{"text":"add Custom"}}`, executionError, "send a reset first"},
		{`{"type":`, invalidJSON, "not valid JSON"},
		{``, invalidJSON, "not valid JSON"},
		{`{"type":"state"} {}`, invalidJSON, "more follows"},
		{strings.Repeat("[", 100000), invalidJSON, "depth"},
		{`[1]`, validationError, "must be an object"},
		{`{"type":"jump"}`, unknownType, "jump"},
		{`{"type":{}}`, unknownType, "{}"},
		{`{"type":"state","id":1}`, validationError, `no field \"id\"`},
		{`{"type":"step","data":{}}`, validationError, "text is required"},
		{`{"type":"step","data":{"text":"a","executor":"b"}}`, validationError, "executor"},
		{`{"type":"step","data":{"stop":"finished"}}`, validationError, "stop must be"},
		{`{"type":"reset","data":{"seed":-1}}`, validationError, "seed must be"},
		{`{"type":"reset","data":{"seed":"1"}}`, validationError, "seed must be"},
		{`{"type":"reset","data":{"task_id":"../a"}}`, validationError, "names no task"},
		{`{"type":"reset","data":{"task":"tasks.jsonl"}}`, validationError, "must be an object"},
		{`{"type":"reset","data":{"task":{"problem":"?","problem_type":"qa"}}}`, validationError, "ground_truth"},
		{`{"type":"reset","data":{"task":{"ground_truth":"a","problem_type":"qa","problem":"` + strings.Repeat("?", maxProblemBytes) + `"}}}`, validationError, "over 65536 bytes"},
	} {
		c.write([]byte(test[0]))
		expect(t, c.read(), "type", "error", "data.code", test[1], "data.message", test[2])
	}
	c.ask("reset", nil)
	for _, move := range []any{"dance", 42, nil, []any{true}} {
		expect(t, c.ask("step", fields{"text": move, "metadata": fields{}}), "data.observation.text", "error: ", "data.done", "false", "data.reward", "0")
	}
	expect(t, c.ask("mcp", fields{"jsonrpc": "2.0", "id": 3, "method": "tools/list"}), "data.id", "3", "data.result.tools", "[]")
	c.send("close", nil)
	c.expectClose(websocket.CloseNormalClosure)
}

func TestBadMessagePack(t *testing.T) {
	c := start(t, nil, nil).dial(t, MessagePack)
	for data, cause := range map[string]string{
		strings.Repeat("\x91", 100000):                     "nested",
		strings.Repeat("\xdd\xff\xff\xff\xff", 50):         "EOF",
		"\xdf\xff\xff\xff\xff":                             "EOF",
		"\xdb\xff\xff\xff\xff":                             "EOF",
		"\xc6\xff\xff\xff\xff":                             "binary",
		"\x81\xa4type\xa1\xff":                             "UTF-8",
		"\x81\xa4type\xcb\x7f\xf8\x00\x00\x00\x00\x00\x01": "NaN",
		`{"type":"state"}`:                                 "more follows",
	} {
		c.write([]byte(data))
		expect(t, c.read(), "data.code", invalidJSON, "data.message", cause)
	}
	expect(t, c.ask("state", nil), "data.step_count", "0")
}

func TestAnOutageIsAnErrorAndNeverAReward(t *testing.T) {
	var down atomic.Bool
	down.Store(true)
	s := start(t, func(context.Context) (string, error) {
		if down.Load() {
			return "", errors.New("no route")
		}
		return "Answer: " + gold, nil
	}, nil)
	c := s.dial(t)
	c.ask("reset", nil)
	c.step("add Custom")
	expect(t, c.step("default"), "type", "error", "data.code", executionError, "data.message", "no route")
	expect(t, c.step("finish"), "type", "error", "data.message", "episode is over")
	down.Store(false)
	c.ask("reset", nil)
	c.step("add Custom")
	expect(t, c.step("default"), "data.observation.text", gold)
	c.step("finish")
	_, metrics := s.request(t, "GET", "/metrics", "")
	for _, line := range []string{
		`canvas_episodes_total{stop="outage"} 1`, `canvas_episodes_total{stop="finished"} 1`, `canvas_errors_total{code="EXECUTION_ERROR"} 2`,
		"canvas_episode_reward_count 1", "canvas_step_seconds_count 5", "canvas_connections 1",
		"canvas_executor_tokens_total 100", "canvas_executor_tokens_paid_total 7",
	} {
		if !strings.Contains(metrics.Raw, line+"\n") {
			t.Errorf("the metrics lack %s", line)
		}
	}
}

func TestAnEpisodeEndsAtItsLimitOfTokens(t *testing.T) {
	c := start(t, says("Answer: "+gold), func(c *Config) { c.Env = c.Env.WithMaxTokens(150) }).dial(t)
	c.ask("reset", nil)
	c.step("add Custom")
	expect(t, c.step("default"), "data.done", "false")
	c.step("add AnswerGenerate")
	expect(t, c.step("default"), "data.observation.stop", "token_limit", "data.observation.result.cost.tokens", "200")
}

func FuzzMessages(f *testing.F) {
	for _, message := range []fields{
		{"type": "reset", "data": fields{"seed": 1, "legal": true, "task": fields{"problem": "?", "ground_truth": []any{1.5}, "problem_type": "math"}}},
		{"type": "step", "data": fields{"text": "add Custom", "stop": "timeout"}},
		{"type": "mcp", "data": fields{"jsonrpc": "2.0", "id": "x", "method": "tools/call"}},
	} {
		packed, _ := msgpack.Marshal(message)
		f.Add(packed)
		f.Add(asJSON(message))
	}
	s := newServer(f, says("Answer: 1"), nil)
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, format := range []codec{jsonCodec, msgpackCodec} {
			c := &socket{session: session{server: s}, codec: format}
			c.reset(t.Context(), nil)
			reply, fault := c.receive(t.Context(), data)
			if fault != nil {
				reply = &frame{"error", fault}
			}
			var out bytes.Buffer
			if err := format.encode(&out, reply); err != nil {
				t.Fatal(err)
			}
			if _, err := format.decode(out.Bytes()); err != nil {
				t.Fatalf("the reply %q cannot be read: %v", out.Bytes(), err)
			}
		}
	})
}
