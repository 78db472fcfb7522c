// Figures and times as text. Times are UTC, like the catalog's days.

const LOCALE = "en-US";
const NONE = "–";

const whole = new Intl.NumberFormat(LOCALE);
const rounded = new Intl.NumberFormat(LOCALE, { maximumSignificantDigits: 6 });
const short = new Intl.NumberFormat(LOCALE, { notation: "compact", maximumSignificantDigits: 3 });

/** Never shows more digits than survived the way through a double. */
export function number(value: number | undefined): string {
  if (value === undefined) return NONE;
  if (Number.isSafeInteger(value)) return whole.format(value);
  const size = Math.abs(value);
  if (size >= 1e15 || size < 1e-4) return value.toExponential(5);
  return size >= 1e4 ? whole.format(value) : rounded.format(value);
}

export function compact(value: number): string {
  const size = Math.abs(value);
  return size >= 1e15 || (size > 0 && size < 1e-3) ? value.toExponential(1) : short.format(value);
}

export function count(value: number, noun: string): string {
  return `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
}

/** Only none is 0% and only all is 100%. */
export function percent(share: number | undefined): string {
  if (share === undefined) return NONE;
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${whole.format(Math.round(share * 1000) / 10)}%`;
}

/** In the units of pg_size_pretty. */
export function bytes(size: number | undefined): string {
  if (size === undefined) return NONE;
  const power = Math.min(4, Math.floor(Math.log2(Math.max(size, 1)) / 10));
  if (power === 0) return `${size} B`;
  return `${(size / 1024 ** power).toFixed(1)} ${["kB", "MB", "GB", "TB"][power - 1]}`;
}

export function duration(seconds: number | undefined): string {
  if (seconds === undefined) return NONE;
  return seconds < 1 ? `${compact(seconds * 1000)} ms` : `${seconds.toFixed(2)} s`;
}

function isoParts(time: number): string[] {
  const date = new Date(time);
  return Number.isNaN(date.getTime()) ? [NONE] : date.toISOString().split(/[T.]/);
}

export function day(time: number): string {
  return isoParts(time)[0] ?? NONE;
}

export function clock(time: number): string {
  return isoParts(time)[1] ?? "";
}

export function moment(time: number | undefined): string {
  return time === undefined ? NONE : `${day(time)} ${clock(time)} UTC`;
}

export function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** Spells out PostgreSQL's "1 mon 02:00:00" as "1 month 2 hours". */
export function interval(text: string): string {
  const units = ["hour", "minute", "second"];
  const spelled = (time: string) =>
    time
      .split(":")
      .map(Number)
      .flatMap((value, at) => (value ? count(value, units[at] ?? "") : []))
      .join(" ");
  return text.replace(/\bmon(s?)\b/, "month$1").replace(/\d+:\d+:[\d.]+/, spelled) || "0";
}
