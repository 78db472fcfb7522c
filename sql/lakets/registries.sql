-- Time series. Schema lakets is the interface of LakeTS; lakets_internal is Tarn's own, and
-- lakets_cdf holds mirrors. src/pg/identity.h says who runs what.
CREATE SCHEMA lakets;
CREATE SCHEMA lakets_internal;
CREATE SCHEMA lakets_cdf;
GRANT USAGE ON SCHEMA lakets, lakets_internal, lakets_cdf TO PUBLIC;

CREATE TABLE lakets._version (
  version      text NOT NULL,
  installed_at timestamptz NOT NULL DEFAULT now(),
  modules      text[] NOT NULL
) USING heap;
INSERT INTO lakets._version (version, modules)
SELECT extversion || '.0',
       '{chronotable, timeseries, rollup, tiering, retention, sync, lvc, metrics, alerts, ingest, '
       'monitoring}'
FROM pg_extension WHERE extname = 'tarn';

CREATE TABLE lakets._chronotable_registry (
  id                 serial PRIMARY KEY,
  schema_name        text NOT NULL,
  table_name         text NOT NULL,
  time_column        text NOT NULL,
  chunk_interval     interval NOT NULL DEFAULT '7 days',
  space_column       text,
  space_partitions   int NOT NULL DEFAULT 1,
  tiering_enabled    boolean NOT NULL DEFAULT false,
  retention_interval interval,
  shadow_table_name  text,
  sync_enabled       boolean NOT NULL DEFAULT false,
  last_synced_lsn    bigint,
  created_at         timestamptz NOT NULL DEFAULT now()
) USING heap;

CREATE TABLE lakets._chunk_metadata (
  id               serial PRIMARY KEY,
  chronotable_id   int NOT NULL REFERENCES lakets._chronotable_registry ON DELETE CASCADE,
  chunk_name       text NOT NULL,
  range_start      timestamptz NOT NULL,
  range_end        timestamptz NOT NULL,
  status           text NOT NULL DEFAULT 'active' CHECK (status IN ('active', 'tiered', 'dropped')),
  row_count        bigint,
  size_bytes       bigint,
  tiered_at        timestamptz,
  last_write_lsn   pg_lsn,
  last_modified_at timestamptz,
  created_at       timestamptz NOT NULL DEFAULT now()
) USING heap;
CREATE INDEX ON lakets._chunk_metadata (chronotable_id, range_start);

CREATE TABLE lakets._rollup_registry (
  id                    serial PRIMARY KEY,
  name                  text NOT NULL UNIQUE,
  source_chronotable_id int REFERENCES lakets._chronotable_registry ON DELETE CASCADE,
  rollup_table          text NOT NULL,
  realtime_view         text,
  bucket_interval       interval NOT NULL,
  refresh_lag           interval NOT NULL DEFAULT '1 hour',
  watermark             timestamptz,
  query_text            text NOT NULL,
  last_refreshed_at     timestamptz,
  bucket_column         text NOT NULL DEFAULT 'bucket',
  source_time_column    text,
  predicate_injection   boolean NOT NULL,
  depends_on            int[] NOT NULL DEFAULT '{}',
  sync_enabled          boolean NOT NULL DEFAULT false,
  shadow_table_name     text,
  created_at            timestamptz NOT NULL DEFAULT now()
) USING heap;

-- No key, so that writers never wait for each other. A NULL bucket stands for all.
CREATE TABLE lakets._rollup_invalidation_log (
  id             serial,
  rollup_id      int NOT NULL REFERENCES lakets._rollup_registry ON DELETE CASCADE,
  bucket_start   timestamptz,
  invalidated_at timestamptz NOT NULL DEFAULT now()
) USING heap;
ALTER SEQUENCE lakets._rollup_invalidation_log_id_seq CYCLE;
CREATE INDEX ON lakets._rollup_invalidation_log (rollup_id);

CREATE TABLE lakets._policy_registry (
  id             serial PRIMARY KEY,
  chronotable_id int NOT NULL REFERENCES lakets._chronotable_registry ON DELETE CASCADE,
  policy_type    text NOT NULL CHECK (policy_type IN ('tiering', 'retention', 'tiered_retention')),
  config         jsonb NOT NULL,
  enabled        boolean NOT NULL DEFAULT true,
  last_run_at    timestamptz,
  created_at     timestamptz NOT NULL DEFAULT now()
) USING heap;

CREATE TABLE lakets._lvc_registry (
  id               serial PRIMARY KEY,
  chronotable_id   int NOT NULL UNIQUE REFERENCES lakets._chronotable_registry ON DELETE CASCADE,
  cache_table_name text NOT NULL,
  key_columns      text[] NOT NULL,
  value_columns    text[] NOT NULL,
  enabled          boolean NOT NULL DEFAULT true,
  created_at       timestamptz NOT NULL DEFAULT now()
) USING heap;

