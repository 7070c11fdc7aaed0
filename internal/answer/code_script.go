package answer

import (
	"regexp"
	"slices"
	"strings"
)

var (
	readsInput = regexp.MustCompile(`\binput\b|\bstdin\b|\bopen\(0|\bos\.read\(`)
	prints     = regexp.MustCompile(`\bprint\b|\bstdout\b|\bos\.write\(`)
	usesNumPy  = regexp.MustCompile(`\bnp\.`)
)

// Script returns the whole program in reply. Of several fenced blocks it takes the last
// that reads and prints, or else the last that does either, or else the first.
func Script(reply string) string {
	blocks := fenced(visible(reply))
	slices.Reverse(blocks)
	for _, fits := range []func(string) bool{
		func(block string) bool { return readsInput.MatchString(block) && prints.MatchString(block) },
		func(block string) bool { return readsInput.MatchString(block) || prints.MatchString(block) },
	} {
		if i := slices.IndexFunc(blocks, fits); i >= 0 {
			return blocks[i]
		}
	}
	// A closing fence may end a block that the prompt opened.
	if before, _, _ := strings.Cut(visible(reply), "```"); len(blocks) == 0 || strings.Contains(before, "print(") {
		return unfenced(before)
	}
	return blocks[len(blocks)-1]
}

// contestNames are the names that APPS's harness defines, and the rest of typing, as on
// LeetCode. The problems predate Python's limit on the digits of an integer.
const contestNames = "from typing import *; import collections, fractions, heapq, itertools, math, random, sys, time; " +
	"from collections import ChainMap, Counter, OrderedDict, defaultdict, deque; from functools import lru_cache; " +
	"from heapq import *; from itertools import accumulate, combinations, permutations, product; " +
	"from math import ceil, cos, exp, fabs, floor, gcd, log, log2, sin, sqrt, tan; from sys import stdin, stdout; " +
	"getattr(sys, 'set_int_max_str_digits', int)(0)"

// NeedsNumPy reports whether a contest solution uses NumPy, which APPS's harness offers as np.
func NeedsNumPy(code string) bool {
	return usesNumPy.MatchString(code) || slices.Contains(Imports(code, true), "numpy")
}

// Contest puts a line before code that defines the names that a contest solution may assume.
func Contest(code string) string {
	names := contestNames
	if usesNumPy.MatchString(code) {
		names += "; np = __import__('importlib.util').util.find_spec('numpy') and __import__('numpy')"
	}
	return strings.Join(future.FindAllString(code, -1), "") + names + "\n" + future.ReplaceAllString(code, "")
}
