import type { FunctionComponent } from "preact";
import { unescaped, type Table } from "../api/entity.ts";
import type { Facts } from "../api/extras.ts";
import { useCatalog } from "../api/session.ts";
import { useLoad } from "../lib/async.ts";
import { tableHref, useTitle } from "../lib/route.ts";
import { Empty, Loaded } from "../ui/states.tsx";
import { TableHeader } from "./table-header.tsx";
import { ChunksTab } from "./tabs/chunks.tsx";
import { ColumnsTab } from "./tabs/columns.tsx";
import { FilesTab } from "./tabs/files.tsx";
import { LineageTab } from "./tabs/lineage.tsx";
import { ProfileTab } from "./tabs/profile.tsx";
import type { LiveTabProps, TabProps } from "./tabs/props.ts";
import { QueriesTab } from "./tabs/queries.tsx";
import { SampleTab } from "./tabs/sample.tsx";
import { TestsTab } from "./tabs/tests.tsx";
import { VersionsTab } from "./tabs/versions.tsx";

interface Tab {
  path: string;
  label: string;
  View: FunctionComponent<TabProps>;
  isFor: (facts: Facts | undefined) => boolean;
}

function anyTab(path: string, label: string, View: FunctionComponent<TabProps>): Tab {
  return { path, label, View, isFor: () => true };
}

/** A dropped table has no facts, and none of these tabs. */
function liveTab(
  path: string,
  label: string,
  Live: FunctionComponent<LiveTabProps>,
  isFor?: (facts: Facts) => boolean,
): Tab {
  return {
    path,
    label,
    View: ({ facts, ...rest }) => (facts ? <Live facts={facts} {...rest} /> : null),
    isFor: (facts) => facts !== undefined && (isFor?.(facts) ?? true),
  };
}

const TABS = [
  anyTab("", "Columns", ColumnsTab),
  liveTab("sample", "Sample", SampleTab),
  liveTab("profile", "Profile", ProfileTab),
  liveTab("tests", "Tests", TestsTab),
  liveTab("queries", "Queries", QueriesTab),
  liveTab("lineage", "Lineage", LineageTab),
  liveTab("chunks", "Chunks", ChunksTab, (facts) => facts.kind === "chronotable"),
  liveTab("files", "Files", FilesTab, (facts) => facts.hasLakeFiles),
  anyTab("versions", "Versions", VersionsTab),
];

interface Props {
  idOrName: string;
  tab: string;
  query: URLSearchParams;
}

export function TablePage({ idOrName, tab, query }: Props) {
  const catalog = useCatalog();
  const load = useLoad(
    async (signal): Promise<{ table: Table; facts?: Facts }> => {
      const table = await catalog.table(idOrName, signal);
      return { table, facts: table.deleted ? undefined : await catalog.facts(table.id, signal) };
    },
    [idOrName],
  );
  const tabs = TABS.filter((each) => each.isFor(load.value?.facts));
  const current = tabs.find((each) => each.path === tab);
  useTitle(
    [unescaped(load.value?.table.name ?? "Table"), current?.label].filter(Boolean).join(" · "),
  );

  return (
    <Loaded load={load}>
      {(loaded) => (
        <>
          <TableHeader {...loaded} reload={load.reload} />
          <nav class="tabs" aria-label="Views of the table">
            {tabs.map(({ path, label }) => (
              <a key={path} href={tableHref(idOrName, path)} aria-current={path === tab && "page"}>
                {label}
              </a>
            ))}
          </nav>
          {current ? (
            <current.View {...loaded} query={query} reload={load.reload} />
          ) : (
            <Empty title="This table has no such view" />
          )}
        </>
      )}
    </Loaded>
  );
}
