-- Follows relations.sql. Chunks tell when there are rows and how many, so they take the right to
-- read all. A rollup is listed if its own table is visible.
, chunks AS (
  SELECT chronotable_id, range_start, json_build_object(
    'name', chunk_name, 'isCold', status = 'tiered', 'rows', row_count, 'bytes', size_bytes,
    'start', CASE WHEN isfinite(range_start) THEN extract(epoch FROM range_start) * 1000 END,
    'end', CASE WHEN isfinite(range_end) THEN extract(epoch FROM range_end) * 1000 END) AS chunk
  FROM lakets_internal.chunks
), rollups AS (
  SELECT source_chronotable_id AS chronotable_id, name, json_build_object(
    'name', name, 'tableId', t.id, 'bucket', bucket_interval, 'refreshLag', refresh_lag,
    'isIncremental', predicate_injection,
    'refreshedAt', extract(epoch FROM last_refreshed_at) * 1000) AS rollup
  FROM lakets_internal.rollups JOIN openmetadata.tables() t ON t.tbl = stored
), policies AS (
  SELECT chronotable_id, id, json_build_object(
    'tierAfter', tier_after, 'dropAfter', drop_after, 'enabled', enabled,
    'ranAt', extract(epoch FROM last_run_at) * 1000) AS policy
  FROM lakets_internal.policies
)
SELECT json_strip_nulls(json_build_object(
  'timeColumn', time_column,
  'chunkInterval', chunk_interval,
  'chunks', CASE WHEN reads_all THEN
    ARRAY(SELECT chunk FROM chunks WHERE chronotable_id = c.id ORDER BY range_start) END,
  'rollups', ARRAY(SELECT rollup FROM rollups WHERE chronotable_id = c.id ORDER BY name),
  'policies', ARRAY(SELECT policy FROM policies WHERE chronotable_id = c.id ORDER BY id)))
FROM lakets_internal.chronotables c JOIN relations ON oid = c.relation
WHERE oid = $1
