// The two charts: a cell's samples, and a series over its runs.

// Okabe and Ito's colours, which show on light and dark pages.
const TRIAL_COLOURS = ["#8b63e6", "#e69f00", "#009e73", "#56b4e9", "#d55e00", "#cc79a7"];
const [SERIES, PENDING, FASTER, , SLOWER] = TRIAL_COLOURS;

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.color = "#858093";
Chart.defaults.borderColor = "#85809330";
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 11;

function duration(seconds) {
  const [unit, size] = [["s", 1], ["ms", 1e-3], ["µs", 1e-6]].find(([, size]) => seconds >= size) ?? ["ns", 1e-9];
  return seconds ? `${Number((seconds / size).toPrecision(4))} ${unit}` : "0";
}

/** From zero, so that noise looks as small as it is; logarithmic where a few values would flatten the rest. */
function timeAxis(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (least > 0 && most > 30 * least) {
    return {
      type: "logarithmic",
      title: { display: true, text: "log scale" },
      afterBuildTicks: (axis) => (axis.ticks = axis.ticks.filter((tick) => tick.major)),
      ticks: { callback: duration },
    };
  }
  return { beginAtZero: true, grace: "5%", ticks: { callback: duration, maxTicksLimit: 6 } };
}

/** `trials` holds, for each process, the numbers of its calls and their nanoseconds. */
function drawSamples(canvas, trials) {
  const before = (trial) => trials.slice(0, trial).reduce((sum, { calls }) => sum + calls.at(-1), 0);
  const datasets = trials.map(({ calls, ns }, trial) => ({
    label: `trial ${trial + 1}`,
    data: calls.map((call, index) => ({ x: before(trial) + call, y: ns[index] / 1e9, call })),
    backgroundColor: TRIAL_COLOURS[trial % TRIAL_COLOURS.length],
    borderWidth: 0,
    pointRadius: calls.length > 100 ? 1.8 : 3.2,
  }));
  new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    options: {
      interaction: { mode: "nearest", intersect: false },
      scales: {
        x: { title: { display: true, text: "calls, in order" }, ticks: { precision: 0, maxRotation: 0 } },
        y: timeAxis(datasets.flatMap((set) => set.data.map((point) => point.y))),
      },
      plugins: {
        legend: { display: trials.length > 1 && trials.length <= 10, align: "end", labels: { usePointStyle: true, boxHeight: 6 } },
        tooltip: { callbacks: { label: ({ dataset, raw }) => `${dataset.label}, call ${raw.call}: ${duration(raw.y)}` } },
      },
    },
  });
}

function drawSeries(canvas, series) {
  const runs = series.runs.map((index) => data.history.runs[index]);
  const points = series.seconds.map((y, x) => ({ x, y, status: series.not_ok[x] }));
  const marks = (label, list, style) => ({ label, data: list, borderWidth: 0, clip: false, ...style });
  const levels = series.levels.map(({ first, last, seconds, tone }) => ({
    label: "level",
    data: [first, last].map((x) => ({ x, y: seconds })),
    showLine: true,
    pointRadius: 0,
    pointHitRadius: 0,
    borderWidth: 2,
    borderColor: { bad: SLOWER, good: FASTER }[tone] ?? Chart.defaults.color,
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
          afterBuildTicks: (axis) => (axis.ticks = [...new Set([0, (runs.length - 1) >> 1, runs.length - 1])].map((value) => ({ value }))),
          ticks: { align: "inner", maxRotation: 0, callback: (index) => runs[index].tick },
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
