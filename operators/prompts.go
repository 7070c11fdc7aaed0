package operators

import (
	"context"
	"regexp"
	"strings"

	"flowcanvas/datasets"
	"flowcanvas/executor"
	"flowcanvas/internal/answer"
)

// A prompt is the fixed part of a request. It comes first, so that executors can
// share its tokens between tasks.
type prompt struct {
	system   string
	examples []string // worked examples: a user's turn, then the reply
	cue      string   // ends every turn of the user
	until    string   // see executor.Request.Until
	tokens   int      // the cap on a reply to a problem of no length
	growth   float64  // further tokens for each byte of the problem
}

const maxReplyTokens = 1024

// ask sends the prompt, the problem, any further parts and the designer's instruction.
func (c Call) ask(ctx context.Context, p prompt, parts ...string) (executor.Reply, error) {
	messages := []executor.Message{{Role: "system", Content: p.system}}
	for i, text := range p.examples {
		if i%2 == 0 {
			messages = append(messages, p.turn(text))
		} else {
			messages = append(messages, executor.Message{Role: "assistant", Content: text})
		}
	}
	reply, err := c.Complete(ctx, executor.Request{
		Messages:  append(messages, p.turn(statement(c.Problem), append(parts, c.Prompt)...)),
		MaxTokens: min(p.tokens+int(p.growth*float64(len(c.Problem.Text))), maxReplyTokens),
		Until:     p.until,
	})
	if _, marked := answer.Marked(reply.Text); p.until == briefEnd && !marked {
		if at := openingLine.FindStringIndex(reply.Text); at != nil {
			reply.Text, reply.Truncated = reply.Text[:at[1]], false
		}
	}
	return reply, err
}

// turn is a user's turn: a problem, the parts that are not empty, and the cue.
func (p prompt) turn(problem string, parts ...string) executor.Message {
	for _, part := range append(parts, p.cue) {
		if part != "" {
			problem += "\n" + part
		}
	}
	return executor.Message{Role: "user", Content: problem}
}

// statement is the problem as the executor sees it. A function described in prose
// comes with its first example, which shows its name and arguments. Labels and the
// right to abstain are stated here, so that every request has them.
func statement(p datasets.Problem) string {
	text := strings.TrimSpace(p.Text)
	switch {
	case p.Kind == datasets.Label:
		text = labelling(text, p.Labels)
	case p.MayAbstain:
		text += mayAbstain
	case p.Kind != datasets.Code || p.Form != datasets.Function || strings.Contains(text, "def "+p.EntryPoint):
	case len(p.Examples) > 0 && !strings.Contains(text, p.Examples[0]):
		text += "\n" + p.Examples[0]
	case !strings.Contains(text, p.EntryPoint):
		text += "\nName the function " + p.EntryPoint + "."
	}
	return text
}

// Where replies end.
const (
	firstLine  = `[^\s:] *\n`
	answerLine = `(?i)(?:answer is|answer:)[^\pL\pN]*[\pL\pN].*\n`
	boxedLine  = `\\boxed ?\{.*\}.*\n`
	blankLine  = `[^\s:] *\n\n`
	// briefEnd reads past an opening remark. If no line then marks an answer, the first is the answer.
	briefEnd   = answerLine + `|` + blankLine
	usage      = `(?:print\(|assert |if __name__|# ?(?:Test|Example))`
	blockEnd   = "(?s)```\\w*\\n.*?\\n```\\n"
	snippetEnd = blockEnd + `|</code>`
	// functionEnd is the end of a code block, or the first line that only demonstrates it.
	functionEnd = "(?s)def .*?\\n(?:```|" + usage + `[^\n]*)\n`
)

var openingLine = regexp.MustCompile(firstLine)

