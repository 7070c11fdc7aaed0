package answer

import (
	"math/rand/v2"
	"strings"
	"testing"
)

// Each line is a reply, with ⏎ for its line ends, then "==" or "!=", and a reference.
const mathReplies = `
**Answer:** Natalia sold 72 clips in April and May. == 72
The answer is: 72 == 72
The answer is 72, which is 3 times 24. == 72
The final answer is $72$. I hope it is correct. == 72
Final Answer: The final answer is $\boxed{72}$.⏎⏎Problem 2: what is 3+4? == 72
72⏎⏎Explanation: 48 + 24 == 72
{"answer": 72, "confidence": 0.9} == 72
{"reasoning": "48+24", "final_answer": "72"} == 72
### Final Answer⏎**72 clips**⏎⏎Let me know if you have 1 more question! == 72
答案是 72。 == 72
The answer is seventy-two. == 72
The answer is fifteen. == 15
\boxed{72}\boxed{} == 72
\boxed{\boxed{72}} == 72
\boxed{\textbf{(C)}\ 72} == 72
\boxed{\text{Natalia sold 72 clips}} == 72
\boxed{\text{72 clips}} == 72
\boxed{72 \, \text{clips}} == 72
\boxed{ 72. } == 72
\boxed{**72**} == 72
\boxed{\approx 72} == 72
\boxed{072} == 72
\boxed{+72} == 72
The answer is approximately 72. == 72
The answer is ~72 == 72
The answer is USD 72 == 72
The answer is Rs. 72 == 72
The answer is US$72.00/day == 72
The answer is 72nd == 72
The answer is 72°F == 72
The answer is (72). == 72
The answer is [72]. == 72
The answer is '72'. == 72
The answer is <b>72</b>. == 72
The answer is 72<|im_end|> == 72
#### 72</s> == 72
The answer is 48 + 24 = 72 clips. == 72
The answer is 70. Wait, no: it is 72. == 72
The answer is 70.⏎Wait, I made an error. 48 + 24 = 72.⏎So she sold 72 clips. == 72
So the answer is 72, not 70. == 72
She sold 72, not 70. == 72
She sold 72 clips (48 + 24). == 72
She is a 72-year-old. == 72
x = 72 == 72
So x = 72. == 72
48+24=72 == 72
$48 + $24 = $72 == 72
It costs between $5 and $72. == 72
The answer is -$72. == -72
The answer is $-72. == -72
The answer is negative 72. == -72
Answer - 72 == 72
Result:⏎- 72 == 72
Answer: 1,200. == 1200
Answer: $1.2 million == 1200000
The answer is one half. == 0.5
The answer is one half. != 1
The answer is two hundred. != 2
The probability is 1/2. == 1/2
The answer is 1/2 or 50%. == 1/2
The answer is $\frac12$ (or 0.5). == 1/2
\boxed{\frac{1}{2} = 0.5} == 1/2
\boxed{\frac{1}{2}} or \boxed{0.5} == 1/2
The side is 2√3 cm. == 2\sqrt{3}
The answer is 2*sqrt(3) units. == 2\sqrt{3}
Answer: 2\sqrt{3} \approx 3.46 == 2\sqrt{3}
So the side is $2\sqrt{3} \approx 3.46$. == 2\sqrt{3}
The area is 4π. == 4\pi
The point is (1, 2). == (1,2)
The answer is the point (1, 2). == (1,2)
Answer: x is in [1, 2) == [1,2)
The solutions are x = 1 and x = 2. == 1,2
The solutions are $x = 1$ and $x = 2$. == 1,2
The answer is x = 1 or x = 2. == 1,2
The answers are $\boxed{1}$ and $\boxed{2}$. == 1,2
\boxed{1}, \boxed{2}, and \boxed{3} == 1,2,3
\boxed{1} or \boxed{2} != 2
\boxed{1}⏎⏎\boxed{2} == 2
The line is y = 2x + 3. == y=2x+3
The answer is x^2 + 1. == x^2+1
So the polynomial is x**2 + 1. == x^2+1
So the polynomial is x^2 + 1. != 1
The answer is 4t. != 4
The answer is 5-6. != 5
The answer is 5 to 6. != 5
The answer is between 5 and 6. != 5
The answer is 5, 6, 7. != 5
The answer is not 5. != 5
\boxed{5!} != 5
\boxed{x > 5} != 5
The answer is 5 m. != 5 cm
The answer is 5 centimeters long. == 5 cm
The answer is 5 in total. == 5
The answer is 5 in total. == 5 dollars
He has 5 in his pocket. == 5 dollars
They meet at 4:30 PM. == 4:30 p.m.
3 days later. The answer is Tuesday. == Tuesday
Since 3>2, the answer is yes, it is. == yes
The answer is:⏎\[⏎\begin{pmatrix}⏎1 \\⏎2⏎\end{pmatrix}⏎\] == \begin{pmatrix}1\\2\end{pmatrix}
\boxed{\text{No solution}} == \text{no solution}
\boxed{10 \text{ percent}} == 10\%
\boxed{3 \pmod{7}} == 3
\boxed{\displaystyle\frac{1}{2}} == \frac{1}{2}
\boxed{\overline{AB} = 5} == 5
\boxed{m\angle A = 5^\circ} == 5
\boxed{P(\text{red}) = 5} == 5
\boxed{\sum_{k=1}^n a_k = 5} == 5
\boxed{\text{Area: } 5} == 5
The answer is two hundred and five thousand. == 205000
So \boxed{44}. We may check our answer: 17 * 44 = 748. == 44
The answer is simple:⏎9 * 2 = 18 == 18
Answer: 18⏎The answer is based on 9 eggs. == 18
Answer: She starts with 9 eggs.⏎So she earns 9 * 2 = 18. == 18
`

