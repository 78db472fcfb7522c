// The parts of OpenMetadata's documents, dialect 0.9, that the page shows.

export interface Reference {
  id: string;
  type: string;
  name: string;
}

export interface TagLabel {
  tagFQN: string;
}

export type TestStatus = "Success" | "Failed" | "Aborted";

export interface TestResult {
  executionTime: number;
  testCaseStatus: TestStatus;
  result: string;
}

export interface Test {
  name: string;
  columnName?: string;
  testCase: { tableTestType?: string; columnTestType?: string; config: Record<string, unknown> };
  results?: TestResult[];
}

/** What people write about a table or a column. */
export interface Annotated {
  name: string;
  displayName?: string;
  description?: string;
  tags?: TagLabel[];
}

export interface Column extends Annotated {
  dataType: string;
  dataTypeDisplay: string;
  constraint?: "PRIMARY_KEY" | "UNIQUE" | "NOT_NULL" | "NULL";
  columnTests?: Test[];
}

export interface Histogram {
  boundaries: string[];
  frequencies: number[];
}

export interface ColumnProfile {
  name: string;
  nullCount?: number;
  nullProportion?: number;
  distinctCount?: number;
  uniqueCount?: number;
  missingCount?: number;
  min?: number | string;
  max?: number | string;
  mean?: number;
  stddev?: number;
  minLength?: number;
  maxLength?: number;
  histogram?: Histogram;
}

export interface Profile {
  profileDate: string;
  rowCount: number;
  columnProfile?: ColumnProfile[];
}

export interface Query {
  query: string;
  checksum: string;
  duration?: number;
  user?: Reference;
  queryDate?: string;
}

export interface ColumnJoin {
  columnName: string;
  joinedWith: { fullyQualifiedName: string; joinCount: number }[];
}

export interface FieldChange {
  name: string;
  oldValue?: unknown;
  newValue?: unknown;
}

export interface Usage {
  count: number;
  percentileRank?: number;
}

export interface Table extends Annotated {
  id: string;
  fullyQualifiedName: string;
  version: number;
  updatedAt: number;
  updatedBy?: string;
  deleted?: boolean;
  database: Reference;
  columns?: Column[];
  tableConstraints?: { constraintType: string; columns: string[] }[];
  owner?: Reference;
  followers?: Reference[];
  viewDefinition?: string;
  dataModel?: { path?: string; sql: string };
  tableProfile?: Profile[];
  tableTests?: Test[];
  tableQueries?: Query[];
  joins?: { columnJoins?: ColumnJoin[] };
  usageSummary?: { dailyStats: Usage; weeklyStats: Usage; monthlyStats: Usage };
  changeDescription?: Record<"fieldsAdded" | "fieldsUpdated" | "fieldsDeleted", FieldChange[]>;
}

export interface Edge {
  fromEntity: string;
  toEntity: string;
}

export interface Lineage {
  entity: Reference;
  nodes?: Reference[];
  upstreamEdges?: Edge[];
  downstreamEdges?: Edge[];
}

export function testsOf(table: Table): Test[] {
  const ofColumns = (table.columns ?? []).flatMap((column) => column.columnTests ?? []);
  return [...(table.tableTests ?? []), ...ofColumns];
}

/** Dots within names are escaped in this dialect, so every dot is a separator. */
export function splitName(fullyQualifiedName: string) {
  const parts = fullyQualifiedName.split(".");
  const [, schema = "", table = "", column = ""] = parts.map(unescaped);
  return { schema, table, column, tableFqn: parts.slice(0, 3).join(".") };
}

export function unescaped(name: string): string {
  return name.replaceAll("_DOT_", ".");
}
