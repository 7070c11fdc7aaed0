package latex

import (
	"math"
	"math/big"
	"math/cmplx"
)

const (
	maxBits  = 1 << 13 // of an exact numerator and denominator together
	rounding = 0x1p-50 // relative error of one floating-point operation, with room to spare
)

// number is a complex number, known exactly or to within an error.
type number struct {
	exact   *big.Rat // nil unless it is rational and small enough
	approx  complex128
	err     float64
	strayed bool // a root or logarithm of a negative number went into it
}

var undefined = number{approx: cmplx.NaN()}

func exactly(r *big.Rat) number {
	f, _ := r.Float64()
	n := inexactly(complex(f, 0))
	if bits(r) <= maxBits {
		n.exact = r
	} else if f == 0 {
		return undefined
	}
	return n
}

func inexactly(z complex128) number { return number{approx: z, err: rounding * cmplx.Abs(z)} }
func integer(n int64) number        { return exactly(big.NewRat(n, 1)) }
func bits(r *big.Rat) int           { return r.Num().BitLen() + r.Denom().BitLen() }

// small returns n if it is a whole number no larger in size than maxBits.
func (n number) small() (int64, bool) {
	if n.exact == nil || !n.exact.IsInt() || math.Abs(real(n.approx)) > maxBits {
		return 0, false
	}
	return n.exact.Num().Int64(), true
}

// known reports whether n is precise enough to tell from other numbers.
func (n number) known() bool {
	return n.exact != nil || !cmplx.IsInf(n.approx) && n.err <= 1e-8*max(1, cmplx.Abs(n.approx))
}

func (n number) negative() bool { return real(n.approx) < 0 && imag(n.approx) == 0 }

// same reports whether a and b are equal as far as their errors allow one to say.
func same(a, b number) bool {
	if a.exact != nil && b.exact != nil {
		return a.exact.Cmp(b.exact) == 0
	}
	return a.known() && b.known() && !cmplx.IsInf(a.approx) && !cmplx.IsInf(b.approx) && cmplx.Abs(a.approx-b.approx) <= 4*(a.err+b.err)
}

// estimate applies f in floating point. The result's error is how far it moves when
// each argument moves by its own.
func estimate(f func(x, y complex128) complex128, a, b number) number {
	z := f(a.approx, b.approx)
	n := inexactly(complex(real(z), imag(z)+0)) // −0 would put it on the far side of a branch cut
	n.err += cmplx.Abs(f(a.approx+complex(a.err, 0), b.approx)-z) + cmplx.Abs(f(a.approx, b.approx+complex(b.err, 0))-z)
	n.strayed = a.strayed || b.strayed
	return n
}

func estimate1(f func(complex128) complex128, a number) number {
	return estimate(func(x, _ complex128) complex128 { return f(x) }, a, number{})
}

func add(a, b number) number {
	if a.exact != nil && b.exact != nil {
		return exactly(new(big.Rat).Add(a.exact, b.exact))
	}
	n := estimate(func(x, y complex128) complex128 { return x + y }, a, b)
	n.err = max(n.err, a.err+b.err)
	return n
}

func multiply(a, b number) number {
	if a.exact != nil && b.exact != nil {
		return exactly(new(big.Rat).Mul(a.exact, b.exact))
	}
	return estimate(func(x, y complex128) complex128 { return x * y }, a, b)
}

func negate(a number) number {
	if a.exact != nil {
		a.exact = new(big.Rat).Neg(a.exact)
	}
	a.approx = complex(-real(a.approx), 0-imag(a.approx))
	return a
}

func subtract(a, b number) number { return add(a, negate(b)) }

func divide(a, b number) number {
	if a.exact != nil && b.exact != nil && b.exact.Sign() != 0 {
		return exactly(new(big.Rat).Quo(a.exact, b.exact))
	}
	return estimate(func(x, y complex128) complex128 { return x / y }, a, b)
}