// The problems of the worked examples.
const (
	mathExample   = "A hall has 4 rows of 12 chairs, and 9 of the chairs are broken. How many chairs can be used?"
	mathExample2  = "Nora picks 35 plums and 20 pears. She eats 7 of the fruit and packs the rest in bags of 6. How many bags does she fill?"
	qaExample     = "The Alder Bridge was designed by Ruth Okoye and opened in 1932. It is made of grey granite.\nWho designed the bridge?"
	qaExample2    = "Mia speaks Dutch and Raj speaks Tamil.\nWhat language does Raj speak?"
	choiceExample = "Which of these is a prime number?\nA) 9\nB) 11\nC) 15"
	codeExample   = "Write a function initials(names) that returns the first letter of each name.\nassert initials(['Al', 'Bo']) == ['A', 'B']"
	codeSolution  = "```python\ndef initials(names):\n    return [name[0] for name in names]\n```"
)

// The worked examples of the other styles.
const (
	unanswerable   = answer.Unanswerable
	mayAbstain     = "\nIf the text does not say, reply \"" + unanswerable + "\"."
	bridgeExample  = "The Alder Bridge was designed by Ruth Okoye and opened in 1932. It is made of grey granite.\n\nQuestion: Who designed the bridge?"
	lichenExample  = "A lichen is a composite organism. Its growth depends on moisture.\n\nQuestion: A lichen is an example of what type of organism?"
	cavesExample   = "The study of caves is called speleology.\n\nQuestion: What is the term used to describe the study of caves?"
	abstainExample = "Mia speaks Dutch and Raj speaks Tamil.\nWhat language does Omar speak?" + mayAbstain
	latexExample   = `If $3x + 1 = 6$, what is $\frac{x}{2}$?`
	stdinExample   = "Print the largest of n numbers.\n-----Input-----\n3\n4 9 2\n-----Output-----\n9"
	stdinSolution  = "```python\nn = int(input())\nnumbers = list(map(int, input().split()))\nprint(max(numbers))\n```"
	snippetExample = "How do I get the largest value of each row?\n<code>\nimport numpy as np\na = np.array([[1, 5], [7, 2]])\n</code>\n" +
		"result = ... # put solution in this variable\nBEGIN SOLUTION\n<code>"
	snippetSolution = "```python\nresult = a.max(axis=1)\n```"
)

const labelCue = "Which category is it?"

var labelExample = labelling("The visitors scored twice in extra time.", []string{"weather", "sport", "cooking"})

