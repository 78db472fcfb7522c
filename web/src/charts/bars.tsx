import { scaleLinear } from "d3-scale";
import { compact } from "../lib/format.ts";

export interface Bar {
  label: string;
  value: number;
  title: string;
  tone?: string;
}

const LABELLED_BARS = 14;

/** Columns of equal width. A gap stands for a stretch of the axis that has none. */
export function Bars({ label, bars }: { label: string; bars: (Bar | "gap")[] }) {
  const highest = bars.reduce((most, bar) => (bar === "gap" ? most : Math.max(most, bar.value)), 1);
  const height = scaleLinear([0, highest], [0, 100]);
  const labelEvery = Math.ceil(bars.length / LABELLED_BARS);
  return (
    <ol class={labelEvery > 1 ? "bars dense" : "bars"} aria-label={label}>
      {bars.map((bar, index) =>
        bar === "gap" ? (
          <li class="gap" aria-hidden="true">
            ⋯
          </li>
        ) : (
          <li title={bar.title} aria-label={bar.title}>
            <div class={`track ${bar.tone ?? ""}`}>
              <div
                class={bar.value > 0 ? "bar" : "bar none"}
                style={{ height: `${height(bar.value)}%` }}
              >
                {labelEvery === 1 && <span>{compact(bar.value)}</span>}
              </div>
            </div>
            <span class="label">{index % labelEvery === 0 && bar.label}</span>
          </li>
        ),
      )}
    </ol>
  );
}
