package datasets

import (
	"bufio"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// limits bound a file, after decompression.
type limits struct {
	line int
	file int64
}

// maxTasks bounds the memory that a file of tiny rows can take.
const maxTasks = 2_000_000

var (
	userLimits      = limits{line: 16 << 20, file: 1 << 30}
	benchmarkLimits = limits{line: 512 << 20, file: 4 << 30} // APPS has very large test cases

	errNotUTF8 = errors.New(`the text is not UTF-8; save the file as UTF-8 ("CSV UTF-8" in Excel), or name its encoding, as in --encoding windows-1252`)
)

// A rowReader reads the rows of files, in the format that their names end in.
type rowReader struct {
	limits
	encoding encoding.Encoding // of text without a byte-order mark; nil means UTF-8
	heading  []string          // a table's header has one of these columns
	// rawLine, if set, takes the lines of a JSONL file as they are, in place of their rows.
	rawLine func([]byte) error
}

// place is where a row is in its file.
type place struct {
	file      string
	line, row int  // one of the two, from 1
	separator rune // of a table's cells; with a semicolon, numbers may have decimal commas
}

// name puts the place before err, if there is one.
func (p place) name(err error) error {
	switch {
	case err == nil:
		return nil
	case p.row > 0:
		return fmt.Errorf("%s: row %d: %w", p.file, p.row, err)
	}
	return fmt.Errorf("%s:%d: %w", p.file, p.line, err)
}

// rowFunc takes each row of a file. The reader names the row in any error.
type rowFunc func(row, place) error

func (rr rowReader) read(path string, use rowFunc) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return rr.readFrom(file, path, use)
}

// readFrom is read for a file that is open. It hands over each line of JSONL as soon as it has come.
func (rr rowReader) readFrom(r io.Reader, path string, use rowFunc) (err error) {
	name, zipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	if zipped {
		if r, err = gzip.NewReader(r); err != nil {
			return fmt.Errorf("%s is not a gzip file: %w", path, err)
		}
	}
	ending := filepath.Ext(name)
	switch ending {
	case ".parquet", ".pq":
		return rr.parquetRows(r, path, use)
	case ".xlsx", ".xls", ".ods", ".numbers":
		return fmt.Errorf("%s is a workbook; save its sheet as CSV", path)
	}
	text, mayBeTable := rr.text(r), ending == ".csv" || ending == ".tsv" || ending == ".txt" // spreadsheets name tab-separated text .txt
	start, err := peek(text, mayBeTable)
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	r = text
	if i := bytes.IndexAny(start, "\r\n"); i >= 0 && start[i] == '\r' && !bytes.HasPrefix(bytes.TrimLeft(start[i:], "\r"), []byte("\n")) {
		r, start = macLines(text), bytes.ReplaceAll(start, []byte("\r"), []byte("\n"))
	}
	switch opens := func(bracket string) bool { return bytes.HasPrefix(bytes.TrimSpace(start), []byte(bracket)) }; {
	case mayBeTable && (ending != ".txt" || !opens("{")):
		separator, line := findHeader(start, rr.heading)
		return tableRows(r, place{file: path, line: line, separator: separator}, use)
	case ending == ".json" || opens("["):
		return jsonRows(r, path, use)
	}
	return rr.eachLine(r, path, func(line []byte, at place) error {
		if rr.rawLine != nil {
			return rr.rawLine(line)
		}
		r, err := decodeRow(line)
		if err != nil {
			return err
		}
		return use(r, at)
	})
}

// text decodes r to UTF-8. Its buffer holds enough to find a table's header in.
func (rr rowReader) text(r io.Reader) *bufio.Reader {
	decoder := unicode.BOMOverride(cmp.Or(rr.encoding, encoding.Nop).NewDecoder())
	return bufio.NewReaderSize(rr.bounded(transform.NewReader(r, decoder)), 64<<10)
}

// peek returns as much of the start of text as its buffer holds. Unless all of that is
// wanted, it waits for no more than a line that is not blank.
func peek(text *bufio.Reader, all bool) (start []byte, err error) {
	for err == nil && len(start) < text.Size() && (all || !bytes.ContainsRune(bytes.TrimLeft(start, " \t\r\n"), '\n')) {
		start, err = text.Peek(max(len(start)+1, text.Buffered()))
	}
	return start, err
}

// macLines turns the carriage returns that end a Macintosh file's lines into line feeds.
func macLines(r io.Reader) io.Reader {
	return readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		copy(p, bytes.ReplaceAll(p[:n], []byte("\r"), []byte("\n")))
		return n, err
	})
}

// bounded returns a reader that fails once r has given more than a file may hold.
func (l limits) bounded(r io.Reader) io.Reader {
	return io.MultiReader(io.LimitReader(r, l.file), readerFunc(func(p []byte) (int, error) {
		n, err := r.Read(p)
		if n > 0 {
			err = l.tooLarge()
		}
		return 0, err
	}))
}

func (l limits) tooLarge() error { return fmt.Errorf("the file holds more than %d GiB", l.file>>30) }

type readerFunc func([]byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// EachRow calls use with each row of r as JSON, which is not checked if r is JSONL. The format
// goes by name, as for a file of tasks, and the row's place is put before any error.
func EachRow(r io.Reader, name string, use func(row []byte) error) error {
	rr := rowReader{limits: userLimits, heading: problemColumns, rawLine: use}
	return rr.readFrom(r, name, func(r row, _ place) error { return use([]byte(jsonText(r))) })
}

func (l limits) eachLine(r io.Reader, name string, use func([]byte, place) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), l.line)
	at := place{file: name, line: 1}
	for ; lines.Scan() && lines.Err() == nil; at.line++ {
		if line := bytes.TrimSpace(lines.Bytes()); len(line) > 0 {
			if err := use(line, at); err != nil {
				return at.name(err)
			}
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return at.name(fmt.Errorf("the line is longer than %d MiB", l.line>>20))
	}
	return at.name(lines.Err())
}
