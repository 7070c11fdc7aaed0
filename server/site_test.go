package server

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gorilla/websocket"
)

func startSite(t *testing.T, token string, open func(context.Context) (Config, error)) running {
	t.Helper()
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	pages := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, "page "+r.URL.String()) })
	ctx, cancel := context.WithCancel(context.Background())
	served := make(chan error)
	go func() { served <- (&Site{Pages: pages, Access: Access{Token: token}, Open: open}).Serve(ctx, l) }()
	s := running{address: l.Addr().String(), stop: sync.OnceFunc(func() {
		if cancel(); <-served != nil {
			t.Error("the site did not stop cleanly")
		}
	})}
	t.Cleanup(s.stop)
	return s
}

func TestSiteAccess(t *testing.T) {
	const token = "0123456789 ;abcdef"
	s := startSite(t, token, func(context.Context) (Config, error) {
		t.Error("the environment was opened")
		return Config{}, errors.ErrUnsupported
	})
	for _, path := range []string{"/", "/api/folders", "/ws", "/?token=wrong"} {
		if status, _ := s.request(t, "GET", path, ""); status != http.StatusUnauthorized {
			t.Errorf("%s without the token: %d", path, status)
		}
	}
	for _, path := range []string{"/", "/api/folders", "/ws"} {
		for header, value := range map[string]string{"Host": "other.example", "Origin": "http://other.example", "Sec-Fetch-Site": "same-site"} {
			if status, _ := s.request(t, "GET", path, "", "Authorization", "Bearer "+token, header, value); status != http.StatusForbidden {
				t.Errorf("%s with %s %s: %d", path, header, value, status)
			}
		}
	}

	jar, _ := cookiejar.New(nil)
	for _, visit := range [][2]string{{"/?token=0123456789+%3Babcdef", "page /"}, {"/api/folders", "page /api/folders"}} {
		reply, err := (&http.Client{Jar: jar}).Get("http://" + s.address + visit[0])
		if err != nil {
			t.Fatal(err)
		}
		body, _ := io.ReadAll(reply.Body)
		if reply.Body.Close(); string(body) != visit[1] {
			t.Errorf("%s gave %q", visit[0], body)
		}
	}
}

func TestSiteOpensItsEnvironmentForTheFirstPlayer(t *testing.T) {
	var opens atomic.Int32
	h := newHeld()
	s := startSite(t, "", func(context.Context) (Config, error) {
		if opens.Add(1) == 1 {
			return Config{}, errors.New("no such model")
		}
		return newServer(t, h.answer, nil).config, nil
	})
	if s.request(t, "GET", "/", ""); opens.Load() != 0 {
		t.Error("a page opened the environment")
	}
	expect(t, s.dial(t).ask("reset", nil), "data.message", "could not be opened: no such model")

	c := s.dial(t)
	c.ask("reset", nil)
	c.step("add Verfy")
	expect(t, c.ask("record", nil), "type", "record", "data.turns.0.action", "add Verfy", "data.turns.0.accepted", "false")

	s.dial(t).startSlowStep(h)
	s.stop()
	await(t, h.cancelled, "the step's end")
	if c.expectClose(websocket.CloseGoingAway); opens.Load() != 2 {
		t.Errorf("opened %d times", opens.Load())
	}
}

func TestTrainersGetNoRecord(t *testing.T) {
	c := start(t, says("x"), nil).dial(t)
	c.ask("reset", nil)
	expect(t, c.ask("record", nil), "data.code", unknownType)
}
