// Moving among a table's buttons with the arrow keys.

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

const bodies = document.querySelectorAll("main tbody");
for (const body of bodies) {
  body.addEventListener("keydown", moveFocus);
  body.addEventListener("focusin", ({ target }) => setTabStop(body, target));
}
watch([...FILTERS, "sort"], () => bodies.forEach((body) => setTabStop(body)));
