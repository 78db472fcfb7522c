-- Running quality tests. Each counts something, and expects that count within two bounds.

CREATE FUNCTION count_where(e entity, condition text) RETURNS bigint LANGUAGE sql STABLE
  RETURN (ask(e, format('SELECT count(*) FROM %s t WHERE %s', e.relation::regclass, condition))
          ->> 'count')::bigint;

CREATE FUNCTION outside_sql(value text, low text, high text) RETURNS text LANGUAGE sql STABLE
  RETURN concat_ws(' OR ', value || ' < ' || low, value || ' > ' || high);

-- Types that spell one value in several ways are compared by value, and all else by its text.
CREATE FUNCTION listed_sql(c selectable_column, list jsonb) RETURNS text
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  type text := CASE WHEN c.family IN ('integer', 'numeric') THEN 'numeric'
                    WHEN has_order(c) OR c.base_type IN ('uuid', 'boolean', 'bpchar')
                      THEN format_type(c.base_type, -1) ELSE 'text' END;
  value text := CASE type WHEN 'text' THEN printed_sql(c.value_sql)
                          ELSE c.value_sql || '::' || type END;
BEGIN
  RETURN coalesce((
    SELECT value || ' IN (' || string_agg(format('%L::%s', item, type), ', ') || ')'
    FROM jsonb_array_elements_text(list) items (item)
    WHERE pg_input_is_valid(item, type)), 'false');
END $$;

CREATE FUNCTION unfit_reason(t test, c selectable_column) RETURNS text LANGUAGE sql STABLE
  RETURN CASE
    WHEN t.type = 'columnValuesToBeBetween' AND NOT is_number(c)
      THEN format('The test needs numbers, not %s.', c.base_type)
    WHEN t.type IN ('columnValueLengthsToBeBetween', 'columnValuesToMatchRegex')
      AND c.family <> 'text' THEN format('The test needs text, not %s.', c.base_type) END;

-- `amount` is NULL for a type that has no equality.
CREATE FUNCTION test_count(e entity, t test, c selectable_column, OUT amount bigint, OUT noun text)
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  is_null text := c.value_sql || ' IS NOT DISTINCT FROM NULL';
  counts jsonb;
BEGIN
  CASE t.type
  WHEN 'tableRowCountToEqual', 'tableRowCountToBeBetween' THEN
    SELECT row_count_of(e), 'rows' INTO amount, noun;
  WHEN 'tableColumnCountToEqual' THEN
    SELECT column_count_of(e), 'columns' INTO amount, noun;
  WHEN 'columnValuesToBeUnique' THEN
    counts := value_counts(e, c);
    amount := (counts ->> 'values')::bigint - (counts ->> 'unique')::bigint;
    noun := 'repeated values';
  WHEN 'columnValuesToBeNotNull' THEN
    SELECT count_where(e, is_null), 'nulls' INTO amount, noun;
  WHEN 'columnValuesToBeBetween' THEN
    amount := count_where(e, outside_sql(c.value_sql, t.config ->> 'minValue', coalesce(
      t.config ->> 'maxValue',  -- NaN is above infinity, and within no bounds
      CASE WHEN c.family <> 'integer' THEN '''Infinity''' END)));
    noun := 'values out of bounds';
  WHEN 'columnValueLengthsToBeBetween' THEN
    amount := count_where(e, outside_sql(format('length(%s::text)', c.value_sql),
                                         t.config ->> 'minLength', t.config ->> 'maxLength'));
    noun := 'lengths out of bounds';
  WHEN 'columnValuesToBeNotInSet' THEN
    amount := count_where(e, listed_sql(c, t.config -> 'forbiddenValues'));
    noun := 'forbidden values';
  WHEN 'columnValuesToMatchRegex' THEN
    PERFORM '' ~ (t.config ->> 'regex');  -- a bad pattern is bad for an empty table too
    amount := count_where(e, format('%s::text COLLATE "default" !~ %L', c.value_sql,
                                    t.config ->> 'regex'));
    noun := 'values that do not match';
  WHEN 'columnValuesMissingCountToBeEqual' THEN
    amount := count_where(e, is_null || ' OR ' || listed_sql(c, t.config -> 'missingValueMatch'));
    noun := 'missing values';
  END CASE;
END $$;

CREATE FUNCTION run_test(e entity, t test, c selectable_column, OUT status text, OUT result text)
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  exact numeric := coalesce(t.config ->> 'value', t.config ->> 'columnCount',
                            t.config ->> 'missingCountValue',
                            CASE WHEN t.column_key <> 0 THEN '0' END);
  low numeric := coalesce(exact, (t.config ->> 'minValue')::numeric);
  high numeric := coalesce(exact, (t.config ->> 'maxValue')::numeric);
  counted record;
BEGIN
  status := 'Aborted';
  result := unfit_reason(t, c);
  IF result IS NOT NULL THEN
    RETURN;
  END IF;
  counted := test_count(e, t, c);
  IF counted.amount IS NULL THEN
    result := format('Values of type %s cannot be compared.', c.base_type);
    RETURN;
  END IF;
  status := CASE WHEN counted.amount < low OR counted.amount > high
                 THEN 'Failed' ELSE 'Success' END;
  result := format('Found %s %s; expected %s.', counted.amount, counted.noun, coalesce(
    exact::text, low || ' to ' || high, 'at least ' || low, 'at most ' || high));
EXCEPTION
  WHEN invalid_regular_expression THEN
    result := 'The pattern is not a valid regular expression.';
  WHEN OTHERS THEN  -- the message could quote a value
    result := format('The query failed with SQLSTATE %s.', SQLSTATE);
END $$;

-- The tests that the caller may run, under one snapshot. Those of the table come first.
CREATE FUNCTION outcomes_of(e entity)
  RETURNS TABLE (key int, type text, name text, status text, result text)
  LANGUAGE plpgsql STABLE ROWS 10 AS $$
DECLARE
  subjects selectable_column[] := ROW('0', e.table_name, NULL, NULL, NULL, NULL)::selectable_column
                                  || ARRAY(SELECT selectable_columns(e));
  c selectable_column;
  t test;
BEGIN
  FOREACH c IN ARRAY subjects LOOP
    FOR t IN
      SELECT * FROM test x WHERE (entity, column_key) = (e.id, c.key::int) ORDER BY x.type
    LOOP
      RETURN QUERY SELECT t.column_key, t.type, test_name(c.name, t.type), * FROM run_test(e, t, c);
    END LOOP;
  END LOOP;
END $$;

CREATE FUNCTION run_tests(tbl regclass) RETURNS TABLE (name text, status text, result text)
  LANGUAGE plpgsql AS $$
DECLARE
  e entity := selectable_entity(tbl);
  is_stored boolean := may_store_findings(e);
  outcome record;
BEGIN
  FOR outcome IN SELECT * FROM outcomes_of(e) LOOP
    IF is_stored THEN
      INSERT INTO test_result AS r
      VALUES (e.id, outcome.key, outcome.type, audience_of(e), jsonb_build_array(jsonb_build_object(
        'executionTime', milliseconds(clock_timestamp()), 'testCaseStatus', outcome.status,
        'result', outcome.result)))
      ON CONFLICT ON CONSTRAINT test_result_pkey
      DO UPDATE SET results = jsonb_path_query_array(excluded.results || r.results, '$[0 to 29]');
    END IF;
    RETURN QUERY SELECT outcome.name, outcome.status, outcome.result;
  END LOOP;
END $$;
