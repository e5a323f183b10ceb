// A chart of each series over its runs.

const LONGEST_TICK = 18;

/** For each run, the first of its label, commit, day, time and id that tells it from the others. */
function runNames(runs) {
  const cut = (name) => (name?.length > LONGEST_TICK ? `…${name.slice(1 - LONGEST_TICK)}` : name);
  const alike = runs[0].names.map((_, kind) => Map.groupBy(runs, (run) => cut(run.names[kind])));
  return runs.map(({ names }) => names.map(cut).find((name, kind) => name && alike[kind].get(name).length === 1) ?? names.at(-1));
}

function drawSeries(canvas, series) {
  const runs = series.runs.map((index) => data.history.runs[index]);
  const names = runNames(runs);
  const points = series.seconds.map((y, x) => ({ x, y, status: series.not_ok[x] }));
  const marks = (label, list, style) => ({ label, data: list, borderWidth: 0, clip: false, ...style });
  const levels = series.levels.map(({ first, last, seconds, tone }) => ({
    label: "level",
    data: [first, last].map((x) => ({ x, y: seconds })),
    showLine: true,
    pointRadius: 0,
    pointHitRadius: 0,
    borderWidth: 2,
    borderColor: { bad: SLOWER, good: FASTER }[tone] ?? GREY,
  }));
  const timed = points.filter((point) => point.y !== null);
  const failures = points.filter(({ y, status }) => y === null && status).map((point) => ({ ...point, y: 0 }));
  const datasets = [
    marks("pending", series.pending.map((x) => points[x]), { backgroundColor: PENDING, pointStyle: "triangle", pointRadius: 8 }),
    marks("failed", failures, { yAxisID: "floor", borderColor: SLOWER, borderWidth: 2, pointStyle: "crossRot", pointRadius: 6 }),
    ...levels,
    marks("median", timed.filter((point) => !point.status), { backgroundColor: SERIES, pointRadius: points.length > 40 ? 1.8 : 3 }),
    marks("unchecked", timed.filter((point) => point.status), { backgroundColor: "transparent", borderColor: SERIES, borderWidth: 1 }),
  ];
  new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", axis: "x", intersect: false },
      layout: { padding: { right: 8 } },
      scales: {
        x: {
          min: -0.5,
          max: runs.length - 0.5,
          grid: { display: false },
          ...labelledTicks([...runs.keys()], (at) => names[at], (at) => (at + 0.5) / runs.length),
        },
        y: timeAxis(timed.map((point) => point.y)),
        floor: { axis: "y", display: false, min: -0.07, max: 1 },
      },
      plugins: {
        legend: { display: false },
        tooltip: {
          displayColors: false,
          callbacks: {
            title: ([{ raw }]) => runs[raw.x].title,
            label: ({ dataset, raw }) => (dataset.label === "failed" ? raw.status : `${dataset.label}: ${duration(raw.y)}`),
          },
        },
      },
    },
  });
}

function showSeries(series, card) {
  card.name.append(series.name, " ", series.state ? badge(series.state, series.tone) : "");
  card.chart.ariaLabel = `Time per call of ${series.name} over its runs`;
  card.findings.append(...series.steps.map((text) => make("li", text)));
  card.summary.append(series.summary);
  drawSeries(card.chart, series);
}

function wantedSeries() {
  const sought = view.get("series") ?? "";
  const words = sought.toLowerCase().split(/\s+/);
  const exact = data.history.series.some(({ name }) => name === sought);
  const matches = (name) => (exact ? name === sought : words.every((word) => name.toLowerCase().includes(word)));
  return data.history.series.filter((series) => matches(series.name) && passes(series.facets));
}

const seriesSearch = document.getElementById("series-search");
if (seriesSearch) {
  gallery("series", { keys: ["series"], wanted: wantedSeries, show: showSeries });
  watch(["series"], () => (seriesSearch.value = view.get("series") ?? ""));
  seriesSearch.addEventListener("input", () => choose({ series: seriesSearch.value }));
  onClick("[data-series]", (button) => {
    choose({ series: button.dataset.series });
    document.querySelector("#series article")?.focus();
  });
}
