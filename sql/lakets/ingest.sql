-- Ingest and alerts. These run as their caller, whose triggers and queries need the caller's
-- search_path.

CREATE FUNCTION lakets.ingest_batch(p_table_name text, p_data jsonb, p_schema_name text = 'public')
  RETURNS int
  LANGUAGE plpgsql SET TimeZone = 'UTC' SET DateStyle = 'ISO, MDY' AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.find_chronotable(p_table_name, p_schema_name);
  keys pg_catalog.text[];
  objects pg_catalog.jsonb;
  inserted int;
  total int := 0;
BEGIN
  PERFORM lakets_internal.require(
    jsonb_typeof(p_data) = 'array'
      AND NOT jsonb_path_exists(p_data, 'strict $[*] ? (@.type() != "object")', silent => true),
    'the data must be an array of objects');
  -- Neighbours with the same keys go together, so that the rows keep their order.
  FOR keys, objects IN
    WITH items AS (
      SELECT object, n, ARRAY(SELECT jsonb_object_keys(object)) AS names
      FROM jsonb_array_elements(p_data) WITH ORDINALITY e (object, n))
    SELECT names, jsonb_agg(object ORDER BY n)
    FROM (SELECT *, n - row_number() OVER (PARTITION BY names ORDER BY n) AS run FROM items) runs
    GROUP BY names, run ORDER BY min(n)
  LOOP
    PERFORM lakets_internal.type_of_column(ct.relation, key) FROM unnest(keys) key;
    EXECUTE CASE WHEN keys = '{}'
      THEN format('INSERT INTO %s SELECT FROM jsonb_array_elements($1)', ct.relation)
      ELSE format('INSERT INTO %s (%s) SELECT * FROM jsonb_to_recordset($1) AS r (%s)', ct.relation,
                  lakets_internal.list_sql(keys), (
        SELECT string_agg(format('%I %s', name, type_sql), ', ' ORDER BY array_position(keys, name))
        FROM lakets_internal.columns_of(ct.relation) WHERE name = ANY (keys))) END
    USING objects;
    GET DIAGNOSTICS inserted = ROW_COUNT;
    total := total + inserted;
  END LOOP;
  RETURN total;
END $$;

CREATE FUNCTION lakets.ingest_prometheus(
  p_table_name text, p_metric_name text, p_labels jsonb, p_value float8,
  p_timestamp timestamptz = now(),
  p_schema_name text = 'public') RETURNS void LANGUAGE plpgsql SET TimeZone = 'UTC' AS $$
BEGIN
  EXECUTE format('INSERT INTO %s (time, metric_name, labels, value) VALUES ($1, $2, $3, $4)',
                 (lakets_internal.find_chronotable(p_table_name, p_schema_name)).relation)
  USING p_timestamp, p_metric_name, p_labels, p_value;
END $$;

CREATE FUNCTION lakets_internal.json_rows(query text) RETURNS SETOF jsonb
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_json_rows';

CREATE FUNCTION lakets.alert_check(p_name text, p_query text, p_severity text = 'warning')
  RETURNS TABLE (alert_name text, severity text, fired_at timestamptz, alert_data jsonb)
  LANGUAGE sql STABLE SET TimeZone = 'UTC' BEGIN ATOMIC
    SELECT p_name, p_severity, now(), data FROM lakets_internal.json_rows(p_query) data;
  END;

CREATE FUNCTION lakets.alert_deadman(
  p_name text, p_table_name text, p_group_by text, p_timeout interval,
  p_schema_name text = 'public')
  RETURNS TABLE (alert_name text, severity text, fired_at timestamptz, dead_key text,
                 last_seen timestamptz, silent_for interval)
  LANGUAGE plpgsql STABLE SET TimeZone = 'UTC' SET DateStyle = 'ISO, MDY' AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.find_chronotable(p_table_name, p_schema_name);
BEGIN
  PERFORM lakets_internal.type_of_column(ct.relation, p_group_by),
          lakets_internal.require(p_timeout IS NOT NULL, 'the timeout must not be NULL');
  RETURN QUERY EXECUTE format($sql$
    SELECT $1, 'critical', now(), key::text, seen, now() - seen
    FROM (SELECT %I, lakets_internal.utc(max(%I)) FROM %s GROUP BY 1 OFFSET 0) series (key, seen)
    WHERE seen < now() - $2 ORDER BY seen, key$sql$, p_group_by, ct.time_column, ct.relation)
  USING p_name, p_timeout;
END $$;

