-- The metrics of one column. Each query keeps to what the engine can run, which is counts, sums and
-- extremes; the arithmetic on those is done here, in numeric.

CREATE FUNCTION fits_double(x numeric) RETURNS boolean LANGUAGE sql IMMUTABLE
  RETURN x = 0 OR abs(x) BETWEEN 5e-324 AND 1.7976931348623158e308;

CREATE FUNCTION as_double(x numeric) RETURNS float8 LANGUAGE sql IMMUTABLE
  RETURN CASE WHEN fits_double(x) THEN x::float8 END;

-- With more digits than a double has.
CREATE FUNCTION quotient(a numeric, b numeric) RETURNS numeric LANGUAGE sql IMMUTABLE
  RETURN a * 1.000000000000000000000000000000000000 / nullif(b, 0);

CREATE FUNCTION has_order(c selectable_column) RETURNS boolean LANGUAGE sql IMMUTABLE
  RETURN c.family IN ('integer', 'numeric', 'float', 'date', 'time', 'interval');

CREATE FUNCTION is_number(c selectable_column) RETURNS boolean LANGUAGE sql IMMUTABLE
  RETURN c.family IN ('integer', 'numeric', 'float');

-- {rows, values, distinct, unique, min, max}. NaN is the greatest of numbers.
CREATE FUNCTION value_counts(e entity, c selectable_column) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ask(e, format(
    'SELECT coalesce(sum(n), 0) AS "rows", count(v) AS "distinct",
            count(v) FILTER (WHERE n = 1) AS "unique",
            coalesce(sum(n) FILTER (WHERE v IS DISTINCT FROM NULL), 0) AS "values" %s
     FROM (SELECT %s AS v, count(*) AS n FROM %s t GROUP BY 1) groups',
    CASE WHEN has_order(c) THEN ', min(v), max(v)' END, c.value_sql, e.relation::regclass));
EXCEPTION WHEN undefined_function OR feature_not_supported THEN  -- the type has no equality
  RETURN ask(e, format('SELECT count(*) AS "rows", count(%s) AS "values" FROM %s t',
                       c.value_sql, e.relation::regclass));
END $$;

CREATE FUNCTION length_metrics(e entity, c selectable_column) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  answer jsonb := ask(e, format(
    'SELECT min(%1$s) AS "minLength", max(%1$s) AS "maxLength", sum(%1$s), count(%1$s) FROM %2$s t',
    format('length(%s::text)', c.value_sql), e.relation::regclass));
BEGIN
  RETURN (answer - '{sum, count}'::text[]) || jsonb_build_object(
    'mean', as_double(quotient((answer ->> 'sum')::numeric, (answer ->> 'count')::numeric)));
END $$;

-- The six edges of the five bins that the values can fall in. NULL if there is no histogram.
CREATE FUNCTION bin_edges(low numeric, high numeric) RETURNS numeric[]
  LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  step numeric;
BEGIN
  IF low = high OR NOT fits_double(low) OR NOT fits_double(high) THEN
    RETURN NULL;
  END IF;
  step := (high - low) * 0.25;
  low := low - mod(low, step) - CASE WHEN mod(low, step) < 0 THEN step ELSE 0 END;
  RETURN ARRAY(SELECT trim_scale(low + i * step) FROM generate_series(0, 5) i);
END $$;

CREATE FUNCTION edge_text(edge numeric) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN coalesce(CASE WHEN length(edge::text) > 40 THEN as_double(edge)::text END, edge::text);

-- `value` has `type`, and `source` is the rest of a query on the valid rows.
CREATE FUNCTION histogram(e entity, value text, type regtype, source text, edges numeric[])
  RETURNS jsonb LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  is_whole boolean := type IN ('int2'::regtype, 'int4', 'int8');
  at_least jsonb := ask(e, format('SELECT count(%s) AS "1", %s %s', value, (
    SELECT string_agg(format('count(*) FILTER (WHERE %s >= %L::%s) AS "%s"', value,
                             CASE WHEN is_whole THEN ceil(edges[i]) ELSE edges[i] END,
                             type, i), ', ')
    FROM generate_series(2, 5) i), source));
BEGIN
  RETURN (
    SELECT jsonb_build_object(
      'boundaries', jsonb_agg(edge_text(edges[i]) || ' to ' || edge_text(edges[i + 1])),
      'frequencies', jsonb_agg(frequency))
    FROM generate_series(1, 5) i, LATERAL (
      SELECT (at_least ->> i::text)::bigint - coalesce((at_least ->> (i + 1)::text)::bigint, 0)
    ) bin (frequency) WHERE frequency > 0);
END $$;

CREATE FUNCTION moments(total numeric, mean numeric, variance numeric) RETURNS jsonb
  LANGUAGE sql STABLE RETURN jsonb_build_object(
    'sum', CASE WHEN fits_double(total) THEN total END, 'mean', as_double(mean),
    'variance', as_double(variance),
    'stddev', coalesce(sqrt(as_double(variance)), as_double(sqrt(variance))));

