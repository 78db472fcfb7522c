import type { Kind } from "../api/extras.ts";
import { Icon, type IconName } from "./icon.tsx";

const KINDS: Record<Kind, { label: string; icon: IconName }> = {
  heap: { label: "Heap table", icon: "table" },
  lake: { label: "Lake table", icon: "lake" },
  partitioned: { label: "Partitioned table", icon: "table" },
  chronotable: { label: "Chronotable", icon: "clock" },
  foreign: { label: "Foreign table", icon: "table" },
  view: { label: "View", icon: "view" },
  "materialized view": { label: "Materialized view", icon: "view" },
};

export function KindBadge({ kind }: { kind: Kind }) {
  const { label, icon } = KINDS[kind];
  return (
    <span class={`badge kind-${icon}`}>
      <Icon name={icon} />
      {label}
    </span>
  );
}
