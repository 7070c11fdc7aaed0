package operators

import (
	"regexp"
	"strings"

	"flowcanvas/datasets"
)

var functionName = regexp.MustCompile(`(?m)^def (\w+)\(`)

// forgotten lists the imports that small models leave out: a statement's start, and its names.
var forgotten = [][2]string{
	{"import", "bisect cmath collections copy datetime functools heapq itertools math operator random re statistics string sys"},
	{"from collections import", "Counter OrderedDict defaultdict deque"},
	{"from functools import", "lru_cache reduce"},
	{"from heapq import", "heapify heappop heappush nlargest nsmallest"},
	{"from itertools import", "chain combinations groupby permutations product"},
	{"from math import", "ceil factorial floor gcd sqrt"},
	{"from operator import", "itemgetter"},
	{"from typing import", "Dict List Optional Set Tuple Union"},
}

// mend corrects the slips in a function that need no model: the wrong name, and a missing import.
func mend(p datasets.Problem, v Value) Value {
	written := p.Extract(v.Text)
	defined := functionName.FindAllStringSubmatch(written, -1)
	if p.Form != datasets.Function || defined == nil {
		return v
	}
	code := written
	if last := defined[len(defined)-1]; p.EntryPoint != "" && !strings.Contains(code, "def "+p.EntryPoint+"(") && !strings.Contains(p.Text, last[0]) {
		code = regexp.MustCompile(`([^.\w])`+last[1]+`\(`).ReplaceAllString(code, "${1}"+p.EntryPoint+"(")
	}
	for _, home := range forgotten {
		for name := range strings.FieldsSeq(home[1]) {
			if unbound(name, code) && !strings.Contains(p.Text, "def "+name+"(") {
				code = home[0] + " " + name + "\n" + code
			}
		}
	}
	if code != written {
		v.Text, v.Code = code, code
	}
	return v
}

// unbound reports whether code calls or looks into a name that it never defines. One that
// is imported, assigned or an argument also appears on its own.
func unbound(name, code string) bool {
	return strings.Contains(code, name) &&
		regexp.MustCompile(`[^.\w]`+name+`[.(\[]`).MatchString(code) &&
		!regexp.MustCompile(`(?m)(?:def|class) `+name+`\b|(?:^|[^.\w])`+name+`(?: *[=,:)]| as | in |$)`).MatchString(code)
}
