// Numbers as people read them. What is unknown is a dash, never a zero.

const known = (format) => (value) => (value === null || value === undefined ? "–" : format(value));
const formatter = (options) => known(new Intl.NumberFormat("en", options).format);

export const count = formatter({ maximumFractionDigits: 0 });
export const compact = formatter({ notation: "compact", maximumSignificantDigits: 3 });
export const percent = formatter({ style: "percent" });
export const decimal = known((value) => value.toFixed(2));
export const words = known((name) => String(name).replaceAll("_", " "));
export const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
export const capital = (text) => text[0].toUpperCase() + text.slice(1);
export const itemName = (item) => (item.year ? `${item.title} (${item.year})` : item.title);

const cents = formatter({ style: "currency", currency: "USD" });
const tiny = formatter({ style: "currency", currency: "USD", maximumSignificantDigits: 2 });
export const usd = (value) => (value > 0 && value < 0.1 ? tiny(value) : cents(value));

export const latency = known((s) => (s < 1 ? `${Math.round(s * 1000)} ms` : `${s.toFixed(1)} s`));

export const duration = known((seconds) => {
  const minutes = Math.round(seconds / 60);
  if (seconds < 90) return `${Math.round(seconds)} s`;
  return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
});
