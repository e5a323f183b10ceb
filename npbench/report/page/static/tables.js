// A table never scrolls inside the page: one that would not fit stacks each row, and its cells take their headings.

const [COLUMN_REM, NAME_REM, NARROW_REM] = [5.25, 10, 38];

function fit(table) {
  const headings = [...table.tHead.rows[0].cells];
  const rem = parseFloat(getComputedStyle(document.documentElement).fontSize);
  const needed = NAME_REM + COLUMN_REM * (headings.filter((heading) => !heading.hidden).length - 1);
  table.classList.toggle("stacked", table.parentElement.clientWidth < rem * Math.max(needed, NARROW_REM));
}

function labelCells(table) {
  const titles = [...table.tHead.rows[0].cells].map((heading) => (heading.querySelector("span") ?? heading).textContent);
  for (const cell of table.querySelectorAll("td")) cell.dataset.label = titles[cell.cellIndex];
}

/** Stars the highest speedup among those that the filters have left of a row. */
function markLeaders() {
  for (const row of document.querySelectorAll(".heatmap tbody tr")) {
    const ranked = [...row.querySelectorAll("[data-rank]")].sort((a, b) => a.dataset.rank - b.dataset.rank);
    const [leader, second] = ranked.filter((cell) => !cell.hidden);
    for (const cell of ranked) cell.classList.toggle("leads", cell === leader && Boolean(second));
  }
}

const fitAll = () => document.querySelectorAll("main table, dialog[open] table:has(th)").forEach(fit);

document.querySelectorAll("main table").forEach(labelCells);
watch(["hide"], markLeaders);
watch(FILTERS, fitAll);
window.addEventListener("resize", fitAll);
