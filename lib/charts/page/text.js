// Figures as people read them. One that is not known is a dash.

function formatter(options) {
  const format = new Intl.NumberFormat("en", options);
  return (value) => (value == null ? "–" : format.format(value || 0)); // Never -0.
}

const asWhole = formatter({ maximumFractionDigits: 0 });
const asCompact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
const asPercent = formatter({ style: "percent", minimumFractionDigits: 1 });
const asWholePercent = formatter({ style: "percent" });
const asScore = formatter({ minimumSignificantDigits: 3, maximumSignificantDigits: 3 });
const asDigits = formatter({ maximumSignificantDigits: 3 });

function asCount(value) {
  return value < 100000 ? asWhole(value) : asCompact(value);
}

function asNumber(value) {
  const size = Math.abs(value);
  return size >= 1e9 || (size > 0 && size < 1e-4) ? value.toExponential(2) : asDigits(value);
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
