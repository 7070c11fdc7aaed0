package server

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"sync"
	"time"

	"github.com/gorilla/websocket"
)

const (
	// backlog is how many messages may wait behind a step. Reading cannot pause for
	// long, or a client that had gone would keep its slot and its work.
	backlog = 16
	// lingerTime is how long a client has to answer a close. Hanging up on unread data
	// would reset the connection, and the client might never see why.
	lingerTime = time.Second
)

var (
	upgrader = websocket.Upgrader{
		Subprotocols: []string{MessagePack}, HandshakeTimeout: transferTimeout,
		ReadBufferSize: 1024, WriteBufferSize: 8192, WriteBufferPool: new(sync.Pool),
		CheckOrigin: func(*http.Request) bool { return true }, // the guard has
	}
	buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}
)

// socket is one websocket connection. One goroutine reads, so that pings are answered
// and a lost client is noticed during a slow step. Another does the steps and writes.
type socket struct {
	session
	conn  *websocket.Conn
	codec codec
	inbox chan []byte // closed when reading ends; a message over the limit is cut one byte past it
}

func (s *Server) upgrade(w http.ResponseWriter, r *http.Request) {
	s.sockets.Add(1) // while Shutdown still waits for this request
	conn, err := upgrader.Upgrade(w, r, nil)
	go func() { // returning frees the request's buffers
		defer s.sockets.Done()
		if err == nil { // otherwise Upgrade has answered
			s.attend(conn)
		}
	}()
}

func (s *Server) attend(conn *websocket.Conn) {
	defer conn.Close()
	ctx, cancel := context.WithCancel(s.work)
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(lingerTime, func() { conn.Close() }) })() // frees a blocked write
	c := &socket{session{server: s}, conn, jsonCodec, make(chan []byte, backlog)}
	if conn.Subprotocol() == MessagePack {
		c.codec = msgpackCodec
	}
	go c.read(cancel)
	c.hangUp(c.converse(ctx))
}

func (c *socket) read(lost context.CancelFunc) {
	defer close(c.inbox)
	defer lost()
	for {
		_, r, err := c.conn.NextReader()
		if err != nil {
			return
		}
		buffer := buffers.Get().(*bytes.Buffer)
		buffer.Reset()
		if _, err := buffer.ReadFrom(io.LimitReader(r, int64(c.server.config.Limits.MessageBytes)+1)); err != nil {
			return
		}
		message := bytes.Clone(buffer.Bytes())
		buffers.Put(buffer)
		if !c.enqueue(message) {
			c.sayClose(websocket.ClosePolicyViolation, fmt.Sprintf("more than %d messages are waiting for replies", backlog))
			return
		}
	}
}

func (c *socket) enqueue(message []byte) bool {
	if len(c.inbox) < backlog {
		c.inbox <- message
		return true
	}
	select {
	case c.inbox <- message:
		return true
	case <-time.After(lingerTime):
		return false
	}
}

// converse answers messages until the connection should close, and says why.
func (c *socket) converse(ctx context.Context) (code int, reason string) {
	s, limits := c.server, c.server.config.Limits
	if f := s.admit(); f != nil {
		c.send(nil, f)
		return websocket.CloseTryAgainLater, f.Message
	}
	defer s.leave()
	defer func() {
		if cause := recover(); cause != nil {
			s.config.Log.Error("panic", "cause", fmt.Sprint(cause), "stack", string(debug.Stack()))
			code, reason = websocket.CloseInternalServerErr, "internal error"
		}
	}()
	idle := time.NewTimer(limits.Idle)
	defer idle.Stop()
	for {
		select {
		case <-s.draining:
			return websocket.CloseGoingAway, "the server is shutting down"
		case <-idle.C:
			return websocket.CloseGoingAway, fmt.Sprintf("no message for %v", limits.Idle)
		case data, open := <-c.inbox:
			if len(data) > limits.MessageBytes {
				f := faultf(validationError, "the message is over the limit of %d bytes", limits.MessageBytes)
				c.send(nil, f)
				return websocket.CloseMessageTooBig, f.Message
			}
			if !open || !c.send(c.receive(ctx, data)) {
				return websocket.CloseNormalClosure, ""
			}
			idle.Reset(limits.Idle)
		}
	}
}

func (c *socket) receive(ctx context.Context, data []byte) (*frame, *fault) {
	message, err := c.codec.decode(data)
	if err != nil {
		return nil, faultf(invalidJSON, "the message is not valid %s: %v", c.codec.name, err)
	}
	return c.answer(ctx, message)
}

// send writes a reply or a fault, and reports whether the conversation goes on.
func (c *socket) send(reply *frame, f *fault) bool {
	if f != nil {
		c.server.report(f, c.conn.RemoteAddr().String())
		reply = &frame{"error", f}
	}
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	return reply != nil && c.codec.encode(buffer, reply) == nil &&
		c.conn.SetWriteDeadline(time.Now().Add(min(transferTimeout, c.server.config.Limits.Idle))) == nil &&
		c.conn.WriteMessage(c.codec.frameType, buffer.Bytes()) == nil
}

// hangUp sends a close, and waits for the reader to see the client's.
func (c *socket) hangUp(code int, reason string) {
	defer time.AfterFunc(lingerTime, func() { c.conn.Close() }).Stop()
	c.sayClose(code, reason)
	for range c.inbox {
	}
}

func (c *socket) sayClose(code int, reason string) {
	_ = c.conn.WriteControl(websocket.CloseMessage, websocket.FormatCloseMessage(code, reason), time.Now().Add(lingerTime))
}
