// Sampled events along Fisher's directions.

const scatterCard = new Card("scatter");

const COLOURED_CLASSES = 8;

// Among many classes, only the pair that is being compared has colours.
function classColour(classes, pair, name) {
  if (classes.length <= COLOURED_CLASSES) return colourAmong(classes, name);
  return PALETTE[pair.indexOf(name)];
}

function scatterNote({ points, centres, is_own: isOwn }) {
  if (points.length === 0) return "Class means. No events have been sampled since the start";
  const events = counted(points.length, "sampled event");
  if (!isOwn) return `${events}, along an LDA of as many others`;
  return centres.length > 0 ? `${events}, and the class means` : events;
}

function scatterAxis({ shares, points, centres }, index) {
  const part = shares[index] == null ? "" : `, ${asPercent(shares[index])} of the separation`;
  const values = [...points, ...centres].map((point) => point[index]);
  const [min, max] = [Math.floor(Math.min(...values)), Math.ceil(Math.max(...values))];
  return { title: `LD${index + 1}${part}`, min, max };
}

// With one direction, each class has a lane, over which the golden ratio spreads its points.
function drawScatter(scatter, pair) {
  if (scatter.absence) return scatterCard.leaveEmpty(scatter.absence);

  const { classes } = scatter;
  const names = classes.length <= COLOURED_CLASSES ? classes : pair;
  const series = names.map((label) => ({ label, colour: classColour(classes, pair, label) }));
  if (names.length < scatter.all_classes) {
    series.push({ label: "Other classes", colour: themed("faint") });
  }
  for (const each of series) Object.assign(each, { shape: "dots", points: [] });

  const lanes = series.length;
  const hasLanes = (scatter.points[0] ?? scatter.centres[0]).length === 1;
  const pointOf = ([x, y], lane, offset) => ({ x, y: hasLanes ? lane + offset : y });
  scatter.points.forEach((point, row) => {
    const place = names.indexOf(classes[scatter.point_classes[row]]);
    const lane = place < 0 ? lanes - 1 : place;
    series[lane].points.push(pointOf(point, lane, 0.7 * (((row * 0.618034) % 1) - 0.5)));
  });
  names.forEach((name, lane) => {
    const centre = scatter.centres[classes.indexOf(name)];
    const { colour } = series[lane];
    if (centre) series.push({ colour, shape: "centres", points: [pointOf(centre, lane, 0)] });
  });

  const lanesAxis = { display: false, reverse: true, min: -0.5, max: lanes - 0.5 };
  const y = hasLanes ? lanesAxis : scatterAxis(scatter, 1);
  scatterCard.draw(scatterNote(scatter), { series, x: scatterAxis(scatter, 0), y });
}
