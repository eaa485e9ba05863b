// Keeps what the reader has chosen, asks for its documents, and hands them to the views.

const PAUSE_MILLISECONDS = 1000;
const SILENCE_SECONDS = 4;

const chosen = { after: "", pair: [], featurePage: 0 };
const drawn = new Map(); // What each view last drew, as text.
const contact = { openedAt: Date.now() / 1000, answeredAt: undefined, error: undefined };
let shownModel;
let round = 0;
let timer;

function drawIfChanged(view, ...inputs) {
  const text = JSON.stringify(inputs);
  if (drawn.get(view) !== text) view(...inputs);
  drawn.set(view, text);
}

function askedModel() {
  return location.hash.slice(1);
}

function usualModel({ models }) {
  const leaders = models.filter(([, , followed]) => !followed).map(([name]) => name);
  return leaders.includes("default") ? "default" : (leaders[0] ?? models[0]?.[0]);
}

// The reader's pair, or else the worst. It then stays, so that the page does not jump.
function pairOf({ overall, is_regression: isRegression }, { classes }) {
  if (isRegression || classes.length < 2) return classes;
  const worst = overall.mistakes.map(({ truth, decided }) => [truth, decided]);
  const orders = classes.length === 2 ? [classes, classes.toReversed()] : [];
  const rare = orders.filter(([name]) => name === overall.rare_class);
  const isDrawn = (names) => names.length > 0 && names.every((name) => classes.includes(name));
  const pair = [chosen.pair, ...rare, ...worst].find(isDrawn);
  if (pair) chosen.pair = pair;
  return pair ?? classes.slice(0, 2);
}

function drawChooser({ models, has_more_models: hasMore, status }) {
  const choices = models.map(([name, , followed]) => [
    name,
    followed ? `${name} (shadow of ${followed})` : name,
  ]);
  offer(byId("chooser"), choices, askedModel());
  byId("chooser").hidden = choices.length === 0;

  const count = status.resources?.models ?? choices.length;
  byId("finder").hidden = count === choices.length && !byId("finder").value;
  byId("finder").placeholder = `Find among ${counted(count, "model")}`;
  Object.assign(byId("more"), {
    hidden: !hasMore && !chosen.after,
    textContent: hasMore ? "List the next" : "List the first",
    value: hasMore ? models.at(-1)[0] : "",
  });
}

function drawOverview(overview) {
  drawChooser(overview);
  isLive ? drawHealth(overview.status) : showHealth("", overview.title);
  drawTraffic(overview, isLive);
  drawRefusals(overview, isLive);
  byId("footer").textContent = `efda ${overview.version} · charts by Chart.js`;
  document.title = [overview.title || askedModel(), "efda"].filter(Boolean).join(" · ");
}

function drawPair({ classes }, pair) {
  byId("pair").hidden = pair.length < 2;
  const choices = classes.toSorted(compareNames).map((name) => [name, name]);
  offer(byId("first"), choices, pair[0]);
  offer(byId("second"), choices, pair[1]);
}

function drawModel({ overview, model, scatter, features, pair }) {
  const { spec, classes } = model.summary;
  const label = model.is_regression ? "a numeric label" : counted(classes, "class", "classes");
  byId("about").textContent = `${spec.kind} · ${counted(model.features, "feature")} · ${label}`;
  document.body.classList.toggle("regression", model.is_regression);
  shownModel = model.model;
  showNotice();

  drawTiles(overview, model, isLive);
  drawConfusion(model);
  drawLabels(model, overview.unix_seconds);
  const views = [drawHistories, drawReliability, drawThresholds, drawPeers, drawAlarms];
  for (const view of [...views, drawSnapshots]) drawIfChanged(view, model, isLive);

  drawPair(scatter, pair);
  byId("scatter").hidden = scatter.classes.length > 0 && !features.features.some((f) => f.axis);
  drawIfChanged(drawScatter, scatter, pair);
  drawIfChanged(drawTerms, features, pair);
  drawIfChanged(drawFeatures, features, pair, chosen.featurePage, spec.kind);
}

function dropModel() {
  shownModel = undefined;
  byId("about").textContent = "";
}

