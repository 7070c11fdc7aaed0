package datasets

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"
)

// maxTitleRows is how many rows may stand above a table's header.
const maxTitleRows = 20

// tableRows reads CSV or TSV whose header is at the given place. Empty rows are skipped.
func tableRows(r io.Reader, at place, use rowFunc) error {
	table, headerLine := newTable(r, at.separator), at.line
	var header, columns []string
	for {
		cells, err := table.Read()
		bad, malformed := errors.AsType[*csv.ParseError](err)
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case malformed && bad.StartLine < headerLine:
			continue
		case malformed:
			at.line = bad.StartLine
			return at.name(fmt.Errorf(`%w; put a cell that holds " in quotes, and double each " inside it`, bad.Err))
		case err != nil:
			return fmt.Errorf("%s: %w", at.file, err)
		}
		at.line, _ = table.FieldPos(0)
		switch {
		case at.line < headerLine || filled(cells) == 0 || slices.Equal(cells, header): // joined files repeat their header
		case slices.ContainsFunc(cells, func(cell string) bool { return !utf8.ValidString(cell) }):
			err = errNotUTF8
		case header == nil:
			header = slices.Clone(cells)
			columns, err = columnNames(header)
		case len(cells) > len(columns) && filled(cells[len(columns):]) > 0:
			err = fmt.Errorf("the row has %d cells and the header %d; put a cell that holds %q in quotes", len(cells), len(columns), at.separator)
		default:
			err = use(tableRow(columns, cells), at)
		}
		if err != nil {
			return at.name(err)
		}
	}
}

func newTable(r io.Reader, separator rune) *csv.Reader {
	table := csv.NewReader(r)
	table.Comma, table.FieldsPerRecord, table.ReuseRecord = separator, -1, true
	table.TrimLeadingSpace = separator != '\t'
	return table
}

// noSeparator is that of a table with one column, in whose cells a comma is only text.
const noSeparator = '\x1f'

// findHeader returns the separator and line of the first row that has a column of heading,
// among others or else alone. Failing that, it takes the first that has several cells, so
// that an error can list them.
func findHeader(start []byte, heading []string) (separator rune, line int) {
	separator = ','
	best := 0
	for _, candidate := range ",;\t|" + string(noSeparator) {
		table := newTable(bytes.NewReader(start), candidate)
		for i := range maxTitleRows + 1 {
			cells, err := table.Read()
			if err != nil {
				continue
			}
			rank := 1 + maxTitleRows - i
			switch named := slices.ContainsFunc(cells, func(cell string) bool { return slices.Contains(heading, columnName(cell)) }); {
			case named && filled(cells) > 1:
				rank += 2 * (1 + maxTitleRows)
			case named && candidate == noSeparator:
				rank += 1 + maxTitleRows
			case filled(cells) < 2:
				continue
			}
			if rank > best {
				best, separator = rank, candidate
				line, _ = table.FieldPos(0)
			}
		}
	}
	return separator, line
}

// filled counts the cells that are not blank.
func filled(cells []string) (n int) {
	for _, cell := range cells {
		if strings.TrimSpace(cell) != "" {
			n++
		}
	}
	return n
}

func columnNames(header []string) ([]string, error) {
	columns, seen := make([]string, len(header)), map[string]bool{}
	for i, cell := range header {
		name := columnName(cell)
		if name != "" && seen[name] {
			return nil, fmt.Errorf("two columns are named %.40q", name)
		}
		columns[i], seen[name] = name, true
	}
	return columns, nil
}

func tableRow(columns, cells []string) row {
	r := make(row, len(columns))
	for i, name := range columns {
		if r[name] = ""; i < len(cells) {
			r[name] = cells[i]
		}
	}
	delete(r, "")
	return r
}
