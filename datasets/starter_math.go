package datasets

import (
	"fmt"
	"strconv"
)

// A sum is a word problem over the numbers {a}, {b} and {c}.
type sum struct {
	wordings []string
	ranges   [3][2]int
	// solve returns the answer. It may first adjust the numbers to keep it whole.
	solve func(a, b, c *int) int
}

var (
	few       = [2]int{3, 9}
	dozens    = [2]int{12, 48}
	scores    = [2]int{23, 99}
	hundreds  = [2]int{210, 980}
	thousands = [2]int{1200, 9800}
	unused    = [2]int{}
)

var sums = []sum{
	{[]string{
		"A {shop} sold {a} {things} in {month} and {b} {things} in {month2}. How many {things} did it sell <in total|in the two months>?",
		"{town} has {a} residents and {town2} has {b}. How many residents do the two towns have <together|in total>?",
	}, [3][2]int{thousands, thousands, unused}, func(a, b, _ *int) int { return *a + *b }},
	{[]string{
		"A {shop} has {a} {things} and <sells|sends out> {b} of them. How many {things} <are left|remain>?",
		"{name} has saved ${a} and <spends|pays> ${b} for a {goods}. How many dollars does {name} have left?",
	}, [3][2]int{thousands, hundreds, unused}, func(a, b, _ *int) int { return *a - *b }},
	{[]string{
		"{name} has {a} {things}. {name} <buys|finds|is given> {b} more and then <gives away|loses|sells> {c}. How many {things} does {name} have <now|in the end>?",
		"A train <sets off|leaves {city}> with {a} passengers. At the next stop {b} get on and {c} get off. How many passengers are on the train now?",
		"A tank holds {a} litres of water. {name} <adds|pours in> {b} litres and later <uses|drains> {c} litres. How many litres are in the tank now?",
	}, [3][2]int{hundreds, hundreds, scores}, func(a, b, c *int) int { return *a + *b - *c }},
	{[]string{
		"A {shop} <had|started with> {a} {things}. It sold {b} on {day} and {c} on {day2}. How many {things} <are left|remain>?",
		"{name} has ${a}. {name} spends ${b} on a {goods} and ${c} on a {goods2}. How <many dollars|much money> does {name} have left?",
		"A book has {a} pages. {name} reads {b} pages on {day} and {c} pages on {day2}. How many pages are <left|still> to read?",
	}, [3][2]int{hundreds, scores, scores}, func(a, b, c *int) int { return *a - *b - *c }},
	{[]string{
		"{name} has {a} {things}, {name2} has {b} and {name3} has {c}. How many {things} do they have <altogether|in total|between them>?",
		"A museum had {a} visitors on {day}, {b} on {day2} and {c} on {day3}. How many visitors did it have <in all|over the three days>?",
		"{name} <drove|travelled> {a} km in {month}, {b} km in {month2} and {c} km in {month3}. What is the total distance in km?",
	}, [3][2]int{hundreds, hundreds, hundreds}, func(a, b, c *int) int { return *a + *b + *c }},
	{[]string{
		"A {shop} <orders|receives> {a} <boxes|crates|bags> of {things}, with {b} {things} in each. How many {things} is that <in total|altogether>?",
		"A machine <packs|makes> {b} {things} every hour. How many {things} does it <finish|get through> in {a} hours?",
		"{name} <earns|saves> ${b} <every|each> week. How many dollars is that after {a} weeks?",
	}, [3][2]int{dozens, hundreds, unused}, func(a, b, _ *int) int { return *a * *b }},
	{[]string{
		"{name} has {a} boxes with {b} {things} in each box, and {c} loose {things}. How many {things} does {name} have <in total|altogether>?",
		"A <plumber|painter|mechanic> charges ${b} per hour plus a fixed fee of ${c}. How many dollars does a job of {a} hours cost?",
		"{name} buys {a} {goods}s at ${b} each and pays ${c} for delivery. What is the total <cost|bill> in dollars?",
	}, [3][2]int{dozens, scores, scores}, func(a, b, c *int) int { return *a**b + *c }},
	{[]string{
		"{name} buys {a} packs of {things} with {b} in each pack, then gives {c} {things} to {name2}. How many {things} does {name} have left?",
		"A {shop} gets {a} crates of {b} {things} each. It sells {c} of the {things}. How many {things} <are left|remain>?",
		"{name} sells {a} {goods}s for ${b} each and then spends ${c} of the money. How many dollars <are left|remain>?",
	}, [3][2]int{dozens, scores, scores}, func(a, b, c *int) int { return *a**b - *c }},
	{[]string{
		"{name} <shares|divides> {a} {things} equally among {b} <friends|children|classes>. How many {things} does each one get?",
		"A {shop} packs {a} {things} into boxes. Each box holds {b} {things}. How many boxes does it <fill|need>?",
		"{name} pays ${a} for {b} {goods}s, all at the same price. How many dollars does one {goods} cost?",
	}, [3][2]int{scores, dozens, unused}, func(a, b, _ *int) int { *a *= *b; return *a / *b }},
	{[]string{
		"A {shop} has {c} shelves. Each shelf holds {a} boxes, and each box holds {b} {things}. How many {things} are there <in all|in total>?",
		"{name} works {c} hours a day and earns ${a} per hour. How many dollars does {name} earn in {b} days?",
	}, [3][2]int{dozens, dozens, few}, func(a, b, c *int) int { return *a * *b * *c }},
	{[]string{
		"A {shop} sells {a} {goods}s in the morning and {b} in the afternoon. Each {goods} costs ${c}. How many dollars does it <take|make> in total?",
		"A school has {a} boys and {b} girls. Each <pupil|child> gets {c} {things}. How many {things} are <needed|handed out>?",
	}, [3][2]int{scores, scores, dozens}, func(a, b, c *int) int { return (*a + *b) * *c }},
	{[]string{
		"{name} has {a} {things}. {name2} has {b} times as many {things} as {name}. How many {things} do they have <together|in total>?",
		"A {goods} costs ${a}. A {goods2} costs {b} times as much. How many dollars do the two cost together?",
	}, [3][2]int{hundreds, few, unused}, func(a, b, _ *int) int { return *a + *a**b }},
}

func arithmeticTask(d draw) (Task, string) {
	family := d.IntN(len(sums))
	s := sums[family]
	var n [3]int
	for i, r := range s.ranges {
		n[i] = d.between(r[0], r[1])
	}
	result := s.solve(&n[0], &n[1], &n[2])
	text := d.fill(pick(d, s.wordings), slots{"a": strconv.Itoa(n[0]), "b": strconv.Itoa(n[1]), "c": strconv.Itoa(n[2])})
	return Task{Problem: Problem{Kind: Math, Text: text}, Gold: Gold{Answers: []string{strconv.Itoa(result)}}}, fmt.Sprint(family, n)
}
