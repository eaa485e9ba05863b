// The daemon's state, as efda status has it; and what to say while there is no model to show.

// `state` is "good", "warning" or "bad", or empty.
function showHealth(state, text, lines = []) {
  Object.assign(byId("health"), { className: state, textContent: text });
  Object.assign(byId("banner"), { className: `banner ${state}`, hidden: lines.length === 0 });
  fill(byId("banner"), ...lines.map((line) => element("p", {}, line)));
}

// Each has a few words for the header, and a sentence.
function failuresOf({ storage_error: storage, source_error: source, kafka }) {
  return [
    storage && ["Cannot store", `The daemon cannot store, so nothing is acknowledged: ${storage}`],
    source && ["Cannot decode a source", source],
    kafka?.error && ["Kafka is failing", `Kafka: ${kafka.error}`],
    kafka?.connected === false && ["Kafka is not connected", "No broker of Kafka answers."],
  ].filter(Boolean);
}

function warningsOf({ upstreams, counters, gaps }) {
  const down = upstreams.filter(({ connected }) => !connected);
  const senders = gaps.map(({ name, missed }) => ` ${asWhole(missed)} from ${name}.`).join("");
  const since = (count, thing, summary, sentence) =>
    count > 0 && [summary, `Since the start, ${counted(count, thing)} ${sentence}`];
  return [
    ...down.map(({ endpoint }) => ["an upstream is down", `${endpoint} is not connected.`]),
    since(counters.missed, "row", "rows were missed", `of the feed never arrived.${senders}`),
    since(counters.shed, "row", "rows were shed", "had to be turned away unread."),
    since(counters.unreadable_messages, "message", "messages were lost", "could not be read."),
  ].filter(Boolean);
}

function drawHealth(status) {
  const [failures, warnings] = [failuresOf(status), warningsOf(status)];
  const lines = [...failures, ...warnings].map(([, sentence]) => sentence);
  const up = `Up ${asDuration(Math.round(status.uptime_seconds))}`;
  if (failures.length > 0) return showHealth("bad", failures[0][0], lines);
  if (warnings.length > 0) return showHealth("warning", `${up}, but ${warnings[0][0]}`, lines);
  showHealth("good", up);
}

// `answeredAt` is in Unix seconds, if the daemon ever answered; and `error` is the latest, if any.
function drawSilence(answeredAt, error) {
  const age = answeredAt && asDuration(Math.round(Date.now() / 1000 - answeredAt));
  const figures = answeredAt ? [`These figures are ${age} old, from ${asTime(answeredAt)}.`] : [];
  if (error?.status === 401) {
    const advice = "The daemon does not accept this token. Reload the page to give another.";
    return showHealth("bad", "Wrong token", [advice, ...figures]);
  }
  const cause = error?.status
    ? `The daemon says: ${error.message}`
    : "The daemon does not answer. It may be stopped, frozen or out of reach.";
  showHealth("bad", "No answer", [cause, ...figures]);
}

// A heading, then elements. Without any, the model's own views are shown.
function showNotice(heading, ...content) {
  document.body.classList.toggle("no-model", Boolean(heading));
  byId("notice").hidden = !heading;
  fill(byId("notice"), ...(heading ? [element("h2", {}, heading), ...content] : []));
}

const FILE_SHAPE =
  "A model is made by its first rows. In a file such as this rows.csv, the column “label” " +
  "has the class, the optional “id” lets a label come later, and all others are features:";

function showFirstSteps({ control }) {
  const endpoint = control.replace(/\/\/(\*|0\.0\.0\.0|\[::\]):/, `//${location.hostname}:`);
  const target = `--control '${endpoint.replaceAll("'", "'\\''")}'`;
  const rows = ["id,amount,country,label", "p1,12.50,NO,ok", "p2,980,US,fraud"];
  const commands = [`efda learn rows.csv ${target}`, `efda predict rows.csv ${target}`];
  showNotice(
    "No models yet",
    element("p", {}, FILE_SHAPE),
    element("pre", {}, rows.join("\n")),
    element("p", {}, "Send it to this daemon, and ask for predictions:"),
    element("pre", {}, commands.join("\n")),
  );
}
