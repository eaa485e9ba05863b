// Each feature's distributions in two classes and their log-odds, the most telling feature first.

const featuresCard = new Card("features");
const featureViews = [];

const FEATURES_ON_PAGE = 12;

// Of a histogram's bins: one below the first is empty, and one below the second in both classes has
// too few events for log-odds.
const EMPTY_SHARE = 0.003;
const SPARSE_SHARE = 0.01;

// Of each class of the pair: its name as `label`, its colour, and its rows of the document. Nothing
// if the document lacks one.
function sidesOf(drawn, pair) {
  const sides = pair.map((label) => ({
    label,
    colour: classColour(drawn.classes, pair, label),
    rows: drawn.of_classes[drawn.classes.indexOf(label)],
  }));
  return sides.length > 0 && sides.every(({ rows }) => rows) ? sides : undefined;
}

function differences(first, second) {
  return first.map((value, i) => (value == null || second[i] == null ? null : value - second[i]));
}

// The total variation distance: 0 for the same distribution, and 1 for two that do not overlap.
function separationOf(feature, [first, second]) {
  const sum = (values) => values.reduce((total, value) => total + value, 0);
  const isDensity = feature.axis && feature.is_fitted;
  const [a, b] = [first, second].map((row) => row.map((p) => p / (isDensity ? sum(row) : 1)));
  return sum(differences(a, b).map(Math.abs)) / 2 || 0;
}

// A feature with its rows. `odds` are the first class's against the second, or the prediction.
function comparedFeature(feature, index, sides) {
  const densities = sides.map(({ rows }) => rows.densities[index]);
  const scores = sides.map(({ rows }) => rows.scores[index]);
  const odds = sides.length === 2 ? differences(...scores) : scores[0];
  const hasDensities = sides.length === 2 && densities[0].length > 0;
  if (hasDensities && feature.axis && !feature.is_fitted) {
    for (const i of odds.keys()) {
      if (densities.every((row) => row[i] < SPARSE_SHARE)) odds[i] = null;
    }
  }
  const known = odds.filter((value) => value != null);
  return {
    ...feature,
    densities: hasDensities ? densities : [],
    odds,
    separation: hasDensities ? separationOf(feature, densities) : 0,
    reach: known.length > 0 ? Math.max(...known) - Math.min(...known) : 0,
  };
}

function featureNote({ type, is_fitted: isFitted, levels, all_levels: all, ...feature }) {
  const parts = [isFitted || levels ? type : "histogram"];
  if (levels?.length < all) parts.push(`${levels.length} of ${asWhole(all)} levels`);
  if (feature.densities.length > 0 && !(levels?.length < all)) {
    parts.push(`${asWholePercent(1 - feature.separation)} overlap`);
  }
  return parts.join(" · ");
}

function levelsTable({ levels, densities, odds }, sides) {
  const most = Math.max(...densities.flat());
  const barsOf = (level) => {
    const bars = densities.map((row, k) => bar(row[level] / most, sides[k].colour));
    const title = densities.map((row, k) => `${sides[k].label}: ${asPercent(row[level])}`);
    return element("div", { title: title.join("\n") }, ...bars);
  };
  const isRegression = sides.length === 1;
  const order = [...levels.keys()].sort((a, b) => odds[b] - odds[a]);
  const rows = order.map((level) => [
    nameElement(levels[level]),
    barsOf(level),
    (isRegression ? asNumber : asSigned)(odds[level]),
  ]);
  const shares = densities.length > 0 ? "Share" : "";
  return listTable(["Level", shares, isRegression ? "Prediction" : "Log-odds"], rows);
}

// Far tails would flatten the part where the classes compete.
function oddsRange(odds) {
  const known = odds.filter((value) => value != null);
  return {
    min: Math.min(Math.max(Math.floor(Math.min(...known)), -12), -1),
    max: Math.max(Math.min(Math.ceil(Math.max(...known)), 12), 1),
  };
}

// The first and the last of a feature's values at which either class has some weight.
function occupiedRange({ axis, densities, is_fitted: isFitted }) {
  const isOccupied = (row, i) => row[i] > (isFitted ? Math.max(...row) / 1000 : EMPTY_SHARE);
  const all = [...Array(axis.size).keys()];
  const occupied = all.filter((i) => densities.some((row) => isOccupied(row, i)));
  if (occupied.length === 0) return [0, axis.size - 1];
  return [Math.max(occupied[0] - 1, 0), Math.min(occupied.at(-1) + 1, axis.size - 1)];
}

// A table of levels; or the densities above the log-odds, on one axis.
class FeatureView {
  constructor() {
    this.heading = element("h3");
    this.note = element("p", { className: "note" });
    this.table = element("div");
    this.densities = new Plot(element("figure"), "Class densities");
    this.odds = new Plot(element("figure"), "Log-odds");
    const figures = [this.densities.figure, this.odds.figure];
    this.article = element("article", {}, this.heading, this.note, this.table, ...figures);
  }

