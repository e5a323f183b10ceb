// Small charts, a few at a time: hundreds of canvases would stall a phone.

const [CHARTS_AT_FIRST, CHARTS_MORE] = [6, 24];

/**
 * Fills the `gallery` macro of this id. `wanted()` gives the items that pass the filters and the view's `keys`,
 * and `show(item, card)` fills a copy of the template `chart-card`.
 */
function gallery(id, { keys = [], wanted, show }) {
  const container = document.getElementById(id);
  if (!container) return;
  const [status, more] = container.nextElementSibling.children;
  const key = `${id}-shown`;

  function fill() {
    const items = wanted();
    const most = Math.max(Number(view.get(key)) || 0, CHARTS_AT_FIRST);
    if (container.childElementCount > most) clear(container);
    // Cards first: a chart takes its size from the screen, and each new card changes that of the others.
    const added = items.slice(container.childElementCount, most).map((item) => [item, stamp("chart-card")]);
    container.append(...added.map(([, card]) => card.root));
    for (const [item, card] of added) show(item, card);
    more.hidden = items.length <= most;
    status.textContent = !items.length ? "Nothing here passes the filters." : more.hidden ? "" : `Showing ${most} of ${items.length}.`;
  }

  watch([...FILTERS, ...keys], () => clear(container));
  watch([...FILTERS, ...keys, key], fill);
  more.addEventListener("click", () => {
    const shown = container.childElementCount;
    choose({ [key]: shown + CHARTS_MORE });
    container.children[shown].focus();
  });
}