function drawAbsentModel(name, { status }) {
  dropModel();
  if (!name && !status.resources?.models) return showFirstSteps(status);
  if (!name) return showNotice("No model's name starts like that");
  const advice = isLive ? "It may have been deleted, or be yet to come." : "Choose a kind above.";
  showNotice(`There is no model “${name}”`, element("p", {}, advice));
}

function drawUnreadModel(name, reason) {
  dropModel();
  showNotice(`Waiting for the model “${name}”`, element("p", {}, reason));
}

function watchSilence() {
  const silence = Date.now() / 1000 - (contact.answeredAt ?? contact.openedAt);
  const isSilent = Boolean(contact.error) || silence > SILENCE_SECONDS;
  document.querySelector("main").classList.toggle("stale", isSilent);
  if (isSilent) drawSilence(contact.answeredAt, contact.error);
}

// The daemon lists some models of a prefix, and the one that is being looked at.
function getOverview() {
  const ifName = (text) => (/^[\w.-]{1,128}$/.test(text) ? text : "");
  const prefix = byId("finder").value.trim();
  return get("overview", { name: ifName(askedModel()), prefix, after: chosen.after });
}

async function getAndDraw(isCurrent) {
  const overview = await getOverview();
  if (!isCurrent()) return;
  Object.assign(contact, { answeredAt: Date.now() / 1000, error: undefined });

  // The address then names the model, so that no other ever takes its place unasked.
  if (!askedModel() && usualModel(overview)) return location.replace(`#${usualModel(overview)}`);
  drawOverview(overview);
  const name = askedModel();
  if (!overview.models.some(([each]) => each === name)) return drawAbsentModel(name, overview);

  const [model, scatter] = await Promise.all([get("model", { name }), get("scatter", { name })]);
  if (!isCurrent()) return;
  const pair = pairOf(model, scatter);
  const features = await getFeatures(name, scatter, pair);
  if (isCurrent()) drawModel({ overview, model, scatter, features, pair });
}

function noteFailure(error) {
  const isOfModel = error.sort !== "overview" && error.status && error.status !== 401;
  if (isOfModel) drawUnreadModel(askedModel(), `The daemon says: ${error.message}`);
  else contact.error = error;
}

// A later round overtakes one that is still waiting for its answers.
async function refresh() {
  clearTimeout(timer);
  const own = ++round;
  try {
    await getAndDraw(() => own === round);
  } catch (error) {
    if (!(error instanceof RequestError)) reportError(error);
    else if (own === round) noteFailure(error);
  }
  if (own !== round || !isLive) return;

  watchSilence();
  if (!document.hidden) timer = setTimeout(refresh, PAUSE_MILLISECONDS);
}

function choose(changes) {
  Object.assign(chosen, changes);
  refresh();
}

// To choose the other class of the pair swaps the two.
function chooseClass(side, name) {
  const pair = [byId("first").value, byId("second").value];
  if (pair[1 - side] === name) pair[1 - side] = chosen.pair[side] ?? otherClass(name);
  choose({ pair, featurePage: 0 });
}

function otherClass(name) {
  return [...byId("first").options].find(({ value }) => value !== name).value;
}

function listen(id, type, listener) {
  byId(id).addEventListener(type, ({ target }) => listener(target));
}

listen("chooser", "change", ({ value }) => (location.hash = value));
listen("finder", "input", () => choose({ after: "" }));
listen("more", "click", ({ value }) => choose({ after: value }));
listen("window", "change", refresh);
listen("pages", "change", ({ value }) => choose({ featurePage: Number(value) }));
listen("first", "change", ({ value }) => chooseClass(0, value));
listen("second", "change", ({ value }) => chooseClass(1, value));
listen("mistakes", "click", ({ value }) => {
  if (!value) return;
  choose({ pair: JSON.parse(value), featurePage: 0 });
  byId("pair").scrollIntoView({ block: "start" });
});
addEventListener("hashchange", () => {
  if (isLive && askedModel() !== shownModel) drawUnreadModel(askedModel(), "");
  choose({ featurePage: 0 });
});
document.addEventListener("visibilitychange", () => document.hidden || refresh());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  drawn.clear();
  refresh();
});

document.body.classList.toggle("report", !isLive);
if (isLive) setInterval(() => document.hidden || watchSilence(), PAUSE_MILLISECONDS);
refresh();
