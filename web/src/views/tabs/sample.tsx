import { unescaped } from "../../api/entity.ts";
import { useCatalog } from "../../api/session.ts";
import { useLoad } from "../../lib/async.ts";
import { count } from "../../lib/format.ts";
import { Card, Grid } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import type { LiveTabProps } from "./props.ts";

const NUMERIC = new Set(["SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE", "NUMERIC"]);

export function SampleTab({ table }: LiveTabProps) {
  const catalog = useCatalog();
  const load = useLoad((signal) => catalog.sample(table.id, signal), [table.id, table.version]);
  const types = new Map(table.columns?.map((column) => [column.name, column.dataType]));
  return (
    <Loaded load={load}>
      {({ columns, rows }) => {
        const numeric = columns.flatMap((name, at) =>
          NUMERIC.has(types.get(name) ?? "") ? at : [],
        );
        const hidden = types.size - columns.length;
        const note =
          `${count(rows.length, "row")}, read just now` +
          (hidden > 0 ? `, without ${count(hidden, "column")} that your role may not read` : "");
        return (
          <Card title="Sample" note={note}>
            {rows.length === 0 ? (
              <Empty title="No rows">
                <p>The table is empty, or row-level security hides its rows from your role.</p>
              </Empty>
            ) : (
              <Grid class="sample" headings={columns.map(unescaped)} numeric={numeric}>
                {rows.map((row) => (
                  <tr>
                    {row.map((value, at) => (
                      <td class={numeric.includes(at) ? "number" : undefined}>
                        <div>{value ?? <i class="muted">null</i>}</div>
                      </td>
                    ))}
                  </tr>
                ))}
              </Grid>
            )}
          </Card>
        );
      }}
    </Loaded>
  );
}
