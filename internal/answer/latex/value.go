package latex

import (
	"hash/fnv"
	"math/big"
	"math/rand/v2"
)

type kind uint8

const (
	scalar     kind = iota // a number or an expression
	infinity               // text is its sign
	words                  // text is them, in lower case
	tuple                  // or an interval; text is its two brackets
	collection             // a set, a union or a bare list, in any order; text is "," for the last
	matrix                 // its items are rows, as tuples
	ratio                  // or a time of day
	relation               // two sides; text is "=", "<", `\le` or `\ne`
)

// value is what an answer, or a part of one, denotes.
type value struct {
	kind  kind
	at    []number // a scalar: once if it is constant, and otherwise at each sample point
	items []value
	text  string

	name    string   // the variable that it is, as in "x", or that it is given to, as in "x = 2"
	decimal string   // a scalar's digits, if it is a bare decimal that may have been rounded
	scale   *big.Rat // what a following "%" or "million" multiplies it by
	unit    unit
}

// Variables are positive at the first sample points, and of either sign at the rest.
const positivePoints, points = 3, 6

func constant(n number) value { return value{at: []number{n}} }

func (v value) constant() bool { return len(v.at) == 1 }

func (v value) sample(point int) number { return v.at[point%len(v.at)] }

// variable gives a name its own values, which are fractions so that polynomials
// are evaluated exactly. They lie below 1, 4 and 12 in turn.
func variable(name string) value {
	hash := fnv.New64a()
	hash.Write([]byte(name))
	random := rand.New(rand.NewPCG(hash.Sum64(), 0))
	v := value{name: name, at: make([]number, points)}
	sign := 1 - 2*random.Int64N(2)
	for i := range v.at {
		const denominator = 10007
		top := [...]int64{1, 4, 12}[i%positivePoints] * (denominator/2 + random.Int64N(denominator/2))
		v.at[i] = exactly(big.NewRat(top*[points]int64{1, 1, 1, sign, -sign, -1}[i], denominator))
	}
	return v
}

// pointwise applies f to two scalars.
func pointwise(f func(a, b number) number, a, b value) value {
	out := value{at: make([]number, max(len(a.at), len(b.at)))}
	for i := range out.at {
		out.at[i] = f(a.sample(i), b.sample(i))
	}
	return out
}

func interval(brackets string, low, high value) value {
	return value{kind: tuple, text: brackets, items: []value{low, high}}
}

var (
	minusInfinity = value{kind: infinity, text: "-"}
	plusInfinity  = value{kind: infinity, text: "+"}
	realLine      = interval("()", minusInfinity, plusInfinity)
	emptySet      = value{kind: collection}
)
