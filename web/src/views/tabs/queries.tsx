import { splitName, unescaped, type ColumnJoin, type Query } from "../../api/entity.ts";
import { useCatalog } from "../../api/session.ts";
import { useLoad } from "../../lib/async.ts";
import { duration, number } from "../../lib/format.ts";
import { tableHref } from "../../lib/route.ts";
import { Card, Figures, Grid } from "../../ui/layout.tsx";
import { Sql } from "../../ui/sql.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import type { LiveTabProps } from "./props.ts";

export function QueriesTab({ table: { id } }: LiveTabProps) {
  const catalog = useCatalog();
  const load = useLoad(
    (signal) => catalog.table(id, signal, "usageSummary,joins,tableQueries"),
    [id],
  );
  return (
    <Loaded load={load}>
      {({ usageSummary: usage, joins, tableQueries = [] }) => (
        <div class="with-aside">
          <Queries queries={tableQueries} />
          <div class="stack">
            {usage && (
              <Card title="Uses">
                <Figures
                  class="figures"
                  of={{
                    Today: number(usage.dailyStats.count),
                    "7 days": number(usage.weeklyStats.count),
                    "30 days": number(usage.monthlyStats.count),
                  }}
                />
              </Card>
            )}
            <Joins joins={joins?.columnJoins ?? []} />
          </div>
        </div>
      )}
    </Loaded>
  );
}

function Queries({ queries }: { queries: Query[] }) {
  return (
    <Card title="Top queries" note="Most run first, without their constants">
      {queries.length === 0 && (
        <Empty title="No queries to show">
          <p>None has been saved yet, or they read something that your role may not.</p>
        </Empty>
      )}
      <ol class="entries">
        {queries.map(({ checksum, query, user, queryDate, duration: seconds }) => (
          <li key={checksum}>
            <Sql text={query} />
            <p class="muted small">
              Last run {user && `by ${user.name}`} on {queryDate}, in {duration(seconds)}
            </p>
          </li>
        ))}
      </ol>
    </Card>
  );
}

function Joins({ joins }: { joins: ColumnJoin[] }) {
  const pairs = joins
    .flatMap(({ columnName, joinedWith }) => joinedWith.map((other) => ({ columnName, ...other })))
    .sort((a, b) => b.joinCount - a.joinCount);
  return (
    <Card title="Joins" note="In 30 days">
      {pairs.length === 0 ? (
        <Empty title="No joins to show" />
      ) : (
        <Grid headings={["Column", "With", "Times"]} numeric={[2]}>
          {pairs.map(({ columnName, fullyQualifiedName, joinCount }) => {
            const { schema, table, column, tableFqn } = splitName(fullyQualifiedName);
            return (
              <tr>
                <th scope="row">{unescaped(columnName)}</th>
                <td>
                  <a href={tableHref(tableFqn)} title={`${schema}.${table}`}>
                    {table}
                  </a>
                  .{column}
                </td>
                <td class="number">{number(joinCount)}</td>
              </tr>
            );
          })}
        </Grid>
      )}
    </Card>
  );
}
