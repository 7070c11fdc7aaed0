package main

import (
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"flowcanvas/datasets"
)

// writeText writes GSM8K's and MBPP's training problems in turn, with their solutions.
func writeText(path, dataDir string) error {
	sums, err := readRows(filepath.Join(dataDir, "gsm8k", "train.jsonl"))
	if err != nil {
		return err
	}
	programs, err := readRows(filepath.Join(dataDir, "mbpp", "mbpp.jsonl"))
	if err != nil {
		return err
	}
	const firstTraining = 601
	noise := regexp.MustCompile(`<<.*?>>|\r`) // calculator notes
	var parts []string
	for _, p := range programs {
		if p.ID >= firstTraining && len(sums) > 0 {
			parts, sums = append(parts, sums[0].Question+"\n"+sums[0].Answer, p.Text+"\n"+p.Code), sums[1:]
		}
	}
	return os.WriteFile(path, []byte(noise.ReplaceAllString(strings.Join(parts, "\n\n"), "")), 0o644)
}

type row struct {
	Question, Answer string // GSM8K
	Text, Code       string // MBPP
	ID               int    `json:"task_id"`
}

func readRows(path string) (rows []row, err error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	err = datasets.EachRow(f, path, func(line []byte) error {
		rows = append(rows, row{})
		return json.Unmarshal(line, &rows[len(rows)-1])
	})
	return rows, err
}
