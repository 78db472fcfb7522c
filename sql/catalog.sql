-- The catalog. The pga_* tables are those of Postgres Pro AXE; columns marked "Tarn" are appended.
-- A row is visible at snapshot S when begin_snapshot <= S and end_snapshot is NULL or above S.
-- src/catalog/ finds indexes by name.

-- The format of all that Tarn stores for this database: docs/storage-format.md.
CREATE TABLE axe_catalog.tarn_format (version bigint PRIMARY KEY) USING heap;
INSERT INTO axe_catalog.tarn_format VALUES (1);

CREATE TABLE axe_catalog.pga_snapshot (
  snapshot_id     bigint PRIMARY KEY,
  snapshot_time   timestamp NOT NULL,  -- UTC; shared by the snapshots of one transaction only
  schema_version  bigint NOT NULL,
  next_catalog_id bigint NOT NULL,     -- despite their names, the last ids used
  next_file_id    bigint NOT NULL,
  is_visible      boolean NOT NULL,
  author          varchar              -- Tarn
) USING heap;

CREATE INDEX pga_snapshot_hidden ON axe_catalog.pga_snapshot (snapshot_id) WHERE NOT is_visible;

CREATE TABLE axe_catalog.pga_snapshot_changes (
  snapshot_id  bigint PRIMARY KEY REFERENCES axe_catalog.pga_snapshot,
  changes_made varchar
) USING heap;

CREATE TABLE axe_catalog.pga_proxy_table (
  proxy_table_id   bigint PRIMARY KEY,
  proxy_table_name varchar NOT NULL,
  prefix_code      bigint NOT NULL,  -- Tarn: the first letter of the name
  number           bigint NOT NULL   -- Tarn: its last part
) USING heap;
CREATE UNIQUE INDEX pga_proxy_table_number ON axe_catalog.pga_proxy_table (prefix_code, number);

CREATE TABLE axe_catalog.pga_schema (
  schema_id      bigint NOT NULL,
  schema_uuid    uuid NOT NULL,
  begin_snapshot bigint NOT NULL REFERENCES axe_catalog.pga_snapshot,
  end_snapshot   bigint REFERENCES axe_catalog.pga_snapshot,
  schema_name    varchar NOT NULL,
  proxy_table_id bigint NOT NULL,
  PRIMARY KEY (schema_id, begin_snapshot)
) USING heap;
CREATE UNIQUE INDEX pga_schema_live ON axe_catalog.pga_schema (schema_id) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_schema (schema_uuid) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_schema (schema_name) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_schema (proxy_table_id) WHERE end_snapshot IS NULL;

CREATE TABLE axe_catalog.pga_uri (
  uri_id bigint PRIMARY KEY,
  uri    varchar NOT NULL,
  path   varchar NOT NULL,
  scheme varchar,
  host   varchar,
  port   int,
  query  varchar
) USING heap;

CREATE TABLE axe_catalog.pga_storage (
  storage_id     bigint PRIMARY KEY,
  begin_snapshot bigint NOT NULL REFERENCES axe_catalog.pga_snapshot,
  end_snapshot   bigint REFERENCES axe_catalog.pga_snapshot,
  storage_name   varchar NOT NULL,
  uri            varchar NOT NULL,
  tmp_uri        varchar NOT NULL,
  storage_type   bigint NOT NULL,  -- 0 local, 1 NFS, 2 S3
  min_space      bigint NOT NULL,
  uri_id         bigint NOT NULL UNIQUE REFERENCES axe_catalog.pga_uri,
  tmp_uri_id     bigint NOT NULL UNIQUE REFERENCES axe_catalog.pga_uri,
  proxy_table_id bigint NOT NULL UNIQUE
) USING heap;
CREATE UNIQUE INDEX ON axe_catalog.pga_storage (storage_name) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_storage (uri) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_storage (tmp_uri) WHERE end_snapshot IS NULL;

CREATE TABLE axe_catalog.pga_folder (
  folder_id      bigint PRIMARY KEY,
  begin_snapshot bigint NOT NULL REFERENCES axe_catalog.pga_snapshot,
  end_snapshot   bigint REFERENCES axe_catalog.pga_snapshot,
  path           varchar NOT NULL,
  folder_name    varchar NOT NULL,
  storage_id     bigint NOT NULL REFERENCES axe_catalog.pga_storage,
  proxy_table_id bigint NOT NULL UNIQUE
) USING heap;
CREATE UNIQUE INDEX ON axe_catalog.pga_folder (folder_name) WHERE end_snapshot IS NULL;