func power(a, b number) number {
	if n, ok := b.small(); ok && a.exact != nil && a.exact.Sign() != 0 && int64(bits(a.exact)-2)*max(n, -n) <= maxBits {
		exponent := big.NewInt(max(n, -n))
		top, bottom := new(big.Int).Exp(a.exact.Num(), exponent, nil), new(big.Int).Exp(a.exact.Denom(), exponent, nil)
		if n < 0 {
			top, bottom = bottom, top
		}
		return exactly(new(big.Rat).SetFrac(top, bottom))
	}
	// An odd root of a negative number is the real one.
	if a.negative() && b.exact != nil && b.exact.Denom().Bit(0) == 1 {
		if n := power(negate(a), b); b.exact.Num().Bit(0) == 0 {
			return n
		} else {
			return negate(n)
		}
	}
	if !a.known() || !b.known() || cmplx.IsInf(a.approx) || cmplx.IsInf(b.approx) {
		return undefined
	}
	n := estimate(cmplx.Pow, a, b)
	if n.approx == 0 && a.approx != 0 { // underflow
		return undefined
	}
	n.strayed = n.strayed || a.negative()
	return n
}

func root(a, degree number) number { return power(a, divide(integer(1), degree)) }

func factorial(a number) number {
	if n, ok := a.small(); ok && n >= 0 && n <= 900 { // 900! is just within maxBits
		return exactly(new(big.Rat).SetInt(new(big.Int).MulRange(1, n)))
	}
	if imag(a.approx) != 0 {
		return undefined
	}
	return estimate1(func(x complex128) complex128 { return complex(math.Gamma(real(x)+1), 0) }, a)
}

func binomial(a, b number) number {
	n, nOK := a.small()
	if k, kOK := b.small(); nOK && kOK && 0 <= k && k <= n && n <= maxBits/2 {
		k = min(k, n-k) // big.Int's own Binomial is many times slower
		top := new(big.Int).MulRange(n-k+1, n)
		return exactly(new(big.Rat).SetInt(top.Quo(top, new(big.Int).MulRange(1, k))))
	}
	return divide(factorial(a), multiply(factorial(b), factorial(subtract(a, b))))
}

func absolute(a number) number {
	if a.exact != nil {
		return exactly(new(big.Rat).Abs(a.exact))
	}
	return estimate1(func(x complex128) complex128 { return complex(cmplx.Abs(x), 0) }, a)
}

func floor(a number) number {
	if a.exact != nil {
		return exactly(new(big.Rat).SetInt(new(big.Int).Div(a.exact.Num(), a.exact.Denom())))
	}
	if nearest := inexactly(complex(math.Round(real(a.approx)), 0)); same(a, nearest) {
		return nearest
	}
	return estimate1(func(x complex128) complex128 { return complex(math.Floor(real(x)), imag(x)) }, a)
}

func ceiling(a number) number { return negate(floor(negate(a))) }

func logarithm(a number) number {
	n := estimate1(cmplx.Log, a)
	n.strayed = n.strayed || a.negative()
	return n
}

func analytic(f func(complex128) complex128) func(number) number {
	return func(a number) number { return estimate1(f, a) }
}

func reciprocal(f func(complex128) complex128) func(number) number {
	return analytic(func(x complex128) complex128 { return 1 / f(x) })
}

var functions = map[string]func(number) number{
	`\sin`: analytic(cmplx.Sin), `\cos`: analytic(cmplx.Cos), `\tan`: analytic(cmplx.Tan),
	`\csc`: reciprocal(cmplx.Sin), `\sec`: reciprocal(cmplx.Cos), `\cot`: analytic(cmplx.Cot),
	`\arcsin`: analytic(cmplx.Asin), `\arccos`: analytic(cmplx.Acos), `\arctan`: analytic(cmplx.Atan),
	`\sinh`: analytic(cmplx.Sinh), `\cosh`: analytic(cmplx.Cosh), `\tanh`: analytic(cmplx.Tanh),
	`\exp`: analytic(cmplx.Exp), `\ln`: logarithm, `\log`: logarithm, `\abs`: absolute,
}
