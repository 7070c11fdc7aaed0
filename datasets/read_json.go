package datasets

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"unicode/utf8"
)

// rowLists are the names under which a JSON document keeps its rows.
var rowLists = []string{"data", "rows", "tasks", "records", "items", "questions"}

func decodeJSON(data []byte) (value any, err error) {
	d := json.NewDecoder(bytes.NewReader(data))
	d.UseNumber()
	if err = d.Decode(&value); err == nil && len(bytes.TrimSpace(data[d.InputOffset():])) > 0 {
		err = errors.New("more text follows it")
	}
	return value, err
}

// decodeRow reads a JSON object, with errors in the terms of the file.
func decodeRow(data []byte) (row, error) {
	if !utf8.Valid(data) {
		return nil, errNotUTF8
	}
	value, err := decodeJSON(data)
	if err != nil {
		return nil, fmt.Errorf("expected one JSON object on each line: %w", err)
	}
	if _, isList := value.([]any); isList {
		return nil, errors.New("expected an object, not a JSON array")
	}
	if r := asRow(value); r != nil {
		return r, nil
	}
	return nil, fmt.Errorf("expected a JSON object, not %.40s", data)
}

// jsonStream reads a JSON document a row at a time, and knows which line it is on.
type jsonStream struct {
	*json.Decoder
	file string
	read lineCount
	use  rowFunc
}

// lineCount counts the line ends written to it.
type lineCount int

func (n *lineCount) Write(p []byte) (int, error) {
	*n += lineCount(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

// jsonRows reads an array of rows, an object that holds one, or rows one after another.
func jsonRows(r io.Reader, file string, use rowFunc) error {
	s := &jsonStream{file: file, use: use}
	// Short reads keep the decoder's buffer small, and here counts the lines in it for each row.
	s.Decoder = json.NewDecoder(io.TeeReader(readerFunc(func(p []byte) (int, error) { return r.Read(p[:min(len(p), 4096)]) }), &s.read))
	first, err := s.Token()
	switch {
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return s.malformed(err)
	case first == json.Delim('['):
		err = s.list()
	case first == json.Delim('{'):
		err = s.object()
	default:
		return s.here().name(errors.New("expected a JSON array or object"))
	}
	if err == nil {
		err = s.rows()
	}
	if err != nil {
		return err
	}
	if _, err := s.Token(); !errors.Is(err, io.EOF) {
		return s.malformed(err)
	}
	return nil
}

// here is the place of the next byte to decode.
func (s *jsonStream) here() place {
	var ahead lineCount
	_, _ = io.Copy(&ahead, s.Buffered()) // neither side can fail
	return place{file: s.file, line: 1 + int(s.read-ahead)}
}

// malformed names the line on which the value that could not be read starts.
func (s *jsonStream) malformed(err error) error {
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	at := s.here()
	rest, _ := io.ReadAll(s.Buffered())
	at.line += bytes.Count(rest[:len(rest)-len(bytes.TrimLeft(rest, " \t\r\n"))], []byte("\n"))
	return at.name(fmt.Errorf("the JSON that starts here cannot be read: %w", err))
}

func (s *jsonStream) rows() error {
	for s.More() {
		var raw json.RawMessage
		if err := s.Decode(&raw); err != nil {
			return s.malformed(err)
		}
		at := s.here()
		at.line -= bytes.Count(raw, []byte("\n"))
		if err := s.row(raw, at); err != nil {
			return err
		}
	}
	return nil
}

func (s *jsonStream) row(raw []byte, at place) error {
	r, err := decodeRow(raw)
	if err == nil {
		err = s.use(r, at)
	}
	return at.name(err)
}

// list reads the rest of an array that has been opened.
func (s *jsonStream) list() error {
	if err := s.rows(); err != nil {
		return err
	}
	return s.close()
}

func (s *jsonStream) close() error {
	if _, err := s.Token(); err != nil {
		return s.malformed(err)
	}
	return nil
}

// object reads the rest of an object that has been opened. Unless it holds a list of rows, it is one.
func (s *jsonStream) object() error {
	at, fields, wrapper := s.here(), map[string]json.RawMessage{}, false
	for s.More() {
		key, err := s.Token()
		if err != nil {
			return s.malformed(err)
		}
		name := fmt.Sprint(key)
		if !slices.Contains(rowLists, columnName(name)) {
			var value json.RawMessage
			if err := s.Decode(&value); err != nil {
				return s.malformed(err)
			}
			fields[name] = value
			continue
		}
		if open, _ := s.Token(); open != json.Delim('[') {
			return s.here().name(fmt.Errorf("%q must be a list of rows", name))
		}
		if err := s.list(); err != nil {
			return err
		}
		wrapper = true
	}
	if err := s.close(); err != nil || wrapper {
		return err
	}
	return s.row([]byte(jsonText(fields)), at)
}
