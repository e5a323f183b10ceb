// What the reader has chosen. It lives after the address's #, and each part of the page is drawn from it.

let view = new URLSearchParams(location.hash.slice(1));
const watchers = [];

/** Calls `show` at the start, and whenever one of these keys has changed. */
function watch(keys, show) {
  watchers.push({ keys, show });
}

function refresh() {
  for (const watcher of watchers) {
    const values = JSON.stringify(watcher.keys.map((key) => view.getAll(key)));
    if (values !== watcher.values) watcher.show();
    watcher.values = values;
  }
}

/** Sets keys to a value or a list of them. A `step` is a change that Back undoes. */
function choose(changes, { step = false } = {}) {
  for (const [key, values] of Object.entries(changes)) {
    view.delete(key);
    for (const value of [values].flat().filter(Boolean)) view.append(key, value);
  }
  refresh();
  const address = Object.assign(new URL(location), { hash: view.toString() });
  if (step) history.pushState("step", "", address);
  else history.replaceState(history.state, "", address);
}

/** Takes away a key that a step has set, and that step with it. */
function undo(key) {
  if (history.state === "step") history.back();
  else choose({ [key]: [] });
}

window.addEventListener("popstate", () => {
  view = new URLSearchParams(location.hash.slice(1));
  refresh();
});
