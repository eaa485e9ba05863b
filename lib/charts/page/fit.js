// What a model has learned: its events along Fisher's directions, and each feature's curves.

const scatterCard = new Card("scatter");
const featuresCard = new Card("features");
const featureViews = [];

// Colours go by the order of names, so that a class has the same one in each model.
function classKeys(classes) {
  const sorted = [...classes].sort(compareNames);
  return classes.map((label) => ({ label, colour: PALETTE[sorted.indexOf(label)] }));
}

// With one direction, each class has a lane, over which the golden ratio spreads its points.
function drawScatter(scatter) {
  if (scatter.absence) return scatterCard.leaveEmpty(scatter.absence);

  const keys = classKeys(scatter.classes);
  if (scatter.point_classes.includes(-1)) keys.push({ label: "Others", colour: themed("faint") });
  const hasLanes = (scatter.points[0] ?? scatter.centres[0]).length === 1;
  const pointOf = ([x, y], lane, offset) => ({ x, y: hasLanes ? lane + offset : y });

  const series = keys.map((key) => ({ ...key, shape: "dots", points: [] }));
  scatter.points.forEach((point, row) => {
    const place = scatter.point_classes[row] < 0 ? keys.length - 1 : scatter.point_classes[row];
    series[place].points.push(pointOf(point, place, 0.7 * (((row * 0.618034) % 1) - 0.5)));
  });
  scatter.centres.forEach((centre, place) => {
    series.push({
      colour: keys[place].colour,
      shape: "centres",
      points: [pointOf(centre, place, 0)],
    });
  });

  const axisOf = (index) => {
    const share = scatter.shares[index];
    const part = share == null ? "" : `, ${asPercent(share)} of the separation`;
    const values = [...scatter.points, ...scatter.centres].map((point) => point[index]);
    const [min, max] = [Math.floor(Math.min(...values)), Math.ceil(Math.max(...values))];
    return { title: `LD${index + 1}${part}`, min, max };
  };
  const y = hasLanes ? { levels: keys.map((key) => key.label), reverse: true } : axisOf(1);
  scatterCard.draw(scatterNote(scatter), { series, x: axisOf(0), y });
}

function scatterNote({ points, centres, is_own: isOwn }) {
  if (points.length === 0) return "Class means. No events have been sampled since the start";
  const events = counted(points.length, "sampled event");
  if (!isOwn) return `${events}, along an LDA of as many others`;
  return centres.length > 0 ? `${events}, and the class means` : events;
}

// The densities above the log-odds, on one axis.
class FeatureView {
  constructor() {
    this.heading = element("h3");
    this.note = element("p", { className: "note" });
    this.densities = new Plot(element("figure"), "Class densities");
    this.odds = new Plot(element("figure"), "Log-odds");
    const figures = [this.densities.figure, this.odds.figure];
    this.article = element("article", {}, this.heading, this.note, ...figures);
  }

  draw(feature, keys, isRegression) {
    fill(this.heading, nameElement(feature.name));
    const isHistogram = !feature.is_fitted && feature.densities.length > 0;
    this.note.textContent = isHistogram ? "histograms of sampled events" : feature.type;
    this.densities.figure.hidden = feature.densities.length === 0;
    if (feature.log_odds.length === 0) {
      this.densities.figure.hidden = true;
      return this.odds.leaveEmpty("Too few different values to draw.");
    }

    const hasLevels = feature.levels.length > 0;
    const xs = hasLevels ? [...feature.levels.keys()] : feature.values;
    const seriesOf = (rows, shape, options) =>
      rows.map((row, place) => {
        const points = row.map((y, index) => ({ x: xs[index], y }));
        return { ...keys[place], shape, points, options };
      });
    const ticks = { precision: feature.is_whole ? 0 : undefined, autoSkipPadding: 12 };
    const x = hasLevels ? { levels: feature.levels } : { min: xs[0], max: xs.at(-1), ticks };
    const y = { width: 56, format: asNumber, ticks: { maxTicksLimit: 6 } };

    const isDiscrete = hasLevels || feature.is_whole;
    const line = isDiscrete && xs.length <= 24 ? "marks" : "line";
    const area = line === "line" && keys.length <= 4 ? "area" : line;
    const stepped = isHistogram && line === "line" && "middle";
    const series = seriesOf(feature.densities, hasLevels ? "bars" : area, { stepped });
    const title = isDiscrete ? "Probability" : "Density";
    if (series.length > 0) this.densities.draw({ series, x, y: { ...y, min: 0, title } });
    else this.densities.leaveEmpty("");

    // Of two classes, one's log-odds are the other's upside down.
    const odds = seriesOf(
      feature.log_odds,
      line,
      hasLevels ? { showLine: false, pointRadius: 4 } : {},
    );
    this.odds.draw({
      series: keys.length === 2 ? odds.slice(1) : odds,
      x,
      y: isRegression
        ? { ...y, title: "Prediction" }
        : { ...y, ...oddsRange(odds), title: "Log-odds" },
    });
  }
}

// Far tails would flatten the part where classes compete.
function oddsRange(series) {
  const values = series.flatMap(({ points }) => points.map((point) => point.y));
  const [lowest, highest] = [Math.min(...values), Math.max(...values)];
  return {
    min: Math.min(Math.max(Math.floor(lowest), -12), -1),
    max: Math.max(Math.min(Math.ceil(highest), 12), 1),
  };
}

function featuresNote(page, isRegression, kind) {
  const what = isRegression ? "The prediction" : "Each class's distribution, and its log-odds";
  const others = kind === "glm" ? "at their means" : "missing";
  const parts = [`${what} with the other features ${others}`];
  if (page.classes.length < page.all_classes) {
    parts.push(`The ${page.classes.length} largest of ${asWhole(page.all_classes)} classes`);
  }
  if (page.drawn_features < page.all_features) {
    parts.push(
      `The first ${asWhole(page.drawn_features)} of ${asWhole(page.all_features)} features`,
    );
  }
  return [...parts, `As of ${counted(page.learned, "event")}`].join(". ");
}

function drawFeatures(page, isRegression, kind) {
  const choices = page.pages.map(([first, last], index) => [index, `${first} … ${last}`]);
  offer(byId("pages"), choices, page.page);
  byId("pages").hidden = choices.length < 2;

  for (const view of featureViews.splice(page.features.length)) {
    view.densities.leaveEmpty("");
    view.odds.leaveEmpty("");
    view.article.remove();
  }
  if (page.features.length === 0) {
    return featuresCard.leaveEmpty(page.absence || "This model has no features to draw.");
  }

  const keys = classKeys(isRegression ? ["Prediction"] : page.classes);
  featuresCard.describe(featuresNote(page, isRegression, kind), isRegression ? [] : keys);
  if (featureViews.length === 0) featuresCard.content.replaceChildren();
  page.features.forEach((feature, index) => {
    if (index === featureViews.length) {
      featureViews.push(new FeatureView());
      featuresCard.content.append(featureViews[index].article);
    }
    featureViews[index].draw(feature, keys, isRegression);
  });
}
