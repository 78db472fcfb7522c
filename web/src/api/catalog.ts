// Every call that the page makes.

import type { Connection } from "./connection.ts";
import type { Lineage, Profile, Table, TestStatus } from "./entity.ts";
import type { Caller, Chronotable, Facts, Lake, Matches, Sample } from "./extras.ts";

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const FIELDS =
  "owner,tags,followers,tableConstraints,viewDefinition,dataModel,usageSummary,tableProfile,tests";

/** A table, or one of its columns by position. */
export interface Target {
  table: Table;
  column?: number;
}

export interface TestOutcome {
  name: string;
  status: TestStatus;
  result: string;
}

interface Operation {
  op: "add" | "remove" | "test";
  path: string;
  value?: unknown;
}

export function subjectOf({ table, column }: Target) {
  return (column === undefined ? undefined : table.columns?.[column]) ?? table;
}

export class Catalog {
  readonly #connection: Connection;
  readonly caller: Caller;

  constructor(connection: Connection, caller: Caller) {
    this.#connection = connection;
    this.caller = caller;
  }

  search(parameters: Record<"q" | "schema" | "offset", string>, signal: AbortSignal) {
    return this.#get<Matches>(`tarn/search?${new URLSearchParams(parameters)}`, signal);
  }

  table(idOrName: string, signal: AbortSignal, fields = FIELDS) {
    const key = UUID.test(idOrName) ? idOrName : `name/${encodeURIComponent(idOrName)}`;
    return this.#get<Table>(`v1/tables/${key}?include=all&fields=${fields}`, signal);
  }

  async versions(id: string, signal: AbortSignal) {
    const history = await this.#get<{ versions: string[] }>(`v1/tables/${id}/versions`, signal);
    return history.versions.map((text) => JSON.parse(text) as Table);
  }

  lineage(id: string, upstream: number, downstream: number, signal: AbortSignal) {
    const depths = `upstreamDepth=${upstream}&downstreamDepth=${downstream}`;
    return this.#get<Lineage>(`v1/lineage/table/${id}?${depths}`, signal);
  }

  facts(id: string, signal: AbortSignal) {
    return this.#get<Facts>(`tarn/tables/${id}`, signal);
  }

  sample(id: string, signal: AbortSignal) {
    return this.#get<Sample>(`tarn/tables/${id}/sample`, signal);
  }

  lake(id: string, signal: AbortSignal) {
    return this.#get<Lake>(`tarn/tables/${id}/lake`, signal);
  }

  chronotable(id: string, signal: AbortSignal) {
    return this.#get<Chronotable>(`tarn/tables/${id}/chronotable`, signal);
  }

  profile(id: string) {
    return this.#connection.request<Profile>(`tarn/tables/${id}/profile`, { method: "POST" });
  }

  runTests(id: string) {
    return this.#connection.request<TestOutcome[]>(`tarn/tables/${id}/tests`, { method: "POST" });
  }

  follow(id: string) {
    const options = { method: "PUT", body: this.caller.id };
    return this.#connection.request(`v1/tables/${id}/followers`, options);
  }

  unfollow(id: string) {
    const path = `v1/tables/${id}/followers/${this.caller.id}`;
    return this.#connection.request(path, { method: "DELETE" });
  }

  describe(target: Target, text: string) {
    const path = "/description";
    return this.#patch(target, [text ? { op: "add", path, value: text } : { op: "remove", path }]);
  }

  addTag(target: Target, tagFQN: string) {
    const value = { tagFQN, source: "Tag", labelType: "Manual", state: "Confirmed" };
    return this.#patch(target, [{ op: "add", path: "/tags/-", value }]);
  }

  removeTag(target: Target, position: number) {
    const path = `/tags/${position}`;
    return this.#patch(target, [
      { op: "test", path: `${path}/tagFQN`, value: subjectOf(target).tags?.[position]?.tagFQN },
      { op: "remove", path },
    ]);
  }

  #get<T>(path: string, signal: AbortSignal) {
    return this.#connection.request<T>(path, { signal });
  }

  #patch(target: Target, operations: Operation[]) {
    const prefix = target.column === undefined ? "" : `/columns/${target.column}`;
    // A patch names a column by its position, which DDL may since have given to another.
    const guard: Operation = { op: "test", path: "/name", value: subjectOf(target).name };
    const body = [guard, ...operations].map((each) => ({ ...each, path: prefix + each.path }));
    return this.#connection.request(`v1/tables/${target.table.id}`, { method: "PATCH", body });
  }
}
