// The words, ids and sparse entries that speak most for each of two classes.

const termsCard = new Card("terms");

const TERMS_OF_CLASS = 12;
const LEAST_EFFECT = 0.01;

// A term's effect is on the first class's log-odds, beyond that of its feature's median term.
function termEffects(drawn, sides) {
  return drawn.terms.flatMap(({ feature, texts }, index) => {
    const odds = differences(...sides.map(({ rows }) => rows.terms[index]));
    const known = odds.filter((value) => value != null).sort((a, b) => a - b);
    const median = (known[(known.length - 1) >> 1] + known[known.length >> 1]) / 2;
    const terms = texts.map((text, i) => ({ feature, text, effect: odds[i] - median }));
    return terms.filter((_, i) => odds[i] != null);
  });
}

function termsArticle({ label, colour }, terms, largest) {
  const rows = terms.map(({ feature, text, effect }) => [
    nameElement(text),
    nameElement(feature),
    bar(effect / largest, colour),
    asSigned(effect),
  ]);
  return element(
    "article",
    {},
    element("h3", {}, swatch(colour), nameElement(label)),
    rows.length > 0
      ? listTable(["Word or id", "Feature", "", "Log-odds"], rows)
      : absence("None stands out among the events sampled since the start."),
  );
}

function drawTerms(drawn, pair) {
  const sides = sidesOf(drawn, pair);
  termsCard.section.hidden = drawn.terms.length === 0 || !sides;
  if (termsCard.section.hidden) return;

  const terms = termEffects(drawn, sides);
  const strongest = [1, -1].map((sign) =>
    terms
      .map((term) => ({ ...term, effect: sign * term.effect }))
      .filter(({ effect }) => effect > LEAST_EFFECT)
      .sort((a, b) => b.effect - a.effect)
      .slice(0, TERMS_OF_CLASS),
  );
  const largest = Math.max(...strongest.flat().map(({ effect }) => effect));
  termsCard.show(
    `What each adds on its own, against a typical one. Among ${asWhole(terms.length)} common ones`,
    ...sides.map((side, k) => termsArticle(side, strongest[k], largest)),
  );
}
