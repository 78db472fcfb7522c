-- Figures about chronotables and rollups. These run as their caller.

CREATE FUNCTION lakets_internal.text_columns(relation regclass)
  RETURNS text[] LANGUAGE sql STABLE RETURN ARRAY(
  SELECT attname::text FROM pg_attribute
  WHERE attrelid = relation AND atttypid = 'text'::regtype AND attnum > 0 AND NOT attisdropped
  ORDER BY attnum);

CREATE FUNCTION lakets.cardinality_stats(p_table_name text, p_schema_name text = 'public')
  RETURNS TABLE (column_name text, distinct_values bigint, total_rows bigint, pct_of_rows numeric)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.find_chronotable(p_table_name, p_schema_name);
BEGIN
  FOREACH column_name IN ARRAY lakets_internal.text_columns(ct.relation) LOOP
    EXECUTE format('SELECT count(DISTINCT %I), count(*) FROM %s', column_name, ct.relation)
    INTO distinct_values, total_rows;
    pct_of_rows := round(100.0 * distinct_values / greatest(total_rows, 1), 3);
    RETURN NEXT;
  END LOOP;
END $$;

CREATE FUNCTION lakets.cardinality_check(
  p_table_name text, p_max_series bigint = 100000, p_schema_name text = 'public')
  RETURNS TABLE (status text, combined_cardinality bigint, max_allowed bigint, tag_columns text)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.find_chronotable(p_table_name, p_schema_name);
  tags text[] := lakets_internal.text_columns(ct.relation);
  series bigint := 0;
BEGIN
  PERFORM lakets_internal.require(p_max_series >= 0, 'the limit must not be NULL or negative');
  IF tags <> '{}' THEN
    EXECUTE format('SELECT count(*) FROM (SELECT DISTINCT %s FROM %s) series',
                   lakets_internal.list_sql(tags), ct.relation) INTO series;
  END IF;
  RETURN QUERY SELECT CASE WHEN series > p_max_series THEN 'CRITICAL'
    WHEN series > 0.8 * p_max_series THEN 'WARNING' ELSE 'OK' END,
                      series, p_max_series, array_to_string(tags, ', ');
END $$;

CREATE FUNCTION lakets.chunk_health()
  RETURNS TABLE (chronotable text, total_chunks bigint, active_chunks bigint, tiered_chunks bigint,
                 dropped_chunks bigint,
                 oldest_active timestamptz, newest_active timestamptz)
  LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT t.schema_name || '.' || t.table_name, count(c.id),
           count(*) FILTER (WHERE c.status = 'active'),
           count(*) FILTER (WHERE c.status = 'tiered'),
           count(*) FILTER (WHERE c.status = 'dropped'),
           min(c.range_start) FILTER (WHERE c.status = 'active'),
           max(c.range_end) FILTER (WHERE c.status = 'active')
    FROM lakets._chronotable_registry t
    LEFT JOIN lakets._chunk_metadata c ON c.chronotable_id = t.id
    GROUP BY t.id, t.schema_name, t.table_name ORDER BY 1;
  END;

CREATE FUNCTION lakets.query_stats(p_limit int = 20)
  RETURNS TABLE (query text, calls bigint, total_time_ms float8, mean_time_ms float8,
                 rows_returned bigint)
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  home regnamespace := (SELECT extnamespace FROM pg_extension WHERE extname = 'pg_stat_statements');
BEGIN
  IF home IS NOT NULL THEN
    RETURN QUERY EXECUTE format($sql$
      SELECT left(query, 200), calls, total_exec_time, mean_exec_time, rows
      FROM %s.pg_stat_statements
      WHERE query ~* 'lakets|time_bucket' ORDER BY total_exec_time DESC LIMIT $1$sql$, home)
        USING p_limit;
  END IF;
EXCEPTION WHEN object_not_in_prerequisite_state THEN  -- it is not loaded
  RETURN;
END $$;

-- NULL for a table that the caller may not read.
CREATE FUNCTION lakets_internal._waiting_rows(p_id int) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT lakets_internal.run_as(owner, format('SELECT count(*) FROM %s', waiting))
    FROM lakets_internal.chronotables, lakets_internal.default_partition(relation) waiting
    WHERE id = p_id AND waiting IS NOT NULL AND lakets_internal.may_read_all(relation));
END $$;

CREATE FUNCTION lakets.lakets_metrics()
  RETURNS TABLE (metric_name text, metric_value float8, labels jsonb)
  LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' AS $$
  SELECT 'lakets_' || name, value, labels FROM (
    SELECT 'chronotables_total', count(*)::float8, '{}'::jsonb FROM lakets._chronotable_registry
    UNION ALL
    SELECT 'database_size_bytes', pg_database_size(current_database()) + coalesce(
             (SELECT sum(size_bytes) FROM lakets._chunk_metadata WHERE status = 'tiered'), 0), '{}'
    UNION ALL
    SELECT 'chunks_total', count(*), jsonb_build_object('status', status)
    FROM lakets._chunk_metadata GROUP BY status
    UNION ALL
    SELECT 'policies_total', count(*), jsonb_build_object('type', policy_type)
    FROM lakets._policy_registry WHERE enabled GROUP BY policy_type
    UNION ALL
    SELECT name, value, jsonb_build_object('table', t.schema_name || '.' || t.table_name)
    FROM lakets._chronotable_registry t LEFT JOIN lakets.show_tiering_status() s
      USING (schema_name, table_name),
    LATERAL (SELECT coalesce(sum(row_count), 0), count(*) FILTER (WHERE status = 'tiered'),
             lakets._waiting_rows(t.id)
             FROM lakets_internal.chunks WHERE chronotable_id = t.id) c (rows, tiered, waiting),
    LATERAL (VALUES ('estimated_rows', c.rows + coalesce(c.waiting, 0)),
             ('sync_enabled', t.sync_enabled::int),
                    ('tiering_pending_chunks', coalesce(s.pending_chunks, 0)),
                    ('tiering_tiered_chunks_total', c.tiered),
                    ('tiering_caught_up', coalesce(s.caught_up, true)::int),
                    ('default_partition_rows', c.waiting)) m (name, value)
    UNION ALL
    SELECT m.name, value, jsonb_build_object('rollup', r.name)
    FROM lakets._rollup_registry r, LATERAL (VALUES
      ('rollup_watermark_lag_seconds', extract(epoch FROM now() - r.watermark)),
      ('rollup_refresh_lag_seconds', extract(epoch FROM now() - r.last_refreshed_at)),
      ('rollup_invalidation_log_depth',
       (SELECT count(DISTINCT bucket_start) FROM lakets._rollup_invalidation_log
        WHERE rollup_id = r.id))
    ) m (name, value)
  ) metrics (name, value, labels) WHERE value IS NOT NULL $$;

