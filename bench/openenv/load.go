package main

import (
	"bytes"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/gorilla/websocket"
	"golang.org/x/sync/errgroup"
)

// tasks is how many starter tasks the episodes go round.
const tasks = 24

// scripts pass the gate, and between them use every kind of stage.
var scripts = [][]string{
	{"add Custom", "default", "if Verify Revise", "default", "default", "add Format", "default", "finish"},
	{"add Programmer", "default", "loop 2 Test Revise", "default", "default", "add Format", "default", "finish"},
	{"parallel Custom AnswerGenerate", "default", "default", "add ScEnsemble", "default", "if Test Revise", "default", "default", "add Format", "default", "finish"},
}

// episodes holds the messages of each script on each task, the reset first.
var episodes = func() (all [][][]byte) {
	for seed := range tasks {
		for _, script := range scripts {
			messages := [][]byte{fmt.Appendf(nil, `{"type":"reset","data":{"seed":%d}}`, seed)}
			for _, text := range script {
				messages = append(messages, fmt.Appendf(nil, `{"type":"step","data":{"text":%q}}`, text))
			}
			all = append(all, messages)
		}
	}
	return all
}()

type client struct {
	*websocket.Conn
	reply bytes.Buffer
}

func dial(url string) (*client, error) {
	conn, _, err := websocket.DefaultDialer.Dial(strings.Replace(url, "http", "ws", 1)+"/ws", nil)
	return &client{Conn: conn}, err
}

// play fails unless each message is answered by an observation of an accepted move.
func (c *client) play(messages [][]byte) error {
	for _, message := range messages {
		if err := c.WriteMessage(websocket.TextMessage, message); err != nil {
			return err
		}
		_, r, err := c.NextReader()
		if err != nil {
			return err
		}
		c.reply.Reset()
		if _, err := c.reply.ReadFrom(r); err != nil {
			return err
		}
		if reply := c.reply.Bytes(); !bytes.HasPrefix(reply, []byte(`{"type":"observation"`)) || bytes.Contains(reply, []byte(`"text":"error: `)) {
			return fmt.Errorf("%s was answered by %s", message, reply)
		}
	}
	return nil
}

// load plays whole episodes for about a period, and each of them at least once. It
// returns steps per second, in which resets take time but do not count.
func load(url string, connections int, period time.Duration) (float64, error) {
	clients := make([]*client, connections)
	for i := range clients {
		var err error
		if clients[i], err = dial(url); err != nil {
			return 0, err
		}
		defer clients[i].Close()
	}
	var next, steps atomic.Int64
	var all errgroup.Group
	start := time.Now()
	for _, c := range clients {
		all.Go(func() error {
			for {
				i := int(next.Add(1) - 1)
				if i >= len(episodes) && time.Since(start) > period {
					return nil
				}
				messages := episodes[i%len(episodes)]
				if err := c.play(messages); err != nil {
					return err
				}
				steps.Add(int64(len(messages) - 1))
			}
		})
	}
	err := all.Wait()
	return float64(steps.Load()) / time.Since(start).Seconds(), err
}

// hold opens episodes, plays each up to its finish, and calls measure while all are open.
func hold(url string, n int, measure func() error) error {
	for i := range n {
		c, err := dial(url)
		if err != nil {
			return err
		}
		defer c.Close()
		messages := episodes[i%len(episodes)]
		if err := c.play(messages[:len(messages)-1]); err != nil {
			return err
		}
	}
	return measure()
}
