package datasets

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
)

// starterSeed fixes the starter set.
const starterSeed = 1

// starterShare is the range of each kind's tasks that a split takes.
var starterShare = map[Split][2]int{Train: {0, 500}, Validation: {500, 600}, Test: {600, 700}}

// A generator draws a task and a key. Tasks that differ only in wording have the same key.
type generator func(d draw) (task Task, key string)

// starter generates a split. Kinds take turns, so any prefix of it is balanced.
func starter(split Split) []Task {
	share := starterShare[split]
	kinds := []generator{arithmeticTask, passageTask, functionTask}
	tasks := make([]Task, (share[1]-share[0])*len(kinds))
	for k, generate := range kinds {
		for i, task := range distinct(generate, uint64(k), starterShare[Test][1])[share[0]:share[1]] {
			at := i*len(kinds) + k
			task.ID, task.Source = fmt.Sprintf("starter/%s/%d", split, at), "starter"
			tasks[at] = task
		}
	}
	return tasks
}

// distinct draws n tasks with different keys. Families with few members run out
// early, so the result is shuffled to give every split the same mix.
func distinct(generate generator, stream uint64, n int) []Task {
	d := draw{rand.New(rand.NewPCG(starterSeed, stream))}
	seen := map[string]bool{}
	var tasks []Task
	for len(tasks) < n {
		if task, key := generate(d); !seen[key] {
			seen[key] = true
			tasks = append(tasks, task)
		}
	}
	d.Shuffle(n, func(i, j int) { tasks[i], tasks[j] = tasks[j], tasks[i] })
	return tasks
}

// draw is the generators' source of randomness.
type draw struct{ *rand.Rand }

// between returns a number from low to high, inclusive.
func (d draw) between(low, high int) int { return low + d.IntN(high-low+1) }

func pick[T any](d draw, from []T) T { return from[d.IntN(len(from))] }

var (
	alternatives = regexp.MustCompile(`<[^<>]*\|[^<>]*>`)
	slot         = regexp.MustCompile(`\{\w+\}`)
)

// slots holds the words chosen so far for a task's templates.
type slots map[string]string

// fill words a template. It picks one of each <this|that>, and replaces each {slot}
// with its word in chosen. A new slot, such as {name} or {name2}, gets an unused
// word from the vocabulary of that name.
func (d draw) fill(template string, chosen slots) string {
	template = alternatives.ReplaceAllStringFunc(template, func(s string) string {
		return pick(d, strings.Split(s[1:len(s)-1], "|"))
	})
	return slot.ReplaceAllStringFunc(template, func(s string) string {
		name := s[1 : len(s)-1]
		for chosen[name] == "" {
			base := strings.TrimRight(name, "23")
			if w := pick(d, vocabulary[base]); w != chosen[base] && w != chosen[base+"2"] && w != chosen[base+"3"] {
				chosen[name] = w
			}
		}
		return chosen[name]
	})
}

func list(commaSeparated string) []string { return strings.Split(commaSeparated, ", ") }

var vocabulary = map[string][]string{
	"name":       list("Ada, Ben, Carla, David, Elena, Frank, Grace, Hugo, Ivan, Julia, Ken, Laura, Maya, Nina, Omar, Paul, Rosa, Simon, Tara, Victor, Wendy, Yara, Leo, Priya"),
	"things":     list("apples, pencils, stamps, marbles, books, cookies, cards, shells, beads, stickers, oranges, buttons, candles, bottles, nails, eggs"),
	"goods":      list("lamp, chair, jacket, ticket, kettle, racket, backpack, blanket, clock, helmet, rug, table"),
	"shop":       list("shop, store, market, warehouse, stall, supplier"),
	"city":       list("Lisbon, Oslo, Cairo, Denver, Madrid, Dublin, Nairobi, Lima, Toronto, Vienna, Seoul, Perth, Boston, Prague, Athens, Glasgow"),
	"town":       list("Ashford, Brenton, Corvale, Dunmore, Elmwick, Farley, Glenrock, Harwell, Kelso, Linwood, Marden, Norbury"),
	"job":        list("nurse, pilot, baker, teacher, dentist, farmer, lawyer, plumber, chemist, tailor, painter, librarian"),
	"pet":        list("dog, cat, parrot, rabbit, horse, turtle, hamster, goat"),
	"petname":    list("Biscuit, Pepper, Milo, Luna, Rusty, Ziggy, Olive, Bruno, Coco, Smokey"),
	"colour":     list("red, blue, green, yellow, black, white, purple, silver, brown, pink"),
	"day":        list("Monday, Tuesday, Wednesday, Thursday, Friday, Saturday, Sunday"),
	"month":      list("January, February, March, April, June, July, August, September, October, November, December"),
	"year":       list("1887, 1896, 1904, 1912, 1925, 1938, 1947, 1953, 1961, 1974, 1982, 1999, 2006, 2013"),
	"instrument": list("piano, violin, flute, guitar, cello, trumpet, harp, clarinet"),
	"food":       list("soup, pasta, rice, salad, curry, pizza, fish, pancakes, noodles, stew"),
	"room":       list("kitchen, hall, bedroom, cellar, office, shed, library, porch"),
	"object":     list("keys, gloves, glasses, boots, tools, letters, maps, scissors"),
	"vehicle":    list("train, bus, ferry, plane, car, bicycle, tram"),
	"subject":    list("history, physics, music, biology, law, geography, medicine, economics"),
	"material":   list("oak, marble, brick, steel, glass, copper, limestone, concrete"),
	"building":   list("museum, tower, theatre, library, chapel, station, lighthouse"),
	"crop":       list("wheat, coffee, cheese, wool, honey, timber, salt, tea, olives"),
	"team":       list("Falcons, Tigers, Comets, Rovers, Sharks, Wolves, Giants, Pirates"),
}
