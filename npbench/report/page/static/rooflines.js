// Each case's cells under the machine's roofs, and which cases are nearest to their limits and furthest.

const ROOF_DASHES = [[2, 2], [8, 3, 2, 3], [6, 3]];
const CASES_NAMED = 3;
const roofedTitles = [...new Set(data.rooflines.flatMap(({ cases }) => cases.flatMap(({ cells }) => cells.map((one) => one.title))))]
  .filter((title) => title !== "NumPy")
  .sort();

const flops = (value) => {
  const power = Math.min(Math.max(Math.floor(Math.log10(value * 1.0005) / 3), 0), 5);
  return `${Number((value / 1000 ** power).toPrecision(3))} ${" kMGTP"[power].trim()}FLOP/s`;
};

/** Each case's best cell; of many cases, those at both ends. */
function shares(cases) {
  const best = cases
    .map(({ name, cells }) => ({ name, ...cells.reduce((one, other) => (other.y > one.y ? other : one)) }))
    .sort((a, b) => b.share - a.share);
  const items = best.map(({ name, variant, verdict }) => make("li", make("b", name), ` in ${variant}: ${verdict}`));
  const between = items.length - 2 * CASES_NAMED;
  if (between > 1) items.splice(CASES_NAMED, between, make("li.muted", `${count(between, "case")} in between`));
  return items;
}

function drawRoofline(canvas, roofs, [min, max], cases) {
  const points = cases.flatMap(({ name, x, cells }) => cells.map((cell) => ({ ...cell, name, x })));
  const marks = [...Map.groupBy(points, (one) => one.title)].map(([label, own]) => {
    const at = roofedTitles.indexOf(label);
    const colour = at < 0 ? GREY : COLOURS[at % COLOURS.length];
    const pointBackgroundColor = own.map(({ past }) => (past ? "transparent" : colour));
    return { label, data: own, borderColor: colour, pointBackgroundColor, pointStyle: SHAPES.at(at % SHAPES.length), pointRadius: 3.5 };
  });
  const ink = Chart.defaults.color;
  const limits = cases.map(({ name, x, limit }) => ({ name, x, y: limit, variant: "limit", verdict: flops(limit) }));
  const bars = { label: "a case's limit", data: limits, borderColor: ink, borderWidth: 3, pointStyle: "line", pointRadius: 5 };
  // The caches come first, and are broken lines.
  const caches = roofs.findIndex(({ name }) => name.startsWith("memory"));
  const lines = roofs.map(({ name, ends }, at) => {
    const borderDash = at < caches ? ROOF_DASHES[at % ROOF_DASHES.length] : [];
    const style = { borderColor: ink, borderWidth: 1, borderDash, pointRadius: 0, pointHitRadius: 0, pointHoverRadius: 0 };
    return { label: name, data: ends.map(([x, y]) => ({ x, y })), showLine: true, pointStyle: "line", ...style };
  });
  const axis = (text, callback) => ({
    type: "logarithmic",
    title: { display: true, text },
    afterBuildTicks: (scale) => (scale.ticks = logTicks(scale)),
    ticks: { callback, maxRotation: 0 },
  });
  const generateLabels = (chart) =>
    Chart.defaults.plugins.legend.labels.generateLabels(chart).map((item) => {
      const { borderDash = [], borderColor } = chart.data.datasets[item.datasetIndex];
      return { ...item, lineDash: borderDash, fillStyle: borderColor };
    });
  new Chart(canvas, {
    type: "scatter",
    data: { datasets: [...marks, bars, ...lines] },
    options: {
      scales: {
        x: { ...axis("operations per byte", (value) => plain(Number(value.toPrecision(3)))), min, max },
        y: { ...axis("operations a second", flops), suggestedMax: 2 * Math.max(...roofs.map(({ ends }) => ends[1][1])) },
      },
      plugins: {
        legend: { onClick: null, labels: { usePointStyle: true, boxHeight: 9, generateLabels } },
        tooltip: { filter: ({ raw }) => raw.name, callbacks: { label: ({ raw }) => `${raw.name} · ${raw.variant}: ${raw.verdict}` } },
      },
    },
  });
}

const passingCases = ({ cases }) => cases.map((one) => ({ ...one, cells: one.cells.filter(passes) })).filter(({ cells }) => cells.length);

function showRoofline(roofline, card) {
  const cases = passingCases(roofline);
  card.name.append(roofline.name);
  card.chart.ariaLabel = `Roofline of ${count(cases.length, "case")}`;
  card.findings.append(...shares(cases));
  card.summary.append(roofline.notes);
  drawRoofline(card.chart, roofline.roofs, roofline.span, cases);
}

gallery("rooflines", { wanted: () => data.rooflines.filter((one) => passes(one.facets) && passingCases(one).length), show: showRoofline });
