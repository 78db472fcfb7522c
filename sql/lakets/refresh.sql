-- Keeping rollups equal to their queries.
--
-- A rollup's stored rows are right but for its dirty buckets. A refresh replaces those by the *live
-- rows*, and the real-time view shows the live rows in their place.

CREATE FUNCTION lakets_internal.query_where(view regclass, condition text) RETURNS text
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_query_where';

CREATE FUNCTION lakets_internal.track(r lakets_internal.rollups) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF r.source IS NOT NULL THEN
    PERFORM lakets_internal.start_tracking(r.source, 'rollup', r.id,
                                           lakets_internal.time_column_of(r.source), r.bucket_sql);
  END IF;
END $$;

-- The distinct buckets that these times fall in.
CREATE FUNCTION lakets_internal.buckets_of(r lakets_internal.rollups, times timestamptz[])
  RETURNS timestamptz[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' AS $$
DECLARE
  buckets timestamptz[];
BEGIN
  EXECUTE format('SELECT ARRAY(SELECT DISTINCT lakets_internal.utc(%s) FROM unnest($1) moment)',
                 coalesce(replace(r.bucket_sql, '$1', format('moment::%s', r.source_type)),
                          'lakets.time_bucket($2, moment)'))
  INTO buckets USING times, r.bucket_interval;
  RETURN buckets;
END $$;

-- Sealed ones among them too. NULL when all are.
CREATE FUNCTION lakets_internal.dirty_buckets(p_id int) RETURNS timestamptz[]
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  r lakets_internal.rollups := (SELECT v FROM lakets_internal.rollups v WHERE id = p_id);
  marked timestamptz[] := ARRAY(SELECT DISTINCT bucket_start FROM lakets._rollup_invalidation_log
                                WHERE rollup_id = p_id);
BEGIN
  IF r.source IS NULL OR r.is_stale OR array_position(marked, NULL) IS NOT NULL THEN
    RETURN NULL;
  END IF;
  RETURN lakets_internal.buckets_of(r, marked);  -- a row made by hand can have any time
END $$;

-- Of the rows in a rollup's table or query that are to be computed again.
CREATE FUNCTION lakets_internal.dirty_sql(r lakets_internal.rollups, dirty timestamptz[])
  RETURNS text
  LANGUAGE sql STABLE RETURN concat(
    format('(lakets_internal.utc(%I) <@ %L::tstzmultirange) IS NOT TRUE',
           r.bucket_column, r.sealed),
    CASE WHEN dirty IS NOT NULL THEN format(' AND %I = ANY (%L)', r.bucket_column, dirty) END);

CREATE FUNCTION lakets_internal.live_sql(r lakets_internal.rollups, dirty timestamptz[])
  RETURNS text
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  rows text := format('TABLE %s', r.query);
BEGIN
  IF dirty IS NOT NULL THEN
    rows := lakets_internal.query_where(r.query, lakets_internal.within_sql(
      lakets_internal.time_column_of(r.source), lakets_internal.coarsened((
        SELECT range_agg(tstzrange(start, lakets_internal.end_of_bucket(
          r.bucket_interval, start, r.is_zoned) + '1 microsecond',
                                   CASE WHEN isfinite(start) THEN '[)' ELSE '[]' END))
        FROM unnest(dirty) start))));
  END IF;
  -- OFFSET keeps the last condition out of the query, which the engine can then run whole.
  RETURN format('SELECT * FROM ((%s) OFFSET 0) live WHERE %s', rows,
                lakets_internal.dirty_sql(r, dirty));
END $$;

-- STABLE, so that the data and the log are read under one snapshot: a write that commits meanwhile
-- keeps its mark.
CREATE FUNCTION lakets_internal.recompute(p_id int) RETURNS void LANGUAGE plpgsql STABLE AS $$
DECLARE
  r lakets_internal.rollups := (SELECT v FROM lakets_internal.rollups v WHERE id = p_id);
  dirty timestamptz[] := lakets_internal.dirty_buckets(p_id);
BEGIN
  IF dirty = '{}' THEN
    RETURN;
  END IF;
  PERFORM lakets_internal.run(
    format('DELETE FROM lakets._rollup_invalidation_log WHERE rollup_id = %s', p_id));
  PERFORM lakets_internal.forget_marks();
  PERFORM lakets_internal.run_as(
    r.owner, format('DELETE FROM %s WHERE %s', r.stored, lakets_internal.dirty_sql(r, dirty)));
  PERFORM lakets_internal.run_as(r.owner, format(
    'INSERT INTO %s %s', r.stored, lakets_internal.live_sql(r, dirty)), r.time_zone);
END $$;

-- Of one that is locked.
CREATE FUNCTION lakets_internal.refresh_now(r lakets_internal.rollups, sees_latest boolean = false)
  RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lakets_internal.run(format('SELECT lakets_internal.recompute(%s)', r.id), sees_latest);
  UPDATE lakets_internal.rollup SET is_stale = false WHERE id = r.id AND is_stale AND is_tracked;
  UPDATE lakets._rollup_registry
  SET last_refreshed_at = now(),
      watermark = lakets_internal.run_as(r.owner, format(
        'SELECT lakets_internal.utc(max(%I)) FROM %s', r.bucket_column, r.stored))::timestamptz
  WHERE id = r.id;
END $$;

CREATE FUNCTION lakets_internal.is_within_lag(r lakets_internal.rollups)
  RETURNS boolean LANGUAGE sql
  RETURN (r.refresh_lag > '0' AND clock_timestamp() < r.last_refreshed_at + r.refresh_lag) IS TRUE;

CREATE FUNCTION lakets_internal.refresh_rollup(p_name text, p_force boolean = false) RETURNS boolean
  LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups := lakets_internal.own_rollup(p_name);
BEGIN
  IF p_force IS NOT TRUE AND lakets_internal.is_within_lag(r) THEN
    RAISE NOTICE 'rollup "%" was refreshed less than % ago', p_name, r.refresh_lag
      USING HINT = 'p_force => true refreshes it all the same.';
    RETURN false;
  END IF;
  PERFORM lakets_internal.refresh_now(r);
  RETURN true;
END $$;

CREATE FUNCTION lakets_internal.refresh_rollup_cascade(p_name text = NULL, p_force boolean = false)
  RETURNS TABLE (rollup_name text, refreshed boolean, refresh_ms float8) LANGUAGE plpgsql AS $$
DECLARE
  named int := CASE WHEN p_name IS NOT NULL THEN (lakets_internal.find_rollup(p_name)).id END;
  started timestamptz;
BEGIN
  FOR rollup_name IN
    SELECT name FROM lakets._rollup_registry JOIN lakets_internal.rollup_order() USING (id)
    WHERE named IS NULL OR id IN (SELECT lakets_internal.with_upstream(ARRAY[named])) ORDER BY place
  LOOP
    started := clock_timestamp();
    refreshed := lakets_internal.refresh_rollup(rollup_name, p_force);
    refresh_ms := 1000 * extract(epoch FROM clock_timestamp() - started);
    RETURN NEXT;
  END LOOP;
END $$;

-- A function, and not part of the view, so that the query runs in the time zone that it was made
-- in.
CREATE FUNCTION lakets_internal._live_rows(shape anyelement) RETURNS SETOF anyelement
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  r lakets_internal.rollups := (
    SELECT v FROM lakets_internal.rollups v JOIN pg_class c ON c.oid = v.stored
    WHERE c.reltype = pg_typeof(shape));
  dirty timestamptz[];
BEGIN
  IF has_table_privilege(lakets_internal.caller(), r.realtime, 'SELECT') IS NOT TRUE THEN
    RAISE insufficient_privilege
      USING MESSAGE = format('permission denied for view %s', r.realtime);
  END IF;
  dirty := lakets_internal.dirty_buckets(r.id);
  IF dirty IS DISTINCT FROM '{}' THEN
    RETURN QUERY SELECT *
      FROM lakets_internal.rows_as(shape, r.owner, lakets_internal.live_sql(r, dirty), r.time_zone);
  END IF;
END $$;

CREATE FUNCTION lakets_internal.create_rollup_view(p_name text, p_raw_query text = NULL)
  RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups := lakets_internal.own_rollup(p_name);
  view_name text := coalesce(r.realtime_view, lakets_internal.fitted('_rollup_rt_' || p_name));
  view text := coalesce(r.realtime::text, format('public.%I', view_name));
BEGIN
  EXECUTE format($view$
    CREATE %1$s VIEW %2$s AS
    SELECT * FROM %3$s
    WHERE lakets_internal.utc(%4$I) <@ (SELECT sealed FROM lakets_internal.rollup WHERE id = %5$s)
       OR (SELECT lakets_internal.dirty_buckets(%5$s) IS NOT NULL)
          AND (lakets_internal.utc(%4$I) IN (SELECT unnest(lakets_internal.dirty_buckets(%5$s))))
            IS NOT TRUE
    UNION ALL
    SELECT * FROM lakets._live_rows(NULL::%3$s)$view$,
    CASE WHEN r.realtime IS NOT NULL THEN 'OR REPLACE' END, view, r.stored, r.bucket_column, r.id);
  PERFORM lakets_internal.hand_over(view::regclass, r.owner) WHERE r.realtime IS NULL;
  UPDATE lakets_internal.rollup SET realtime = view::regclass WHERE id = r.id;
  UPDATE lakets._rollup_registry SET realtime_view = view_name WHERE id = r.id;
END $$;

CREATE FUNCTION lakets_internal.enable_rollup_invalidation(p_rollup_name text)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups := lakets_internal.own_rollup(p_rollup_name);
BEGIN
  IF NOT r.is_tracked THEN
    PERFORM lakets_internal.track(r);
    UPDATE lakets_internal.rollup SET is_tracked = true WHERE id = r.id;
  END IF;
END $$;

CREATE FUNCTION lakets_internal.disable_rollup_invalidation(p_rollup_name text)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups := lakets_internal.own_rollup(p_rollup_name);
BEGIN
  PERFORM lakets_internal.stop_tracking(r.source, 'rollup', r.id) WHERE r.source IS NOT NULL;
  UPDATE lakets_internal.rollup SET is_tracked = false, is_stale = true WHERE id = r.id;
END $$;

CREATE FUNCTION lakets_internal.invalidate_rollup_range(
  p_name text, p_from timestamptz, p_to timestamptz)
  RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups := lakets_internal.find_rollup(p_name);
  -- Short enough to land in every bucket, also one that a month or a clock change shortens.
  step interval := CASE WHEN r.is_zoned THEN least(r.bucket_interval / 4, '6 days')
                        ELSE least(r.bucket_interval, '27 days') END;
  buckets timestamptz[];
BEGIN
  PERFORM lakets_internal.require_owner(r.stored);
  PERFORM lakets_internal.require(isfinite(p_from)
                                  AND isfinite(p_to), 'the range must have two finite ends');
  PERFORM lakets_internal.require(p_from <= p_to, 'the range ends before it starts');
  step := greatest(make_interval(secs => extract(epoch FROM step)), '1 microsecond');
  buckets := ARRAY(
    SELECT start
    FROM unnest(lakets_internal.buckets_of(
      r, ARRAY(SELECT generate_series(p_from, p_to, step)) || p_to)) start
    WHERE NOT start <@ r.sealed);
  PERFORM lakets_internal.mark_rollup(r.id, start) FROM unnest(buckets) start;
  RETURN cardinality(buckets);
END $$;

