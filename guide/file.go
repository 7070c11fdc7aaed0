package guide

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"flowcanvas/internal/rundir"
)

// formatVersion is the version of a graph's file, of the history and of the head.
const formatVersion = 1

// MaxFileBytes is the size of the largest graph file, and of the longest proposal.
const MaxFileBytes = 1 << 20

type storedGraph struct {
	Version int `json:"version"`
	Graph
}

// Read loads a graph's file. Its actions are left for [Graph.Check].
func Read(path string) (Graph, error) {
	f, err := os.Open(path)
	if err != nil {
		return Graph{}, err
	}
	defer f.Close()
	g, err := Decode(f)
	if err != nil {
		return g, fmt.Errorf("%s: %w", path, err)
	}
	return g, nil
}

// Decode is [Read] for a stream.
func Decode(r io.Reader) (Graph, error) {
	data, err := io.ReadAll(io.LimitReader(asUTF8(r), MaxFileBytes+1))
	if err != nil {
		return Graph{}, err
	} else if len(data) > MaxFileBytes {
		return Graph{}, fmt.Errorf("a graph's file may have %d bytes at most", MaxFileBytes)
	}
	var header struct{ Version int }
	if err := json.Unmarshal(data, &header); err != nil {
		return Graph{}, fmt.Errorf("it is not a graph in JSON: %w", err)
	} else if header.Version == 0 {
		return Graph{}, errors.New(`it needs "version": 1`)
	}
	if err := rundir.CheckVersion(header.Version, formatVersion); err != nil {
		return Graph{}, err
	}
	var stored storedGraph
	if err := decodeStrictly(data, &stored); err != nil {
		return Graph{}, err
	}
	return stored.sorted(), stored.checkShape()
}

func asUTF8(r io.Reader) io.Reader { return transform.NewReader(r, unicode.BOMOverride(transform.Nop)) }

// decodeStrictly reads the value that data starts with, and refuses a misspelt key.
func decodeStrictly(data []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(v)
}

// Write saves a graph as a file that [Read] loads.
func Write(path string, g Graph) error {
	return rundir.WriteJSON(path, storedGraph{formatVersion, g.sorted()})
}

//go:embed expert.json
var expert []byte

// Expert is the built-in starting graph.
func Expert() Graph {
	g, _ := Decode(bytes.NewReader(expert)) // a test reads it
	return g
}
