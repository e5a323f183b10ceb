// The dialog that a click on a cell opens.

const dialog = document.getElementById("details");
const variants = document.getElementById("variants");

/** Puts text into an element, or drops the block around it if there is none. */
function fill(element, text) {
  if (text) element.append(text);
  else (element.closest("[data-optional]") ?? element).remove();
}

function fillSource(pre, source) {
  if (!source) return fill(pre, "");
  if (source.note) return pre.replaceWith(Object.assign(make("p", source.note), { className: "muted" }));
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

function showVariant(variant) {
  const card = stamp("variant");
  card.name.append(variant.name, " ", badge(variant.status, variant.tone));
  card.reason.classList.add(variant.tone || "doubt");
  fill(card.reason, variant.reason);
  fill(card.warnings, variant.warnings.join("\n"));
  card.facts.append(...variant.facts.map(([name, value]) => make("div", make("dt", name), make("dd", value))));
  fill(card.caption, variant.samples_note);
  fill(card.output, variant.output);
  fill(card.command, variant.command);
  fill(card.caveat, variant.caveat);
  fill(card.settings, variant.settings);
  fillSource(card.port, variant.port);
  fillSource(card.reference, variant.reference);
  card.copy.addEventListener("click", () => copy(card.command, card.copy));
  variants.append(card.root);
  if (variant.samples.length) drawSamples(card.samples, variant.samples);
  else card.samples.parentElement.remove();
  return card.root;
}

function overviewRow(variant, card) {
  const link = make("button", variant.name);
  link.addEventListener("click", () => {
    card.focus();
    card.scrollIntoView();
  });
  const facts = Object.fromEntries(variant.facts);
  const figures = [...dialog.querySelectorAll("thead .number")].map(({ textContent: name }) =>
    Object.assign(make("td", facts[name] ?? ""), { className: "number" }),
  );
  return make("tr", make("th", link), make("td", badge(variant.status, variant.tone)), ...figures);
}

function showDetails(cell) {
  clear(variants);
  dialog.querySelector("h2").textContent = cell.title;
  dialog.querySelector("header + p").textContent = cell.place;
  dialog.showModal(); // First: a chart takes its size from the screen.
  const rows = cell.variants.map((variant) => overviewRow(variant, showVariant(variant)));
  dialog.querySelector("tbody").replaceChildren(...rows);
  dialog.querySelector("#overview").hidden = rows.length < 2;
  dialog.scrollTop = 0;
}

document.querySelector("main").addEventListener("click", ({ target }) => {
  const button = target.closest("[data-cell]");
  if (button) showDetails(data.cells[button.dataset.cell]);
});
