import type { Table } from "../../api/entity.ts";
import type { Facts } from "../../api/extras.ts";

export interface TabProps {
  table: Table;
  /** Absent for a dropped table. */
  facts?: Facts;
  query: URLSearchParams;
  reload: () => void;
}

export type LiveTabProps = Required<TabProps>;
