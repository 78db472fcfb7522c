DO $do$
DECLARE
  t text;
  form text;
BEGIN
  FOREACH form IN ARRAY ARRAY[
    $$timestamptz, p_origin timestamptz = '2000-01-01 00:00:00+00') RETURNS timestamptz$$,
    $$timestamp, p_origin timestamp = '2000-01-01') RETURNS timestamp$$,
    $$date, p_origin date = '2000-01-01') RETURNS date$$,
    $$timestamptz, p_offset interval) RETURNS timestamptz$$,
    $$timestamp, p_offset interval) RETURNS timestamp$$,
    $$date, p_offset interval) RETURNS date$$,
    $$timestamptz, p_timezone text, p_origin timestamptz = NULL, p_offset interval = NULL)
      RETURNS timestamptz$$]
  LOOP
    EXECUTE format($$
      CREATE FUNCTION lakets.time_bucket(p_interval interval, p_timestamp %s
        LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_time_bucket'$$, form);
  END LOOP;
  FOREACH t IN ARRAY '{smallint, int, bigint}'::text[] LOOP
    EXECUTE format($$
      CREATE FUNCTION lakets.time_bucket(p_interval %1$s, p_timestamp %1$s, p_offset %1$s = '0')
        RETURNS %1$s
        LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_integer_bucket'$$, t);
  END LOOP;
  -- For bounds on a time from those on its bucket: src/pushdown/bucket_bounds.h.
  FOREACH t IN ARRAY '{timestamptz, timestamp, date}'::text[] LOOP
    EXECUTE format($$
      CREATE FUNCTION lakets_internal.end_of_bucket(width interval, start %1$s, is_zoned boolean)
        RETURNS %1$s
        LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_end_of_bucket';
      CREATE FUNCTION lakets_internal.just_before(value %1$s) RETURNS %1$s
        LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_just_before'$$, t);
  END LOOP;
END $do$;

-- So that bare literals resolve.
CREATE FUNCTION lakets.time_bucket(p_interval text, p_timestamp text, p_timezone text = 'UTC')
  RETURNS timestamptz LANGUAGE sql STABLE STRICT PARALLEL SAFE SET TimeZone = 'UTC'
  RETURN lakets.time_bucket(p_interval::interval, p_timestamp::timestamptz, p_timezone);

CREATE FUNCTION lakets.time_bucket_gapfill(
  p_interval interval, p_start timestamptz, p_finish timestamptz) RETURNS SETOF timestamptz
  LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_time_bucket_gapfill';
CREATE FUNCTION lakets.time_bucket_gapfill(
  p_interval interval, p_start timestamptz, p_finish timestamptz, p_timezone text,
  p_origin timestamptz = NULL, p_offset interval = NULL) RETURNS SETOF timestamptz
  LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_time_bucket_gapfill';

CREATE FUNCTION lakets_internal.keep_first(internal, anyelement, "any") RETURNS internal
  LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_keep_first';
CREATE FUNCTION lakets_internal.keep_last(internal, anyelement, "any") RETURNS internal
  LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_keep_last';
CREATE FUNCTION lakets_internal.kept_value(internal, anyelement, "any") RETURNS anyelement
  LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_kept_value';

CREATE AGGREGATE lakets.first(value anyelement, "time" "any") (
  SFUNC = lakets_internal.keep_first, STYPE = internal,
  FINALFUNC = lakets_internal.kept_value, FINALFUNC_EXTRA, PARALLEL = SAFE);
CREATE AGGREGATE lakets.last(value anyelement, "time" "any") (
  SFUNC = lakets_internal.keep_last, STYPE = internal,
  FINALFUNC = lakets_internal.kept_value, FINALFUNC_EXTRA, PARALLEL = SAFE);

CREATE FUNCTION lakets.locf(p_value float8, p_prev_value float8 = NULL) RETURNS float8
  LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_locf';

CREATE FUNCTION lakets.interpolate(
  p_value float8, p_prev_value float8, p_next_value float8,
  p_prev_time timestamptz, p_curr_time timestamptz, p_next_time timestamptz) RETURNS float8
  LANGUAGE c IMMUTABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_interpolate';

CREATE FUNCTION lakets.delta(p_value float8, p_prev_value float8, p_handle_resets boolean = true)
  RETURNS float8 LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_delta';

CREATE FUNCTION lakets.rate(
  p_value float8, p_prev_value float8, p_time timestamptz, p_prev_time timestamptz,
  p_handle_resets boolean = true) RETURNS float8
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_rate';

CREATE FUNCTION lakets.histogram(p_value float8, p_min float8, p_max float8, p_num_buckets int)
  RETURNS int LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_histogram';

-- Registries hold every time as a timestamptz, and read other types as UTC.
CREATE FUNCTION lakets_internal.utc(value timestamptz) RETURNS timestamptz
  LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN value;
CREATE FUNCTION lakets_internal.utc(value timestamp) RETURNS timestamptz
  LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN value AT TIME ZONE 'UTC';
CREATE FUNCTION lakets_internal.utc(value date) RETURNS timestamptz
  LANGUAGE sql IMMUTABLE PARALLEL SAFE RETURN value::timestamp AT TIME ZONE 'UTC';

