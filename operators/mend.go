package operators

import (
	"regexp"
	"slices"
	"strings"

	"flowcanvas/datasets"
)

var (
	functionName = regexp.MustCompile(`(?m)^def (\w+)\(`)
	futures      = regexp.MustCompile(`(?sm)\A.*^from __future__ import [^\n]*\n`) // no other import may come before
	fromImport   = regexp.MustCompile(`(?m)^(from [\w.]+ import) (.*)`)
)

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
		code = regexp.MustCompile(`([^.\w'"])`+last[1]+`\b`).ReplaceAllString(code, "${1}"+p.EntryPoint)
	}
	at := len(futures.FindString(code))
	for _, home := range forgotten {
		for name := range strings.FieldsSeq(home[1]) {
			if unbound(name, code) && !givenOtherwise(p.Text, home[0], name) {
				code = code[:at] + home[0] + " " + name + "\n" + code[at:]
			}
		}
	}
	if code != written {
		v.Text, v.Code = code, code
	}
	return v
}

// givenOtherwise reports whether a problem defines a name, or imports it by another statement than home.
func givenOtherwise(problem, home, name string) bool {
	return strings.Contains(problem, "def "+name+"(") || slices.ContainsFunc(fromImport.FindAllStringSubmatch(problem, -1), func(m []string) bool {
		return m[1] != home && slices.Contains(strings.Fields(strings.ReplaceAll(m[2], ",", " ")), name)
	})
}

// unbound reports whether code calls or looks into a name that it never defines. One that
// is imported, assigned or an argument also appears on its own.
func unbound(name, code string) bool {
	return strings.Contains(code, name) &&
		regexp.MustCompile(`[^.\w]`+name+`[.(\[]`).MatchString(code) &&
		!regexp.MustCompile(`(?m)(?:def|class) `+name+`\b|(?:^|[^.\w])`+name+`(?: *[=,:)]| as | in |$)`).MatchString(code)
}
