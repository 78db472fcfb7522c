-- Sample rows. They are read live, and a sensitive column is not read at all.

-- to_jsonb would run such a cast, at any depth, though a plain SELECT does not.
CREATE FUNCTION has_users_json_cast(type oid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN type >= 16384 AND EXISTS (
    WITH RECURSIVE part (id) AS (
      SELECT type
      UNION
      SELECT inside FROM part JOIN pg_type t ON t.oid = id, unnest(
        ARRAY[typbasetype, typelem]
        || ARRAY(SELECT atttypid FROM pg_attribute WHERE attrelid = typrelid)) inside)
    SELECT FROM part JOIN pg_cast ON castsource = id AND casttarget = 'json'::regtype
    JOIN pg_proc p ON p.oid = castfunc JOIN pg_authid a ON a.oid = proowner WHERE NOT rolsuper);
END $$;

-- Its type's own output, which no cast replaces.
CREATE FUNCTION printed_sql(value text) RETURNS text LANGUAGE sql STABLE RETURN format(
  'CASE WHEN %1$s IS DISTINCT FROM NULL THEN pg_catalog.concat(%1$s) END', value);

CREATE FUNCTION sample_rows(e entity, max_rows int, has_json_as_text boolean) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT ask(e, format(
      'SELECT pg_catalog.jsonb_agg(ARRAY[%s]::pg_catalog.jsonb[]) AS "rows"
       FROM (SELECT %s FROM %s t LIMIT %s) t',
      string_agg(CASE WHEN is_sensitive THEN '''"********"'''
                      WHEN (has_json_as_text AND holds_json) OR has_users_json_cast(base_type)
                        THEN format('pg_catalog.to_jsonb(%s)', printed_sql(value_sql))
                      ELSE format('pg_catalog.to_jsonb(t.%I)', name) END, ', '),
      string_agg(format('t.%I', name), ', ') FILTER (WHERE NOT is_sensitive),
      e.relation::regclass, max_rows), caller_time_zone()) -> 'rows'
    FROM selectable_columns(e),
         LATERAL (SELECT base_type = 'json'::regtype OR (
           SELECT typcategory IN ('A', 'C') FROM pg_type WHERE oid = base_type)) j (holds_json));
END $$;

CREATE FUNCTION sample_of(e entity, max_rows int, dialect text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  found_rows jsonb;
BEGIN
  BEGIN
    found_rows := sample_rows(e, max_rows, false);
  EXCEPTION WHEN untranslatable_character OR numeric_value_out_of_range THEN
    found_rows := sample_rows(e, max_rows, true);  -- json holds values that jsonb cannot
  END;
  RETURN jsonb_build_object(
    'columns', (SELECT coalesce(jsonb_agg(escaped(name, dialect)), '[]')
                FROM selectable_columns(e)),
    'rows', coalesce(nullif(found_rows, 'null'), '[]'));
END $$;

CREATE FUNCTION sample_data(tbl regclass, max_rows int = 50) RETURNS jsonb LANGUAGE plpgsql AS $$
BEGIN
  PERFORM require(max_rows >= 0, 'max_rows must be 0 or more');
  RETURN sample_of(selectable_entity(tbl), max_rows, '0.9');
END $$;
