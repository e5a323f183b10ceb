// The tiles above a heatmap. They follow the filters, by the rule that report/totals.py explains.

const isValid = (outcome) => typeof outcome === "number";
const benchmarksOf = (lines) => new Set(lines.map((line) => line.benchmark));
const geometricMean = (values) => Math.exp(values.reduce((sum, value) => sum + Math.log(value), 0) / values.length);

/** A benchmark counts once, however many cases it has. */
function meanOf(lines, column) {
  const cases = Map.groupBy(lines, (line) => line.benchmark).values();
  return geometricMean([...cases].map((alike) => geometricMean(alike.map((line) => line.outcomes[column]))));
}

/** Each column with the lines that its mean covers, in the order of the ranking. */
function rank(columns, lines) {
  const validIn = (some, { place }) => some.filter((line) => isValid(line.outcomes[place]));
  const totals = columns.map((column) => ({ ...column, lines: validIn(lines, column), ranked: false }));
  const size = (total) => benchmarksOf(total.lines).size;
  const most = Math.max(0, ...totals.map(size));
  let common = lines;
  for (const total of totals.toSorted((a, b) => size(b) - size(a) || b.lines.length - a.lines.length)) {
    const kept = validIn(common, total);
    total.ranked = 2 * benchmarksOf(kept).size > most;
    if (total.ranked) common = kept;
  }
  for (const total of totals) {
    if (total.ranked) total.lines = common;
    total.speedup = total.lines.length ? meanOf(total.lines, total.place) : 0;
  }
  return totals.sort((a, b) => b.ranked - a.ranked || b.speedup - a.speedup);
}

function covers(lines) {
  const { size } = benchmarksOf(lines);
  return count(size, "benchmark") + (lines.length > size ? ` in ${count(lines.length, "case")}` : "");
}

function tile(total, lines) {
  const outcomes = Map.groupBy(lines, ({ outcomes }) => (isValid(outcomes[total.place]) ? "valid" : outcomes[total.place]));
  const order = (outcome) => ({ valid: -1, "not run": 1 })[outcome] ?? 0;
  const tally = [...outcomes]
    .sort(([a], [b]) => order(a) - order(b))
    .map(([outcome, alike]) => make(outcome === "failed" ? "span.bad" : "span", `${alike.length} ${outcome}`));
  const scope = total.ranked ? `over ${covers(total.lines)}` : `${covers(total.lines)}, not ranked`;
  const item = make(
    total.ranked ? "li" : "li.apart",
    make("b", total.title),
    make("strong", total.speedup ? times(total.speedup) : "–"),
    make("span", total.speedup ? scope : "no speedup"),
    make("span.tally", ...tally.flatMap((part, at) => (at ? [", ", part] : [part]))),
  );
  item.dataset.total = total.name;
  return item;
}

function explanation(totals, lines) {
  const ranked = totals.filter((total) => total.ranked);
  if (!ranked.length) return "";
  const counted = benchmarksOf(ranked[0].lines);
  const outside = [...benchmarksOf(lines)].filter((one) => !counted.has(one)).map((one) => data.benchmarks[one].name);
  return [
    "Geometric means of each framework's fastest variants, written or derived, without lib variants.",
    ranked.length > 1 && "Ranked frameworks cover the same benchmarks.",
    outside.length && `Not counted: ${listed(outside)}.`,
    totals.some((total) => total.speedup && !total.ranked) && "The others are valid on too few to be compared with them.",
  ].filter(Boolean).join(" ");
}

watch(FILTERS, () => {
  for (const element of document.querySelectorAll("[data-totals]")) {
    const panel = data.totals[element.dataset.totals];
    const lines = panel.lines.map(([benchmark, ...outcomes]) => ({ benchmark, outcomes })).filter(passes);
    const totals = rank(panel.columns.map((column, place) => ({ ...column, place })).filter(passes), lines);
    element.querySelector("ol").replaceChildren(...totals.map((total) => tile(total, lines)));
    element.querySelector("p").textContent = explanation(totals, lines);
  }
});