func TestRepliesAsModelsWriteThem(t *testing.T) {
	for line := range strings.Lines(strings.TrimSpace(mathReplies)) {
		line = strings.ReplaceAll(strings.TrimSpace(line), "⏎", "\n")
		reply, want, same := strings.Cut(line, " == ")
		if !same {
			reply, want, _ = strings.Cut(line, " != ")
		}
		if got := Stated(reply, ""); want == "" || SameMath(got, want) != same {
			t.Errorf("expected %q, but the reply gave %q", line, got)
		}
	}
}

func TestNumbersThatRepeatTheProblemAreNotTheAnswer(t *testing.T) {
	const problem = "She has 1,000 eggs and sells 2 a day. What does she earn in 7 days?"
	for reply, want := range map[string]string{
		"She earns $18 in 7 days.":               "18",
		"She earns $18 from the 1000 eggs.":      "18",
		"Answer: In 7 days, she earns $18.":      "18",
		"She earns 5 + 2 = $7 from the 2 sales.": "7",
		"After selling 14, her income is 7.":     "7",
		"She sold 14. She earns $7.":             "7",
		"Answer: 7 dollars for 14 eggs":          "7",
	} {
		if got := Bare(Stated(reply, problem)); got != want {
			t.Errorf("%q gave %q, want %q", reply, got, want)
		}
	}
}

func TestMathGivesBareNumbers(t *testing.T) {
	for reply, want := range map[string]string{
		`\boxed{\$1{,}250}`:         "1250",
		`\boxed{x = 5\text{ cm}^2}`: "5",
		`\boxed{\dfrac{3}{4}}`:      "3/4",
		`\boxed{90^\circ}`:          "90",
		"It is 60 miles per hour.":  "60",
		"Answer: 18 apples":         "18",
		`\boxed{2 pi}`:              "2 pi",
		`The line is $y = 2x + 3$.`: "y = 2x + 3",
	} {
		if got := Math(reply); got != want {
			t.Errorf("%q gave %q, want %q", reply, got, want)
		}
	}
}

// Replies spliced from real ones reach more of the code, in a short time, than fuzzing does.
func TestSplicedRepliesAreReadWithoutPanicking(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	splice := func() (s string) {
		for range 1 + random.IntN(8) {
			from := random.IntN(len(mathReplies) - 24)
			s += mathReplies[from : from+random.IntN(24)]
		}
		return strings.NewReplacer("⏎", "\n", " == ", " ", " != ", " and ", "\n", " ").Replace(s)
	}
	for range 1000 {
		reply, problem := splice(), splice()+"\nA) 72\nB) "+splice()
		if got := Bare(Stated(reply, problem)); IsNumber(got) && !SameMath(Math("Answer: "+got), got) {
			t.Errorf("%q changes when it is extracted again", got)
		}
		Option(reply, problem)
		Label(reply, strings.Fields(problem))
		Abstains(Short(reply))
	}
}

func TestReferenceSetWithPlainBraces(t *testing.T) {
	if want := `{1\pm\sqrt{5},-2}`; !SameMath(`\{-2, 1\pm\sqrt5\}`, want) || SameMath("-2", want) {
		t.Error("it is not read as a set")
	}
}
