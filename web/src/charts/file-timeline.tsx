// A column for each commit, and for each file a bar over the commits in which it was live.
// Commits are spaced evenly, since a burst of them would be one line on a true time axis.

import type { Lake } from "../api/extras.ts";
import { bytes, clock, count, day, moment } from "../lib/format.ts";
import { Card } from "../ui/layout.tsx";

const MOST_COMMITS = 12;
const MOST_FILES = 24;

const CHANGES: Record<string, { label: string; tone: string }> = {
  created: { label: "Create", tone: "" },
  altered: { label: "Alter", tone: "warm" },
  inserted_into: { label: "Insert", tone: "good" },
  deleted_from: { label: "Delete", tone: "bad" },
  compacted: { label: "Compact", tone: "cool" },
};

export function ChangeBadges({ changes }: { changes: string[] }) {
  return (
    <div class="row">
      {changes.map((change) => (
        <span class={`badge ${CHANGES[change]?.tone ?? ""}`}>
          {CHANGES[change]?.label ?? change}
        </span>
      ))}
    </div>
  );
}

export function FileTimeline({ lake }: { lake: Lake }) {
  const commits = lake.commits.slice(0, MOST_COMMITS).toReversed();
  const since = commits[0]?.lastSnapshot ?? 0;
  const files = lake.files
    .filter((file) => (file.endSnapshot ?? Infinity) > since)
    .slice(0, MOST_FILES)
    .sort((a, b) => a.id - b.id);
  /** The grid line at which a snapshot's commit starts; the one after the last for none. */
  const lineOf = (snapshot = Infinity) =>
    1 + commits.filter((commit) => commit.lastSnapshot < snapshot).length;
  const isPartial = commits.length < lake.commitCount || files.length < lake.fileCount;
  const legend = [
    <span class="badge accent">Live file</span>,
    <span class="badge">Replaced, kept for history</span>,
  ];
  return (
    <Card
      title="Timeline"
      note={
        isPartial
          ? `The last ${count(commits.length, "commit")} and ${count(files.length, "file")}`
          : "Times are UTC"
      }
      actions={legend}
    >
      <div class="body scroll">
        <div
          class="timeline"
          style={{ gridTemplateColumns: `repeat(${commits.length}, minmax(84px, 1fr))` }}
        >
          {commits.map(({ lastSnapshot, time, author, changes }, index) => (
            <div
              class="commit"
              title={`${moment(time)}, by ${author}`}
              style={{ gridColumn: `${index + 1}`, gridRow: `1 / ${files.length + 2}` }}
            >
              <strong>{lastSnapshot}</strong>
              <span class="muted small">{day(time)}</span>
              <span class="muted small">{clock(time)}</span>
              <span class="small">
                {changes.map((change) => CHANGES[change]?.label ?? change).join(", ")}
              </span>
            </div>
          ))}
          {files.map((file, index) => (
            <div
              class={file.endSnapshot === undefined ? "file accent" : "file"}
              title={`${file.path}: ${count(file.rows, "row")}, ${bytes(file.bytes)}`}
              style={{
                gridRow: `${index + 2}`,
                gridColumn: `${lineOf(file.beginSnapshot)} / ${lineOf(file.endSnapshot)}`,
              }}
            >
              <strong>File {file.id}</strong> · {count(file.rows, "row")} · {bytes(file.bytes)}
            </div>
          ))}
        </div>
      </div>
    </Card>
  );
}
