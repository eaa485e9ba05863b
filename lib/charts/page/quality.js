// How good a model's posteriors were: over time, by confidence, and by threshold.

const lossCard = new Card("loss");
const accuracyCard = new Card("accuracy");
const reliabilityCard = new Card("reliability");
const thresholdsCard = new Card("thresholds");

const NO_LABELS = "No labelled events have been scored yet.";
const ONLY_UNINFORMED =
  "The events with labels so far were all served before the model knew their classes, " +
  "so they say nothing of it. This starts with the labels of later events.";

function whyUnmeasured({ overall }) {
  if (Number(overall.events) === 0) return NO_LABELS;
  return overall.log_loss == null && overall.mae == null ? ONLY_UNINFORMED : undefined;
}

// A feature's alarm counts all served events, and the histories only those that have a label.
function alarmOnsets({ alarms, overall, served, summary }) {
  const settled = Math.max(served - summary.remembered.pending, overall.events);
  const labelOf = ({ feature, began, event }) =>
    feature || !began ? Math.round(((began ?? event) * overall.events) / settled) : Number(began);
  return [...new Set(alarms.map(labelOf))].filter((label) => label <= overall.events);
}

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
  const standings = [model, ...model.peers];
  const names = standings.map((standing) => standing.model);
  const series = standings.map((standing, place) => ({
    label: model.peers.length > 0 ? standing.model : undefined,
    colour: colourAmong(names, standing.model),
    points: historyOf(standing, key, events, most),
    options: { borderWidth: place === 0 ? 2 : 1.25 },
  }));
  if (series[0].points.length === 0) {
    return card.leaveEmpty(whyUnmeasured(model) ?? "Too few labels for a curve so far.");
  }

  const onsets = alarmOnsets(model);
  if (onsets.length > 0) series.push(uprightsAt(onsets, "Drift began", themed("bad")));
  const x = { min: 0, max: events, title: "Labelled events" };
  card.draw(note, { series: [...series, ...guides], x, y });
}

function drawHistories(model) {
  const loss = model.is_regression ? "Mean absolute error" : "Log loss in nats";
  drawHistory(lossCard, model, "loss", `${loss}, before learning`, { min: 0 });
  if (model.is_regression) return;

  const { events, majority_accuracy: y } = model.overall;
  const points = [0, Number(events)].map((x) => ({ x, y }));
  const majority = {
    label: "Most frequent label",
    colour: themed("faint"),
    shape: "guide",
    points,
  };
  const axis = { format: asShare };
  const aside = model.overall.abstained > 0 ? ", abstentions aside" : "";
  const note = `Share of right decisions${aside}`;
  drawHistory(accuracyCard, model, "accuracy", note, axis, [majority]);
}

function hasEarlierLabels({ overall, recent }) {
  return Number(overall.events) > Number(recent.events);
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
  if (series[0].points.length === 0) return reliabilityCard.leaveEmpty(whyUnmeasured(model));

  if (hasEarlierLabels(model)) series.push(reliabilityOf("Recent", PALETTE[1], model.recent));
  const points = [0, 1].map((share) => ({ x: share, y: share }));
  series.push({ label: "Calibrated", colour: themed("faint"), shape: "guide", points });

  const axis = { format: asWholePercent, min: 0, max: 1 };
  reliabilityCard.draw("Below the diagonal, the model is too sure", {
    series,
    x: { ...axis, title: "Highest probability" },
    y: { ...axis, title: "Share right" },
  });
}

function precisionAndRecallOf(name, colour, { thresholds, average_precision: average }) {
  const points = thresholds.map(({ recall, precision, threshold, flagged }) => ({
    x: recall,
    y: precision,
    remark: `From a probability of ${asNumber(threshold)}, which flags ${asPercent(flagged)}`,
  }));
  const label = `${name}: average precision ${asScore(average)}`;
  return { label, colour, points: points.filter(({ x }) => x != null), options: { clip: false } };
}

function drawThresholds(model) {
  const { overall, recent, summary } = model;
  thresholdsCard.section.hidden = summary.classes !== 2;
  if (overall.thresholds.length === 0) {
    return thresholdsCard.leaveEmpty(whyUnmeasured(model) ?? "This needs labels of both classes.");
  }

  const series = [precisionAndRecallOf("All labels", PALETTE[0], overall)];
  if (hasEarlierLabels(model)) series.push(precisionAndRecallOf("Recent", PALETTE[1], recent));
  const points = [0, 1].map((x) => ({ x, y: overall.rare_share }));
  series.push({ label: "Chance", colour: themed("faint"), shape: "guide", points });

  const axis = { format: asWholePercent, min: 0, max: 1 };
  thresholdsCard.draw(`Of flagging “${overall.rare_class}”, at each threshold`, {
    series,
    x: { ...axis, title: "Recall" },
    y: { ...axis, title: "Precision" },
  });
}
