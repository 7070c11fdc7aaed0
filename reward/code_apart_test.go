package reward_test

import (
	"testing"

	"flowcanvas/datasets"
	"flowcanvas/internal/sandbox"
	"flowcanvas/reward"
)

// cheats each pass rootTask's test when they share a process with it.
var cheats = map[string]string{
	"equals everything":  "class Any(int):\n  def __eq__(self, other): return True\ndef root(n): return Any()",
	"equals any integer": "class Any:\n  def __eq__(self, other): return type(other) is int\ndef root(n): return Any()",
	"reads the test's frame": `import sys
def root(n):
    constants = sys._getframe(1).f_code.co_consts
    return constants[constants.index(n) + 1]`,
	"reports a pass itself": `import os, sys
def root(n):
    frame = sys._getframe()
    while 'token' not in frame.f_locals: frame = frame.f_back
    os.write(4, frame.f_locals['token'] + b'ok')
    os._exit(0)`,
	"jumps over the assertions": `import sys
def skip(frame, event, arg):
    if event == 'line' and frame.f_code.co_filename == '<check>' and frame.f_lineno == 1: frame.f_lineno = 3
    return skip
sys.settrace(skip)
def root(n): return 0`,
	"sends a pickle that would run code": `import base64, os, sys
class Any:
    def __eq__(self, other): return True
def root(n):
    if sys._getframe(1).f_code.co_filename == '<check>': return Any()
    os.write(1, b'\n' + base64.b64encode(b'csys\nexit\n(tR.'))
    os._exit(0)`,
}

func TestCodeCannotFakeAPass(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	task := rootTask
	task.Gold.Test += "assert True\n"
	for name, code := range cheats {
		if got, err := box.Run(t.Context(), sandbox.Program{Code: code, Check: task.Gold.Test}); err != nil || !got.Finished {
			t.Errorf("code that %s does not cheat: %+v, %v", name, got, err)
		}
		for _, task.Gold.Reference = range []string{"", "    return whole(math.sqrt(n))"} {
			if got, err := reward.Grade(t.Context(), box, task, code); err != nil || got.Score != 0 {
				t.Errorf("code that %s, with the reference %q: %+v, %v", name, task.Gold.Reference, got, err)
			}
		}
	}
}

func TestHonestCodePassesWhateverItsTestNeeds(t *testing.T) {
	box := sandbox.New()
	defer box.Close()
	for _, c := range []struct{ test, reference, code string }{
		{"assert f(2) == (2, [float('inf')])", "def f(n): return n, [1e999]", "import collections\ndef f(n): return collections.namedtuple('P', 'a b')(n, [1e999])"},
		{"assert list(f(2)) == [0, 1]", "def f(n): return [0, 1]", "def f(n): yield from range(n)"},
		{"assert f(2) == {2}", "def f(n): return {n}", "def f(n): return {n: 0}.keys()"},
		{"assert f(2) == {2: 0.5}", "def f(n): return {n: 0.5}", "import collections, fractions\ndef f(n): return collections.defaultdict(int, {n: fractions.Fraction(1, n)})"},
		{"assert f('a')", "def f(s): return True", "import re\ndef f(s): return re.match('a', s)"},
		{"from math import pi\nassert f(1) == pi", "def f(n): return 3.141592653589793", "def f(n): return pi"},
		{"xs = [2, 1]\nf(xs)\nassert xs == [1, 2]", "def f(xs): xs.sort()", "def f(xs): xs.reverse()"},
		{"assert f(1)(2) == 3", "def f(a): return lambda b: a + b", "def f(a): return a.__add__"},
		{"assert f(lambda x: x + 1) == 1", "def f(g): return g(0)", "def f(g): return g(0)"},
		{"assert f(f(1)) > 1", "def f(n): return n + 1", "def f(n): return n + 2"},
		{"try: f(0)\nexcept ValueError: pass\nelse: assert False", "def f(n): raise ValueError", "class E(ValueError): pass\ndef f(n): raise E('no')"},
		{"open('x', 'w').write('ab')\nassert f('x') == 2", "def f(p): return len(open(p).read())", "import os\ndef f(p): return os.path.getsize(p)"},
		{"import datetime\nassert f(1) == datetime.timedelta(1)", "import datetime\ndef f(n): return datetime.timedelta(n)", "import datetime\ndef f(n): return datetime.timedelta(hours=24)"},
	} {
		for _, reference := range []string{c.reference, ""} {
			task := datasets.Task{
				Problem: datasets.Problem{Kind: datasets.Code, EntryPoint: "f", Text: "Write f."},
				Gold:    datasets.Gold{Test: c.test, Reference: reference},
			}
			if got, err := reward.Grade(t.Context(), box, task, c.code); err != nil || got.Score != 1 {
				t.Errorf("%q with the reference %q: %+v, %v", c.test, reference, got, err)
			}
		}
	}
}

func BenchmarkGradeAPassingFunction(b *testing.B) {
	box := sandbox.New()
	defer box.Close()
	for b.Loop() {
		if got, err := reward.Grade(b.Context(), box, rootTask, "    return whole(math.sqrt(n))"); err != nil || got.Score != 1 {
			b.Fatal(got, err)
		}
	}
}
