// Numbers and names as people read them. `times` and `count` agree with those of results/words.py.

function times(value) {
  if (value >= 99.95) return `${value.toLocaleString("en", { maximumFractionDigits: 0 })}×`;
  if (value >= 9.995) return `${value.toFixed(1)}×`;
  const decimals = value >= 0.0995 ? 2 : 1 - Math.floor(Math.log10(value));
  return `${decimals < 8 ? value.toFixed(decimals) : value.toExponential(1)}×`;
}

function duration(seconds) {
  const [unit, size] = [["s", 1], ["ms", 1e-3], ["µs", 1e-6]].find(([, size]) => seconds >= size) ?? ["ns", 1e-9];
  return seconds ? `${Number((seconds / size).toPrecision(4))} ${unit}` : "0";
}

function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

function listed(names, most = 12) {
  const more = names.length > most ? [`${names.length - most} more`] : [];
  return new Intl.ListFormat("en-GB").format([...names.slice(0, most), ...more]);
}
