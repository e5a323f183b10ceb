// Users' text enters the page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

function make(tag, ...children) {
  const element = document.createElement(tag);
  element.append(...children);
  return element;
}

/** A copy of a template, and its parts by their `data-part`. */
function stamp(id) {
  const root = document.getElementById(id).content.firstElementChild.cloneNode(true);
  const parts = [...root.querySelectorAll("[data-part]")].map((part) => [part.dataset.part, part]);
  return { root, ...Object.fromEntries(parts) };
}

function badge(text, tone) {
  return Object.assign(make("span", text), { className: `badge ${tone}` });
}

/** Empties a container. Chart.js would keep the charts of removed canvases alive. */
function clear(container) {
  for (const canvas of container.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
  container.replaceChildren();
}
