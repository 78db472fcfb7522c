import type { Chronotable, Chunk } from "../../api/extras.ts";
import { useCatalog } from "../../api/session.ts";
import { Bars, type Bar } from "../../charts/bars.tsx";
import { useLoad } from "../../lib/async.ts";
import { bytes, clock, count, day, interval, moment, number } from "../../lib/format.ts";
import { tableHref } from "../../lib/route.ts";
import { Card, Figures, Grid } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import type { LiveTabProps } from "./props.ts";

export function ChunksTab({ table }: LiveTabProps) {
  const catalog = useCatalog();
  const load = useLoad((signal) => catalog.chronotable(table.id, signal), [table.id]);
  return (
    <Loaded load={load}>
      {(chronotable) => (
        <>
          <Overview {...chronotable} />
          <div class="pair">
            <Rollups {...chronotable} />
            <Policies {...chronotable} />
          </div>
          {chronotable.chunks && chronotable.chunks.length > 0 && (
            <Chunks chunks={chronotable.chunks} />
          )}
        </>
      )}
    </Loaded>
  );
}

function bound(time: number | undefined): string {
  if (time === undefined) return "unbounded";
  return clock(time) === "00:00:00" ? day(time) : `${day(time)} ${clock(time)}`;
}

function barsOf(chunks: Chunk[]): (Bar | "gap")[] {
  return chunks.flatMap((chunk, index) => {
    const bar = {
      label: bound(chunk.start),
      value: chunk.rows ?? 0,
      tone: chunk.isCold ? "cool" : "warm",
      title: `${chunk.name}: ${number(chunk.rows)} rows, ${bytes(chunk.bytes)}`,
    };
    return index > 0 && chunks[index - 1]?.end !== chunk.start ? ["gap" as const, bar] : [bar];
  });
}

function Overview({ timeColumn, chunkInterval, chunks }: Chronotable) {
  const tier = (isCold: boolean) => {
    const members = chunks?.filter((chunk) => chunk.isCold === isCold);
    const size = members?.reduce((sum, chunk) => sum + (chunk.bytes ?? 0), 0);
    return members && `${count(members.length, "chunk")}, ${bytes(size)}`;
  };
  const legend = [
    <span class="badge warm">Hot: heap</span>,
    <span class="badge cool">Cold: Parquet</span>,
  ];
  return (
    <Card title="Rows by chunk" note="Estimates, once a chunk has been written to" actions={legend}>
      <Figures
        class="figures"
        of={{
          "Time column": timeColumn,
          "Chunk width": interval(chunkInterval),
          Hot: tier(false),
          Cold: tier(true),
        }}
      />
      {chunks ? (
        <div class="body scroll">
          <Bars label="Rows in each chunk" bars={barsOf(chunks)} />
        </div>
      ) : (
        <Empty title="Your role may not read this">
          <p>Chunks are shown to roles that may read every row.</p>
        </Empty>
      )}
    </Card>
  );
}

function Rollups({ rollups }: Chronotable) {
  return (
    <Card title="Rollups">
      {rollups.length === 0 ? (
        <Empty title="No rollups to show" />
      ) : (
        <Grid headings={["Name", "Bucket", "Refresh", "Last refreshed"]}>
          {rollups.map((rollup) => (
            <tr key={rollup.name}>
              <th scope="row">
                <a href={tableHref(rollup.tableId)}>{rollup.name}</a>
              </th>
              <td>{interval(rollup.bucket)}</td>
              <td>
                {rollup.isIncremental ? "Incremental" : "Whole"}, lag {interval(rollup.refreshLag)}
              </td>
              <td>{moment(rollup.refreshedAt)}</td>
            </tr>
          ))}
        </Grid>
      )}
    </Card>
  );
}

function Policies({ policies }: Chronotable) {
  return (
    <Card title="Policies">
      {policies.length === 0 ? (
        <Empty title="No policies">
          <p>No chunk is tiered or dropped by age.</p>
        </Empty>
      ) : (
        <Grid headings={["Does", "State", "Last run"]}>
          {policies.map(({ tierAfter, dropAfter, enabled, ranAt }) => (
            <tr>
              <th scope="row">
                {tierAfter && <div>Tier after {interval(tierAfter)}</div>}
                {dropAfter && <div>Drop after {interval(dropAfter)}</div>}
              </th>
              <td>
                <span class={enabled ? "badge good" : "badge"}>{enabled ? "On" : "Off"}</span>
              </td>
              <td>{moment(ranAt)}</td>
            </tr>
          ))}
        </Grid>
      )}
    </Card>
  );
}

function Chunks({ chunks }: { chunks: Chunk[] }) {
  return (
    <Card title="Chunks" note="Bounds are in UTC">
      <Grid headings={["Name", "Tier", "From", "Until", "Rows", "Size"]} numeric={[4, 5]}>
        {chunks.map((chunk) => (
          <tr key={chunk.name}>
            <td>
              <code>{chunk.name}</code>
            </td>
            <td>
              <span class={chunk.isCold ? "badge cool" : "badge warm"}>
                {chunk.isCold ? "Cold" : "Hot"}
              </span>
            </td>
            <td>{bound(chunk.start)}</td>
            <td>{bound(chunk.end)}</td>
            <td class="number">{number(chunk.rows)}</td>
            <td class="number">{bytes(chunk.bytes)}</td>
          </tr>
        ))}
      </Grid>
    </Card>
  );
}
