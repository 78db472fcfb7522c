CREATE VIEW metastore.snapshots AS
  SELECT s.snapshot_id, s.snapshot_time AT TIME ZONE 'UTC' AS snapshot_time, s.author,
         c.changes_made, s.schema_version, s.is_visible,
         NOT EXISTS (
           SELECT FROM axe_catalog.pga_snapshot following
           WHERE following.snapshot_id = s.snapshot_id + 1
             AND following.snapshot_time = s.snapshot_time) AS is_reachable
  FROM axe_catalog.pga_snapshot s JOIN axe_catalog.pga_snapshot_changes c USING (snapshot_id)
  WHERE NOT metastore.is_node()
  UNION ALL
  SELECT * FROM metastore.node_snapshots();
GRANT SELECT ON metastore.snapshots TO PUBLIC;

-- See src/history/scan_point.h. Its result type keeps TABLESAMPLE from finding it.
CREATE FUNCTION metastore.past_scan_handler(internal) RETURNS internal
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_past_scan_handler';

-- A point in history is a snapshot id, a time, or either as text.
DO $do$
DECLARE
  point text;
  "table" text;
BEGIN
  FOREACH point IN ARRAY '{bigint, timestamptz, text}'::text[] LOOP
    -- The planner replaces most calls, and always the one in this body: src/pushdown/table_at.h.
    EXECUTE format($$
      CREATE FUNCTION metastore.table_at(t anyelement, snapshot %s) RETURNS SETOF anyelement
        LANGUAGE plpgsql STABLE PARALLEL RESTRICTED AS
        'BEGIN RETURN QUERY SELECT * FROM metastore.table_at($1, $2); END'$$, point);
    EXECUTE format($$
      CREATE FUNCTION metastore.table_changes(t anyelement, from_snapshot %1$s, to_snapshot %1$s)
        RETURNS TABLE (snapshot_id bigint, change_type text, "row" anyelement)
        LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_table_changes'$$, point);
    FOREACH "table" IN ARRAY '{text, regclass}'::text[] LOOP
      EXECUTE format($$
        CREATE FUNCTION metastore.restore_table(table_name %s, snapshot %s) RETURNS void
          LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_restore_table'$$, "table", point);
    END LOOP;
  END LOOP;
END $do$;

