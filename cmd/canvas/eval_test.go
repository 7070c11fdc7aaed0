package main

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"flowcanvas/executor"
)

// clerk is an OpenAI server that knows each ticket's label, but takes shipping for
// billing. With the key "stall", it never answers a ticket about an account.
type clerk [][]string

func (tickets clerk) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request struct{ Messages []executor.Message }
	if body, _ := io.ReadAll(r.Body); json.Unmarshal(body, &request) != nil {
		http.NotFound(w, r)
		return
	}
	var text, label string
	for _, ticket := range tickets {
		if len(ticket[1]) > len(text) && strings.Contains(request.Messages[len(request.Messages)-1].Content, ticket[1]) {
			text, label = ticket[1], ticket[2]
		}
	}
	if label == "account" && r.Header.Get("Authorization") == "Bearer stall" {
		<-r.Context().Done()
		return
	}
	fmt.Fprintf(w, `{"choices":[{"message":{"content":"Answer: %s"},"finish_reason":"stop"}],"usage":{"prompt_tokens":90,"completion_tokens":10}}`,
		strings.ReplaceAll(label, "shipping", "billing"))
}

// The scripts in testdata/eval start with the example generator's tickets.csv.
func TestTicketScripts(t *testing.T) {
	file, err := exec.CommandContext(t.Context(), "go", "run", "../../examples/tickets", "--rows", "300").Output()
	if err != nil {
		t.Fatal(err)
	}
	rows, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	if err != nil {
		t.Fatal(err)
	}
	runScripts(t, "testdata/eval", clerk(rows[1:]), map[string][]byte{"tickets.csv": file})
}
