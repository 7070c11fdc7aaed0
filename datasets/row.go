package datasets

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A row is one record of a file in any format, by folded column name. Its values are
// those of decoded JSON, with numbers kept as they were written.
type row map[string]any

// columnName folds the ways of writing a name: "Ground Truth" is ground_truth.
func columnName(name string) string {
	return strings.Map(func(r rune) rune {
		if r == '-' || unicode.IsSpace(r) {
			return '_'
		}
		return unicode.ToLower(r)
	}, strings.TrimSpace(name))
}

// asRow returns v as a row, or nil if it is not an object.
func asRow(v any) row {
	object, _ := v.(map[string]any)
	for name := range object {
		if columnName(name) != name {
			folded := make(row, len(object))
			for _, name := range slices.Sorted(maps.Keys(object)) {
				folded[columnName(name)] = object[name]
			}
			return folded
		}
	}
	return object
}

// find returns the first of the named columns that r has. "a.b" is field b of column a.
func (r row) find(names ...string) (name string, value any) {
	for _, name := range names {
		if value = r[name]; value == nil {
			if outer, inner, nested := strings.Cut(name, "."); nested {
				value = asRow(unpacked(r[outer])).get(inner)
			}
		}
		if value != nil {
			return name, value
		}
	}
	return "", nil
}

func (r row) get(names ...string) any {
	_, value := r.find(names...)
	return value
}

// text returns the first of the named columns as trimmed text, or "" if it is no scalar.
func (r row) text(names ...string) string {
	s, _ := scalar(r.get(names...))
	return strings.TrimSpace(s)
}

func (r row) isTrue(names ...string) bool {
	is, _ := strconv.ParseBool(r.text(names...))
	return is
}

// texts reads a column that holds one scalar or a list of them, and drops the blank ones.
func (r row) texts(names ...string) ([]string, error) {
	name, value := r.find(names...)
	return texts(name, unpacked(value))
}

func texts(column string, value any) ([]string, error) {
	items, isList := value.([]any)
	if !isList {
		items = []any{value}
	}
	var out []string
	for _, item := range items {
		text, ok := scalar(item)
		if !ok {
			return nil, fmt.Errorf("%q must be text, a number or a list of them", column)
		}
		if text = strings.TrimSpace(text); text != "" {
			out = append(out, text)
		}
	}
	return out, nil
}

// scalar returns as text a value that is neither a list nor an object.
func scalar(v any) (text string, ok bool) {
	switch v := v.(type) {
	case nil:
		return "", true
	case string:
		return strings.ReplaceAll(v, "\r\n", "\n"), true
	case json.Number, bool:
		return fmt.Sprint(v), true
	}
	return "", false
}

const pythonString = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`

var (
	quoted     = regexp.MustCompile(pythonString)
	pythonList = regexp.MustCompile(`^\[(?:(?:` + pythonString + `),?\s*)+\]$`)
	unescape   = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\t`, "\t")
)

// unpacked returns the list or object that a cell holds as JSON, or as Python prints a
// list of strings. Any other value comes back as it is.
func unpacked(v any) any {
	s, _ := v.(string)
	if s = strings.TrimSpace(s); s == "" || s[0] != '[' && s[0] != '{' {
		return v
	}
	if value, err := decodeJSON([]byte(s)); err == nil {
		return value
	}
	if !pythonList.MatchString(s) {
		return v
	}
	var items []any
	for _, item := range quoted.FindAllString(s, -1) {
		items = append(items, unescape.Replace(item[1:len(item)-1]))
	}
	return items
}

// jsonText is v as JSON.
func jsonText(v any) string {
	var b bytes.Buffer
	e := json.NewEncoder(&b)
	e.SetEscapeHTML(false)
	_ = e.Encode(v) // the values of a row all encode
	return strings.TrimSpace(b.String())
}
