// The filters only hide: every number on the page was computed beforehand, the totals once for each tag.

const filters = document.getElementById("filters");

/** Whether something passes the filters. It is judged only on the properties that it has. */
function passes({ machine, preset, threads, framework, tags }) {
  const chosen = (name) => filters.elements[name].value;
  const equal = (name, value) => value === undefined || !chosen(name) || chosen(name) === String(value);
  const unticked = [...filters.querySelectorAll("input:not(:checked)")].map((box) => box.value);
  return (
    equal("machine", machine) &&
    equal("preset", preset) &&
    equal("threads", threads) &&
    !unticked.includes(framework) &&
    (tags === undefined || !chosen("tag") || tags.includes(chosen("tag")))
  );
}

function applyFilters() {
  for (const element of document.querySelectorAll("[data-machine], [data-framework], [data-tags]")) {
    const { tags, ...others } = element.dataset;
    element.hidden = !passes({ ...others, tags: tags && JSON.parse(tags) });
  }
  for (const totals of document.querySelectorAll("[data-for-tag]")) {
    totals.hidden = totals.dataset.forTag !== filters.elements.tag.value;
  }
  for (const panel of document.querySelectorAll(".panel")) {
    panel.hidden = !passes(panel.dataset) || !panel.querySelector("tbody tr:not([hidden])");
    setTabStop(panel.querySelector("tbody"));
  }
  for (const message of document.querySelectorAll(".unmatched")) {
    message.hidden = Boolean(message.parentElement.querySelector(".panel:not([hidden])"));
  }
}

filters.addEventListener("change", applyFilters);
// Not at once: going back to the page restores the controls only after the scripts have run.
window.addEventListener("pageshow", applyFilters);
