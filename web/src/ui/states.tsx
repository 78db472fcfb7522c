// What stands in for content that is awaited, absent or refused.

import type { ComponentChildren } from "preact";
import { RequestError } from "../api/connection.ts";
import type { Load } from "../lib/async.ts";

export function Empty({ title, children }: { title: string; children?: ComponentChildren }) {
  return (
    <div class="empty">
      <strong>{title}</strong>
      {children}
    </div>
  );
}

export function Loading() {
  return (
    <div class="empty loading" role="status">
      Loading…
    </div>
  );
}

export function Problem({ error }: { error: Error | undefined }) {
  return error ? (
    <p class="problem" role="alert">
      {error.message}
    </p>
  ) : null;
}

export function Failure({ error, retry }: { error: Error; retry: () => void }) {
  const status = error instanceof RequestError ? error.status : undefined;
  if (status === 403) {
    return (
      <Empty title="Your role may not read this">
        <p>{error.message}</p>
      </Empty>
    );
  }
  if (status === 404) {
    return (
      <Empty title="No such table">
        <p>It does not exist, or your role has no privilege on it.</p>
      </Empty>
    );
  }
  return (
    <Empty title="This could not be shown">
      <Problem error={error} />
      <button onClick={retry}>Try again</button>
    </Empty>
  );
}

interface LoadedProps<T> {
  load: Load<T>;
  children: (value: T) => ComponentChildren;
}

export function Loaded<T>({ load, children }: LoadedProps<T>) {
  if (load.error) return <Failure error={load.error} retry={load.reload} />;
  if (load.value === undefined) return <Loading />;
  return (
    <div class="stack" aria-busy={load.isPending}>
      {children(load.value)}
    </div>
  );
}
