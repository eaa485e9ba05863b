// The page's elements. Users' text enters them only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// It wraps where there is no room, best after a sign that joins words.
function nameElement(name) {
  const parts = name.split(/(?<=[_./])/).flatMap((part) => [element("wbr"), part]);
  return element("span", { className: "name" }, ...parts.slice(1));
}

function swatch(colour) {
  const made = element("span", { className: "swatch" });
  made.style.background = colour;
  return made;
}

// `share` is of the full width, from 0 to 1.
function bar(share, colour) {
  const made = element("span", { className: "bar" });
  Object.assign(made.style, { width: `${(100 * share).toFixed(1)}%`, background: colour });
  return made;
}

function absence(text) {
  return element("p", { className: "absent" }, text);
}

// The content security policy allows a style only through its own interface.
function copyAttributes(source, target) {
  for (const name of target.getAttributeNames()) {
    if (!source.hasAttribute(name)) target.removeAttribute(name);
  }
  for (const { name, value } of source.attributes) {
    if (name === "style") target.style.cssText = value;
    else target.setAttribute(name, value);
  }
}

// Changes only what differs, so that the focus, a selection and an open menu stay.
function fill(parent, ...children) {
  for (const surplus of [...parent.childNodes].slice(children.length)) surplus.remove();
  children.forEach((child, index) => {
    const old = parent.childNodes[index];
    if (!old) return parent.append(child);
    if (old.isEqualNode(child)) return;
    if (old.nodeName !== child.nodeName || old instanceof Text) return old.replaceWith(child);
    copyAttributes(child, old);
    fill(old, ...child.childNodes);
  });
}

// `choices` are values and their texts.
function offer(select, choices, chosen) {
  fill(select, ...choices.map(([value, text]) => element("option", { value }, text)));
  if (select.value !== String(chosen)) select.value = chosen;
}

function listTable(headings, rows) {
  const rowOf = (tag, cells) => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
  return element(
    "table",
    { className: "list" },
    element("thead", {}, rowOf("th", headings)),
    element("tbody", {}, ...rows.map((cells) => rowOf("td", cells))),
  );
}

// One of the sections of index.html.
class Card {
  constructor(id) {
    this.section = byId(id);
    this.content = this.section.querySelector(".content");
    const figure = this.section.querySelector("figure");
    if (figure) this.plot = new Plot(figure, this.section.querySelector("h2").textContent);
  }

  // `keys` have a label and a colour.
  describe(note, keys = []) {
    fill(this.section.querySelector(".note"), new Text(note));
    const items = keys.map(({ label, colour }) =>
      element("li", {}, swatch(colour), nameElement(label)),
    );
    const legend = this.section.querySelector(".legend");
    if (legend) fill(legend, ...items);
  }

  draw(note, chart) {
    this.describe(
      note,
      chart.series.filter((series) => series.label),
    );
    this.plot.draw(chart);
  }

  show(note, ...content) {
    this.describe(note);
    fill(this.content, ...content);
  }

  leaveEmpty(reason) {
    this.describe("");
    this.plot ? this.plot.leaveEmpty(reason) : fill(this.content, absence(reason));
  }
}
