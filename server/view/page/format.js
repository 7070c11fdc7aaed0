// Numbers and names as people read them.

const formatter = (options) => {
  const intl = new Intl.NumberFormat("en", { signDisplay: "negative", ...options });
  return (x) => (x == null ? "–" : intl.format(x).replace("-", "−"));
};
const digits = (n) => ({ minimumFractionDigits: n, maximumFractionDigits: n });
const outOf100 = (format) => (x) => format(x == null ? x : 100 * x);

export const whole = formatter(digits(0));
export const tenths = formatter(digits(1));
export const hundredths = formatter(digits(2));
export const thousandths = formatter(digits(3));
export const signed = formatter({ ...digits(2), signDisplay: "exceptZero" });
export const percent = formatter({ style: "percent" });
export const dollars = formatter({ style: "currency", currency: "USD", maximumSignificantDigits: 3 });
export const points = outOf100(tenths);
export const signedPoints = outOf100(formatter({ ...digits(1), signDisplay: "exceptZero" }));

const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
const scientific = formatter({ notation: "scientific", maximumSignificantDigits: 2 });
export const short = (x) => (x && Math.abs(x) < 0.001 ? scientific(x).toLowerCase() : compact(x));

export const count = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
export const words = (name) => name.replaceAll("_", " ");
export const arrows = (text) => text.replaceAll(" -> ", " → ");
export const clip = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);

export function duration(seconds) {
  if (seconds < 90) return `${whole(seconds)} s`;
  return seconds < 5400 ? `${whole(seconds / 60)} min` : `${tenths(seconds / 3600)} h`;
}

export const cost = (c) =>
  [count(c.tokens, "token"), count(c.calls, "call"), c.programs && count(c.programs, "program run"), c.truncated && `${c.truncated} cut off`, c.dollars && dollars(c.dollars)]
    .filter(Boolean)
    .join(" · ");
