package server

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
	"github.com/vmihailenco/msgpack/v5"

	"flowcanvas/canvas"
	"flowcanvas/datasets"
	"flowcanvas/env"
	"flowcanvas/executor"
	"flowcanvas/operators"
	"flowcanvas/reward"
)

const (
	gold     = "Quillon"
	patience = 20 * time.Second // only a failing test waits this long
)

var sound = []string{"add Custom", "default", "add Verfy", "if Verify Revise", "default", "prompt Try again.", "add Format", "default", "finish"}

// model is an executor that says what its function does.
type model func(ctx context.Context) (string, error)

func (model) Identity() string { return "test" }
func (m model) Complete(ctx context.Context, _ executor.Request) (executor.Reply, error) {
	text, err := m(ctx)
	return executor.Reply{Text: text, PromptTokens: 90, OutputTokens: 10}, err
}

func says(text string) model { return func(context.Context) (string, error) { return text, nil } }

// held is an executor that announces each call, and answers once it is released.
type held struct{ called, release, cancelled chan struct{} }

func newHeld() held {
	return held{make(chan struct{}, 64), make(chan struct{}), make(chan struct{}, 64)}
}

func (h held) answer(ctx context.Context) (string, error) {
	h.called <- struct{}{}
	select {
	case <-h.release:
		return "Answer: " + gold, nil
	case <-ctx.Done():
		h.cancelled <- struct{}{}
		return "", ctx.Err()
	}
}

func await(t testing.TB, event <-chan struct{}, what string) {
	t.Helper()
	select {
	case <-event:
	case <-time.After(patience):
		t.Fatalf("never saw %s", what)
	}
}

func eventually(t testing.TB, what string, holds func() bool) {
	t.Helper()
	for start := time.Now(); !holds(); time.Sleep(2 * time.Millisecond) {
		if time.Since(start) > patience {
			t.Fatalf("never saw %s", what)
		}
	}
}

func newServer(t testing.TB, m model, change func(*Config)) *Server {
	t.Helper()
	rules, _ := reward.Preset("default")
	e, err := env.New(env.Config{Engine: canvas.Engine{Library: operators.Builtin().WithoutSandbox(), Executor: m}, Rules: rules})
	if err != nil {
		t.Fatal(err)
	}
	set := datasets.Set{Name: "quiz", Split: datasets.Train}
	for _, id := range []string{"a", "b", "c"} {
		set.Tasks = append(set.Tasks, datasets.Task{
			ID: id, Source: "quiz", Problem: datasets.Problem{Kind: datasets.QA, Text: "Who is <" + id + ">, é?"}, Gold: datasets.Gold{Answers: []string{gold}},
		})
	}
	config := Config{Env: e, Sets: []datasets.Set{set}, Limits: DefaultLimits(), Paid: func() int64 { return 7 }}
	if change != nil {
		change(&config)
	}
	s, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

type running struct {
	*Server
	address string
	stop    func() // returns once Serve has
}

func start(t testing.TB, m model, change func(*Config)) running {
	t.Helper()
	s := newServer(t, m, change)
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- s.Serve(ctx, l) }()
	stop := sync.OnceFunc(func() {
		cancel()
		if err := <-served; err != nil {
			t.Error(err)
		}
	})
	t.Cleanup(stop)
	return running{s, l.Addr().String(), stop}
}

func (s running) awaitSlots(t testing.TB, n int) {
	t.Helper()
	eventually(t, "the expected number of connections", func() bool { return len(s.slots) == n })
}

// request returns the status and the body. A "Host" among the headers replaces the real one.
func (s running) request(t testing.TB, method, path, body string, headers ...string) (int, gjson.Result) {
	t.Helper()
	r, _ := http.NewRequest(method, "http://"+s.address+path, strings.NewReader(body))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	r.Host, r.Close = r.Header.Get("Host"), true
	reply, err := http.DefaultClient.Do(r)
	if err != nil {
		t.Fatal(err)
	}
	defer reply.Body.Close()
	data, _ := io.ReadAll(reply.Body)
	return reply.StatusCode, gjson.Result{Type: gjson.JSON, Raw: string(data)}
}

type client struct {
	*websocket.Conn
	t testing.TB
}

func (s running) dial(t testing.TB, subprotocols ...string) client {
	t.Helper()
	conn, _, err := (&websocket.Dialer{Subprotocols: subprotocols}).Dial("ws://"+s.address+"/ws", nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return client{conn, t}
}

func (c client) write(data []byte) {
	c.t.Helper()
	kind := websocket.TextMessage
	if c.Subprotocol() == MessagePack {
		kind = websocket.BinaryMessage
	}
	if err := c.WriteMessage(kind, data); err != nil {
		c.t.Fatal(err)
	}
}

func (c client) send(kind string, data any) {
	c.t.Helper()
	marshal := json.Marshal
	if c.Subprotocol() == MessagePack {
		marshal = msgpack.Marshal
	}
	message, _ := marshal(fields{"type": kind, "data": data})
	c.write(message)
}

// read returns the next frame as JSON with sorted keys, whichever format it came in.
func (c client) read() gjson.Result {
	c.t.Helper()
	_ = c.SetReadDeadline(time.Now().Add(patience))
	kind, data, err := c.ReadMessage()
	var value any
	if err == nil && kind == websocket.BinaryMessage {
		err = msgpack.NewDecoder(bytes.NewReader(data)).Decode(&value)
	} else if err == nil {
		err = json.Unmarshal(data, &value)
	}
	if err != nil || (kind == websocket.BinaryMessage) != (c.Subprotocol() == MessagePack) {
		c.t.Fatalf("reading a frame of type %d: %v", kind, err)
	}
	return gjson.ParseBytes(asJSON(value))
}

func (c client) ask(kind string, data any) gjson.Result {
	c.t.Helper()
	c.send(kind, data)
	return c.read()
}

func (c client) step(text string) gjson.Result {
	c.t.Helper()
	return c.ask("step", fields{"text": text})
}

// startSlowStep leaves the connection waiting for the executor.
func (c client) startSlowStep(h held) {
	c.t.Helper()
	c.ask("reset", nil)
	c.step("add Custom")
	c.send("step", fields{"text": "default"})
	await(c.t, h.called, "a call to the executor")
}

func (c client) expectClose(code int) {
	c.t.Helper()
	_ = c.SetReadDeadline(time.Now().Add(patience))
	if _, data, err := c.ReadMessage(); !websocket.IsCloseError(err, code) {
		c.t.Fatalf("got %s and %v, want close code %d", data, err, code)
	}
}

// expect checks pairs of a path and the text of what is there.
func expect(t testing.TB, got gjson.Result, pairs ...string) {
	t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if value := got.Get(pairs[i]); !value.Exists() || !strings.Contains(value.Raw, pairs[i+1]) {
			t.Errorf("%s should hold %s in %.600s", pairs[i], pairs[i+1], got.Raw)
		}
	}
}
