package datasets

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/format"
)

func (l limits) parquetRows(r io.Reader, file string, use rowFunc) error {
	table, err := l.openParquet(r)
	if err != nil {
		return fmt.Errorf("%s cannot be read as Parquet: %w", file, err)
	}
	defer table.Close()
	at, batch := place{file: file}, make([]any, 64)
	clocks := clocks(table.Schema())
	var size int64
	for {
		clear(batch)
		var n int
		readErr := unharmed(func() (err error) {
			n, err = table.Read(batch)
			return err
		})
		for _, value := range batch[:n] {
			at.row++
			r := asRow(asJSON(value, &size))
			for name, clock := range clocks {
				if ticks, err := strconv.ParseInt(r.text(name), 10, 64); err == nil {
					r[name] = clock(ticks)
				}
			}
			if size > l.file {
				return at.name(l.tooLarge())
			}
			if err := use(r, at); err != nil {
				return at.name(err)
			}
		}
		if errors.Is(readErr, io.EOF) {
			return nil
		} else if readErr != nil {
			at.row++
			return at.name(readErr)
		}
	}
}

func (l limits) openParquet(r io.Reader) (table *parquet.GenericReader[any], err error) {
	var content *io.SectionReader
	if file, ok := r.(*os.File); ok {
		size, err := file.Seek(0, io.SeekEnd)
		if err != nil {
			return nil, err
		}
		content = io.NewSectionReader(file, 0, size)
	} else {
		data, err := io.ReadAll(l.bounded(r))
		if err != nil {
			return nil, err
		}
		content = io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	}
	err = unharmed(func() error {
		file, err := parquet.OpenFile(content, content.Size(), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
		if err != nil {
			return err
		}
		var size int64
		for _, group := range file.Metadata().RowGroups {
			size += group.TotalByteSize
		}
		if size > l.file {
			return l.tooLarge()
		}
		table = parquet.NewGenericReader[any](file)
		return nil
	})
	return table, err
}

// clocks returns how to write out each column of dates or times, which are stored as counts.
func clocks(schema *parquet.Schema) map[string]func(ticks int64) string {
	clocks := map[string]func(int64) string{}
	for _, field := range schema.Fields() {
		if !field.Leaf() || field.Type().LogicalType() == nil {
			continue
		}
		layout, tick := time.DateOnly, 24*time.Hour
		switch t := field.Type().LogicalType().Value.(type) {
		case *format.DateType:
		case *format.TimestampType:
			layout, tick = time.DateTime, t.Unit.Value.Duration()
		case *format.TimeType:
			layout, tick = time.TimeOnly, t.Unit.Value.Duration()
		default:
			continue
		}
		clocks[columnName(field.Name())] = func(ticks int64) string {
			seconds := ticks * int64(max(tick/time.Second, 1)) / int64(max(time.Second/tick, 1))
			return time.Unix(seconds, 0).UTC().Format(layout)
		}
	}
	return clocks
}

// unharmed turns into an error the panic with which the Parquet library meets some damaged files.
func unharmed(f func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the file is damaged: %v", cause)
		}
	}()
	return f()
}

// asJSON gives a Parquet value the types of decoded JSON, and adds its bytes to size.
func asJSON(value any, size *int64) any {
	*size++
	switch v := value.(type) {
	case nil, bool:
		return v
	case string:
		*size += int64(len(v))
		return v
	case []byte:
		if !utf8.Valid(v) {
			return nil // an image, say
		}
		return asJSON(string(v), size)
	case float32:
		return floatNumber(float64(v), 32)
	case float64:
		return floatNumber(v, 64)
	case int, int8, int16, int32, int64, uint8, uint16, uint32, uint64:
		return json.Number(fmt.Sprint(v))
	case []any:
		for i := range v {
			v[i] = asJSON(v[i], size)
		}
		return v
	case map[string]any:
		for name := range v {
			v[name] = asJSON(v[name], size)
		}
		return v
	}
	return fmt.Sprint(value)
}

func floatNumber(v float64, bits int) any {
	if math.IsNaN(v) || math.IsInf(v, 0) {
		return nil // pandas' missing value
	}
	return json.Number(strconv.FormatFloat(v, 'f', -1, bits))
}
