package latex

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

// Each line is a reply, "==" or "!=", and a reference.
const comparisons = `
1,000 == 1000
11,\! 111,\! 100 == 11111100
1{,}008 == 1 008
100,200 != 200,100
150, 30 == 30,150
007 == 7
010 != 8
\$18.90 == 18.9
.5 == \dfrac12
\frac 34 == {3 \over 4}
\frac9{19} == 9/19
-\frac{1} { 4} == \frac{-1}{4}
1\frac{4}{5} == 1.8
-1 \frac12 == -1.5
1 1/2 != 11/2
2\frac{\pi}{3} == \frac{2\pi}3
0.1\overline{6} == 1/6
0.\overline{3} != 0.3
0.3333 == \frac13
0.333 != \frac13
0.3334 != \frac13
\frac{9}{16} != \frac{130}{231}
145/11 != 13.18
1/3 == 0.333333
1.4142 == \sqrt2
3.14 != \pi
0.30000000000000004 == 0.3
0.0000001 != 0.0000002
1e-3 == 0.001
1.5 \times 10^{3} == 1500
10^{30}+1 != 10^{30}
4^{2475} == 2^{4950}
2^{4950}+1 != 2^{4950}
9^{9^{9^9}} != 9^{9^{9^8}}
9^{9^9} == 9 ^ {9^{9}}
10^{-9999} != 0
(10^{20}+\pi)-10^{20} != 7
1/0 != 2/0
5! == \binom{10}{3}
\sqrt{8} == 2\sqrt2
√12 == 2*sqrt(3)
\frac{1}{\sqrt3} == \frac{\sqrt{3}}{3}
\sqrt{3+2\sqrt2} == 1+\sqrt2
\sqrt{1000001} != 1000
\sqrt[3]{-8} == -2
8^{2/3} == 4
\sqrt{-4} == 2i
(1+i)^2 == 2i
e^{i\pi} == -1
-2^2 == -4
2^-1 == 0.5
2**3 == 8
6-5i != 6+5i
\log_2 8 == 3
\log 100 == 2
\ln 4 == 2\ln 2
\sin 30^\circ == \frac12
\cos(60^{\circ}) == 0.5
\sin \pi == 0
\tan^{-1} 1 == \pi/4
\lfloor \sqrt{9} \rfloor + \lceil 0.5 \rceil == |-4|
(x+1)^2 == x² + 2x + 1
x^{100}+1 != x^{100}
(b+2)(a+5) == (a+5)(b+2)
-(ab + ac + bc) == -ba-ca-cb
x+y != 2x
4 != 4t
2 m == 2m
\sqrt{x^2} != x
\sqrt{x^2} == |x|
\sqrt{a}\sqrt{b} == \sqrt{ab}
\frac{\cos x}{\sin x} == \cot x
\sin 2x == 2\sin x\cos x
\sin^2\theta + \cos^2\theta == 1
\frac{n(n-1)}{2} == \binom{n}{2}
2^{n+1} == 2 \cdot 2^n
a_1 != a_{2}
5 == x = 5
x = 5 == 5
x = 5 != y = 5
f(x) = x^2 == x^2
2+3=5 == 5
\frac{\pi}{2} \approx 1.57 == \pi/2
2x - y + 3 = 0 == y = 2x+3
y = 2x+4 != y = 2x+3
0 != 5x - 7y + 4 = 0
x = x != y = 2x
x + y > 1 == 2 < 2x + 2y
x + y > 1 != x + y < 1
\left( 3, \frac{\pi}{2} \right) == (3,\pi/2)
(2,1) != (1,2)
(12,102) != 12102
x = 1, y = 2 == (1,2)
(x, y) = (1, 2) == (1,2)
x=2, y=1 != x=1, y=2
(3,4) != (3,4]
(3,∞) ∪ (-∞,2) == (-\infty, 2) \cup (3, +\infty)
x < 2 \text{ or } x > 3 == (-\infty, 2) \cup (3, \infty)
x \neq 3 == (-\infty,3) \cup (3,\infty)
7 \ge x \geq -2 == x \in [-2,7]
[-80, 82] == -80\leq g(x)\leq 82
\{x \mid x \le 0\} == (-\infty, 0]
x < 0 != (-\infty, 0]
\mathbb{R} == \text{all real numbers}
\varnothing == \{\}
\infty != -\infty
4, 2, 3 == 2, 3, \text{ and } 4
1, 2 != 1, 2, 3
1, 1, 2 != 1, 2, 2
5 or 6 != 5
\{5\} == 5
-2, 1-\sqrt5, 1+\sqrt5 == \{1\pm\sqrt{5},-2\}
x = \pm 3 == -3, 3
\frac{1 \pm \sqrt5}{2} != \frac{1+\sqrt5}{2}
\begin{bmatrix} 0.2 \\ -3.6 \end{bmatrix} == \begin{pmatrix} 1/5 \\ -18/5 \end{pmatrix}
\frac15\begin{pmatrix}1\\-18\end{pmatrix} == (0.2, -3.6)
\left[\begin{array}{cc}1&2\\3&4\\\end{array}\right] == \begin{pmatrix} 1 & 2 \\ 3 & \phantom{-}4 \end{pmatrix}
\begin{pmatrix}1&3\\2&4\end{pmatrix} != \begin{pmatrix}1&2\\3&4\end{pmatrix}
50\% == 0.5
50 == 50\%
0.5\% != 50\%
33.33\% == 1/3
3 \text{ million} == 3,000,000
90 == 90^\circ
90° == 90\text{ degrees}
15 == 15\mbox{ cm}^2
15 square centimeters == 15\,\mathrm{cm}^2
15 cm != 15\text{ cm}^2
5 m != 5\text{ cm}
1.5 m == 150 cm
2 hours != 2 miles
60 mph != 60\text{ km/h}
10 m/s == 36\text{ kilometers per hour}
18 apples == 18
5 squared != 5
52 == 52_8
52_{8} == 52_8
52_9 != 52_8
42 != 52_8
1:2 == \frac12
2:15 != 4:30
2:00 pm == 2
4:30 \text{ PM} == \text{4:30 p.m.}
4:30 am != 4:30 p.m.
East == \text{east}
seat != east
ABCD != \text{CBAD}
\textbf{(C)} == c
e == \text{(E)}
0.666666 == 2/3
((0,1) \cup (2,3)) \cup (4,5) == (4,5) \cup (0,1) \cup (2,3)
D, A == \text{A, D}
3 \pmod{7} == 3
1/2 or 0.5 == \frac12
\sum_{k=1}^n k == \sum_{k=1}^{n} k
`

