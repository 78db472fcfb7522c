-- metastore.files() refuses a caller who may not read every row, and so guards the whole answer.
WITH live AS MATERIALIZED (
  SELECT * FROM metastore.files($1::oid::regclass)
), parts AS MATERIALIZED (
  SELECT table_id, begin_snapshot FROM axe_catalog.tarn_table
  WHERE relation IN (SELECT relid::oid::bigint FROM pg_partition_tree($1::oid)
                     UNION SELECT $1::oid::bigint)
), changes AS (
  SELECT begin_snapshot AS snapshot_id, 'created' AS change FROM parts
  UNION ALL
  SELECT snapshot_id, part[1]
  FROM axe_catalog.pga_snapshot_changes, regexp_matches(changes_made, '(\w+)_table:(\d+)', 'g') part
  WHERE snapshot_id > (SELECT min(begin_snapshot) FROM parts)
    AND strpos(changes_made, '"') = 0  -- a quoted name could spell any change
    AND part[2] IN (SELECT table_id::text FROM parts)
), commits AS (  -- the snapshots of one transaction share their time
  SELECT min(snapshot_id) AS "firstSnapshot", max(snapshot_id) AS "lastSnapshot",
         floor(extract(epoch FROM snapshot_time) * 1000) AS time, min(author) AS author,
         array_remove(array_agg(DISTINCT change),  -- a new table's columns count as a change
                      CASE WHEN bool_or(change = 'created') THEN 'altered' END) AS changes
  FROM changes JOIN axe_catalog.pga_snapshot USING (snapshot_id)
  GROUP BY snapshot_time
), files AS (
  SELECT data_file_id AS id, f.path, f.record_count AS rows, f.file_size_bytes AS bytes,
         live.deleted_count AS "deletedRows",
         f.begin_snapshot AS "beginSnapshot", f.end_snapshot AS "endSnapshot"
  FROM axe_catalog.pga_data_file f JOIN parts USING (table_id) LEFT JOIN live USING (data_file_id)
)
SELECT json_strip_nulls(json_build_object(
  'live', (SELECT json_build_object(
             'files', count(*), 'bytes', coalesce(sum(file_size_bytes), 0),
             'rows', coalesce(sum(record_count), 0), 'deletedRows', coalesce(sum(deleted_count), 0))
           FROM live),
  'commitCount', (SELECT count(*) FROM commits),
  'commits', ARRAY(SELECT c FROM commits c ORDER BY "lastSnapshot" DESC LIMIT 50),
  'fileCount', (SELECT count(*) FROM files),
  'files', ARRAY(SELECT f FROM files f ORDER BY id DESC LIMIT 200)))
WHERE EXISTS (TABLE parts)