CREATE TABLE axe_catalog.pga_table (
  table_id       bigint NOT NULL,
  table_uuid     uuid NOT NULL,
  begin_snapshot bigint NOT NULL REFERENCES axe_catalog.pga_snapshot,
  end_snapshot   bigint REFERENCES axe_catalog.pga_snapshot,
  schema_id      bigint NOT NULL,
  table_name     varchar NOT NULL,
  path           varchar NOT NULL,
  storage_id     bigint NOT NULL REFERENCES axe_catalog.pga_storage,
  view_sql       varchar,
  was_evolution  boolean NOT NULL,
  proxy_table_id bigint NOT NULL,
  PRIMARY KEY (table_id, begin_snapshot)
) USING heap;
CREATE UNIQUE INDEX pga_table_live ON axe_catalog.pga_table (table_id) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_table (schema_id, table_name) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_table (table_uuid) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_table (path) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_table (proxy_table_id) WHERE end_snapshot IS NULL;

CREATE TABLE axe_catalog.pga_column (
  column_id       bigint NOT NULL,
  begin_snapshot  bigint NOT NULL REFERENCES axe_catalog.pga_snapshot,
  end_snapshot    bigint REFERENCES axe_catalog.pga_snapshot,
  table_id        bigint NOT NULL,
  column_order    bigint NOT NULL,
  column_name     varchar NOT NULL,
  column_type     varchar NOT NULL,
  initial_default varchar,
  default_value   varchar,
  nulls_allowed   boolean,
  is_uniq         boolean,
  field_id        bigint NOT NULL,  -- Tarn: the column's id in Parquet files
  PRIMARY KEY (column_id, begin_snapshot)
) USING heap;
CREATE UNIQUE INDEX pga_column_live ON axe_catalog.pga_column (table_id, column_order)
  WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_column (column_id) WHERE end_snapshot IS NULL;
CREATE UNIQUE INDEX ON axe_catalog.pga_column (table_id, column_name) WHERE end_snapshot IS NULL;

CREATE TABLE axe_catalog.pga_data_file (
  data_file_id     bigint PRIMARY KEY,
  begin_snapshot   bigint NOT NULL REFERENCES axe_catalog.pga_snapshot,
  end_snapshot     bigint REFERENCES axe_catalog.pga_snapshot,
  table_id         bigint NOT NULL,
  file_order       bigint NOT NULL,
  path             varchar NOT NULL UNIQUE,
  path_is_relative boolean NOT NULL DEFAULT false,
  file_format      varchar NOT NULL,
  record_count     bigint NOT NULL,
  file_size_bytes  bigint NOT NULL,
  row_id_start     bigint NOT NULL,
  checksum_crc32   bigint NOT NULL,
  generation       bigint NOT NULL,   -- Tarn: see tarn_generation
  row_id_runs      bigint[] NOT NULL, -- Tarn: first id and count of each run, in row order
  memory_bytes     bigint NOT NULL,   -- Tarn: about what its rows take in a write buffer
  is_moved         boolean NOT NULL,  -- Tarn: maintenance wrote it, from rows that were there
  source_schema    bigint,            -- Tarn, of an outside file: a hash of its columns,
  source_columns   bigint             --   and their number
) USING heap;
CREATE UNIQUE INDEX pga_data_file_order ON axe_catalog.pga_data_file (table_id, file_order);
CREATE INDEX pga_data_file_live ON axe_catalog.pga_data_file (generation, data_file_id)
  WHERE end_snapshot IS NULL;

CREATE INDEX pga_data_file_ended ON axe_catalog.pga_data_file (generation, end_snapshot)
  WHERE end_snapshot IS NOT NULL;

CREATE TABLE axe_catalog.pga_files_scheduled_for_deletion (
  data_file_id     bigint PRIMARY KEY REFERENCES axe_catalog.pga_data_file,
  path             varchar NOT NULL UNIQUE,
  path_is_relative boolean NOT NULL DEFAULT false,
  schedule_start   timestamptz NOT NULL
) USING heap;