func TestEqual(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(comparisons)) {
		line = strings.TrimSpace(line)
		got, want, same := strings.Cut(line, " == ")
		if !same {
			got, want, _ = strings.Cut(line, " != ")
		}
		if want == "" || Equal(got, want) != same {
			t.Errorf("expected %s", line)
		}
	}
}

func TestProductsEqualTheirExpansionsAndNothingNear(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		a, b, c, d := random.IntN(99)+1, random.IntN(99)-50, random.IntN(99)+1, random.IntN(99)-50
		for _, x := range []string{"x", `\pi`, `\sqrt[3]{2}`, `\sin(t)`} {
			product := fmt.Sprintf(`(%d%s%+d)(%d%s%+d)`, a, x, b, c, x, d)
			for off := range 2 {
				sum := fmt.Sprintf(`%d{%s}^2%+d%s%+d`, a*c, x, a*d+b*c, x, b*d+off)
				if Equal(product, sum) != (off == 0) {
					t.Fatalf("%s against %s", product, sum)
				}
			}
		}
	}
}

// costly are the answers that take most work within MaxBytes.
var costly = map[string]string{
	"nesting": "(", "fractions": `\frac`, "towers": "9^", "powers": "7^{2700}/3^{4000}+", "factorials": "900!,", "binomials": `\binom{4000}{2000},`,
	"signs": `\{\pm`, "variables": "x^{200}+", "lists": "x=y,", "roots": `\sqrt`, "exponents": "1e999,",
}

func BenchmarkCostly(b *testing.B) {
	for name, unit := range costly {
		s := strings.Repeat(unit, MaxBytes/len(unit)-1)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				Equal(s+"1", s+"2")
			}
		})
	}
}

func FuzzEqual(f *testing.F) {
	for line := range strings.Lines(comparisons) {
		got, want, _ := strings.Cut(strings.Replace(line, " != ", " == ", 1), " == ")
		f.Add(got, want)
	}
	for _, unit := range costly {
		f.Add(strings.Repeat(unit, 40)+"1", "1")
	}
	f.Fuzz(func(t *testing.T, got, want string) {
		Equal(got, want)
		IsMath(got)
		if Equal(got, "17") && Equal(got, "23") {
			t.Errorf("%q equals two numbers", got)
		}
	})
}
