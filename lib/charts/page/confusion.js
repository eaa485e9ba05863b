// Which classes a model takes for which.

const confusionCard = new Card("confusion");
const mistakesCard = new Card("mistakes");

const FEW_CLASSES = 6;

// It is shaded by its share of its row.
function confusionCell(rows, truth, decided) {
  const weight = Math.max(rows[truth].decided[decided], 0);
  const share = rows[truth].weight > 0 ? weight / rows[truth].weight : 0;
  const title = `${rows[truth].name} taken for ${rows[decided].name}: ${asPercent(share)}`;
  const text = rows.length > FEW_CLASSES ? asWhole(100 * share) : asCount(weight);
  const cell = element("td", { title, className: share > 0.6 ? "cell dark" : "cell" });
  if (text !== "0") cell.append(text);

  const colour = truth === decided ? "#2463cf" : "#d23a3a";
  cell.style.background =
    weight > 0 ? translucent(colour, 0.06 + 0.94 * share) : translucent(themed("faint"), 0.1);
  return cell;
}

// Where the names would not fit above the columns, numbers stand for them.
function confusionTable(rows) {
  const isDense = rows.length > FEW_CLASSES;
  const isNumbered = rows.some(({ name }) => name.length * rows.length > 40);
  const heading = (name) => element("th", {}, nameElement(name));
  const format = isDense ? (value) => asWhole(value && 100 * value) : asWholePercent;
  const share = (value) => element("td", { className: "share" }, format(value));
  const line = (name, ...cells) => element("tr", {}, heading(name), ...cells);

  const body = rows.map((row, truth) => {
    const cells = rows.map((_, decided) => confusionCell(rows, truth, decided));
    const name = isNumbered ? `${row.name}\xa0·\xa0${truth + 1}` : row.name;
    return line(name, ...cells, share(row.recall));
  });
  const columns = rows.map((row, k) => heading(isNumbered ? `${k + 1}` : row.name));
  const table = element(
    "table",
    { className: "matrix" },
    element("thead", {}, line("", ...columns, heading("Recall"))),
    element("tbody", {}, ...body),
    element("tfoot", {}, line("Precision", ...rows.map((row) => share(row.precision)))),
  );
  table.classList.toggle("numbered", isNumbered);
  return table;
}

function sortedByName(rows) {
  const order = [...rows.keys()].sort((a, b) => compareNames(rows[a].name, rows[b].name));
  return order.map((k) => ({ ...rows[k], decided: order.map((other) => rows[k].decided[other]) }));
}

// A button has its pair of classes as its value.
function drawMistakes(mistakes, classes) {
  mistakesCard.section.hidden = classes <= FEW_CLASSES;
  if (mistakes.length === 0) return mistakesCard.leaveEmpty("No class was taken for another.");

  const rows = mistakes.map(({ truth, decided, weight, share }) => [
    nameElement(truth),
    nameElement(decided),
    asCount(weight),
    asPercent(share),
    element("button", { value: JSON.stringify([truth, decided]) }, "Compare"),
  ]);
  const table = listTable(["True class", "Taken for", "Events", "Of the class", ""], rows);
  mistakesCard.show(`Among ${classes > 256 ? "the first 256" : "all"} classes`, table);
}

function drawConfusion(model) {
  if (model.is_regression) return;
  const { confusion: rows, mistakes } = model[byId("window").value];
  const { classes } = model.summary;
  drawMistakes(mistakes, classes);
  confusionCard.section.classList.toggle("dense", rows.length > FEW_CLASSES);
  const reason = whyUnmeasured(model);
  if (reason) return confusionCard.leaveEmpty(reason);

  const unit = rows.length > FEW_CLASSES ? ", in % of each row" : "";
  const part = rows.length < classes ? `. The ${rows.length} most confused of ${classes}` : "";
  const decided = rows.flatMap((row) => row.decided).reduce((sum, weight) => sum + weight);
  const undecided = rows.reduce((sum, row) => sum + row.weight, 0) - decided;
  const areMany = rows.length === classes && undecided > decided / 100;
  const rest = areMany ? `. ${asCount(undecided)} more got no decision` : "";
  const note = `True classes down, decisions across${unit}${part}${rest}`;
  confusionCard.show(note, confusionTable(sortedByName(rows)));
}
