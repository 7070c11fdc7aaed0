package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

// Site offers web pages to a person, with an environment's websocket beside them at /ws.
//
// All of it is behind the rules of [Access]. A browser cannot add a token to its requests,
// so it opens /?token=TOKEN once, and is given a cookie.
type Site struct {
	Pages  http.Handler
	Access Access
	// Open makes the environment when someone first connects to the websocket, and
	// again after a failure, which that client is told of. It need not set Access.
	Open func(context.Context) (Config, error)

	sockets sync.WaitGroup
	opening sync.Mutex
	server  *Server
}

// Serve answers on l until ctx ends, and may be called once. Steps in progress are then cancelled.
func (s *Site) Serve(ctx context.Context, l net.Listener) error {
	if err := s.Access.Check(l.Addr()); err != nil {
		return errors.Join(err, l.Close())
	}
	ctx, cancel := context.WithCancel(ctx)
	defer s.sockets.Wait()
	defer cancel()
	mux := http.NewServeMux()
	mux.Handle("/", s.Pages)
	mux.HandleFunc("GET /ws", func(w http.ResponseWriter, r *http.Request) {
		s.sockets.Add(1)
		defer s.sockets.Done()
		if conn, err := upgrader.Upgrade(w, r, nil); err == nil { // otherwise Upgrade has answered
			s.attend(ctx, conn)
		}
	})
	// Cookies are shared by all the ports of a host.
	_, port, _ := net.SplitHostPort(l.Addr().String())
	web := &http.Server{Handler: s.guard("canvas-"+port, mux), ReadHeaderTimeout: transferTimeout}
	context.AfterFunc(ctx, func() { web.Close() })
	if err := web.Serve(l); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Site) guard(cookieName string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		linked := r.URL.Query().Get("token")
		if linked != "" {
			r.Header.Set("Authorization", "Bearer "+linked)
		} else if cookie, err := r.Cookie(cookieName); err == nil {
			token, _ := url.QueryUnescape(cookie.Value)
			r.Header.Set("Authorization", "Bearer "+token)
		}
		switch status, reason := s.Access.refusal(r); {
		case status == http.StatusUnauthorized:
			http.Error(w, "Open the link that canvas printed, with its ?token=.", status)
		case status != 0:
			http.Error(w, "Refused: "+reason+".", status)
		case linked != "" && r.URL.Path == "/":
			http.SetCookie(w, &http.Cookie{Name: cookieName, Value: url.QueryEscape(linked), Path: "/", HttpOnly: true, SameSite: http.SameSiteStrictMode})
			http.Redirect(w, r, "/", http.StatusSeeOther) // takes the token out of the address bar
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func (s *Site) attend(ctx context.Context, conn *websocket.Conn) {
	server, err := s.open(ctx)
	if err == nil {
		server.attend(conn)
		return
	}
	defer conn.Close()
	// The client's first message is read, since hanging up on it would reset the connection.
	conn.SetReadLimit(int64(DefaultLimits().MessageBytes))
	_ = conn.SetReadDeadline(time.Now().Add(lingerTime))
	_, _, _ = conn.ReadMessage()
	_ = conn.WriteJSON(frame{"error", &fault{Code: executionError, Message: fmt.Sprint("the environment could not be opened: ", err)}})
}

func (s *Site) open(ctx context.Context) (*Server, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.server != nil {
		return s.server, nil
	}
	config, err := s.Open(ctx)
	if err != nil {
		return nil, err
	}
	if s.server, err = New(config); err != nil {
		return nil, err
	}
	s.server.work, s.server.records = ctx, true
	context.AfterFunc(ctx, func() { close(s.server.draining) })
	return s.server, nil
}
