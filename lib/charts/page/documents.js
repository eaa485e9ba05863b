// Gets the documents: from the page itself in a report, and otherwise from the daemon.

const PATIENCE_MILLISECONDS = 30000;

const embedded = JSON.parse(byId("documents").textContent);
const isLive = !embedded.overview;

// `status` is there if the daemon answered.
class RequestError extends Error {
  constructor(sort, message, status) {
    super(message);
    Object.assign(this, { sort, status });
  }
}

// A report has one document of each sort for each model.
async function get(sort, parameters) {
  if (!isLive) return embedded[`${sort}?name=${parameters.name}`] ?? embedded[sort];

  // Unlike a relative address, this leaves out any password that the page's own has.
  const url = new URL(`api/${sort}`, location.origin + location.pathname);
  url.search = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value !== ""));
  let response, text;
  try {
    response = await fetch(url, { signal: AbortSignal.timeout(PATIENCE_MILLISECONDS) });
    text = await response.text();
  } catch (error) {
    throw new RequestError(sort, error.message);
  }
  if (!response.ok) throw new RequestError(sort, text, response.status);
  return JSON.parse(text);
}

let keptFeatures = {};

// This one is large, so it is asked for again only if the scatter plot or the pair has changed.
async function getFeatures(name, scatter, pair) {
  const [first = 0, second = 0] = pair.map((each) => scatter.classes.indexOf(each));
  const key = JSON.stringify([name, scatter, pair]);
  if (keptFeatures.key === key) return keptFeatures.features;

  const features = await get("features", { name, first, second });
  const heading = ({ learned, classes }) => JSON.stringify([learned, classes]);
  if (heading(features) === heading(scatter)) keptFeatures = { key, features };
  return features;
}