var (
	functionPrompt = prompt{
		system:   "Write the Python function. Reply with code only.",
		examples: []string{codeExample, codeSolution},
		until:    functionEnd, tokens: 160, growth: 0.6,
	}
	briefPrompt = byKind{
		datasets.Math: {
			system:   "Reply with the final number only.",
			examples: []string{mathExample, "Answer: 39"},
			until:    briefEnd, tokens: 24,
		},
		datasets.QA: {
			system:   "Answer the question in as few words as possible.",
			examples: []string{qaExample, "Answer: Ruth Okoye", qaExample2, "Answer: Tamil"},
			cue:      "Short answer:",
			until:    briefEnd, tokens: 24,
		},
		datasets.Choice: {
			system:   "Reply with the right option and its letter only.",
			examples: []string{choiceExample, "Answer: 11 (B)"},
			until:    briefEnd, tokens: 48,
		},
		datasets.Label: {
			system: "Reply with the category only.",
			cue:    labelCue,
			until:  briefEnd, tokens: 32,
		},
		datasets.Code: functionPrompt,
		latex: {
			system:   `Reply with the final answer only, in \boxed{}.`,
			examples: []string{latexExample, `\boxed{\frac{5}{6}}`},
			until:    boxedLine, tokens: 64,
		},
		reading: {
			system:   "Answer with a few words copied from the text.",
			examples: []string{bridgeExample, "Answer: Ruth Okoye", lichenExample, "Answer: composite", cavesExample, "Answer: speleology"},
			cue:      "Short answer:",
			until:    briefEnd, tokens: 32,
		},
		abstaining: {
			system:   "Answer the question in as few words as possible.",
			examples: []string{abstainExample, "Answer: " + unanswerable, qaExample + mayAbstain, "Answer: Ruth Okoye", qaExample2 + mayAbstain, "Answer: Tamil"},
			cue:      "Short answer:",
			until:    briefEnd, tokens: 24,
		},
		stdin: {
			system:   "Write a Python program that reads standard input and prints the answer. Reply with code only.",
			examples: []string{stdinExample, stdinSolution},
			cue:      "Write the Python program. Read the input with input().",
			until:    blockEnd, tokens: 384, growth: 0.3,
		},
		snippet: {
			system:   "Write only the Python lines that are missing at the end of the given code. Do not repeat that code.",
			examples: []string{snippetExample, snippetSolution},
			until:    snippetEnd, tokens: 192, growth: 0.2,
		},
	}
	reasonPrompt = byKind{
		datasets.Math: {
			system: `Solve the problem step by step. End with "The answer is" and the number.`,
			examples: []string{mathExample, "There are 4 rows of 12 chairs, so there are 4 * 12 = 48 chairs.\n" +
				"9 are broken, so 48 - 9 = 39 can be used.\nThe answer is: 39"},
			until: answerLine, tokens: 64, growth: 1,
		},
		datasets.QA: {
			system:   `Think step by step. End with "Answer:" and as few words as possible.`,
			examples: []string{qaExample, "The text says that the bridge was designed by Ruth Okoye.\nAnswer: Ruth Okoye"},
			until:    answerLine, tokens: 96, growth: 0.05,
		},
		datasets.Choice: {
			system:   `Think step by step. End with "Answer:" and the right option, then its letter.`,
			examples: []string{choiceExample, "9 = 3 * 3 and 15 = 3 * 5, but 11 has no such factors.\nAnswer: 11 (B)"},
			until:    answerLine, tokens: 64, growth: 1,
		},
		datasets.Code: {
			system:   "Say briefly how to solve the problem, then write the Python function.",
			examples: []string{codeExample, "Go through the names and take the character at index 0 of each.\n" + codeSolution},
			until:    functionEnd, tokens: 224, growth: 0.6,
		},
		datasets.Label: {
			system: `Say in a sentence what the text is about. End with "Answer:" and its category.`,
			examples: []string{
				labelExample, "The text is about the goals in a match.\nAnswer: sport",
				labelling("Could you send me last month's report?", []string{"request", "praise", "complaint"}), "The writer asks to be sent something.\nAnswer: request",
			},
			cue:   labelCue,
			until: answerLine, tokens: 128,
		},
		latex: {
			system:   `Solve the problem step by step. End with "The answer is" and the answer in \boxed{}.`,
			examples: []string{latexExample, "Subtracting 1 gives $3x = 5$, so $x = \\frac{5}{3}$.\nHalf of that is $\\frac{5}{6}$.\nThe answer is: $\\boxed{\\frac{5}{6}}$"},
			until:    boxedLine, tokens: maxReplyTokens,
		},
		reading: {
			system: `Say what the text says. End with "Answer:" and a few words copied from the text.`,
			examples: []string{
				bridgeExample, "The text says that it was designed by Ruth Okoye.\nAnswer: Ruth Okoye",
				lichenExample, "The text calls a lichen a composite organism.\nAnswer: composite",
				cavesExample, "The text says that the study is called speleology.\nAnswer: speleology",
			},
			until: answerLine, tokens: 128,
		},
		abstaining: {
			system: `Think step by step. End with "Answer:" and as few words as possible.`,
			examples: []string{
				qaExample2 + mayAbstain, "The text says that Raj speaks Tamil.\nAnswer: Tamil",
				abstainExample, "The text gives the languages of Mia and Raj only.\nAnswer: " + unanswerable,
				qaExample + mayAbstain, "The text says that the bridge was designed by Ruth Okoye.\nAnswer: Ruth Okoye",
			},
			until: answerLine, tokens: 96, growth: 0.05,
		},
		stdin: {
			system:   "Say briefly how to solve the problem, then write a Python program that reads standard input and prints the answer.",
			examples: []string{stdinExample, "Read n, then the numbers, and take their maximum.\n" + stdinSolution},
			cue:      "Explain, then write the Python program. Read the input with input().",
			until:    blockEnd, tokens: 640, growth: 0.3,
		},
		snippet: {
			system:   "Say briefly how to solve the problem, then write only the Python lines that are missing at the end of the given code.",
			examples: []string{snippetExample, "The rows run along axis 1, so take the maximum over that axis.\n" + snippetSolution},
			until:    snippetEnd, tokens: 320, growth: 0.2,
		},
	}
	scriptPrompt = byKind{
		datasets.Math: {
			system: "Write a short Python program that prints the answer.",
			examples: []string{
				mathExample, "```python\n# 4 rows of 12 chairs, 9 broken\nusable_chairs = 4 * 12 - 9\nprint(usable_chairs)\n```",
				mathExample2, "```python\n# 35 plums, 20 pears, 7 eaten, bags of 6\nbags = (35 + 20 - 7) / 6\nprint(bags)\n```",
			},
			until: blockEnd, tokens: 64, growth: 0.7,
		},
		datasets.QA: {
			system:   "Write a short Python program that prints the answer.",
			examples: []string{"How many letters are in the word banana?", "```python\nword = 'banana'\nprint(len(word))\n```"},
			until:    blockEnd, tokens: 96,
		},
		datasets.Choice: {
			system: "Write a short Python program that prints the right option.",
			examples: []string{choiceExample, "```python\nfor n in [9, 11, 15]:\n" +
				"    if all(n % d for d in range(2, n)):\n        print(n)\n```"},
			until: blockEnd, tokens: 96, growth: 0.7,
		},
		datasets.Label: {
			system:   "Write a short Python program that prints the category.",
			examples: []string{labelExample, "```python\n# goals in a match\nprint('sport')\n```"},
			until:    blockEnd, tokens: 128,
		},
		latex: {
			system: "Write a short Python program that prints the exact answer. Use only the standard library.",
			examples: []string{
				latexExample, "```python\nfrom fractions import Fraction\nx = Fraction(6 - 1, 3)\nprint(x / 2)\n```",
				"Find the least positive integer $n$ with $n^2 + n > 50$.", "```python\nn = 1\nwhile n**2 + n <= 50:\n    n += 1\nprint(n)\n```",
			},
			until: blockEnd, tokens: 256, growth: 0.7,
		},
	}
	planPrompt = prompt{
		system:   "Give a plan of two or three short steps. Do not solve the problem.",
		examples: []string{mathExample, "1. Multiply the rows by the chairs in a row.\n2. Subtract the broken chairs."},
		cue:      "Plan:",
		until:    blankLine + `|(?m)^3\..*\n`, tokens: 48, growth: 0.1,
	}
	decomposePrompt = prompt{
		system:   "Split the problem into two or three simpler questions. Do not answer them.",
		examples: []string{mathExample, "1. How many chairs are there in all?\n2. How many are left without the broken ones?"},
		cue:      "Questions:",
		until:    blankLine + `|(?m)^3\..*\n`, tokens: 48, growth: 0.1,
	}
	reviewPrompt = prompt{
		system: "Review the proposed answer in one sentence, then say Correct or Wrong.",
		examples: []string{
			qaExample + "\nProposed answer: 1932", "The designer is Ruth Okoye, and the proposed answer is 1932. Wrong.",
			qaExample2 + "\nProposed answer: Tamil", "Raj speaks Tamil, and the proposed answer is Tamil. Correct.",
		},
		cue:   "Review:",
		until: firstLine, tokens: 56,
	}
)
