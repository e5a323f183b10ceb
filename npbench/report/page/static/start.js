// Showing what the address asks for, and saying what of it this page lacks.

const MENU_KEYS = ["machine", "preset", "dtype", "threads", "tag"];

/** An address can outlive what it names, since the page is written again after each run. */
function showStale() {
  const holds = (key, value) => {
    if (key === "cell") return cells.has(value);
    const menu = filters.elements[key];
    return menu ? hasValue(menu, value) : document.querySelector(`[data-${key}="${CSS.escape(value)}"]`);
  };
  const lacking = [...MENU_KEYS, "cell"].filter((key) => view.get(key) && !holds(key, view.get(key)));
  const note = document.getElementById("stale");
  note.hidden = !lacking.length;
  note.textContent = `The address names what this page does not hold: ${listed(lacking.map((key) => `the ${key} ${view.get(key)}`))}.`;
}

function goTo(id) {
  const section = document.getElementById(id);
  section?.focus({ preventScroll: true });
  section?.scrollIntoView();
}

watch([...MENU_KEYS, "cell"], showStale);
watch(["at"], () => goTo(view.get("at")));
// A plain link to a section would replace the whole view.
onClick("nav a", (link, event) => {
  event.preventDefault();
  choose({ at: link.hash.slice(1) });
  goTo(view.get("at"));
});

const sentCell = history.state === null && cells.has(view.get("cell")) && view.get("cell");
if (sentCell) {
  // The page first and then its cell, so that Back closes the cell here too.
  choose({ cell: [] });
  choose({ cell: sentCell }, { step: true });
} else {
  refresh();
}
