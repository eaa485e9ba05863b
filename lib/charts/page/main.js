// Gets the documents, from the page itself or from the daemon, and hands them to the views.

const PAUSE_MILLISECONDS = 1000;
const PATIENCE_MILLISECONDS = 30000;

const embedded = JSON.parse(byId("documents").textContent);
const isLive = !embedded.overview;
const drawn = new Map(); // What each view last drew, as text.
let featurePage = 0;
let round = 0;
let timer;

async function get(address) {
  if (!isLive) return embedded[address];

  // Unlike a relative address, this leaves out any password that the page's own has.
  const url = new URL(`api/${address}`, location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function drawIfChanged(view, ...inputs) {
  const text = JSON.stringify(inputs);
  if (drawn.get(view) !== text) view(...inputs);
  drawn.set(view, text);
}

function showHealth(className, text, warning = "") {
  Object.assign(byId("health"), { className, textContent: text });
  Object.assign(byId("banner"), { hidden: !warning, textContent: warning });
}

// Before its first use, the default model is an empty one.
function chosenModel({ models }) {
  const names = models.map(([name]) => name);
  const preferred = [location.hash.slice(1), "default"].find((name) => names.includes(name));
  return preferred ?? models.find(([, , followed]) => !followed)?.[0] ?? names[0] ?? "default";
}

function drawHeader(overview, model) {
  const choices = overview.models.map(([name, , followed]) => [
    name,
    followed ? `${name} (shadow of ${followed})` : name,
  ]);
  offer(byId("chooser"), choices, model.model);
  byId("chooser").hidden = choices.length === 0;
  byId("finder").hidden = overview.model_count === choices.length && !byId("finder").value;
  byId("finder").placeholder = `Find among ${counted(overview.model_count, "model")}`;

  const { spec, classes } = model.summary;
  const label = model.is_regression ? "a numeric label" : counted(classes, "class", "classes");
  byId("about").textContent =
    overview.model_count > 0
      ? `${spec.kind} · ${counted(model.features, "feature")} · ${label}`
      : "No models yet. Send rows with efda learn FILE, or publish them to the feed.";
  byId("footer").textContent = `efda ${overview.version} · charts by Chart.js`;
  document.title = `${overview.title || model.model} · efda`;

  if (!isLive) return showHealth("", overview.title);
  if (!overview.storage_error)
    return showHealth("good", `Up ${asDuration(Math.round(overview.seconds))}`);
  const warning = `The daemon cannot store, so nothing is acknowledged: ${overview.storage_error}`;
  showHealth("bad", "Cannot store", warning);
}

function draw(overview, model, scatter, features) {
  document.body.classList.toggle("regression", model.is_regression);
  drawHeader(overview, model);
  drawTiles(overview, model, isLive);
  drawTraffic(overview, isLive);
  drawRefusals(overview, isLive);
  drawConfusion(model);
  for (const view of [drawHistories, drawReliability, drawPeers, drawAlarms]) {
    drawIfChanged(view, model, isLive);
  }
  drawIfChanged(drawScatter, scatter);
  drawIfChanged(drawFeatures, features, model.is_regression, model.summary.spec.kind);
}

// The daemon lists the first models of a prefix, and the one that is being looked at.
function overviewAddress() {
  const asked = Object.entries({ name: location.hash.slice(1), prefix: byId("finder").value.trim() });
  const given = asked.filter(([, text]) => isLive && /^[\w.-]{1,128}$/.test(text));
  return given.length > 0 ? `overview?${new URLSearchParams(given)}` : "overview";
}

// A later round overtakes one that is still waiting for its answers.
async function refresh() {
  clearTimeout(timer);
  const own = ++round;
  let documents;
  try {
    const overview = await get(overviewAddress());
    const name = `name=${chosenModel(overview)}`;
    const addresses = [`model?${name}`, `scatter?${name}`, `features?${name}&page=${featurePage}`];
    documents = [overview, ...(await Promise.all(addresses.map(get)))];
  } catch (error) {
    if (own === round) showHealth("bad", "No answer", `Trying the daemon again. ${error.message}`);
  }
  if (own !== round) return;

  if (isLive && !document.hidden) timer = setTimeout(refresh, PAUSE_MILLISECONDS);
  document.querySelector("main").classList.toggle("stale", !documents);
  if (documents) draw(...documents);
}

document.body.classList.toggle("report", !isLive);
document.addEventListener("visibilitychange", refresh);
byId("window").addEventListener("change", refresh);
byId("finder").addEventListener("input", refresh);
byId("chooser").addEventListener("change", (event) => (location.hash = event.target.value));
byId("pages").addEventListener("change", (event) => {
  featurePage = event.target.value;
  refresh();
});
addEventListener("hashchange", () => {
  featurePage = 0;
  refresh();
});
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => {
  drawn.clear();
  refresh();
});
refresh();
