-- The data catalog. Schema openmetadata holds only wrappers (wrappers.sql). All else is in
-- openmetadata_internal, and runs as a superuser, in UTC and with that schema as its search_path.
-- src/openmetadata/README.md has the invariants.
CREATE SCHEMA openmetadata;
CREATE SCHEMA openmetadata_internal;
GRANT USAGE ON SCHEMA openmetadata, openmetadata_internal TO PUBLIC;
SET LOCAL search_path = openmetadata_internal, pg_temp;

-- Other tables know a column by its key, which a rename, a dump and a revival keep. 0 is the table.
-- src/openmetadata/versions.cpp writes this table and the next, and takes plain indexes only.
CREATE TABLE entity (
  id           uuid PRIMARY KEY,
  relation     oid UNIQUE,
  namespace    oid,
  owner        oid NOT NULL,
  deleted      boolean NOT NULL,
  is_restored  boolean NOT NULL,      -- it came from a dump, and nobody has changed it since
  changed_at   timestamptz NOT NULL,
  last_key     int NOT NULL,
  schema_name  text NOT NULL,
  table_name   text NOT NULL,
  path         text NOT NULL,         -- the FQN of 0.9, without the service
  search_text  text NOT NULL,
  column_keys  jsonb NOT NULL,        -- by name
  column_names text[],                -- by attribute number, to tell a rename
  rule_hash    text,                  -- of a view's rule, to tell a new definition
  labels       jsonb NOT NULL         -- by key: {displayName, tags}
) USING heap;
CREATE INDEX entity_name ON entity (schema_name, table_name, changed_at);
CREATE INDEX ON entity (path);

CREATE TABLE version (
  entity     uuid,
  place      bigint,
  number     numeric NOT NULL,
  owner      oid NOT NULL,
  updated_at timestamptz NOT NULL,
  updated_by text NOT NULL,
  made_in    xid8,
  state      jsonb NOT NULL,  -- see state_of()
  PRIMARY KEY (entity, place)
) USING heap;

CREATE TABLE follower (
  entity uuid,
  role   oid,
  PRIMARY KEY (entity, role)
) USING heap;

-- In this table and in test_result, role is that of audience_of().
CREATE TABLE profile (
  entity       uuid,
  role         oid,
  day          date,
  taken_at     timestamptz NOT NULL,
  row_count    bigint NOT NULL,
  column_count int NOT NULL,
  bytes        bigint,
  metrics      jsonb NOT NULL,  -- by column key
  PRIMARY KEY (entity, role, day)
) USING heap;

CREATE TABLE test (
  entity      uuid,
  column_key  int,
  type        text,
  config      jsonb NOT NULL,
  description text,
  frequency   text,
  PRIMARY KEY (entity, column_key, type)
) USING heap;

CREATE TABLE test_result (
  entity     uuid,
  column_key int,
  type       text,
  role       oid,
  results    jsonb NOT NULL,  -- newest first
  PRIMARY KEY (entity, column_key, type, role)
) USING heap;

CREATE TABLE usage (
  entity uuid,
  day    date,
  count  bigint NOT NULL,
  PRIMARY KEY (entity, day)
) USING heap;

-- The percentile rank of each count that some entity has, so that one entity need not look at all.
CREATE TABLE usage_rank (
  days     int,
  count    bigint,
  rank     numeric NOT NULL,
  day      date NOT NULL,
  entities bigint NOT NULL,
  PRIMARY KEY (days, count)
) USING heap;

CREATE TABLE column_join (
  entity     uuid,
  day        date,
  column_key int,
  other      uuid,
  other_key  int,
  count      bigint NOT NULL,
  PRIMARY KEY (entity, day, column_key, other, other_key)
) USING heap;

-- Queries belong to a relation and not to its entity, since they end with it.
CREATE TABLE tracked_query (
  relation oid,
  checksum text,
  text     text NOT NULL,
  count    bigint NOT NULL,
  ended_at timestamptz NOT NULL,  -- these four of the last run
  seconds  float8 NOT NULL,
  role     oid NOT NULL,
  needs    jsonb NOT NULL,        -- its facts of kinds "names", "mentions" and "reads"
  PRIMARY KEY (relation, checksum)
) USING heap;

CREATE TABLE query_vote (
  relation oid,
  checksum text,
  role     oid,
  PRIMARY KEY (relation, checksum, role)
) USING heap;

-- Lineage: statements have filled the entity from the source.
CREATE TABLE tracked_edge (
  entity uuid,
  source uuid,
  PRIMARY KEY (entity, source)
) USING heap;
CREATE INDEX ON tracked_edge (source);

CREATE TABLE model (
  entity   uuid PRIMARY KEY,
  upstream uuid[] NOT NULL,
  columns  jsonb NOT NULL,  -- by key: {description}
  document jsonb NOT NULL   -- the other members of dataModel
) USING heap;
CREATE INDEX ON model USING gin (upstream) WITH (fastupdate = off);
