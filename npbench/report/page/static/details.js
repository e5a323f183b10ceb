// The dialog that a click on a cell opens.

const OVERVIEW = ["Time", "NumPy's time", "Speedup", "95% interval", "Load and compile", "Peak memory"];
const cells = new Map(data.cells.map((cell) => [cell.id, cell]));
const dialog = document.getElementById("details");
const variants = document.getElementById("variants");

/** Puts text into an element, or drops the block around it if there is none. */
function fill(element, text) {
  if (text) element.append(text);
  else (element.closest("[data-optional]") ?? element).remove();
}

function fillSource(pre, source) {
  if (!source) return fill(pre, "");
  if (source.note) return pre.replaceWith(make("p.muted", source.note));
  for (const line of data.sources[source.id].trimEnd().split(/\r?\n/)) pre.append(make("span", `${line}\n`));
}

async function copy(pre, button) {
  getSelection().selectAllChildren(pre);
  try {
    await navigator.clipboard.writeText(pre.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Selected"; // Plain HTTP has no clipboard.
  }
}

function fillCommand(card, command, caveat) {
  fill(card.command, command);
  fill(card.caveat, caveat);
  card.copy.addEventListener("click", () => copy(card.command, card.copy));
}

function showVariant(variant) {
  const card = stamp("variant");
  card.name.append(variant.name, " ", badge(variant.status, variant.tone));
  card.reason.classList.add(variant.tone || "doubt");
  fill(card.reason, variant.reason);
  fill(card.warnings, variant.warnings.join("\n"));
  card.facts.append(...variant.facts.map(([name, value]) => make("div", make("dt", name), make("dd", value))));
  fill(card.measures, variant.measures);
  fill(card.caption, variant.samples_note);
  fill(card.output, variant.output);
  fillCommand(card, variant.command, variant.caveat);
  fill(card.settings, variant.settings);
  fillSource(card.port, variant.port);
  fillSource(card.reference, variant.reference);
  variants.append(card.root);
  if (variant.samples.length) drawSamples(card.samples, variant.samples);
  else card.samples.parentElement.remove();
  return card.root;
}

function showMissing({ command, caveat }) {
  const card = stamp("missing");
  fillCommand(card, command, caveat);
  variants.append(card.root);
}

/** The variants side by side, in those columns for which one of them has a figure. */
function showOverview(shown, cards) {
  const facts = shown.map((variant) => Object.fromEntries(variant.facts));
  const names = OVERVIEW.filter((name) => facts.some((own) => own[name]));
  const rows = shown.map((variant, at) => {
    const link = make("button", variant.name);
    link.addEventListener("click", () => {
      cards[at].focus();
      cards[at].scrollIntoView();
    });
    const figures = names.map((name) => make("td.number", facts[at][name] ?? ""));
    return make("tr", make("th", link), make("td", badge(variant.status, variant.tone)), ...figures);
  });
  const table = dialog.querySelector("table");
  table.tHead.replaceChildren(make("tr", make("th", "Variant"), make("th", "Status"), ...names.map((name) => make("th.number", name))));
  table.tBodies[0].replaceChildren(...rows);
  table.parentElement.hidden = rows.length < 2;
  labelCells(table);
  fit(table);
}

function showDetails() {
  const cell = cells.get(view.get("cell"));
  if (!cell) return dialog.close();
  clear(variants);
  dialog.querySelector("h2").textContent = cell.title;
  dialog.querySelector("header + p").textContent = cell.place;
  dialog.showModal(); // First: a chart takes its size from the screen.
  if (cell.missing) showMissing(cell.missing);
  showOverview(cell.variants, cell.variants.map(showVariant));
  dialog.scrollTop = 0;
}

watch(["cell"], showDetails);
onClick("[data-cell]", (button) => choose({ cell: button.dataset.cell }, { step: true }));
dialog.addEventListener("close", () => cells.has(view.get("cell")) && !dialog.open && undo("cell"));