CREATE FUNCTION exact_moments(e entity, value text, source text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  answer jsonb := ask(e, format(
    'SELECT count(%1$s), sum(%1$s), sum(%1$s::numeric * %1$s::numeric) AS squares %2$s',
    value, source));
  n numeric := answer ->> 'count';
  total numeric := answer ->> 'sum';
BEGIN
  RETURN moments(total, quotient(total, n),
                 quotient(n * (answer ->> 'squares')::numeric - total * total, n * n));
END $$;

-- Squares are taken about the mean, or they would cancel.
CREATE FUNCTION float_moments(e entity, value text, source text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  answer jsonb := ask(e, format('SELECT count(%1$s), sum(%1$s::float8) %2$s', value, source));
  n numeric := answer ->> 'count';
  total numeric := answer ->> 'sum';
  about jsonb := ask(e, format(
    'SELECT sum(%1$s), sum(%1$s * %1$s) AS squares %2$s',
    format('(%s::float8 - %L::float8)', value, as_double(quotient(total, n))), source));
BEGIN
  RETURN moments(total, quotient(total, n), greatest(0, quotient(
    n * (about ->> 'squares')::numeric - (about ->> 'sum')::numeric * (about ->> 'sum')::numeric,
    n * n)));
END $$;

CREATE FUNCTION number_metrics(e entity, c selectable_column, source text,
                               low numeric, high numeric)
  RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
  metrics jsonb := jsonb_build_object('min', CASE WHEN fits_double(low) THEN low END,
                                      'max', CASE WHEN fits_double(high) THEN high END);
  edges numeric[] := bin_edges(low, high);
BEGIN
  IF c.family = 'float' THEN
    BEGIN
      RETURN metrics || float_moments(e, c.value_sql, source)
                     || member('histogram', histogram(e, c.value_sql, c.base_type, source, edges));
    EXCEPTION WHEN numeric_value_out_of_range THEN  -- numeric has room for all of it
      c.value_sql := c.value_sql || '::text::numeric';
      c.base_type := 'numeric';
    END;
  END IF;
  BEGIN
    metrics := metrics || exact_moments(e, c.value_sql, source);
  EXCEPTION WHEN numeric_value_out_of_range THEN  -- far beyond the range of a double
  END;
  RETURN metrics || member('histogram', histogram(e, c.value_sql, c.base_type, source, edges));
END $$;

-- From validCount down, for a type that has an order.
CREATE FUNCTION ordered_metrics(e entity, c selectable_column, counts jsonb) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  source text := format('FROM %s t', e.relation::regclass);
  valid jsonb := '{}';
BEGIN
  IF ARRAY[lower(counts ->> 'min'), lower(counts ->> 'max')] && '{nan, infinity, -infinity}' THEN
    source := source || format(' WHERE %1$s > ''-Infinity'' AND %1$s < ''Infinity''', c.value_sql);
    counts := ask(e, format('SELECT count(*), min(%1$s), max(%1$s) %2$s', c.value_sql, source));
    valid := member('validCount', counts -> 'count');
  END IF;
  RETURN valid || CASE
    WHEN counts ->> 'min' IS NULL OR c.family = 'interval' THEN '{}'
    WHEN is_number(c) THEN
      number_metrics(e, c, source, (counts -> 'min')::numeric, (counts -> 'max')::numeric)
    WHEN c.family = 'time' THEN jsonb_build_object('min', counts -> 'min', 'max', counts -> 'max')
    ELSE jsonb_build_object('min', replace(counts ->> 'min', '+00:00', 'Z'),
                            'max', replace(counts ->> 'max', '+00:00', 'Z')) END;
END $$;

-- A JSON Schema, as text, of the values and of up to 1,000 of their top-level keys.
CREATE FUNCTION json_schema_of(e entity, c selectable_column) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  answer jsonb;
BEGIN
  answer := ask(e, format($sql$
    WITH kinds AS (
      SELECT key, jsonb_build_object('type', CASE count(DISTINCT kind)
        WHEN 1 THEN to_jsonb(min(kind)) ELSE jsonb_agg(DISTINCT kind) END) AS schema
      FROM (SELECT DISTINCT key, jsonb_typeof(value) AS kind
            FROM (SELECT %s::jsonb AS document FROM %s t) documents, LATERAL (
              SELECT NULL AS key, document AS value WHERE document IS NOT NULL UNION ALL
              SELECT * FROM jsonb_each(CASE jsonb_typeof(document) WHEN 'object' THEN document END)
            ) members) seen
      GROUP BY key ORDER BY key NULLS FIRST LIMIT 1001)
    SELECT (SELECT schema FROM kinds WHERE key IS NULL),
           (SELECT jsonb_object_agg(key, schema) FROM kinds WHERE key IS NOT NULL) AS properties
    $sql$, c.value_sql, e.relation::regclass));
  RETURN to_jsonb((nullif(answer -> 'schema', 'null')
                   || member('properties', answer -> 'properties'))::text);
EXCEPTION WHEN data_exception THEN  -- json holds values that jsonb cannot
  RETURN NULL;
END $$;

CREATE FUNCTION column_metrics(e entity, c selectable_column) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  counts jsonb := value_counts(e, c);
  n_rows numeric := counts ->> 'rows';
  n numeric := counts ->> 'values';
  n_distinct numeric := counts ->> 'distinct';
  n_unique numeric := counts ->> 'unique';
  more jsonb := CASE WHEN n = 0 THEN '{}'
                     WHEN has_order(c) THEN ordered_metrics(e, c, counts)
                     WHEN c.family = 'text' THEN length_metrics(e, c)
                     WHEN c.family = 'json' THEN member('jsonSchema', json_schema_of(e, c))
                     ELSE '{}' END;
  n_valid numeric := coalesce((more ->> 'validCount')::numeric, n);
BEGIN
  RETURN jsonb_strip_nulls(more || jsonb_build_object(
    'valuesCount', n, 'valuesPercentage', as_double(quotient(100 * n, n_rows)),
    'nullCount', n_rows - n, 'nullProportion', as_double(quotient(n_rows - n, n_rows)),
    'validCount', n_valid, 'missingCount', n - n_valid,
    'missingPercentage', as_double(quotient(100 * (n - n_valid), n)),
    'distinctCount', n_distinct, 'distinctProportion', as_double(quotient(n_distinct, n)),
    'uniqueCount', n_unique, 'uniqueProportion', as_double(quotient(n_unique, n)),
    'duplicateCount', n - n_distinct));
END $$;
