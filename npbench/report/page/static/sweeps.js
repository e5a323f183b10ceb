// A chart of each sweep, and who leads where among the frameworks that pass the filters.

const SHAPES = ["circle", "triangle", "rect", "rectRot"];
const sweptTitles = [...new Set(data.sweeps.flatMap(({ points }) => points.flatMap(({ ranking }) => ranking.map((one) => one.title))))]
  .filter((title) => title !== "NumPy")
  .sort();

const plain = (number) => number.toLocaleString("en", { maximumSignificantDigits: 15 });

/** A sentence for each stretch with one leader. A point that only one framework has measured says nothing. */
function leads(axis, points) {
  const stretches = [];
  for (const { x, ranking: [first, second] } of points.filter(({ ranking }) => ranking.length > 1)) {
    const doubt = first.close.includes(second.title) ? ` (its lead over ${second.title} may be noise)` : "";
    const last = stretches.at(-1);
    if (last?.title === first.title && last.doubt === doubt) last.to = x;
    else stretches.push({ title: first.title, doubt, from: x, to: x });
  }
  return stretches.map(({ title, doubt, from, to }) => {
    const where = from === to ? `at ${axis}=${plain(from)}` : `from ${axis}=${plain(from)} to ${plain(to)}`;
    return make("li", make("b", title), ` leads ${where}${doubt}.`);
  });
}

function drawSweep(canvas, axis, points) {
  const measured = points.flatMap(({ x, ranking }) => ranking.map((one) => ({ ...one, x, y: one.seconds })));
  const datasets = [...Map.groupBy(measured, (one) => one.title)].map(([label, line]) => {
    const at = sweptTitles.indexOf(label);
    const colour = at < 0 ? GREY : COLOURS[at % COLOURS.length];
    const style = { borderColor: colour, backgroundColor: colour, borderWidth: 2, borderDash: at < 0 ? [5, 3] : [] };
    return { label, data: line, showLine: true, clip: false, pointStyle: SHAPES.at(at % SHAPES.length), pointRadius: 3.5, ...style };
  });
  const places = points.map(({ x }) => x);
  const [min, max] = [places[0], places.at(-1)];
  const logarithmic = min > 0 && max >= 8 * min;
  const scaled = logarithmic ? Math.log : Number;
  const share = (x) => (scaled(x) - scaled(min)) / (scaled(max) - scaled(min));
  const title = { display: true, text: logarithmic ? `${axis}, log scale` : axis };
  new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      layout: { padding: { right: 8 } },
      scales: {
        x: { type: logarithmic ? "logarithmic" : "linear", min, max, title, ...labelledTicks(places, plain, share) },
        y: timeAxis(measured.map((one) => one.y)),
      },
      plugins: {
        legend: { onClick: null, labels: { usePointStyle: true, boxHeight: 7 } },
        tooltip: {
          itemSort: (a, b) => a.raw.y - b.raw.y,
          callbacks: { title: ([{ raw }]) => `${axis}=${plain(raw.x)}`, label: ({ raw }) => `${raw.variant}: ${duration(raw.y)}` },
        },
      },
    },
  });
}

function showSweep({ name, axis, place, points }, card) {
  const kept = points.map(({ x, ranking }) => ({ x, ranking: ranking.filter(passes) }));
  card.name.append(name);
  card.chart.ariaLabel = `Time per call of ${name}`;
  card.findings.append(...leads(axis, kept));
  card.summary.append(place);
  drawSweep(card.chart, axis, kept);
}

gallery("sweeps", { wanted: () => data.sweeps.filter((sweep) => passes(sweep.facets)), show: showSweep });
