import { useCatalog } from "../../api/session.ts";
import { LineageGraph } from "../../charts/lineage-graph.tsx";
import { useLoad } from "../../lib/async.ts";
import { navigate, tableHref } from "../../lib/route.ts";
import { Card } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import type { LiveTabProps } from "./props.ts";

const DEPTHS = [0, 1, 2, 3];
const DEFAULT_DEPTH = 2;

export function LineageTab({ table, query }: LiveTabProps) {
  const catalog = useCatalog();
  const depthOf = (name: string) =>
    DEPTHS.find((depth) => String(depth) === query.get(name)) ?? DEFAULT_DEPTH;
  const depths = { upstream: depthOf("upstream"), downstream: depthOf("downstream") };
  const { upstream, downstream } = depths;
  const load = useLoad(
    (signal) => catalog.lineage(table.id, upstream, downstream, signal),
    [table.id, upstream, downstream],
  );

  const choice = (name: keyof typeof depths, label: string) => (
    <label class="row muted">
      {label}
      <select
        value={depths[name]}
        onChange={(event) => {
          const chosen = { ...depths, [name]: event.currentTarget.value };
          navigate(tableHref(table.id, "lineage", chosen), { replace: true });
        }}
      >
        {DEPTHS.map((depth) => (
          <option>{depth}</option>
        ))}
      </select>
    </label>
  );
  return (
    <Card
      title="Lineage"
      note="Data flows along the arrows"
      actions={[choice("upstream", "Upstream"), choice("downstream", "Downstream")]}
    >
      <Loaded load={load}>
        {(lineage) =>
          lineage.nodes?.length ? (
            <LineageGraph lineage={lineage} hrefOf={(id) => tableHref(id, "lineage", depths)} />
          ) : (
            <Empty title="No lineage to show">
              <p>
                Lineage comes from views, dbt models, INSERT … SELECT, MERGE and CREATE TABLE AS,
                among the tables that your role can see.
              </p>
            </Empty>
          )
        }
      </Loaded>
    </Card>
  );
}
