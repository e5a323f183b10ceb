// Users' text enters the page only as text nodes.

const data = JSON.parse(document.getElementById("data").textContent);

/** `name` is a tag with its classes, such as "p.muted". */
function make(name, ...children) {
  const [tag, ...classes] = name.split(".").filter(Boolean);
  const element = document.createElement(tag);
  element.classList.add(...classes);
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
  return make(`span.badge.${tone}`, text);
}

/** Empties a container. Chart.js would keep the charts of removed canvases alive. */
function clear(container) {
  for (const canvas of container.querySelectorAll("canvas")) Chart.getChart(canvas)?.destroy();
  container.replaceChildren();
}

/** Calls `act` with the element that matches, for each click inside one. */
function onClick(selector, act) {
  document.addEventListener("click", (event) => {
    const element = event.target.closest(selector);
    if (element) act(element, event);
  });
}