CREATE TABLE axe_catalog.pga_table_stats (
  table_id        bigint PRIMARY KEY,
  record_count    bigint NOT NULL,
  next_row_id     bigint NOT NULL,
  file_size_bytes bigint NOT NULL,
  flushed_below   bigint NOT NULL,  -- Tarn: no live inlined batch has a lower row id
  file_changes    bigint NOT NULL   -- Tarn: rises whenever a file is added or ended
) USING heap WITH (fillfactor = 50);

CREATE TABLE axe_catalog.pga_table_column_stats (
  column_id      bigint PRIMARY KEY,
  contains_null  boolean NOT NULL,
  contains_nan   boolean,
  min_value      varchar,
  max_value      varchar,
  contains_value boolean NOT NULL  -- Tarn: tells unknown bounds from none
) USING heap WITH (fillfactor = 50);

CREATE TABLE axe_catalog.pga_file_column_statistics (
  data_file_id           bigint NOT NULL REFERENCES axe_catalog.pga_data_file,
  column_id              bigint NOT NULL,
  column_size            bigint NOT NULL,
  value_count            bigint NOT NULL,
  null_count             bigint NOT NULL,
  min_value              varchar,
  max_value              varchar,
  -- Tarn:
  field_id               bigint NOT NULL,
  stored_type            varchar NOT NULL,
  contains_nan           boolean NOT NULL,
  contains_negative_zero boolean NOT NULL,
  contains_irregular     boolean NOT NULL,  -- the file has the column's exact field
  integer_digits         bigint,            -- these three: of a numeric that is stored as text
  min_scale              bigint,
  max_scale              bigint,
  source_position        bigint,            -- these two: of an outside file, see OutsideColumn
  source_reading         varchar,
  PRIMARY KEY (data_file_id, column_id)
) USING heap;

CREATE TABLE axe_catalog.pga_partition_info (
  partition_id   bigint PRIMARY KEY,
  begin_snapshot bigint NOT NULL REFERENCES axe_catalog.pga_snapshot,
  end_snapshot   bigint REFERENCES axe_catalog.pga_snapshot,
  table_id       bigint NOT NULL
) USING heap;

CREATE UNIQUE INDEX pga_partition_info_live ON axe_catalog.pga_partition_info (table_id)
  WHERE end_snapshot IS NULL;

CREATE TABLE axe_catalog.pga_partition_column (
  partition_id        bigint NOT NULL REFERENCES axe_catalog.pga_partition_info,
  column_id           bigint,
  table_id            bigint NOT NULL,
  partition_key_index bigint NOT NULL,
  PRIMARY KEY (partition_id, partition_key_index)
) USING heap;

CREATE TABLE axe_catalog.pga_partition_value (
  data_file_id        bigint NOT NULL REFERENCES axe_catalog.pga_data_file,
  table_id            bigint NOT NULL,
  partition_key_index bigint NOT NULL,
  partition_value     varchar,
  PRIMARY KEY (data_file_id, partition_key_index)
) USING heap;

CREATE TABLE axe_catalog.pga_transaction_log (
  lsn   bigserial PRIMARY KEY,
  txid  bigint NOT NULL,
  op_id int,
  kind  varchar NOT NULL,
  attr  jsonb
) USING heap;

-- The live storages and folders. A transaction changes these at once; their rows in pga_storage and
-- pga_folder follow when it commits, along with their ids.
CREATE TABLE axe_catalog.tarn_storage (
  storage_name varchar PRIMARY KEY,
  location     varchar NOT NULL,
  tmp_location varchar NOT NULL
) USING heap;

CREATE TABLE axe_catalog.tarn_folder (
  folder_name  varchar PRIMARY KEY,
  storage_name varchar NOT NULL,
  path         varchar NOT NULL,
  proxy        bigint NOT NULL
) USING heap;

-- Which PostgreSQL object a live catalog object is.
CREATE TABLE axe_catalog.tarn_schema (
  namespace bigint PRIMARY KEY,
  schema_id bigint NOT NULL
) USING heap;

