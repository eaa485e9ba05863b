// The parts that are words and figures: the tiles, the comparison, alarms and refusals.

const peersCard = new Card("peers");
const alarmsCard = new Card("alarms");
const refusalsCard = new Card("refusals");

// The name, key and format of each metric that applies.
function scoresOf(model) {
  if (model.is_regression) {
    return [
      ["Mean absolute error", "mae", asScore],
      ["Root mean square error", "rmse", asScore],
    ];
  }
  const abstains = [model, ...model.peers].some(({ overall }) => overall.abstained > 0);
  return [
    [abstains ? "Accuracy of answers" : "Accuracy", "accuracy", asPercent],
    ...(abstains ? [["Abstained", "abstained", asPercent]] : []),
    ["Log loss", "log_loss", asScore],
    ["Calibration error", "ece", asPercent],
  ];
}

function tile(name, figure, detail) {
  return element(
    "div",
    {},
    element("dt", {}, name),
    element("dd", { className: "figure" }, figure),
    element("dd", { className: "detail" }, detail),
  );
}

// A dashboard leads with the latest labels, and a report with all of them.
function drawTiles({ activity, totals }, model, isLive) {
  const { summary, overall, recent } = model;
  const received = `${asCount(totals.received)} received`;
  const bytes = Number(summary.memory_bytes) + Number(summary.remembered.bytes);
  const alarms = model.alarms.map((alarm) => `the last at event ${asCount(alarm.event)}`);
  const { pending, default_labels: overdue } = summary.remembered;
  const pendingTile = tile("Pending", asCount(pending), `${asCount(overdue)} were overdue`);

  const recentCount = asCount(recent.events);
  const scores = scoresOf(model).map(([name, key, format]) =>
    isLive
      ? tile(`${name}, recent`, format(recent[key]), `${format(overall[key])} overall`)
      : tile(name, format(overall[key]), `${format(recent[key])} on the last ${recentCount}`),
  );
  fill(
    byId("tiles"),
    isLive
      ? tile("Events a second", asCount(activity.at(-1)?.received ?? 0), received)
      : tile("Scored", asCount(overall.events), `${asCount(totals.refused)} refused`),
    tile("Learned", asCount(summary.learned), `${asBytes(bytes)} of memory`),
    ...(isLive && usesIds(model) ? [pendingTile] : []),
    ...scores,
    tile("Drift alarms", asCount(model.alarm_count), alarms.at(-1) ?? "none so far"),
  );
}

function drawPeers(model, isLive) {
  peersCard.section.hidden = model.peers.length === 0;
  const scores = scoresOf(model);
  const standings = [model, ...model.peers].sort((a, b) => compareNames(a.model, b.model));

  const rows = standings.map(({ model: name, summary, recent, overall }) => {
    const followed = summary.spec.settings.shadow_of;
    const link = element("a", { href: `#${name}` }, name);
    return [
      name === model.model ? element("span", { className: "chosen" }, name) : link,
      followed ? `${summary.spec.kind}, shadow of ${followed}` : summary.spec.kind,
      ...scores.map(([, key, format]) => format((isLive ? recent : overall)[key])),
      asCount(overall.events),
      asBytes(Number(summary.memory_bytes)),
    ];
  });
  const headings = ["Model", "Kind", ...scores.map(([name]) => name), "Scored", "Memory"];
  const note = isLive
    ? "A model and its shadows, each on its recent labels"
    : "On the same rows";
  peersCard.show(note, listTable(headings, rows));
}

function changeOf({ change, before, after }) {
  if (change === "categories") return "Its levels have other shares";
  const what = { loss: "Loss", mean: "Mean", spread: "Standard deviation" }[change];
  return `${what} went ${asChange(before, after)}`;
}

function drawAlarms(model, isLive) {
  if (model.alarms.length === 0) {
    return alarmsCard.leaveEmpty("No alarm. A change must last for several hundred events.");
  }
  const rows = model.alarms.map((alarm) => [
    asTime(alarm.unix_seconds),
    alarm.began ? `${alarm.feature ? "event" : "label"} ${asWhole(alarm.began)}` : "–",
    `event ${asWhole(alarm.event)}`,
    nameElement(alarm.feature || "–"),
    changeOf(alarm),
  ]);
  const own = (cells) => cells.slice(isLive ? 0 : 1);
  const headings = ["Time", "Began near", "Raised at", "Feature", "Change"];
  const table = listTable(own(headings), rows.reverse().map(own));
  alarmsCard.show(`${counted(model.alarm_count, "alarm")}, the latest first`, table);
}

function liveRefusalCells({ unix_milliseconds: time, origin, model, rows }) {
  const sender = origin ? `${origin.producer} #${origin.sequence}` : "–";
  return [asTime(time / 1000), nameElement(model || "–"), nameElement(sender), asWhole(rows)];
}

function fileRefusalCells({ origin }) {
  return [nameElement(origin.producer.split("/").at(-1)), asWhole(origin.sequence)];
}

function drawRefusals({ refusals, totals }, isLive) {
  if (refusals.length === 0) return refusalsCard.leaveEmpty("Nothing has been refused.");

  const rows = refusals.map((refusal) => [
    ...(isLive ? liveRefusalCells : fileRefusalCells)(refusal),
    nameElement(refusal.column || "–"),
    refusal.message,
  ]);
  const headings = isLive ? ["Time", "Model", "From", "Rows"] : ["File", "Line"];
  const note = `${counted(totals.refused, "row")} in all, the latest first`;
  refusalsCard.show(note, listTable([...headings, "Column", "Cause"], rows.reverse()));
}
