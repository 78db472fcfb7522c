import { diffWordsWithSpace } from "diff";
import { unescaped, type FieldChange, type Table } from "../../api/entity.ts";
import { useCatalog } from "../../api/session.ts";
import { useLoad } from "../../lib/async.ts";
import { count, moment } from "../../lib/format.ts";
import { Card } from "../../ui/layout.tsx";
import { Loaded } from "../../ui/states.tsx";
import type { TabProps } from "./props.ts";

/** The fields whose values are JSON in a string. */
const STRUCTURED = /^(columns|tags|tableConstraints|owner|database|columns\..+\.(tags|children))$/s;
/** Beyond this many changed words, a text is shown as replaced whole. */
const MOST_EDITS = 500;

interface Item {
  name?: string;
  tagFQN?: string;
  dataTypeDisplay?: string;
  constraintType?: string;
  columns?: string[];
}

export function VersionsTab({ table }: TabProps) {
  const catalog = useCatalog();
  const load = useLoad((signal) => catalog.versions(table.id, signal), [table.id, table.version]);
  return (
    <Loaded load={load}>
      {(versions) => (
        <Card
          title="Versions"
          note="One for each transaction that changed the definition or its notes"
        >
          <ol class="entries">
            {versions.map((version) => (
              <Version key={version.version} version={version} />
            ))}
          </ol>
        </Card>
      )}
    </Loaded>
  );
}

function Version({ version }: { version: Table }) {
  const { changeDescription: change, columns = [] } = version;
  const changes = change
    ? [...change.fieldsDeleted, ...change.fieldsAdded, ...change.fieldsUpdated]
    : [{ name: "columns", newValue: JSON.stringify(columns) }];
  return (
    <li class="version">
      <div>
        <h3>{version.version.toFixed(1)}</h3>
        <p class="small">{version.updatedBy}</p>
        <p class="muted small">{moment(version.updatedAt)}</p>
      </div>
      <dl class="changes">
        {changes.map((each) => (
          <div>
            <dt>
              {change ? fieldLabel(each.name) : `created with ${count(columns.length, "column")}`}
            </dt>
            <dd>
              <Difference {...each} />
            </dd>
          </div>
        ))}
      </dl>
    </li>
  );
}

function fieldLabel(name: string): string {
  const [, column, field] = /^columns\.(.+)\.(\w+)$/s.exec(name) ?? [];
  return column ? `${field} of ${unescaped(column)}` : name;
}

function itemsOf(value: unknown): string[] {
  if (value === undefined) return [];
  return [JSON.parse(String(value)) as Item | Item[]].flat().map((item) => {
    const key = item.columns && `${item.constraintType} (${item.columns.join(", ")})`;
    return item.tagFQN ?? unescaped(key ?? `${item.name} ${item.dataTypeDisplay ?? ""}`);
  });
}

function Difference({ name, oldValue, newValue }: FieldChange) {
  if (STRUCTURED.test(name)) {
    return (
      <div class="row items">
        {itemsOf(oldValue).map((item) => (
          <del>{item}</del>
        ))}
        {itemsOf(newValue).map((item) => (
          <ins>{item}</ins>
        ))}
      </div>
    );
  }
  const [before, after] = [String(oldValue ?? ""), String(newValue ?? "")];
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS }) ?? [
    { value: before, removed: true, added: false },
    { value: after, removed: false, added: true },
  ];
  return (
    <p class={name === "viewDefinition" ? "sql" : "prose"}>
      {parts.map(({ value, added, removed }) => {
        if (added) return <ins>{value}</ins>;
        return removed ? <del>{value}</del> : value;
      })}
    </p>
  );
}
