-- Lake tables as Iceberg tables. src/catalog/iceberg.h explains the first four tables, and
-- iceberg_files.h the other two. They hold users' values, so nobody is granted them.

CREATE TABLE axe_catalog.tarn_iceberg (
  relation                   bigint PRIMARY KEY,
  table_uuid                 varchar NOT NULL,
  version                    bigint NOT NULL,
  snapshot_id                bigint NOT NULL,
  published_at               timestamptz NOT NULL,
  metadata_location          varchar,
  previous_metadata_location varchar,
  schema_id                  bigint NOT NULL,
  definition                 bigint NOT NULL,
  name_mapping               varchar NOT NULL,
  text_fields                bigint[] NOT NULL
) USING heap WITH (fillfactor = 50);

CREATE TABLE axe_catalog.tarn_iceberg_part (
  relation     bigint,
  table_id     bigint,
  shape        bigint NOT NULL,
  stamp        varchar NOT NULL,
  snapshot_id  bigint NOT NULL,
  last_file_id bigint NOT NULL,
  PRIMARY KEY (relation, table_id)
) USING heap;
CREATE INDEX tarn_iceberg_part_table ON axe_catalog.tarn_iceberg_part (table_id, snapshot_id);

CREATE TABLE axe_catalog.tarn_iceberg_manifest (
  relation        bigint,
  table_id        bigint,
  manifest        bigint,
  content         bigint,  -- 0 data, 1 deletes
  file_size_bytes bigint NOT NULL,
  version         bigint NOT NULL,
  oldest_version  bigint NOT NULL,
  added_files     bigint NOT NULL,
  added_rows      bigint NOT NULL,
  existing_files  bigint NOT NULL,
  existing_rows   bigint NOT NULL,
  uri             varchar NOT NULL,
  row_ids         bytea NOT NULL,  -- a 64-bit Roaring bitmap
  PRIMARY KEY (relation, table_id, manifest, content)
) USING heap;

CREATE TABLE axe_catalog.tarn_iceberg_entry (
  relation     bigint,
  table_id     bigint,
  manifest     bigint,
  content      bigint,
  file_name    varchar COLLATE "C",
  version      bigint NOT NULL,
  record_count bigint NOT NULL,
  uri          varchar NOT NULL,
  row_ids      bytea NOT NULL,
  description  bytea NOT NULL,  -- in Avro
  PRIMARY KEY (relation, table_id, manifest, content, file_name)
) USING heap;

CREATE TABLE axe_catalog.tarn_iceberg_file (
  file_name  varchar COLLATE "C" PRIMARY KEY,
  storage_id bigint NOT NULL,
  folder     varchar NOT NULL,
  relation   bigint NOT NULL,
  table_id   bigint NOT NULL,
  role       varchar COLLATE "C" NOT NULL,
  retired_at timestamptz
) USING heap;
CREATE UNIQUE INDEX tarn_iceberg_file_live
  ON axe_catalog.tarn_iceberg_file (relation, table_id, role) WHERE retired_at IS NULL;
CREATE INDEX tarn_iceberg_file_retired ON axe_catalog.tarn_iceberg_file (retired_at)
  WHERE retired_at IS NOT NULL;

CREATE TABLE axe_catalog.tarn_iceberg_hold (
  table_id    bigint NOT NULL,
  snapshot_id bigint NOT NULL,
  retired_at  timestamptz NOT NULL
) USING heap;
CREATE INDEX tarn_iceberg_hold_table ON axe_catalog.tarn_iceberg_hold (table_id, snapshot_id);
CREATE INDEX tarn_iceberg_hold_retired ON axe_catalog.tarn_iceberg_hold (retired_at);

-- A dropped table leaves the views at once, and maintenance ends its publication later.
CREATE VIEW metastore.iceberg_publications AS
  SELECT c.oid::regclass AS table_name, version, snapshot_id, published_at, metadata_location,
         previous_metadata_location
  FROM axe_catalog.tarn_iceberg JOIN pg_catalog.pg_class c ON c.oid = relation::oid
  WHERE version > 0
    AND (relkind = 'p' OR relam = (SELECT oid FROM pg_catalog.pg_am WHERE amname = 'lake'));

-- These two are Iceberg's JDBC catalog. No role can write through them.
CREATE VIEW metastore.iceberg_tables AS
  SELECT 'tarn'::varchar AS catalog_name, nspname::varchar AS table_namespace,
         relname::varchar AS table_name, metadata_location, previous_metadata_location,
         'TABLE'::varchar AS iceberg_type
  FROM metastore.iceberg_publications p
  JOIN pg_catalog.pg_class c ON c.oid = p.table_name
  JOIN pg_catalog.pg_namespace n ON n.oid = relnamespace;

CREATE VIEW metastore.iceberg_namespace_properties AS
  SELECT DISTINCT catalog_name, table_namespace AS namespace, 'exists'::varchar AS property_key,
         'true'::varchar AS property_value
  FROM metastore.iceberg_tables;

-- Like pga_data_file, they tell where files are. The storage decides who may read those.
GRANT SELECT ON metastore.iceberg_publications, metastore.iceberg_tables,
  metastore.iceberg_namespace_properties TO PUBLIC;

DO $do$
DECLARE
  "table" text;
BEGIN
  FOREACH "table" IN ARRAY '{text, regclass}'::text[] LOOP
    EXECUTE format($$
      CREATE FUNCTION metastore.publish_iceberg(t %1$s) RETURNS void
        LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_publish_iceberg';
      CREATE FUNCTION metastore.unpublish_iceberg(t %1$s) RETURNS void
        LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_unpublish_iceberg'$$, "table");
  END LOOP;
END $do$;

-- For the data catalog, so it never asks a catalog server. As of now, like the system caches.
CREATE FUNCTION metastore.is_published(t regclass) RETURNS boolean
  LANGUAGE c STABLE STRICT AS 'MODULE_PATHNAME', 'tarn_is_published';

-- It runs with its caller's privileges.
CREATE FUNCTION metastore.add_iceberg_reader(role_name name) RETURNS void
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF coalesce(role_name, '') = '' THEN
    RAISE invalid_parameter_value USING MESSAGE = 'role_name must not be NULL or empty';
  END IF;
  IF metastore.is_node() THEN
    RAISE feature_not_supported USING MESSAGE = 'a compute node has no Iceberg catalog',
      HINT = 'Add the reader on the catalog server, and let it connect there.';
  END IF;
  EXECUTE format(
    'CREATE ROLE %1$I LOGIN NOINHERIT;
     ALTER ROLE %1$I SET default_transaction_read_only = on;
     ALTER ROLE %1$I IN DATABASE %2$I SET search_path = metastore', role_name, current_database());
  IF NOT has_database_privilege(role_name, current_database(), 'CONNECT') THEN
    EXECUTE format('GRANT CONNECT ON DATABASE %I TO %I', current_database(), role_name);
  END IF;
END $$;
