import { scaleLinear, scaleUtc } from "d3-scale";
import { area, line } from "d3-shape";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { Profile } from "../api/entity.ts";
import { compact, count } from "../lib/format.ts";

const HEIGHT = 150;
const MARGIN = { top: 16, right: 36, bottom: 30, left: 60 };
const DAY = 86_400_000;
const FEWEST_DAYS = 6;
const dayLabel = new Intl.DateTimeFormat("en-US", {
  month: "short",
  day: "numeric",
  timeZone: "UTC",
});

function useWidth() {
  const box = useRef<HTMLDivElement>(null);
  const [width, setWidth] = useState(0);
  useLayoutEffect(() => {
    const observer = new ResizeObserver(() => setWidth(box.current?.clientWidth ?? 0));
    if (box.current) observer.observe(box.current);
    return () => observer.disconnect();
  }, []);
  return { box, width };
}

/** Takes profiles in the order of their days. */
export function RowCounts({ profiles }: { profiles: Profile[] }) {
  const { box, width } = useWidth();
  const times = profiles.map((profile) => Date.parse(profile.profileDate));
  const last = Math.max(...times);
  const first = Math.min(...times, last - FEWEST_DAYS * DAY);
  const most = Math.max(...profiles.map((profile) => profile.rowCount), 1);
  const x = scaleUtc([first, last], [MARGIN.left, width - MARGIN.right]);
  const y = scaleLinear([0, most], [HEIGHT - MARGIN.bottom, MARGIN.top]).nice(3);
  const xOf = (profile: Profile) => x(Date.parse(profile.profileDate));
  const yOf = (profile: Profile) => y(profile.rowCount);
  const titleOf = (profile: Profile) => `${profile.profileDate}: ${count(profile.rowCount, "row")}`;
  return (
    <div ref={box} class="line-chart">
      <svg width={width} height={HEIGHT} role="img" aria-label={profiles.map(titleOf).join("; ")}>
        {y
          .ticks(3)
          .filter(Number.isInteger)
          .map((tick) => (
            <g transform={`translate(0 ${y(tick)})`}>
              <line x1={MARGIN.left} x2={width - MARGIN.right} />
              <text x={MARGIN.left - 10} dy="0.32em" text-anchor="end">
                {compact(tick)}
              </text>
            </g>
          ))}
        {x.ticks(Math.min(FEWEST_DAYS, width / 110)).map((tick) => (
          <text x={x(tick)} y={HEIGHT - 10} text-anchor="middle">
            {dayLabel.format(tick)}
          </text>
        ))}
        <path class="area" d={area(xOf, y(0), yOf)(profiles) ?? ""} />
        <path class="line" d={line(xOf, yOf)(profiles) ?? ""} />
        {profiles.map((profile) => (
          <circle cx={xOf(profile)} cy={yOf(profile)} r={4}>
            <title>{titleOf(profile)}</title>
          </circle>
        ))}
      </svg>
    </div>
  );
}
