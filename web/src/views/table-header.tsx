import { testsOf, unescaped, type Table } from "../api/entity.ts";
import { useCatalog } from "../api/session.ts";
import { useAction } from "../lib/async.ts";
import { day, number } from "../lib/format.ts";
import { searchHref } from "../lib/route.ts";
import { Description } from "../ui/description.tsx";
import { Icon } from "../ui/icon.tsx";
import { KindBadge } from "../ui/kind.tsx";
import { Figures } from "../ui/layout.tsx";
import { Problem } from "../ui/states.tsx";
import { Tags } from "../ui/tags.tsx";
import type { TabProps } from "./tabs/props.ts";

export function TableHeader({ table, facts, reload }: Omit<TabProps, "query">) {
  const editor = { target: { table }, isEditable: facts?.isOwner ?? false, onChange: reload };
  const name = unescaped(table.name);
  const profile = table.tableProfile?.[0];
  const usage = table.usageSummary?.monthlyStats;
  return (
    <header class="table-header">
      <div class="about">
        <div class="row title">
          <h1>
            <a class="muted" href={searchHref({ schema: table.database.name })}>
              {unescaped(table.database.name)}.
            </a>
            {name}
          </h1>
          {table.displayName !== name && table.displayName}
          {facts ? <KindBadge kind={facts.kind} /> : <span class="badge bad">Dropped</span>}
          {facts && <Follow table={table} reload={reload} />}
        </div>
        <Description {...editor} />
        <Tags {...editor} />
      </div>
      <Figures
        class="summary"
        of={{
          Owner: table.owner?.name,
          Rows: profile && <Dated value={number(profile.rowCount)} when={profile.profileDate} />,
          Tests: testSummary(table),
          Uses: usage && <Dated value={number(usage.count)} when="in 30 days" />,
          Version: <Dated value={table.version.toFixed(1)} when={day(table.updatedAt)} />,
        }}
      />
    </header>
  );
}

function Dated({ value, when }: { value: string; when: string }) {
  return (
    <>
      {value} <span class="muted small">{when}</span>
    </>
  );
}

function testSummary(table: Table) {
  const statuses = testsOf(table).map((test) => test.results?.[0]?.testCaseStatus);
  if (!statuses.some(Boolean)) return undefined;
  const passed = statuses.filter((status) => status === "Success").length;
  const hasFailure = statuses.some((status) => status && status !== "Success");
  return (
    <span class={hasFailure ? "bad" : "good"}>
      {passed} of {statuses.length} passed
    </span>
  );
}

function Follow({ table, reload }: { table: Table; reload: () => void }) {
  const catalog = useCatalog();
  const action = useAction();
  const { id, followers = [] } = table;
  const isFollowing = followers.some((follower) => follower.id === catalog.caller.id);
  const toggle = () => (isFollowing ? catalog.unfollow(id) : catalog.follow(id)).then(reload);
  return (
    <>
      <button
        class="quiet follow"
        aria-pressed={isFollowing}
        title={followers.map((follower) => follower.name).join(", ")}
        onClick={() => action.run(toggle)}
      >
        <Icon name="star" />
        Follow{followers.length > 0 && ` · ${followers.length}`}
      </button>
      <Problem error={action.error} />
    </>
  );
}
