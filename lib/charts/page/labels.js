// What a model remembers: the events that await their labels, and its snapshots.

const labelsCard = new Card("labels");
const snapshotsCard = new Card("snapshots");

function usesIds({ summary: { remembered } }) {
  const counts = ["pending", "labelled", "waiting", "evicted_pending", "evicted_labelled"];
  return counts.some((key) => remembered[key] > 0);
}

function drawLabels(model, now) {
  if (!usesIds(model)) {
    return labelsCard.leaveEmpty("No event has had an id, so no label can come late.");
  }

  const { remembered, spec } = model.summary;
  const { default_label: fallback, label_deadline: deadline } = spec.settings;
  const oldest = remembered.oldest_pending_unix_seconds;
  const age = oldest && `The oldest came ${asDuration(Math.max(Math.round(now - oldest), 1))} ago`;
  const overdue = fallback ? `Got “${fallback}” after ${deadline}` : "No label_deadline is set";
  const rows = [
    ["Pending", remembered.pending, age ?? "Every event has its label"],
    ["Overdue", remembered.default_labels, overdue],
    ["Labelled", remembered.labelled, "Can still be corrected"],
    ["Forgotten", remembered.evicted_pending, "Left the memory before their labels came"],
    ["Early labels", remembered.waiting, "Their events have not come"],
    ["Expired labels", remembered.expired_labels, "Their events never came"],
    ...Object.entries(model.awaited)
      .sort(([a], [b]) => compareNames(a, b))
      .map(([name, weight]) => ["Expected", weight, `Labels “${name}” that are still to come`]),
  ];
  const cells = rows.map(([name, count, remark]) => [name, asWhole(count), remark]);
  const note = `Events that are remembered by id, in ${asBytes(Number(remembered.bytes))}`;
  labelsCard.show(note, listTable(["State", "Events", ""], cells));
}

function drawSnapshots({ snapshots, is_regression: isRegression }) {
  if (snapshots.length === 0) return snapshotsCard.leaveEmpty("None. efda snapshot takes one.");

  const rows = snapshots.map((snapshot) => [
    asTime(snapshot.unix_seconds),
    nameElement(snapshot.name),
    snapshot.kind,
    asCount(snapshot.learned),
    asScore(snapshot.log_loss),
    asBytes(Number(snapshot.bytes)),
  ]);
  const headings = ["Time", "Name", "Kind", "Learned", isRegression ? "Error" : "Log loss", "Size"];
  const note = "The latest first. efda rollback returns to one";
  snapshotsCard.show(note, listTable(headings, rows.reverse()));
}
