// One small chart for each series, a few at a time: hundreds of canvases would stall a phone.

const SERIES_AT_ONCE = 6;
const gallery = document.getElementById("series");
const search = document.getElementById("series-search");
const more = document.getElementById("more-series");

function showSeries(series) {
  const card = stamp("one-series");
  card.name.append(series.name, " ", series.state ? badge(series.state, series.tone) : "");
  card.chart.ariaLabel = `Time per call of ${series.name} over its runs`;
  card.summary.append(series.summary);
  card.steps.append(...series.steps.map((text) => make("li", text)));
  gallery.append(card.root);
  drawSeries(card.chart, series);
  return card.root;
}

function showMoreSeries(count = SERIES_AT_ONCE) {
  const words = search.value.toLowerCase().split(/\s+/);
  const exact = data.history.series.some(({ name }) => name === search.value);
  const matches = (name) => (exact ? name === search.value : words.every((word) => name.toLowerCase().includes(word)));
  const wanted = data.history.series.filter((series) => matches(series.name) && passes(series.facets));
  const cards = wanted.slice(gallery.childElementCount).slice(0, count).map(showSeries);
  more.hidden = gallery.childElementCount === wanted.length;
  document.getElementById("series-count").textContent = `Showing ${gallery.childElementCount} of ${wanted.length} series.`;
  return cards;
}

function restartSeries() {
  clear(gallery);
  showMoreSeries();
}

if (gallery) {
  window.addEventListener("pageshow", restartSeries);
  filters.addEventListener("change", restartSeries);
  search.addEventListener("input", restartSeries);
  more.addEventListener("click", () => showMoreSeries(4 * SERIES_AT_ONCE)[0].focus());
  for (const button of document.querySelectorAll("[data-series]")) {
    button.addEventListener("click", () => {
      search.value = button.dataset.series;
      restartSeries();
      gallery.firstElementChild?.focus();
    });
  }
}
