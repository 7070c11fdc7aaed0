package server

import (
	"io"
	"net"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

func TestPingsAreAnsweredAndRepliesStayInOrderDuringASlowStep(t *testing.T) {
	h := newHeld()
	c := start(t, h.answer, nil).dial(t)
	c.startSlowStep(h)
	c.send("state", nil)
	pongs := 0
	ping := func() error { return c.WriteControl(websocket.PingMessage, nil, time.Now().Add(patience)) }
	c.SetPongHandler(func(string) error {
		if pongs++; pongs < 5 {
			return ping()
		}
		close(h.release)
		return nil
	})
	if err := ping(); err != nil {
		t.Fatal(err)
	}
	expect(t, c.read(), "type", "observation", "data.observation.text", gold)
	expect(t, c.read(), "type", "state", "data.step_count", "2")
}

func TestAVanishingClientsWorkIsCancelled(t *testing.T) {
	h := newHeld()
	s := start(t, h.answer, nil)
	gone, other := s.dial(t), s.dial(t)
	gone.startSlowStep(h)
	other.startSlowStep(h)
	gone.Close()
	await(t, h.cancelled, "the call cancelled")
	s.awaitSlots(t, 1)
	close(h.release)
	expect(t, other.read(), "data.observation.text", gold)
}

func TestAClientFarAheadOfItsRepliesIsClosed(t *testing.T) {
	h := newHeld()
	s := start(t, h.answer, nil)
	c := s.dial(t)
	c.startSlowStep(h)
	for range backlog + 1 {
		c.send("state", nil)
	}
	c.expectClose(websocket.ClosePolicyViolation)
	await(t, h.cancelled, "the call cancelled")
	s.awaitSlots(t, 0)
}

func TestAFullServerSaysSoUntilASlotIsFree(t *testing.T) {
	s := start(t, nil, func(c *Config) { c.Limits.Connections = 1 })
	first := s.dial(t)
	first.ask("reset", nil)
	second := s.dial(t)
	expect(t, second.ask("reset", nil), "data.code", capacityReached, "data.active_sessions", "1", "data.max_sessions", "1")
	second.expectClose(websocket.CloseTryAgainLater)
	if status, _ := s.request(t, "POST", "/reset", ""); status != 503 {
		t.Errorf("HTTP gave %d", status)
	}
	first.Close()
	s.awaitSlots(t, 0)
	expect(t, s.dial(t).ask("reset", nil), "type", "observation")
}

func TestAnOversizedMessageIsRefusedByName(t *testing.T) {
	s := start(t, nil, func(c *Config) { c.Limits.MessageBytes = 100 })
	c := s.dial(t)
	c.write([]byte(`{"type":"state"}` + strings.Repeat(" ", 84)))
	expect(t, c.read(), "type", "state")
	expect(t, c.step(strings.Repeat("x", 1<<20)), "data.message", "limit of 100 bytes")
	c.expectClose(websocket.CloseMessageTooBig)
	s.awaitSlots(t, 0)
}

func TestSlowClientsLoseTheirSlots(t *testing.T) {
	const idle = 300 * time.Millisecond
	h := newHeld()
	s := start(t, h.answer, func(c *Config) { c.Limits.Idle = idle })
	silent, halfway, deaf := s.dial(t), s.dial(t), s.dial(t)
	if _, err := halfway.NetConn().Write([]byte{0x81, 0x80 | 100, 0, 0, 0, 0, '{'}); err != nil {
		t.Fatal(err)
	}
	go func() {
		for deaf.WriteMessage(websocket.TextMessage, []byte(`{"type":"reset","data":{"legal":true}}`)) == nil {
		}
	}()
	for _, partial := range []string{"GET /hea", "POST /reset HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"} {
		conn, err := net.Dial("tcp", s.address)
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		_ = conn.SetDeadline(time.Now().Add(patience))
		_, _ = io.WriteString(conn, partial)
		if _, err := io.ReadAll(conn); err != nil {
			t.Errorf("after %q: %v", partial, err)
		}
	}
	silent.expectClose(websocket.CloseGoingAway)
	halfway.expectClose(websocket.CloseGoingAway)
	s.awaitSlots(t, 0)

	waiting := s.dial(t) // for the executor, which is not idleness
	waiting.send("reset", nil)
	waiting.send("step", fields{"text": "add Custom"})
	waiting.send("step", fields{"text": "default"})
	await(t, h.called, "a call to the executor")
	time.Sleep(2 * idle)
	close(h.release)
	waiting.read()
	waiting.read()
	expect(t, waiting.read(), "data.observation.text", gold)
}

func TestShutdownLetsStepsFinish(t *testing.T) {
	h := newHeld()
	s := start(t, h.answer, func(c *Config) { c.Limits.Grace = patience })
	idle, busy := s.dial(t), s.dial(t)
	busy.startSlowStep(h)
	go s.stop()
	idle.expectClose(websocket.CloseGoingAway)
	close(h.release)
	expect(t, busy.read(), "data.observation.text", gold)
	busy.expectClose(websocket.CloseGoingAway)
}

func TestShutdownCancelsStepsThatOutlastTheGrace(t *testing.T) {
	h := newHeld()
	s := start(t, h.answer, func(c *Config) { c.Limits.Grace = time.Millisecond })
	c := s.dial(t)
	c.startSlowStep(h)
	go s.stop()
	expect(t, c.read(), "type", "error", "data.message", "no reward")
	await(t, h.cancelled, "the call cancelled")
}
