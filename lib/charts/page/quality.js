// How good a model's posteriors were: over time, by confidence, and by class.

const lossCard = new Card("loss");
const accuracyCard = new Card("accuracy");
const reliabilityCard = new Card("reliability");
const confusionCard = new Card("confusion");

const NO_LABELS = "No labelled events have been scored yet.";

// A shadow starts later than the model that it follows, so histories are lined up at their ends.
// Neighbouring points are averaged, down to `most`.
function historyOf(standing, key, end, most) {
  const shift = end - standing.overall.events;
  const known = standing.history.filter(({ events, [key]: y }) => y != null && events > -shift);
  const size = Math.ceil(known.length / most);
  const points = [];
  for (let first = 0; first < known.length; first += size) {
    const group = known.slice(first, first + size);
    const sum = group.reduce((total, point) => total + point[key], 0);
    points.push({ x: Number(group.at(-1).events) + shift, y: sum / group.length });
  }
  return points;
}

function drawHistory(card, model, key, note, y, guides = []) {
  const events = Number(model.overall.events);
  const most = model.peers.length > 2 ? 25 : 60;
  const series = [model, ...model.peers].map((standing, place) => ({
    label: model.peers.length > 0 ? standing.model : undefined,
    colour: PALETTE[place % PALETTE.length],
    points: historyOf(standing, key, events, most),
    options: { borderWidth: place === 0 ? 2 : 1.25 },
  }));
  if (series[0].points.length === 0) {
    return card.leaveEmpty(events === 0 ? NO_LABELS : "The curve starts after 50 labels.");
  }

  const x = { format: asCompact, min: 0, max: events, title: "Labelled events" };
  card.draw(note, { series: [...series, ...guides], x, y });
}

function drawHistories(model) {
  const loss = model.is_regression ? "Mean absolute error" : "Log loss in nats";
  drawHistory(lossCard, model, "loss", `${loss}, before learning`, { format: asNumber, min: 0 });
  if (model.is_regression) return;

  const { events, majority_accuracy: y } = model.overall;
  const points = [0, Number(events)].map((x) => ({ x, y }));
  const majority = {
    label: "Most frequent label",
    colour: themed("faint"),
    shape: "guide",
    points,
  };
  const axis = { format: asWholePercent };
  drawHistory(accuracyCard, model, "accuracy", "Share of right decisions", axis, [majority]);
}

// A point's area follows its share of the events.
function reliabilityOf(label, colour, metrics) {
  const bins = metrics.reliability.filter((bin) => bin.confidence != null);
  const most = Math.max(...bins.map((bin) => bin.weight));
  const pointRadius = bins.map((bin) => 1.5 + 5 * Math.sqrt(bin.weight / most));
  const points = bins.map((bin) => ({ x: bin.confidence, y: bin.accuracy }));
  return { label, colour, points, options: { pointRadius, borderWidth: 1.5, clip: false } };
}

function drawReliability(model) {
  if (model.is_regression) return;
  const series = [reliabilityOf("All labels", PALETTE[0], model.overall)];
  if (series[0].points.length === 0) return reliabilityCard.leaveEmpty(NO_LABELS);

  if (model.overall.events > 1000)
    series.push(reliabilityOf("Last 1,000", PALETTE[1], model.recent));
  const points = [0, 1].map((share) => ({ x: share, y: share }));
  series.push({ label: "Calibrated", colour: themed("faint"), shape: "guide", points });

  const axis = { format: asWholePercent, min: 0, max: 1 };
  reliabilityCard.draw("Below the diagonal, the model is too sure", {
    series,
    x: { ...axis, title: "Highest probability" },
    y: { ...axis, title: "Share right" },
  });
}

// It is shaded by its share of its row.
function confusionCell(rows, truth, decided) {
  const weight = Math.max(rows[truth].decided[decided], 0);
  const share = rows[truth].weight > 0 ? weight / rows[truth].weight : 0;
  const title = `${rows[truth].name} taken for ${rows[decided].name}: ${asPercent(share)}`;
  const text = rows.length > 6 ? asWhole(100 * share) : asCount(weight);
  const cell = element("td", { title, className: share > 0.6 ? "cell dark" : "cell" });
  if (text !== "0") cell.append(text);

  const colour = truth === decided ? "#2463cf" : "#d23a3a";
  cell.style.background =
    weight > 0 ? translucent(colour, 0.06 + 0.94 * share) : translucent(themed("faint"), 0.1);
  return cell;
}

function confusionTable(rows) {
  const heading = (name) => element("th", {}, nameElement(name));
  const format = rows.length > 6 ? (value) => asWhole(value && 100 * value) : asWholePercent;
  const share = (value) => element("td", { className: "share" }, format(value));
  const line = (name, ...cells) => element("tr", {}, heading(name), ...cells);

  const body = rows.map((row, truth) => {
    const cells = rows.map((_, decided) => confusionCell(rows, truth, decided));
    return line(row.name, ...cells, share(row.recall));
  });
  return element(
    "table",
    { className: rows.length > 6 ? "matrix dense" : "matrix" },
    element("thead", {}, line("", ...rows.map((row) => heading(row.name)), heading("Recall"))),
    element("tbody", {}, ...body),
    element("tfoot", {}, line("Precision", ...rows.map((row) => share(row.precision)))),
  );
}

function sortedByName(rows) {
  const order = [...rows.keys()].sort((a, b) => compareNames(rows[a].name, rows[b].name));
  return order.map((k) => ({ ...rows[k], decided: order.map((other) => rows[k].decided[other]) }));
}

function drawConfusion(model) {
  if (model.is_regression) return;
  const { confusion: rows, events } = model[byId("window").value];
  if (Number(events) === 0 || rows.length === 0) return confusionCard.leaveEmpty(NO_LABELS);

  const { classes } = model.summary;
  const unit = rows.length > 6 ? ", in % of each row" : "";
  const part = rows.length < classes ? `. ${rows.length} of ${asWhole(classes)} classes` : "";
  const note = `True classes down, decisions across${unit}${part}`;
  confusionCard.show(note, confusionTable(sortedByName(rows)));
}
