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
];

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
  bars: (colour) => ({ type: "bar", borderWidth: 0, backgroundColor: translucent(colour, 0.85) }),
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

function shortened(text) {
  return text.length > 14 ? `${text.slice(0, 13)}…` : text;
}

// `levels` name the values 0, 1, ... of an axis that has no numbers.
function scaleOf({ title, format, levels, ticks, width, ...options }) {
  const font = { size: 11 };
  const [zero, other] = [themed("faint"), themed("line")];
  const gridColour = ({ tick }) => (tick?.value === 0 ? zero : other);
  const scale = {
    type: "linear",
    grid: { color: gridColour, drawBorder: false, tickLength: 4 },
    title: { display: Boolean(title), text: title, color: themed("muted"), font, padding: 2 },
    ticks: { color: themed("muted"), font, maxTicksLimit: 8, maxRotation: 0, includeBounds: false },
    ...options,
  };
  if (format) scale.ticks.callback = (value) => format(value);
  if (width) scale.afterFit = (axis) => (axis.width = width);
  if (levels) {
    Object.assign(scale, { min: -0.5, max: levels.length - 0.5, offset: false });
    Object.assign(scale.grid, { display: false, offset: false });
    scale.afterBuildTicks = (axis) => (axis.ticks = levels.map((_, value) => ({ value })));
    scale.ticks.callback = (value) => shortened(levels[value]);
    scale.ticks.maxTicksLimit = levels.length + 1;
  }
  Object.assign(scale.ticks, ticks);
  return scale;
}

function tooltipOf(x, y) {
  const textOf = (axis, value) =>
    axis.levels?.[Math.round(value)] ?? (axis.format ?? asNumber)(value);
  return {
    filter: (item) => item.dataset.pointHitRadius > 0 && item.parsed.y != null,
    callbacks: {
      title: (items) => items.slice(0, 1).map((item) => textOf(x, item.parsed.x)),
      label: (item) => [item.dataset.label, textOf(y, item.parsed.y)].filter(Boolean).join(": "),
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
      scales: { x: scaleOf(x), y: scaleOf(y) },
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
