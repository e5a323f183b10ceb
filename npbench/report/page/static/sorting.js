// Sorting a table by a heading. The address has `sort=TABLE.ORDER.COLUMN` for each sorted table.

const collator = new Intl.Collator("en", { numeric: true });

/** A table's rows as they were written, each with the rows that fold under it. */
function families(table) {
  const found = [];
  for (const row of table.tBodies[0].rows) {
    if (row.dataset.under) found.at(-1).push(row);
    else found.push([row]);
  }
  return found;
}

function comparison(heading) {
  const sign = heading.ariaSort === "ascending" ? 1 : -1;
  return (...pair) => {
    const [a, b] = pair.map(([row]) => row.cells[heading.cellIndex]);
    if (!heading.classList.contains("number")) return sign * collator.compare(a.textContent.trim(), b.textContent.trim());
    // Cells without a number come last, in either direction.
    if (!a.dataset.value || !b.dataset.value) return !a.dataset.value - !b.dataset.value;
    return sign * (a.dataset.value - b.dataset.value);
  };
}

const sortName = (heading, order) => `${heading.closest("table").id}.${order}.${heading.dataset.key}`;

for (const table of document.querySelectorAll("main table")) {
  const [written, headings] = [families(table), [...table.tHead.rows[0].cells]];
  watch(["sort"], () => {
    for (const heading of headings) {
      heading.ariaSort = ["ascending", "descending"].find((order) => view.has("sort", sortName(heading, order))) ?? null;
    }
    const heading = headings.find((one) => one.ariaSort);
    table.tBodies[0].append(...(heading ? written.toSorted(comparison(heading)) : written).flat());
  });
}

onClick("th[data-key] button", ({ parentElement: heading }) => {
  const order = { ascending: "descending", descending: "ascending" }[heading.ariaSort] ?? heading.dataset.first;
  const others = view.getAll("sort").filter((name) => !name.startsWith(`${heading.closest("table").id}.`));
  choose({ sort: [...others, sortName(heading, order)] });
});