CREATE TABLE axe_catalog.tarn_table (
  relation       bigint PRIMARY KEY,
  table_id       bigint NOT NULL UNIQUE,
  path           varchar NOT NULL,
  storage_id     bigint NOT NULL,
  begin_snapshot bigint NOT NULL,
  was_converted  boolean NOT NULL  -- it had rows before, as a heap table
) USING heap;

-- TRUNCATE and rewrites begin a new generation of a table's rows. The table's own file names the
-- current one, so it follows whatever PostgreSQL does with that file.
CREATE TABLE axe_catalog.tarn_generation (
  generation     bigint PRIMARY KEY,
  table_id       bigint NOT NULL,
  begin_snapshot bigint NOT NULL,
  end_snapshot   bigint
) USING heap;
CREATE UNIQUE INDEX tarn_generation_live ON axe_catalog.tarn_generation (table_id)
  WHERE end_snapshot IS NULL;

CREATE INDEX tarn_generation_table ON axe_catalog.tarn_generation (table_id, begin_snapshot);

-- See src/catalog/layouts.h.
CREATE TABLE axe_catalog.tarn_layout (
  table_id     bigint NOT NULL,
  layout_order bigint NOT NULL,
  snapshot_id  bigint NOT NULL,
  time_zone    varchar NOT NULL,
  columns      bytea NOT NULL,
  PRIMARY KEY (table_id, layout_order)
) USING heap;

-- What the table was before this snapshot has been removed.
CREATE TABLE axe_catalog.tarn_history (
  table_id        bigint PRIMARY KEY,
  oldest_snapshot bigint NOT NULL
) USING heap;

-- The rows that a snapshot of add_files or copy_table loaded, wherever compaction has put them.
CREATE TABLE axe_catalog.tarn_load (
  snapshot_id bigint PRIMARY KEY,
  table_id    bigint NOT NULL,
  generation  bigint NOT NULL,
  row_ids     bytea NOT NULL  -- a 64-bit Roaring bitmap
) USING heap;

CREATE TABLE axe_catalog.tarn_inlined_batch (
  begin_snapshot bigint NOT NULL,
  end_snapshot   bigint,
  table_id       bigint NOT NULL,
  generation     bigint NOT NULL,
  row_id_start   bigint NOT NULL,
  record_count   bigint NOT NULL,
  tuples         bytea NOT NULL
) USING heap;
CREATE INDEX tarn_inlined_batch_live ON axe_catalog.tarn_inlined_batch (generation, row_id_start)
  WHERE end_snapshot IS NULL;

CREATE INDEX tarn_inlined_batch_ended ON axe_catalog.tarn_inlined_batch (generation, end_snapshot)
  WHERE end_snapshot IS NOT NULL;

-- See src/catalog/deletes.h.
CREATE TABLE axe_catalog.tarn_delete (
  generation     bigint NOT NULL,
  bucket         bigint NOT NULL,   -- row id / 65536
  row_id         bigint NOT NULL,   -- -1 where row_ids holds several
  begin_snapshot bigint NOT NULL,
  end_snapshot   bigint,
  table_id       bigint NOT NULL,
  row_ids        bytea,             -- a 64-bit Roaring bitmap
  successors     bigint[] NOT NULL, -- by row id, see src/model/successor.h; empty for plain deletes
  is_moved       boolean NOT NULL   -- maintenance wrote it, in place of records that it ended
) USING heap;
CREATE INDEX tarn_delete_live ON axe_catalog.tarn_delete (generation, bucket, row_id)
  WHERE end_snapshot IS NULL;

CREATE INDEX tarn_delete_ended ON axe_catalog.tarn_delete (generation, end_snapshot)
  WHERE end_snapshot IS NOT NULL;
CREATE INDEX tarn_delete_ended_rows ON axe_catalog.tarn_delete (generation, bucket, row_id)
  WHERE end_snapshot IS NOT NULL;

-- See src/catalog/claims.h. No row of it is ever committed.
CREATE UNLOGGED TABLE axe_catalog.tarn_claim (
  generation   bigint NOT NULL,
  first_row_id bigint NOT NULL,
  row_count    bigint NOT NULL
) USING heap;
CREATE INDEX tarn_claim_ids ON axe_catalog.tarn_claim (generation, first_row_id);

