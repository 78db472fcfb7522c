import { unescaped, type Annotated } from "../api/entity.ts";
import type { Matches } from "../api/extras.ts";
import { useCatalog } from "../api/session.ts";
import { pause, useLoad } from "../lib/async.ts";
import { count, number } from "../lib/format.ts";
import { searchHref, tableHref, useTitle } from "../lib/route.ts";
import { KindBadge } from "../ui/kind.tsx";
import { Empty, Loaded } from "../ui/states.tsx";
import { Tag } from "../ui/tags.tsx";

const TYPING_PAUSE_MS = 120;
const COLUMNS_SHOWN = 6;

interface Request {
  q: string;
  schema: string;
  offset: number;
}

export function Search({ query }: { query: URLSearchParams }) {
  const catalog = useCatalog();
  const q = query.get("q")?.trim() ?? "";
  const schema = query.get("schema") ?? "";
  const offset = Math.max(0, Math.trunc(Number(query.get("offset"))) || 0);
  useTitle(q ? `Search for ${q}` : "Tables");
  const load = useLoad(
    async (signal) => {
      if (q) await pause(TYPING_PAUSE_MS);
      const matches = await catalog.search({ q, schema, offset: String(offset) }, signal);
      return { request: { q, schema, offset }, matches };
    },
    [q, schema, offset],
  );
  return (
    <Loaded load={load}>
      {(answer) => (
        <div class="search">
          <Schemas {...answer} />
          <Results {...answer} />
        </div>
      )}
    </Loaded>
  );
}

function Schemas({ request: { q, schema }, matches }: { request: Request; matches: Matches }) {
  const all = { name: "", count: matches.schemas.reduce((sum, each) => sum + each.count, 0) };
  return (
    <nav class="schemas" aria-label="Schemas">
      {[all, ...matches.schemas].map((each) => (
        <a
          key={each.name}
          href={searchHref({ q, schema: each.name })}
          aria-current={each.name === schema}
        >
          <span>{unescaped(each.name) || "All schemas"}</span>
          <span class="muted">{number(each.count)}</span>
        </a>
      ))}
    </nav>
  );
}

function Results({ request, matches }: { request: Request; matches: Matches }) {
  const { q, offset } = request;
  const { total, hits, pageSize } = matches;
  const words = q.toLowerCase().split(/\s+/).filter(Boolean);
  const from = (start: number) => searchHref({ ...request, offset: start > 0 ? start : undefined });
  return (
    <div class="stack">
      <h1 aria-live="polite">
        {count(total, "table")}
        {q && <span class="muted"> for “{q}”</span>}
      </h1>
      <div class="card">
        {hits.map((hit) => (
          <Hit key={hit.table.id} {...hit} words={words} />
        ))}
        {hits.length === 0 && (
          <Empty title={q ? "Nothing matches" : "No tables here"}>
            <p>
              {q && "Every word must occur in a name, a description or a tag. "}
              Only tables on which your role has a privilege are listed.
            </p>
          </Empty>
        )}
      </div>
      {(offset > 0 || total > pageSize) && (
        <nav class="row pages" aria-label="Pages">
          {offset > 0 && <a href={from(offset - pageSize)}>Previous</a>}
          {hits.length > 0 && (
            <span class="muted">
              {number(offset + 1)} to {number(offset + hits.length)}
            </span>
          )}
          {offset + pageSize < total && <a href={from(offset + pageSize)}>Next</a>}
        </nav>
      )}
    </div>
  );
}

function mentions({ name, displayName, description, tags = [] }: Annotated, words: string[]) {
  const text = [name, displayName, description, ...tags.map((tag) => tag.tagFQN)].join(" ");
  return words.some((word) => text.toLowerCase().includes(word));
}

function Hit({ kind, table, words }: Matches["hits"][number] & { words: string[] }) {
  const { columns = [], tags = [] } = table;
  const name = unescaped(table.name);
  const matching = columns.filter((column) => mentions(column, words));
  return (
    <a class="hit" href={tableHref(table.id)}>
      <div class="row">
        <h2>
          <span class="muted">{unescaped(table.database.name)}.</span>
          <Marked text={name} words={words} />
        </h2>
        {table.displayName && table.displayName !== name && (
          <Marked text={table.displayName} words={words} />
        )}
        <KindBadge kind={kind} />
      </div>
      {table.description && (
        <p class="excerpt">
          <Marked text={table.description} words={words} />
        </p>
      )}
      <div class="row small muted">
        {tags.map(({ tagFQN }) => (
          <Tag name={tagFQN}>
            <Marked text={tagFQN} words={words} />
          </Tag>
        ))}
        <span>
          {count(columns.length, "column")}
          {table.owner && ` · ${table.owner.name}`}
          {matching.length > 0 && " · found in"}
        </span>
        {matching.slice(0, COLUMNS_SHOWN).map((column) => (
          <code>
            <Marked text={unescaped(column.name)} words={words} />
          </code>
        ))}
        {matching.length > COLUMNS_SHOWN && `and ${matching.length - COLUMNS_SHOWN} more`}
      </div>
    </a>
  );
}

function Marked({ text, words }: { text: string; words: string[] }) {
  const pattern = words.map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")).join("|");
  const parts = pattern ? text.split(new RegExp(`(${pattern})`, "i")) : [text];
  return <span>{parts.map((part, index) => (index % 2 ? <mark>{part}</mark> : part))}</span>;
}
