import { unescaped } from "../../api/entity.ts";
import { number } from "../../lib/format.ts";
import { Description } from "../../ui/description.tsx";
import { Card, Grid } from "../../ui/layout.tsx";
import { Sql } from "../../ui/sql.tsx";
import { Empty } from "../../ui/states.tsx";
import { Tags } from "../../ui/tags.tsx";
import type { TabProps } from "./props.ts";

function Constraint({ name }: { name: string }) {
  return <span class="badge">{name.toLowerCase().replace("_", " ")}</span>;
}

export function ColumnsTab({ table, facts, reload }: TabProps) {
  const { columns = [], tableConstraints = [], viewDefinition, dataModel } = table;
  const editor = { isEditable: facts?.isOwner ?? false, onChange: reload };
  return (
    <>
      <Card title="Columns" note={number(columns.length)}>
        {columns.length === 0 ? (
          <Empty title="This table has no columns" />
        ) : (
          <Grid class="columns" headings={["Name", "Type", "Description", "Tags"]}>
            {columns.map(({ name, displayName, dataTypeDisplay, constraint = "NULL" }, column) => (
              <tr key={name}>
                <th scope="row">
                  {unescaped(name)}
                  {displayName !== unescaped(name) && <div class="muted small">{displayName}</div>}
                </th>
                <td>
                  <div class="row">
                    <code>{dataTypeDisplay}</code>
                    {constraint !== "NULL" && <Constraint name={constraint} />}
                  </div>
                </td>
                <td class="wide">
                  <Description target={{ table, column }} {...editor} />
                </td>
                <td>
                  <Tags target={{ table, column }} {...editor} />
                </td>
              </tr>
            ))}
          </Grid>
        )}
      </Card>
      {tableConstraints.length > 0 && (
        <Card title="Keys">
          <ul class="body">
            {tableConstraints.map((key) => (
              <li class="row">
                <Constraint name={key.constraintType} />
                <code>{key.columns.map(unescaped).join(", ")}</code>
              </li>
            ))}
          </ul>
        </Card>
      )}
      {viewDefinition && (
        <Card title="Definition">
          <div class="body">
            <Sql text={viewDefinition} />
          </div>
        </Card>
      )}
      {dataModel && (
        <Card title="dbt model" note={dataModel.path}>
          <div class="body">
            {dataModel.sql ? <Sql text={dataModel.sql} /> : <p class="muted">It has no SQL.</p>}
          </div>
        </Card>
      )}
    </>
  );
}
