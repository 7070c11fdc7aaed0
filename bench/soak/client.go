package main

import (
	"fmt"
	"log"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/gorilla/websocket"
)

var (
	workflows = [][]string{
		{"add Custom", "default", "add Format", "default"},
		{"parallel Custom AnswerGenerate", "default", "default", "add ScEnsemble", "default"},
		{"add Plan", "default", "add Nonsense", "add Custom", "Be brief.", "delete 1"},
		{"add Custom", "default", "if Verify Revise", "default", "default"},
		{"add Programmer", "default"},
	}
	badMessages = []string{`{"type": "st`, `{"type": "jump"}`, `{"type": "step", "data": 7}`, `{"type": "reset", "data": {"task_id": "none"}}`}
)

// visit is the nth client. It plays a task that the server has never seen, and half of
// the time it misbehaves at a random turn.
func visit(url string, n int) {
	conn, handshake, err := websocket.DefaultDialer.Dial("ws"+strings.TrimPrefix(url, "http")+"/ws", nil)
	if err != nil {
		log.Printf("client %d: %v", n, err)
		return
	}
	defer handshake.Body.Close()
	defer conn.Close()
	send := func(message string) bool { return conn.WriteMessage(websocket.TextMessage, []byte(message)) == nil }
	receive := func() bool { _, _, err := conn.ReadMessage(); return err == nil }

	rng := rand.New(rand.NewPCG(uint64(n), 0))
	messages := []string{fmt.Sprintf(`{"type": "reset", "data": {"legal": true, "task": {"problem": "What is %d + 42 - %[1]d?", "ground_truth": 42, "problem_type": "math"}}}`, n)}
	for _, turn := range workflows[rng.IntN(len(workflows))] {
		messages = append(messages, fmt.Sprintf(`{"type": "step", "data": {"text": %q}}`, turn))
	}
	messages = append(messages, `{"type": "step", "data": {"text": "finish"}}`)
	misstep := rng.IntN(2 * len(messages))
	for i, message := range messages {
		if i == misstep {
			switch fault := rng.IntN(30); {
			case fault < 10: // gone in the middle of a step
				send(message)
				time.Sleep(time.Duration(rng.IntN(3000)) * time.Microsecond)
				return
			case fault < 20: // silent until the server gives up
				receive()
				return
			case fault == 20: // over the limit of size
				message = strings.Repeat("x", 1<<20+1)
			default:
				_ = send(badMessages[rng.IntN(len(badMessages))]) && receive()
			}
		}
		if !send(message) || !receive() {
			if misstep > i {
				log.Printf("client %d was cut off for no reason", n)
			}
			return
		}
	}
	send(`{"type": "close"}`)
}
