-- Taking, storing and showing profiles.

CREATE FUNCTION row_count_of(e entity) RETURNS bigint LANGUAGE sql STABLE
  RETURN (ask(e, format('SELECT count(*) FROM %s', e.relation::regclass)) ->> 'count')::bigint;

CREATE FUNCTION column_count_of(e entity) RETURNS int LANGUAGE sql STABLE RETURN (
  SELECT count(*) FROM pg_attribute
  WHERE attrelid = e.relation AND attnum > 0 AND NOT attisdropped);

-- With its partitions. NULL for a view.
CREATE FUNCTION bytes_of(tbl regclass) RETURNS bigint LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT sum(CASE WHEN amname <> 'lake' THEN pg_table_size(c.oid) ELSE (
      SELECT coalesce(sum(file_size_bytes), 0)
      FROM axe_catalog.tarn_table JOIN axe_catalog.pga_data_file USING (table_id)
      WHERE relation = c.oid::bigint AND end_snapshot IS NULL) END)
    FROM (SELECT tbl UNION SELECT relid FROM pg_partition_tree(tbl)) tree (member)
    JOIN pg_class c ON c.oid = member AND relkind <> 'p' JOIN pg_am am ON am.oid = relam);
END $$;

-- It is STABLE so that all its queries have one snapshot.
CREATE FUNCTION measure(e entity) RETURNS profile LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ROW(e.id, audience_of(e), today(), clock_timestamp(), row_count_of(e), column_count_of(e),
             bytes_of(e.relation),
             (SELECT coalesce(jsonb_object_agg(c.key, column_metrics(e, c)), '{}')
              FROM selectable_columns(e) c))::profile;
END $$;

-- What the caller may see of the columns' metrics, in column order.
CREATE FUNCTION shown_metrics(p profile, columns selectable_column[], dialect text)
  RETURNS TABLE (key text, metrics jsonb) LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT c.key, member('name', to_jsonb(escaped(c.name, dialect))) || (p.metrics -> c.key) - CASE
      WHEN c.is_sensitive
      THEN '{min, max, sum, mean, stddev, variance, minLength, maxLength, histogram, jsonSchema}'
      ELSE '{}'::text[] END
    FROM unnest(columns) c WHERE p.metrics ? c.key;
  END;

CREATE FUNCTION profile_document(p profile, columns selectable_column[]) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN jsonb_build_object(
    'profileDate', p.day, 'rowCount', p.row_count, 'columnCount', p.column_count, 'columnProfile',
    (SELECT coalesce(jsonb_agg(metrics - 'jsonSchema'), '[]')
     FROM shown_metrics(p, columns, '0.9')));
END $$;

CREATE FUNCTION profile(tbl regclass) RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  e entity := selectable_entity(tbl);
  p profile := measure(e);
BEGIN
  IF may_store_findings(e) THEN
    INSERT INTO profile SELECT p.* ON CONFLICT (entity, role, day) DO UPDATE
    SET (taken_at, row_count, column_count, bytes, metrics) =
        (p.taken_at, p.row_count, p.column_count, p.bytes, p.metrics);
    DELETE FROM profile WHERE entity = e.id AND day <= today() - 90;
  END IF;
  RETURN profile_document(p, ARRAY(SELECT selectable_columns(e)));
END $$;

CREATE FUNCTION stored_profiles(e entity) RETURNS SETOF profile LANGUAGE sql STABLE BEGIN ATOMIC
  SELECT * FROM profile
  WHERE entity = e.id AND role = (SELECT audience_of(e)) AND day > today() - 90 ORDER BY day DESC;
END;

-- What stored profiles add to an entity, by column key. A JSON column has its schema in any case.
CREATE FUNCTION profile_members(e entity, dialect text, is_wanted boolean)
  RETURNS TABLE (key text, members jsonb) LANGUAGE plpgsql STABLE ROWS 20 AS $$
DECLARE
  p profile;
  columns selectable_column[];
BEGIN
  SELECT * INTO p FROM stored_profiles(e) LIMIT 1;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  columns := ARRAY(SELECT selectable_columns(e));
  RETURN QUERY
  SELECT m.key, member('jsonSchema', metrics -> 'jsonSchema')
  FROM shown_metrics(p, ARRAY(SELECT c FROM unnest(columns) c WHERE family = 'json'), dialect) m;
  IF is_wanted AND dialect = '0.9' THEN
    RETURN QUERY SELECT '0', member('tableProfile', jsonb_agg(profile_document(s, columns)))
                 FROM stored_profiles(e) s;
  ELSIF is_wanted THEN
    RETURN QUERY
    SELECT m.key,
           member('profile', metrics || member('timestamp', to_jsonb(milliseconds(p.taken_at))))
    FROM (SELECT s.key, s.metrics - 'jsonSchema' FROM shown_metrics(p, columns, dialect) s
          UNION ALL
          SELECT '0', jsonb_strip_nulls(jsonb_build_object(
            'rowCount', p.row_count, 'columnCount', p.column_count, 'sizeInByte', p.bytes))
    ) m (key, metrics);
  END IF;
END $$;
