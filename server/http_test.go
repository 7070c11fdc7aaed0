package server

import (
	"encoding/base64"
	"net"
	"net/http"
	"strings"
	"testing"

	"github.com/gorilla/websocket"
	"github.com/tidwall/gjson"
)

func TestRoutes(t *testing.T) {
	s := start(t, says("Answer: "+gold), func(c *Config) { c.Limits.MessageBytes = 1000 })
	for _, test := range []struct {
		request, body string
		status        int
		holds         []string
	}{
		{"GET /health", "", 200, []string{"status", "healthy"}},
		{"GET /metadata", "", 200, []string{"name", "canvas", "description", "workflow", "designer.version", "1"}},
		{"GET /schema", "", 200, []string{"action.required", `["text"]`, "observation.title", "Canvas", "state.title", "Canvas"}},
		{"GET /state", "", 200, []string{"episode_id", "null", "step_count", "0"}},
		{"POST /mcp", "{}", 200, []string{"jsonrpc", "2.0", "error.code", "-32600"}},
		{"POST /reset", "", 200, []string{"observation.instructions", "Build", "metadata", "null", "done", "false"}},
		{"POST /reset", "{", 422, []string{"detail.0.msg", "JSON"}},
		{"POST /reset", strings.Repeat(" ", 1001), 413, []string{"detail", "1000 bytes"}},
		{"POST /step", `{"action":{"text":"add Custom"}}`, 200, []string{"observation.text", "Custom prompt?"}},
		{"POST /step", `{"action":{}}`, 422, []string{"detail.0.loc", "text"}},
		{"POST /step", `{"action":{"text":"finish"},"history":["add Custom","default"]}`, 422, []string{"detail.0.loc", "history"}},
		{"POST /step", `{"action":{"text":"finish"},"history":["add Custom","default"],"seed":1}`, 200, []string{"observation.result.output", gold}},
		{"POST /step", `{"action":{"text":"finish"},"history":["add Custom","default","finish"],"seed":1}`, 409, []string{"detail", "over"}},
		{"GET /list_environments", "", 200, []string{"0", "canvas"}},
		{"GET /canvas/splits", "", 200, []string{"0.name", "train"}},
		{"POST /canvas/num_tasks", `{"split":"train"}`, 200, []string{"num_tasks", "3"}},
		{"POST /canvas/num_tasks", `{"split":"test"}`, 422, []string{"detail.0.msg", "train"}},
		{"POST /canvas/task", `{"split":"train","index":2}`, 200, []string{"task.id", "c"}},
		{"POST /canvas/task", `{"split":"train","index":3}`, 422, []string{"detail.0.msg", "0 to 2"}},
		{"POST /canvas/task_range", `{"split":"train","start":1,"stop":9}`, 200, []string{"tasks.#.id", `["b","c"]`}},
	} {
		method, path, _ := strings.Cut(test.request, " ")
		status, reply := s.request(t, method, path, test.body)
		if status != test.status {
			t.Errorf("%s %s gave %d %s", test.request, test.body, status, reply.Raw)
		}
		expect(t, reply, test.holds...)
	}
	for path, methods := range gjson.Get(openAPI, "paths").Map() {
		if status, _ := s.request(t, strings.ToUpper(methods.Get("@keys.0").Str), path, ""); status == 404 || status == 405 {
			t.Errorf("%s is described, but gives %d", path, status)
		}
	}
}

func TestAccess(t *testing.T) {
	const token = "0123456789abcdef"
	open := start(t, nil, nil)
	locked := start(t, nil, func(c *Config) { c.Access = Access{token, []string{"trainer.example"}} })
	bearer := []string{"Authorization", "Bearer " + token}
	for _, test := range []struct {
		server  running
		headers []string
		status  int
	}{
		{open, nil, 200},
		{open, []string{"Host", "LocalHost:1"}, 200},
		{open, []string{"Host", "[::1]:1"}, 200},
		{open, []string{"Origin", "http://" + open.address}, 200},
		{open, []string{"Origin", "http://localhost:1"}, 403},
		{open, []string{"Origin", "null"}, 403},
		{open, []string{"Sec-Fetch-Site", "cross-site"}, 403},
		{open, []string{"Host", "rebound.example", "Origin", "http://rebound.example"}, 403},
		{open, []string{"Host", "192.0.2.1"}, 403},
		{locked, nil, 401},
		{locked, []string{"Authorization", "Bearer " + token[1:]}, 401},
		{locked, bearer, 200},
		{locked, []string{"Authorization", "Basic " + base64.StdEncoding.EncodeToString([]byte("canvas:"+token))}, 200},
		{locked, append(bearer, "Host", "trainer.example:8000"), 200},
		{locked, append(bearer, "Host", "192.0.2.1"), 200},
		{locked, append(bearer, "Host", "rebound.example"), 403},
		{locked, append(bearer, "Origin", "https://page.example"), 403},
	} {
		status, _ := test.server.request(t, "GET", "/metadata", "", test.headers...)
		header := http.Header{}
		for i := 0; i < len(test.headers); i += 2 {
			header.Set(test.headers[i], test.headers[i+1])
		}
		conn, reply, err := new(websocket.Dialer).Dial("ws://"+test.server.address+"/ws", header)
		if err == nil {
			conn.Close()
			reply.StatusCode = 200
		}
		if status != test.status || reply.StatusCode != test.status {
			t.Errorf("%q gave %d over HTTP and %d to a websocket, want %d", test.headers, status, reply.StatusCode, test.status)
		}
	}
	if status, _ := locked.request(t, "GET", "/health", ""); status != 200 {
		t.Errorf("the health check gave %d", status)
	}
	for _, test := range []struct {
		ip, token string
		safe      bool
	}{{"127.0.0.1", "", true}, {"::1", "", true}, {"", "", false}, {"0.0.0.0", "", false}, {"192.0.2.1", "", false}, {"0.0.0.0", "short", false}, {"0.0.0.0", token, true}} {
		if err := (Access{Token: test.token}).Check(&net.TCPAddr{IP: net.ParseIP(test.ip)}); (err == nil) != test.safe {
			t.Errorf("%+v: %v", test, err)
		}
	}
}
