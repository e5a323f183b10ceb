// Sorting, and moving among a table's buttons with the arrow keys.

function sortBy(heading) {
  const table = heading.closest("table");
  const order = heading.ariaSort ? { ascending: "descending", descending: "ascending" }[heading.ariaSort] : heading.dataset.first;
  for (const other of heading.parentElement.cells) other.ariaSort = other === heading ? order : null;

  const sign = order === "ascending" ? 1 : -1;
  const names = new Intl.Collator("en", { numeric: true });
  const compare = (...rows) => {
    const [a, b] = rows.map((row) => row.cells[heading.cellIndex]);
    if (!heading.classList.contains("number")) return sign * names.compare(a.textContent.trim(), b.textContent.trim());
    // Cells without a number come last, in either direction.
    if (!a.dataset.value || !b.dataset.value) return !a.dataset.value - !b.dataset.value;
    return sign * (a.dataset.value - b.dataset.value);
  };
  table.tBodies[0].append(...[...table.tBodies[0].rows].sort(compare));
  setTabStop(table.tBodies[0]);
}

function visibleButtons(cells) {
  return [...cells].filter((cell) => cell && !cell.closest("[hidden]")).flatMap((cell) => cell.querySelector("button") ?? []);
}

/** Makes a table's body one stop for Tab, so that hundreds of cells do not stand in the way of the next section. */
function setTabStop(body, stop = visibleButtons(body.querySelectorAll("th, td"))[0]) {
  for (const button of body.querySelectorAll("button")) button.tabIndex = button === stop ? 0 : -1;
}

function moveFocus(event) {
  const button = event.target.closest("button");
  if (!button || event.altKey || event.ctrlKey || event.metaKey) return;
  const cell = button.parentElement;
  const row = visibleButtons(cell.parentElement.cells);
  const column = visibleButtons([...event.currentTarget.rows].map((other) => other.cells[cell.cellIndex]));
  const targets = {
    ArrowLeft: row[row.indexOf(button) - 1],
    ArrowRight: row[row.indexOf(button) + 1],
    ArrowUp: column[column.indexOf(button) - 1],
    ArrowDown: column[column.indexOf(button) + 1],
    Home: row[0],
    End: row.at(-1),
  };
  if (event.key in targets) {
    event.preventDefault();
    targets[event.key]?.focus();
  }
}

for (const table of document.querySelectorAll("main table")) {
  const body = table.tBodies[0];
  for (const button of table.tHead.querySelectorAll("button")) button.addEventListener("click", () => sortBy(button.parentElement));
  body.addEventListener("keydown", moveFocus);
  body.addEventListener("focusin", ({ target }) => setTabStop(body, target));
}
