import { useState } from "preact/hooks";
import { unescaped, type Column, type ColumnProfile, type Profile } from "../../api/entity.ts";
import { useCatalog } from "../../api/session.ts";
import { HistogramChart } from "../../charts/histogram.tsx";
import { RowCounts } from "../../charts/row-counts.tsx";
import { useAction } from "../../lib/async.ts";
import { count, number, percent } from "../../lib/format.ts";
import { Card, Figures } from "../../ui/layout.tsx";
import { Empty, Problem } from "../../ui/states.tsx";
import type { LiveTabProps } from "./props.ts";

export function ProfileTab({ table, facts, reload }: LiveTabProps) {
  const catalog = useCatalog();
  const action = useAction();
  // The server stores a profile only if it covers the whole table, so the answer is kept here.
  const [fresh, setFresh] = useState<{ profile: Profile; version: number }>();
  const stored = table.tableProfile ?? [];
  const own = fresh?.version === table.version ? fresh.profile : undefined;
  const newest = own ?? stored[0];
  const history = newest
    ? [newest, ...stored.filter((each) => each.profileDate !== newest.profileDate)]
    : [];
  const run = async () => {
    setFresh({ profile: await catalog.profile(table.id), version: table.version });
    reload();
  };

  if (!facts.readsSome) {
    return (
      <Empty title="Your role may not read this">
        <p>A profile takes SELECT on at least one column.</p>
      </Empty>
    );
  }
  const note =
    newest &&
    `${count(newest.rowCount, "row")} on ${newest.profileDate}` +
      (own && !facts.readsAll ? ", of what your role may read; not stored" : "");
  const button = (
    <button onClick={() => action.run(run)}>
      {action.isPending ? "Profiling…" : "Profile now"}
    </button>
  );
  const columns = new Map(table.columns?.map((column) => [column.name, column]));
  return (
    <>
      <Card title="Row count" note={note} actions={button}>
        <Problem error={action.error} />
        {history.length > 1 && <RowCounts profiles={history} />}
        {history.length === 1 && (
          <p class="body muted">
            A chart of row counts appears here once a second day has a profile.
          </p>
        )}
        {history.length === 0 && (
          <Empty title="No profile to show">
            <p>A profile reads every row, and gives exact counts, ranges and histograms.</p>
          </Empty>
        )}
      </Card>
      <div class="column-profiles">
        {newest?.columnProfile?.map((profile) => (
          <ColumnCard key={profile.name} profile={profile} column={columns.get(profile.name)} />
        ))}
      </div>
    </>
  );
}

function shown(value: number | string | undefined): string | undefined {
  return typeof value === "number" ? number(value) : value?.replace("T", " ");
}

function ColumnCard({ profile, column }: { profile: ColumnProfile; column: Column | undefined }) {
  const { nullCount, nullProportion, minLength, maxLength, histogram } = profile;
  const isText = minLength !== undefined;
  return (
    <Card title={unescaped(profile.name)} note={<code>{column?.dataTypeDisplay}</code>}>
      <div class="body">
        <Figures
          class="metrics"
          of={{
            Nulls: nullCount
              ? `${number(nullCount)} (${percent(nullProportion)})`
              : shown(nullCount),
            "NaN or infinite": shown(profile.missingCount || undefined),
            Distinct: shown(profile.distinctCount),
            "Occur once": shown(profile.uniqueCount),
            Minimum: shown(profile.min),
            Maximum: shown(profile.max),
            Length: isText ? `${number(minLength)} to ${number(maxLength)}` : undefined,
            [isText ? "Mean length" : "Mean"]: shown(profile.mean),
            "Std. deviation": shown(profile.stddev),
          }}
        />
        {histogram && <HistogramChart name={unescaped(profile.name)} histogram={histogram} />}
      </div>
    </Card>
  );
}
