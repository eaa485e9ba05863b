// The page's elements. Users' text enters them only as text nodes, never as markup.

const byId = (id) => document.getElementById(id);

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// It is cut short where there is no room.
function nameElement(name) {
  return element("span", { className: "name", title: name }, name);
}

function absence(text) {
  return element("p", { className: "absent" }, text);
}

// Leaves an element that has these children alone, with its selection and its open menu.
function fill(parent, ...children) {
  const old = [...parent.childNodes];
  const isSame = old.length === children.length && old.every((n, i) => n.isEqualNode(children[i]));
  if (!isSame) parent.replaceChildren(...children);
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
    const items = keys.map(({ label, colour }) => {
      const swatch = element("span", { className: "swatch" });
      swatch.style.background = colour;
      return element("li", {}, swatch, nameElement(label));
    });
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

  show(note, content) {
    this.describe(note);
    fill(this.content, content);
  }

  leaveEmpty(reason) {
    this.describe("");
    this.plot ? this.plot.leaveEmpty(reason) : fill(this.content, absence(reason));
  }
}
