import type { Histogram } from "../api/entity.ts";
import { compact, count, number } from "../lib/format.ts";
import { Bars, type Bar } from "./bars.tsx";

/** A profile's range spans at most five bins, so no more than three can be missing in a row. */
const MOST_EMPTY_BINS = 3;

/** The profile lists only bins that have values. The empty ones between them are put back. */
function binsOf({ boundaries, frequencies }: Histogram) {
  const listed = boundaries.map((text, index) => {
    const [from = NaN, to = NaN] = text.split(" to ").map(Number);
    return { from, to, value: frequencies[index] ?? 0 };
  });
  return listed.flatMap((bin, index) => {
    const step = bin.to - bin.from;
    const missing = Math.round(((listed[index + 1]?.from ?? bin.to) - bin.to) / step);
    const empty = Array.from({ length: Math.min(missing, MOST_EMPTY_BINS) }, (_, at) => {
      return { from: bin.to + at * step, to: bin.to + (at + 1) * step, value: 0 };
    });
    return [bin, ...empty];
  });
}

export function HistogramChart({ name, histogram }: { name: string; histogram: Histogram }) {
  const bins = binsOf(histogram);
  const isShortEnough = new Set(bins.map((bin) => compact(bin.from))).size === bins.length;
  const bars = bins.map(({ from, to, value }): Bar => ({
    label: `≥ ${(isShortEnough ? compact : number)(from)}`,
    value,
    title: `${number(from)} to ${number(to)}: ${count(value, "value")}`,
  }));
  return <Bars label={`Histogram of ${name}`} bars={bars} />;
}