  draw(feature, sides) {
    fill(this.heading, nameElement(feature.name));
    this.note.textContent = featureNote(feature);
    fill(this.table, ...(feature.levels ? [levelsTable(feature, sides)] : []));

    const hasCurves = feature.axis?.size > 0;
    this.densities.figure.hidden = !hasCurves || feature.densities.length === 0;
    this.odds.figure.hidden = Boolean(feature.levels);
    if (this.densities.figure.hidden) this.densities.leaveEmpty("");
    if (hasCurves) this.drawCurves(feature, sides);
    else this.odds.leaveEmpty("It has not had two different values.");
  }

  drawCurves(feature, sides) {
    const { axis, densities, odds, is_fitted: isFitted } = feature;
    const [first, last] = occupiedRange(feature);
    const pointsOf = (row) => row.map((y, i) => ({ x: axis.first + i * axis.step, y }));
    const x = {
      min: axis.first + first * axis.step,
      max: axis.first + last * axis.step,
      isLogarithmic: axis.is_logarithmic,
      ticks: { precision: axis.is_whole ? 0 : undefined, maxTicksLimit: 7 },
    };
    const y = { width: 56, ticks: { maxTicksLimit: 6, autoSkipPadding: 2 } };
    const hasMarks = axis.is_whole && axis.step === 1 && last - first < 24;

    if (densities.length > 0) {
      const options = { stepped: !isFitted && !hasMarks && "middle" };
      const series = sides.map(({ label, colour }, k) => {
        const points = pointsOf(densities[k]);
        return { label, colour, shape: hasMarks ? "marks" : "area", points, options };
      });
      const title = !isFitted ? "Share" : axis.is_whole ? "Probability" : "Density";
      const format = isFitted ? undefined : asShare;
      this.densities.draw({ series, x, y: { ...y, min: 0, title, format } });
    }

    const shape = hasMarks ? "marks" : "line";
    const range = oddsRange(odds.slice(first, last + 1));
    const scale = sides.length === 1 ? { title: "Prediction" } : { ...range, title: "Log-odds" };
    const series = [{ colour: sides[0].colour, shape, points: pointsOf(odds) }];
    this.odds.draw({ series, x, y: { ...y, ...scale } });
  }

  remove() {
    this.densities.leaveEmpty("");
    this.odds.leaveEmpty("");
    this.article.remove();
  }
}

function featuresNote(drawn, pair, kind) {
  const what = pair.length === 1 ? "The prediction" : `The log-odds of “${pair[0]}”`;
  const others = kind === "glm" ? "with the others at their means" : "from that feature alone";
  const parts = ["The most telling first", `${what}, ${others}`];
  if (drawn.features.length < drawn.all_features) {
    parts.push(`Among the first ${drawn.features.length} of ${asWhole(drawn.all_features)}`);
  }
  return [...parts, `As of ${counted(drawn.learned, "event")}`].join(". ");
}

function offerPages(count, page) {
  const choices = [];
  for (let first = 0; first < count; first += FEATURES_ON_PAGE) {
    const last = Math.min(first + FEATURES_ON_PAGE, count);
    choices.push([choices.length, `${first + 1} to ${last} of ${count}`]);
  }
  offer(byId("pages"), choices, page);
  byId("pages").hidden = choices.length < 2;
}

function drawFeatures(drawn, pair, askedPage, kind) {
  const sides = sidesOf(drawn, pair);
  featuresCard.section.hidden = drawn.features.length === 0 && drawn.terms.length > 0;
  const features = sides ? drawn.features.map((each, i) => comparedFeature(each, i, sides)) : [];
  features.sort((a, b) => b.separation - a.separation || b.reach - a.reach);

  const page = askedPage * FEATURES_ON_PAGE < features.length ? askedPage : 0;
  offerPages(features.length, page);
  const shown = features.slice(page * FEATURES_ON_PAGE, (page + 1) * FEATURES_ON_PAGE);
  for (const view of featureViews.splice(shown.length)) view.remove();
  if (shown.length === 0) {
    return featuresCard.leaveEmpty(drawn.absence || "This model has no numbers or categories.");
  }

  featuresCard.describe(featuresNote(drawn, pair, kind), sides.length === 2 ? sides : []);
  if (featureViews.length === 0) featuresCard.content.replaceChildren();
  shown.forEach((feature, index) => {
    if (index === featureViews.length) {
      featureViews.push(new FeatureView());
      featuresCard.content.append(featureViews[index].article);
    }
    featureViews[index].draw(feature, sides);
  });
}
