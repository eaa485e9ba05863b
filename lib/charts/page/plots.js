// The one chart builder, on Chart.js.

const PALETTE = [
  "#3b7ce8",
  "#f08c1e",
  "#1fa971",
  "#e0484f",
  "#9467e0",
  "#17aec4",
  "#d963b0",
  "#9a9a2a",
  "#8c5a3c",
  "#5d6978",
];

// Colours go by the order of names, so that each keeps its own whichever model is on show.
function colourAmong(names, name) {
  return PALETTE[names.toSorted(compareNames).indexOf(name) % PALETTE.length];
}

function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
}

function translucent(colour, alpha) {
  return Chart.helpers.color(colour).alpha(alpha).rgbString();
}

// Each shape of series, as options of a dataset.
const SHAPES = {
  line: () => ({}),
  area: (colour) => ({ fill: "origin", backgroundColor: translucent(colour, 0.13) }),
  guide: () => ({ borderWidth: 1, borderDash: [4, 4], pointRadius: 0, pointHitRadius: 0 }),
  marks: () => ({ pointRadius: 2.5, borderWidth: 1.25, clip: 4 }),
  uprights: (colour) => ({ ...SHAPES.guide(colour), yAxisID: "uprights" }),
  dots: (colour) => ({
    showLine: false,
    pointRadius: 2.2,
    borderWidth: 0,
    backgroundColor: translucent(colour, 0.6),
  }),
  centres: () => ({ showLine: false, pointRadius: 6, borderColor: themed("ink"), order: -1 }),
};

// A value between two gaps has no line, so it gets a dot.
function radiusOf({ dataIndex, dataset }) {
  const isKnown = (point) => point?.y != null;
  return isKnown(dataset.data[dataIndex - 1]) || isKnown(dataset.data[dataIndex + 1]) ? 0 : 2.5;
}

function datasetOf({ label, colour, shape = "line", points, options }) {
  return {
    label,
    data: points,
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: 1.75,
    borderJoinStyle: "round",
    pointRadius: radiusOf,
    pointHitRadius: 6,
    ...SHAPES[shape](colour),
    ...options,
  };
}

const UPRIGHTS_SCALE = { type: "linear", axis: "y", display: false, min: 0, max: 1 };

// Dashed lines across a chart's whole height.
function uprightsAt(xs, label, colour) {
  const points = xs.flatMap((x) => [0, 1, null].map((y) => ({ x, y })));
  return { label, colour, shape: "uprights", points };
}

// For an axis whose values are powers of ten.
function logarithmicTicks({ min, max }) {
  const factors = max - min > 2.5 ? [1] : [1, 3];
  const ticks = [];
  for (let power = Math.floor(min); power <= max; ++power) {
    ticks.push(...factors.map((factor) => ({ value: power + Math.log10(factor) })));
  }
  return ticks.filter(({ value }) => value >= min && value <= max);
}

function tickText(value, index, ticks) {
  const size = Math.max(...ticks.map((tick) => Math.abs(tick.value)));
  return asTick(value, ticks.length > 1 ? ticks[1].value - ticks[0].value : size || 1, size);
}

// `width` is the least, so that charts above one another line up.
function scaleOf({ title, format, isLogarithmic, ticks, width, ...options }) {
  const [font, color] = [{ size: 11 }, themed("muted")];
  const [zero, other] = [themed("faint"), themed("line")];
  const gridColour = ({ tick }) => (tick?.value === 0 && !isLogarithmic ? zero : other);
  const scale = {
    type: "linear",
    grid: { color: gridColour, drawBorder: false, tickLength: 4 },
    title: { display: Boolean(title), text: title, color, font, padding: 2 },
    ticks: { color, font, maxTicksLimit: 8, maxRotation: 0, includeBounds: false },
    ...options,
  };
  scale.ticks.autoSkipPadding = 14;
  scale.ticks.callback = format ? (value) => format(value) : tickText;
  if (width) scale.afterFit = (axis) => (axis.width = Math.max(axis.width, width));
  if (isLogarithmic) {
    scale.afterBuildTicks = (axis) => (axis.ticks = logarithmicTicks(axis));
    scale.ticks.callback = (power) => asTick(10 ** power, 10 ** power, 10 ** power);
  }
  Object.assign(scale.ticks, ticks);
  return scale;
}

// A point may have a `remark`.
function tooltipOf(x, y) {
  const textOf = (axis, value) =>
    axis.format?.(value) ?? asNumber(axis.isLogarithmic ? 10 ** value : value, 5);
  return {
    filter: (item) => item.dataset.pointHitRadius > 0 && item.parsed.y != null,
    callbacks: {
      title: (items) => items.slice(0, 1).map((item) => textOf(x, item.parsed.x)),
      label: (item) => [item.dataset.label, textOf(y, item.parsed.y)].filter(Boolean).join(": "),
      afterLabel: (item) => item.raw.remark,
    },
  };
}

// A figure, which shows a chart or says why there is none.
class Plot {
  constructor(figure, description) {
    this.figure = figure;
    this.description = description;
  }

  draw({ series, x, y }) {
    const data = { datasets: series.map(datasetOf) };
    const options = {
      animation: false,
      maintainAspectRatio: false,
      locale: "en",
      interaction: { mode: "nearest", intersect: false },
      plugins: { legend: { display: false }, tooltip: tooltipOf(x, y) },
      scales: { x: scaleOf(x), y: scaleOf(y), uprights: UPRIGHTS_SCALE },
    };
    if (this.chart) return Object.assign(this.chart, { data, options }).update();

    const canvas = element("canvas", { role: "img", ariaLabel: this.description });
    this.figure.replaceChildren(canvas);
    Chart.defaults.font.family = "system-ui, sans-serif";
    this.chart = new Chart(canvas, { type: "line", data, options });
  }

  leaveEmpty(reason) {
    this.chart?.destroy();
    this.chart = null;
    fill(this.figure, absence(reason));
  }
}
