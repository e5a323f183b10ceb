// What all charts share: their colours, and an axis of times.

// Okabe and Ito's colours and four more, which show on light and dark pages.
const COLOURS = ["#8b63e6", "#e69f00", "#009e73", "#56b4e9", "#d55e00", "#cc79a7", "#0072b2", "#999933", "#aa4499", "#a6761d"];
const [SERIES, PENDING, FASTER, , SLOWER] = COLOURS;
const GREY = "#858093";

Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.locale = "en";
Chart.defaults.color = getComputedStyle(document.querySelector(".muted")).color;
Chart.defaults.borderColor = `${GREY}30`;
Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
Chart.defaults.font.size = 11;

/** The powers of ten, and 2 and 5 times them where those would be too few. */
function logTicks({ min, max }) {
  const [low, high] = [Math.floor(Math.log10(min)), Math.ceil(Math.log10(max))];
  const powers = Array.from({ length: high - low + 1 }, (_, at) => 10 ** (low + at));
  const within = (steps) => powers.flatMap((power) => steps.map((step) => step * power)).filter((value) => min <= value && value <= max);
  return (within([1]).length > 2 ? within([1]) : within([1, 2, 5])).map((value) => ({ value }));
}

/** From zero, so that noise looks as small as it is; logarithmic where a few values would flatten the rest. */
function timeAxis(values) {
  const [least, most] = [Math.min(...values), Math.max(...values)];
  if (least > 0 && most > 30 * least) {
    return {
      type: "logarithmic",
      title: { display: true, text: "time, log scale" },
      afterBuildTicks: (axis) => (axis.ticks = logTicks(axis)),
      ticks: { callback: duration },
    };
  }
  return { beginAtZero: true, grace: "5%", ticks: { callback: duration, maxTicksLimit: 6 } };
}

/**
 * Ticks at these values, as many as have room for their labels, from the last one back.
 * `share` says how far along the axis a value is, from 0 to 1.
 */
function labelledTicks(values, label, share) {
  const [MARGINS, GAP] = [110, 12];
  const build = (axis) => {
    axis.ctx.font = Chart.helpers.toFont({}).string;
    let end = Infinity;
    const fits = (value) => {
      const [centre, half] = [share(value) * (axis.chart.width - MARGINS), axis.ctx.measureText(label(value)).width / 2];
      if (centre + half + GAP > end) return false;
      end = centre - half;
      return true;
    };
    axis.ticks = values.toReversed().filter(fits).reverse().map((value) => ({ value }));
  };
  return { afterBuildTicks: build, ticks: { autoSkip: false, maxRotation: 0, callback: label } };
}
