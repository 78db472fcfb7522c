-- What `tarn status` and /metrics read.

CREATE FUNCTION metastore.job_runs()
  RETURNS TABLE (job text, runs bigint, last_start timestamptz, last_end timestamptz,
                 running_since timestamptz, failures bigint, last_failure timestamptz,
                 failed_step text, message text, hint text)
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_job_runs';

CREATE VIEW metastore.stat_jobs AS
  SELECT *, last_failure >= coalesce(last_start, running_since) IS TRUE AS is_failing
  FROM metastore.job_runs();

CREATE FUNCTION metastore.check_storage(storage_name text) RETURNS bigint
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_check_storage';

CREATE FUNCTION metastore.check_catalog() RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_check_catalog';

-- Lake tables and chronotables, each with all of its partitions. It reads no file and waits for no
-- lock, so that it still answers when something is wrong.
CREATE VIEW metastore.stat_tables WITH (security_barrier) AS
  WITH leaves AS MATERIALIZED (
    SELECT c.oid, c.relpages, c.reltuples, t.table_id,
           coalesce(pg_partition_root(c.oid)::oid, c.oid) AS root
    FROM pg_class c LEFT JOIN axe_catalog.tarn_table t ON t.relation = c.oid::bigint
    WHERE c.relkind IN ('r', 'm') AND c.relpersistence <> 't'
      AND (c.relispartition OR t.table_id IS NOT NULL)
  ), chronotables AS (
    SELECT relation::oid FROM lakets_internal.chronotable
  ), locked AS (
    SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL
  ), totals AS (
    SELECT root, bool_or(table_id IS NULL) AS is_estimate,
           sum(CASE WHEN table_id IS NULL
                    THEN coalesce(nullif(pg_stat_get_live_tuples(l.oid), 0),
                                  greatest(reltuples, 0)::bigint)
                    ELSE (SELECT record_count FROM axe_catalog.pga_table_stats
                          WHERE table_id = l.table_id) END) AS row_count,
           sum(CASE WHEN table_id IS NOT NULL THEN inlined.bytes
                    WHEN l.oid IN (TABLE locked)
                      THEN relpages * current_setting('block_size')::bigint
                    ELSE pg_table_size(l.oid) END) AS heap_bytes,
           sum(files) AS files, sum(file_bytes) AS file_bytes,
           sum(uncompressed_bytes) AS uncompressed_bytes, sum(history_bytes) AS history_bytes
    FROM leaves l,
    LATERAL (SELECT count(*) FILTER (WHERE end_snapshot IS NULL) AS files,
                    sum(file_size_bytes) FILTER (WHERE end_snapshot IS NULL) AS file_bytes,
                    sum(memory_bytes) FILTER (WHERE end_snapshot IS NULL) AS uncompressed_bytes,
                    sum(file_size_bytes) FILTER (WHERE end_snapshot IS NOT NULL) AS history_bytes
             FROM axe_catalog.pga_data_file WHERE table_id = l.table_id) filed,
    LATERAL (SELECT sum(pg_column_size(tuples)) AS bytes
             FROM axe_catalog.tarn_inlined_batch
             WHERE end_snapshot IS NULL
               AND generation = (SELECT generation FROM axe_catalog.tarn_generation
                                 WHERE table_id = l.table_id AND end_snapshot IS NULL)) inlined
    WHERE root IN (SELECT root FROM leaves WHERE table_id IS NOT NULL)
       OR root IN (TABLE chronotables)
    GROUP BY root
  )
  SELECT c.oid AS relid, n.nspname AS schemaname, c.relname,
         CASE WHEN c.oid IN (TABLE chronotables) THEN 'chronotable'
              WHEN c.relkind = 'p' THEN 'partitioned' ELSE 'lake' END AS kind,
         coalesce(row_count, 0)::bigint AS row_count, is_estimate, files::bigint,
         coalesce(file_bytes, 0)::bigint AS file_bytes,
         coalesce(uncompressed_bytes, 0)::bigint AS uncompressed_bytes,
         coalesce(heap_bytes, 0)::bigint AS heap_bytes,
         coalesce(history_bytes, 0)::bigint AS history_bytes
  FROM totals JOIN pg_class c ON c.oid = root JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE (SELECT metastore.is_admin() OR pg_has_role('pg_read_all_stats', 'USAGE'))
     OR has_table_privilege(c.oid, 'SELECT') AND has_schema_privilege(n.oid, 'USAGE')
        AND NOT row_security_active(c.oid);

GRANT SELECT ON metastore.stat_jobs, metastore.stat_tables TO PUBLIC;
