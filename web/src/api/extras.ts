// The answers of the routes under /api/tarn, whose SQL is in cli/serve/page/. Times are epoch
// milliseconds.

import type { Table } from "./entity.ts";

export interface Caller {
  id: string;
  name: string;
  database: string;
}

export type Kind =
  "heap" | "lake" | "partitioned" | "chronotable" | "foreign" | "view" | "materialized view";

export interface Matches {
  total: number;
  pageSize: number;
  schemas: { name: string; count: number }[];
  hits: { kind: Kind; table: Table }[];
}

export interface Facts {
  kind: Kind;
  sqlName: string;
  hasLakeFiles: boolean;
  isOwner: boolean;
  readsSome: boolean;
  readsAll: boolean;
}

/** Values come as text, since a JavaScript number would round a bigint or a numeric. */
export interface Sample {
  columns: string[];
  rows: (string | null)[][];
}

export interface Commit {
  firstSnapshot: number;
  lastSnapshot: number;
  time: number;
  author: string;
  changes: string[];
}

export interface DataFile {
  id: number;
  path: string;
  rows: number;
  bytes: number;
  deletedRows?: number;
  beginSnapshot: number;
  endSnapshot?: number;
}

export interface Lake {
  live: { files: number; bytes: number; rows: number; deletedRows: number };
  commitCount: number;
  commits: Commit[];
  fileCount: number;
  files: DataFile[];
}

export interface Chunk {
  name: string;
  start?: number;
  end?: number;
  isCold: boolean;
  rows?: number;
  bytes?: number;
}

export interface Rollup {
  name: string;
  tableId: string;
  bucket: string;
  refreshLag: string;
  isIncremental: boolean;
  refreshedAt?: number;
}

export interface Policy {
  tierAfter?: string;
  dropAfter?: string;
  enabled: boolean;
  ranAt?: number;
}

export interface Chronotable {
  timeColumn: string;
  chunkInterval: string;
  /** Absent unless the caller may read every row. */
  chunks?: Chunk[];
  rollups: Rollup[];
  policies: Policy[];
}
