// Figures as people read them. One that is not known is a dash.

function formatter(options) {
  const format = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? "–" : format.format(value || 0)); // Never -0.
}

const asWhole = formatter({ maximumFractionDigits: 0 });
const asCompact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
const asPercent = formatter({ style: "percent", minimumFractionDigits: 1 });
const asWholePercent = formatter({ style: "percent" });
const asShare = formatter({ style: "percent", maximumFractionDigits: 2 });
const asScore = formatter({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const asDigits = formatter({ maximumSignificantDigits: 3 });

function asCount(value) {
  return value < 100000 ? asWhole(value) : asCompact(value);
}

function asNumber(value, digits = 3) {
  if (value == null) return "–";
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-3)) {
    return value.toExponential(digits - 1).replace(/\.?0*e\+?/, "e");
  }
  return (value || 0).toLocaleString("en", { maximumSignificantDigits: digits });
}

// The significant digits that show a step between values of this size.
function digitsFor(size, step) {
  const magnitude = (value) => Math.floor(Math.log10(Math.abs(value)) + 1e-9);
  return Math.min(Math.max(magnitude(size) - magnitude(step) + 1 || 1, 1), 17);
}

// Both with enough digits to tell them apart.
function asChange(before, after) {
  const size = Math.max(Math.abs(before), Math.abs(after));
  const digits = Math.max(digitsFor(size, after - before) + 1, 3);
  return `from ${asNumber(before, digits)} to ${asNumber(after, digits)}`;
}

// As short as ticks allow that are `step` apart, and reach to `size`. All are written alike.
function asTick(value, step, size) {
  if (Math.abs(value) < step / 1e6) return "0";
  const digits = Math.min(digitsFor(size, step) + 1, 15);
  if (size < 1e4 || size >= 1e15 || digits > 5) return asNumber(value, digits);
  return value.toLocaleString("en", { notation: "compact", maximumSignificantDigits: digits });
}

function asSigned(value) {
  return value == null ? "–" : `${value < 0 ? "−" : "+"}${Math.abs(value).toFixed(2)}`;
}

// `units` are names and their sizes, the smallest first.
function inUnits(value, units) {
  const [name, size] = units.findLast((unit) => Math.abs(value) >= unit[1]) ?? units[0];
  return `${asDigits(value / size)} ${name}`;
}

function asDuration(seconds) {
  const units = { µs: 1e-6, ms: 1e-3, s: 1, min: 60, h: 3600, days: 86400 };
  return seconds === 0 ? "0" : inUnits(seconds, Object.entries(units));
}

function asBytes(bytes) {
  return inUnits(bytes, Object.entries({ B: 1, KiB: 2 ** 10, MiB: 2 ** 20, GiB: 2 ** 30 }));
}

// With its date, unless that is today.
function asTime(unixSeconds) {
  const date = new Date(1000 * unixSeconds);
  const isToday = date.toDateString() === new Date().toDateString();
  return isToday ? date.toLocaleTimeString("en-GB") : date.toLocaleString("sv");
}

const compareNames = new Intl.Collator("en", { numeric: true }).compare;

function counted(count, one, many = `${one}s`) {
  return `${asWhole(count)} ${Number(count) === 1 ? one : many}`;
}
