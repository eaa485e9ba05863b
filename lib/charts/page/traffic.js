// Rates and latency, of all models together.

const ratesCard = new Card("rates");
const latencyCard = new Card("latency");

function timeAxis(isLive, span) {
  if (!isLive) return { format: asDuration, min: 0, max: span, title: "Time since the start" };
  const format = (seconds) => (seconds === 0 ? "now" : asDuration(seconds).replace("-", "−"));
  const stepSize = span > 120 ? 60 : span > 60 ? 30 : 15;
  const min = -Math.max(stepSize * Math.ceil(Math.round(span) / stepSize), 30);
  return { format, min, max: 0, ticks: { stepSize } };
}

function drawTraffic({ activity, totals }, isLive) {
  if (totals.received === 0 || activity.length === 0) {
    ratesCard.leaveEmpty("No events have come since the start.");
    latencyCard.leaveEmpty("No batches have come since the start.");
    return;
  }

  const origin = isLive ? activity.at(-1).seconds : 0;
  const x = timeAxis(isLive, activity.at(-1).seconds - (isLive ? activity[0].seconds : 0));

  // A report has few intervals, so each is a step as wide as it was long.
  const intervals = isLive ? activity : [{ ...activity[0], seconds: 0 }, ...activity];
  const seriesOf = (label, key, colour, shape) => {
    const points = intervals.map((point) => ({ x: point.seconds - origin, y: point[key] }));
    return { label, colour, shape, points, options: { stepped: !isLive && "after" } };
  };

  const rates = [
    seriesOf("Received", "received", PALETTE[0]),
    seriesOf("Learned", "learned", PALETTE[2], "area"),
    seriesOf("Refused", "refused", PALETTE[3]),
  ];
  ratesCard.draw(isLive ? "All models together" : "Read from the file", {
    series: rates,
    x,
    y: { min: 0 },
  });

  if (activity.every((point) => point.median === null)) {
    return latencyCard.leaveEmpty("No batches in the last five minutes.");
  }
  latencyCard.draw("To score and learn one batch", {
    series: [
      seriesOf("Median", "median", PALETTE[0]),
      seriesOf("99th percentile", "p99", PALETTE[1]),
    ],
    x,
    y: { format: asDuration, min: 0 },
  });
}
