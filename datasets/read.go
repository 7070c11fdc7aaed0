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
	var r io.Reader = file
	name, zipped := strings.CutSuffix(strings.ToLower(path), ".gz")
	if zipped {
		if r, err = gzip.NewReader(file); err != nil {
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
	text := rr.text(r)
	start, err := text.Peek(text.Size())
	if err != nil && !errors.Is(err, io.EOF) {
		return fmt.Errorf("%s: %w", path, err)
	}
	r = text
	if i := bytes.IndexAny(start, "\r\n"); i >= 0 && start[i] == '\r' && !bytes.HasPrefix(bytes.TrimLeft(start[i:], "\r"), []byte("\n")) {
		r, start = macLines(text), bytes.ReplaceAll(start, []byte("\r"), []byte("\n"))
	}
	switch opens := func(bracket string) bool { return bytes.HasPrefix(bytes.TrimSpace(start), []byte(bracket)) }; {
	case ending == ".csv" || ending == ".tsv" || ending == ".txt" && !opens("{"): // spreadsheets name tab-separated text .txt
		separator, line := findHeader(start, rr.heading)
		return tableRows(r, place{file: path, line: line, separator: separator}, use)
	case ending == ".json" || opens("["):
		return jsonRows(r, path, use)
	}
	return rr.eachLine(r, path, func(line []byte, at place) error {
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

// EachLine calls use with each line of r that is not blank. It honours a byte-order
// mark, and puts name and the line's number before any error.
func EachLine(r io.Reader, name string, use func(line []byte) error) error {
	rr := rowReader{limits: userLimits}
	return rr.eachLine(rr.text(r), name, func(line []byte, _ place) error { return use(line) })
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
