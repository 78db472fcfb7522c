CREATE FUNCTION metastore.cleanup() RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_cleanup';
CREATE FUNCTION metastore.delete_expired_files() RETURNS bigint
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_delete_expired_files';

-- These name their table as the other functions do, or by a regclass.
DO $do$
DECLARE
  "table" text;
BEGIN
  FOREACH "table" IN ARRAY '{text, regclass}'::text[] LOOP
    EXECUTE format($$
      CREATE FUNCTION metastore.flush(t %1$s) RETURNS void
        LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_flush';
      CREATE FUNCTION metastore.compact(t %1$s) RETURNS void
        LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_compact';
      CREATE FUNCTION metastore.prewarm(t %1$s) RETURNS bigint
        LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_prewarm';
      CREATE FUNCTION metastore.set_sort_key(t %1$s, columns text) RETURNS void
        LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_set_sort_key';
      CREATE FUNCTION metastore.set_sort_key(t %1$s, columns text[]) RETURNS void
        LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_set_sort_key';
      CREATE FUNCTION metastore.sort_key(t %1$s) RETURNS text[]
        LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_sort_key';
      CREATE FUNCTION metastore.files(t %1$s)
        RETURNS TABLE (table_name regclass, data_file_id bigint, path text, record_count bigint,
                       file_size_bytes bigint, deleted_count bigint)
        LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_files';
      CREATE FUNCTION metastore.verify(t %1$s)
        RETURNS TABLE (table_name regclass, data_file_id bigint, path text, problem text)
        LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_verify'$$, "table");
  END LOOP;
END $do$;

CREATE FUNCTION metastore.maintenance_progress()
  RETURNS TABLE (pid int, datid oid, relid oid, command text, started timestamptz,
                 rows_total bigint, rows_done bigint)
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_maintenance_progress';

CREATE VIEW metastore.stat_progress_maintenance AS
  SELECT pid, datid, d.datname, relid, command, started, rows_total, rows_done
  FROM metastore.maintenance_progress() LEFT JOIN pg_catalog.pg_database d ON d.oid = datid;
GRANT SELECT ON metastore.stat_progress_maintenance TO PUBLIC;

CREATE FUNCTION metastore.engine_shares()
  RETURNS TABLE (pid int, datid oid, state text, threads int, memory_bytes bigint)
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_engine_shares';

CREATE VIEW metastore.stat_engines AS
  SELECT pid, datid, d.datname, state, threads, memory_bytes
  FROM metastore.engine_shares() LEFT JOIN pg_catalog.pg_database d ON d.oid = datid;
GRANT SELECT ON metastore.stat_engines TO PUBLIC;
