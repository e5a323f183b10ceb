// The chart of a cell's samples.

/** `trials` holds, for each process, the numbers of its calls and their nanoseconds. */
function drawSamples(canvas, trials) {
  const before = (trial) => trials.slice(0, trial).reduce((sum, { calls }) => sum + calls.at(-1), 0);
  const datasets = trials.map(({ calls, ns }, trial) => ({
    label: `trial ${trial + 1}`,
    data: calls.map((call, index) => ({ x: before(trial) + call, y: ns[index] / 1e9, call })),
    backgroundColor: COLOURS[trial % COLOURS.length],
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
