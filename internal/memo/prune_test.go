package memo

import (
	"testing"
	"time"
)

func TestSurplusIsTheLeastRecentlyUsed(t *testing.T) {
	for _, c := range []struct {
		limit, after int64
		want         string
	}{{30, 0, ""}, {29, 0, "a"}, {30, 2, "ba"}, {10, 1, "ba"}, {0, 0, "cba"}} {
		got, entries := "", []Entry{{"b", 10, time.Unix(2, 0)}, {"a", 10, time.Unix(1, 0)}, {"c", 10, time.Unix(3, 0)}}
		for _, entry := range Surplus(entries, c.limit, time.Unix(c.after, 0)) {
			got += entry.Path
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}
