import type { Lake } from "../../api/extras.ts";
import { useCatalog } from "../../api/session.ts";
import { ChangeBadges, FileTimeline } from "../../charts/file-timeline.tsx";
import { useLoad } from "../../lib/async.ts";
import { bytes, moment, number } from "../../lib/format.ts";
import { Card, Figures, Grid } from "../../ui/layout.tsx";
import { Empty, Loaded } from "../../ui/states.tsx";
import type { LiveTabProps } from "./props.ts";

export function FilesTab({ table }: LiveTabProps) {
  const catalog = useCatalog();
  const load = useLoad((signal) => catalog.lake(table.id, signal), [table.id]);
  return (
    <Loaded load={load}>
      {(lake) => (
        <>
          <div class="card">
            <Figures
              class="figures"
              of={{
                "Live files": number(lake.live.files),
                Size: bytes(lake.live.bytes),
                "Rows in them": number(lake.live.rows),
                "Of those, deleted": number(lake.live.deletedRows),
                Commits: number(lake.commitCount),
              }}
            />
          </div>
          <FileTimeline lake={lake} />
          <Snapshots {...lake} />
          <Files {...lake} />
        </>
      )}
    </Loaded>
  );
}

function partNote(shown: number, total: number): string | undefined {
  return shown < total ? `${number(shown)} of ${number(total)}, newest first` : undefined;
}

function Snapshots({ commits, commitCount }: Lake) {
  return (
    <Card title="Snapshots" note={partNote(commits.length, commitCount)}>
      <Grid headings={["Snapshot", "Committed", "By", "Changes"]}>
        {commits.map(({ firstSnapshot, lastSnapshot, time, author, changes }) => (
          <tr key={lastSnapshot}>
            <th scope="row">
              {firstSnapshot === lastSnapshot ? lastSnapshot : `${firstSnapshot}–${lastSnapshot}`}
            </th>
            <td>{moment(time)}</td>
            <td>{author}</td>
            <td>
              <ChangeBadges changes={changes} />
            </td>
          </tr>
        ))}
      </Grid>
    </Card>
  );
}

function Files({ files, fileCount }: Lake) {
  return (
    <Card title="Files" note={partNote(files.length, fileCount)}>
      {files.length === 0 ? (
        <Empty title="No Parquet files yet">
          <p>Small writes stay in the catalog until maintenance flushes them to a file.</p>
        </Empty>
      ) : (
        <Grid
          headings={["File", "Path", "Snapshots", "Rows", "Deleted", "Size"]}
          numeric={[3, 4, 5]}
        >
          {files.map((file) => (
            <tr key={file.id} class={file.endSnapshot === undefined ? undefined : "muted"}>
              <th scope="row">{file.id}</th>
              <td>
                <code>{file.path}</code>
              </td>
              <td>
                {file.beginSnapshot} to {file.endSnapshot ?? "now"}
              </td>
              <td class="number">{number(file.rows)}</td>
              <td class="number">{number(file.deletedRows)}</td>
              <td class="number">{bytes(file.bytes)}</td>
            </tr>
          ))}
        </Grid>
      )}
    </Card>
  );
}
