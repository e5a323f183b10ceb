// The form of filters, and the elements that they hide.

const filters = document.getElementById("filters");
const menus = [...filters.querySelectorAll("select")];
const boxes = [...filters.querySelectorAll("[type=checkbox]")];
const FILTERS = ["find", "hide", ...menus.map((menu) => menu.name)];

const hasValue = (menu, value) => [...menu.options].some((option) => option.value === value);
const lowerNames = new Set(data.benchmarks.map(({ name }) => name.toLowerCase()));
let chosen; // the filters' values, without those that this page does not offer

/** A whole name finds only itself, and anything else finds the names that hold it. */
function isFound(name) {
  const lower = name.toLowerCase();
  return !chosen.find.length || chosen.find.some((term) => (lowerNames.has(term) ? lower === term : lower.includes(term)));
}

/** Whether something passes the filters. It is judged only on the facets that it has, each a value or a list. */
function passes(facets) {
  const benchmark = data.benchmarks[facets.benchmark];
  if (chosen.hide.includes(facets.framework) || (benchmark && !isFound(benchmark.name))) return false;
  return chosen.menus.every(({ name, value }) => {
    const own = name === "tag" ? benchmark?.tags : facets[name];
    return own === undefined || [own].flat().map(String).includes(value);
  });
}

function showFilters() {
  const find = view.get("find") ?? "";
  if (filters.elements.find.value !== find) filters.elements.find.value = find;
  for (const menu of menus) menu.value = hasValue(menu, view.get(menu.name)) ? view.get(menu.name) : "";
  for (const box of boxes) box.checked = !view.getAll("hide").includes(box.value);
  chosen = {
    find: find.toLowerCase().split(",").map((term) => term.trim()).filter(Boolean),
    hide: boxes.filter((box) => !box.checked).map((box) => box.value),
    menus: menus.filter((menu) => menu.value),
  };
  const set = chosen.hide.length + chosen.menus.length;
  document.getElementById("more-filters")?.replaceChildren("Filters", set ? ` (${set})` : "");
  document.getElementById("clear-filters").hidden = !set && !find;
}

function hideFiltered() {
  const unfolded = view.getAll("cases");
  for (const element of document.querySelectorAll("main :is([data-machine], [data-framework], [data-benchmark])")) {
    const { under } = element.dataset;
    element.hidden = !passes(element.dataset) || (under !== undefined && !unfolded.includes(under));
  }
  for (const button of document.querySelectorAll("[data-unfolds]")) button.ariaExpanded = unfolded.includes(button.dataset.unfolds);
  for (const panel of document.querySelectorAll(".panel")) {
    panel.hidden = !passes(panel.dataset) || !panel.querySelector("tbody tr:not([hidden])");
  }
  for (const note of document.querySelectorAll(".unmatched")) {
    note.hidden = Boolean(note.parentElement.querySelector(".panel:not([hidden])"));
  }
  for (const note of document.querySelectorAll("[data-hidden-rows]")) {
    const hidden = document.getElementById(note.dataset.hiddenRows).querySelectorAll("tr[hidden]").length;
    note.hidden = !hidden;
    note.textContent = `The filters hide ${count(hidden, note.dataset.noun)}.`;
  }
}

watch(FILTERS, showFilters);
watch([...FILTERS, "cases"], hideFiltered);

document.getElementById("benchmarks").append(...data.benchmarks.map(({ name }) => new Option(name)));
filters.addEventListener("submit", (event) => event.preventDefault());
filters.elements.find.addEventListener("input", ({ target }) => choose({ find: target.value }));
for (const menu of menus) menu.addEventListener("change", () => choose({ [menu.name]: menu.value }));
for (const box of boxes) {
  box.addEventListener("change", () => choose({ hide: boxes.filter((one) => !one.checked).map((one) => one.value) }));
}
onClick("#clear-filters", () => {
  choose(Object.fromEntries(FILTERS.map((key) => [key, []])));
  filters.elements.find.focus();
});
onClick("#more-filters", (button) => (button.ariaExpanded = button.ariaExpanded === "false"));
onClick("[data-unfolds]", ({ dataset: { unfolds } }) => {
  const others = view.getAll("cases").filter((name) => name !== unfolds);
  choose({ cases: view.has("cases", unfolds) ? others : [...others, unfolds] });
});