-- A regclass follows renames, and is dumped as a name. No foreign key cascades into these tables:
-- their rows are how reconcile() finds what a DROP has left behind.
CREATE TABLE lakets_internal.chronotable (
  id           int PRIMARY KEY,
  relation     regclass NOT NULL UNIQUE,
  restore_mark regclass NOT NULL,  -- see is_restored()
  waiting      regclass            -- its DEFAULT partition
) USING heap;

CREATE TABLE lakets_internal.chunk (
  id         int PRIMARY KEY,
  relation   regclass NOT NULL UNIQUE,
  leaves     regclass[] NOT NULL,
  heap_bytes bigint,  -- before it was tiered
  writes     bigint   -- the server's count when its figures were last taken
) USING heap;

CREATE TABLE lakets_internal.rollup (
  id          int PRIMARY KEY,
  stored      regclass NOT NULL,
  query       regclass NOT NULL,  -- a view, which fixes the names and keeps their columns
  realtime    regclass,
  time_zone   text NOT NULL,
  -- These of an incremental one:
  source      regclass,
  source_type regtype,
  bucket_sql  text,               -- with $1 for the time
  is_zoned    boolean,
  is_tracked  boolean NOT NULL DEFAULT true,
  is_stale    boolean NOT NULL DEFAULT false,  -- writes have gone untracked since its last refresh
  sealed      tstzmultirange NOT NULL DEFAULT '{}'  -- the starts of its sealed buckets
) USING heap;

CREATE TABLE lakets_internal.mirror (
  id           serial PRIMARY KEY,
  source       regclass NOT NULL UNIQUE,
  shadow       regclass NOT NULL,
  late_rows    regclass NOT NULL,  -- which of its rows in `archived` are still the source's
  archived     tstzmultirange NOT NULL DEFAULT '{}',
  -- The source's columns by number, as of the last sync. A restore changes its OID and the numbers.
  source_oid   oid NOT NULL,
  column_names text[] NOT NULL,
  has_failed   boolean NOT NULL DEFAULT false
) USING heap;

CREATE TABLE lakets_internal.mirror_log (
  mirror_id    int NOT NULL,
  bucket_start timestamptz  -- an hour, or NULL for all
) USING heap;
CREATE INDEX ON lakets_internal.mirror_log (mirror_id);

CREATE TABLE lakets_internal.cache (
  id       int PRIMARY KEY,
  source   regclass NOT NULL UNIQUE,
  relation regclass NOT NULL
) USING heap;

-- See src/timeseries/old_snapshots.cpp. What counts is the transaction that wrote the row.
CREATE TABLE lakets_internal.filled_chunk (relation bigint PRIMARY KEY) USING heap;

DO $$
DECLARE
  dumped regclass;
BEGIN
  FOR dumped IN
    SELECT oid FROM pg_class
    WHERE relnamespace IN ('lakets'::regnamespace, 'lakets_internal'::regnamespace)
      AND relkind IN ('r', 'S') AND relname NOT IN ('_version', 'filled_chunk')
  LOOP
    PERFORM pg_extension_config_dump(dumped, '');
  END LOOP;
END $$;

-- pg_restore --jobs loads these tables in any order, so their foreign keys cascade but check no
-- insert.
DO $$
BEGIN
  EXECUTE (
    SELECT string_agg(format('ALTER TABLE %s DISABLE TRIGGER %I', tgrelid::regclass, tgname), '; ')
    FROM pg_trigger JOIN pg_class c ON c.oid = tgrelid
    WHERE relnamespace = 'lakets'::regnamespace AND tgfoid = '"RI_FKey_check_ins"'::regproc);
END $$;

CREATE VIEW lakets_internal.chronotables AS
  SELECT r.*, t.relation, c.relowner AS owner, a.atttypid::regtype AS time_type
  FROM lakets._chronotable_registry r
  JOIN lakets_internal.chronotable t USING (id)
  JOIN pg_class c ON c.oid = t.relation
  JOIN pg_attribute a ON a.attrelid = c.oid AND a.attname = r.time_column;

CREATE VIEW lakets_internal.chunks AS
  SELECT m.*, c.relation, c.heap_bytes, c.writes
  FROM lakets._chunk_metadata m JOIN lakets_internal.chunk c USING (id);

CREATE VIEW lakets_internal.rollups AS
  SELECT r.*, s.stored, s.query, s.realtime, s.time_zone, s.source, s.source_type, s.bucket_sql,
         s.is_zoned, s.is_tracked, s.is_stale, s.sealed, c.relowner AS owner
  FROM lakets._rollup_registry r
  JOIN lakets_internal.rollup s USING (id)
  JOIN pg_class c ON c.oid = s.stored;

CREATE VIEW lakets_internal.policies AS
  SELECT p.*, coalesce(config ->> 'after', config ->> 'tier_after')::interval AS tier_after,
         (config ->> 'drop_after')::interval AS drop_after
  FROM lakets._policy_registry p;

GRANT SELECT ON ALL TABLES IN SCHEMA lakets, lakets_internal TO PUBLIC;
GRANT SELECT ON ALL SEQUENCES IN SCHEMA lakets, lakets_internal TO PUBLIC;

