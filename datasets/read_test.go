package datasets

import (
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"strings"
	"testing"
	"testing/iotest"
)

func TestEachRowReadsEveryLayout(t *testing.T) {
	const a, b = `{"problem":"a","response":"1"}`, `{"problem":"b","response":"2"}`
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	if _, err := io.WriteString(w, a+"\n"+b); err != nil || w.Close() != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"windows.jsonl": "\uFEFF" + a + "\r\n\r\n" + b + "\r\n",
		"mac.jsonl":     a + "\r" + b + "\r",
		"array":         "\n[\n" + a + ",\n" + b + "]",
		"rows.jsonl.gz": zipped.String(),
		"table.csv":     "Title\nproblem;response\na;1\nb;2\n",
	} {
		var got string
		err := EachRow(iotest.OneByteReader(strings.NewReader(text)), name, func(row []byte) error {
			got += strings.TrimSpace(string(row))
			return nil
		})
		if err != nil || got != a+b {
			t.Errorf("%s: %s, %v", name, got, err)
		}
	}
}

func TestEachRowDoesNotWaitForTheNextLine(t *testing.T) {
	seen := errors.New("seen")
	next := readerFunc(func([]byte) (int, error) {
		t.Error("it read on before handing over the line")
		return 0, io.EOF
	})
	if err := EachRow(io.MultiReader(strings.NewReader("{\"a\": 1}\n"), next), "input", func([]byte) error { return seen }); !errors.Is(err, seen) {
		t.Error(err)
	}
}
