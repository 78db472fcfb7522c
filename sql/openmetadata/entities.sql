-- The Table entity, put together from its parts.

CREATE FUNCTION checked_fields(fields text[]) RETURNS text[] LANGUAGE plpgsql STABLE AS $$
DECLARE
  known text[] := versioned_fields() || '{usageSummary, followers, joins, sampleData, tableProfile,
                                          location, tableQueries, dataModel, tests}';
BEGIN
  PERFORM require(field = ANY (known), format('Invalid field name %s', field))
  FROM unnest(fields) field;
  RETURN coalesce(fields, known);
END $$;

-- A lake table has its path from its commit on.
CREATE FUNCTION location_members(e entity, dialect text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce((
    SELECT CASE dialect WHEN '0.9' THEN member('location', reference('location', path))
                        ELSE jsonb_build_object('locationPath', path, 'fileFormat', 'parquet') END
    FROM axe_catalog.tarn_table WHERE relation = e.relation::bigint), '{}');
END $$;

CREATE FUNCTION partition_columns(e entity) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT jsonb_agg(jsonb_build_object('columnName', escaped(attname, '1.x'), 'intervalType', CASE
      WHEN partstrat = 'l' THEN 'COLUMN-VALUE'
      WHEN partstrat = 'r' AND type IN ('date', 'timestamp', 'timestamptz') THEN 'TIME-UNIT'
      WHEN partstrat = 'r' AND type IN ('int2', 'int4', 'int8') THEN 'INTEGER-RANGE'
      ELSE 'OTHER' END) ORDER BY place)
    FROM pg_partitioned_table, unnest(partattrs::smallint[]) WITH ORDINALITY k (number, place),
         pg_attribute, pg_basetype(atttypid) type
    WHERE partrelid = e.relation AND attrelid = e.relation AND attnum = number);
END $$;

CREATE FUNCTION referred_columns(referred oid, numbers smallint[]) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT jsonb_agg(column_fqn(table_fqn(schema_name, table_name, '1.x'), name, '1.x'))
          FROM entity o, unnest(column_names(referred, numbers)) name
          WHERE o.id = entity_covering(referred) AND is_visible(o));
END $$;

-- What only 1.x says of a relation, and history does not hold.
CREATE FUNCTION members_of_1x(e entity, fields text[]) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN member('tableType', (
      SELECT CASE relkind WHEN 'p' THEN '"Partitioned"'::jsonb WHEN 'f' THEN '"Foreign"' END
      FROM pg_class WHERE oid = e.relation AND NOT metastore.is_published(oid)))
    || member('tablePartition', nullif(member('columns', partition_columns(e)), '{}'))
    || member('tableConstraints', (
      SELECT jsonb_agg(constraint_document(state, '1.x')
                       || member('referredColumns', referred_columns(referred, referred_columns)))
      FROM constraints_of(e.relation) WHERE 'tableConstraints' = ANY (fields)));
END $$;

-- The members that a profile or a test adds, to the table (key 0) and to each column.
CREATE FUNCTION findings_of(e entity, dialect text, fields text[]) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT coalesce(jsonb_object_agg(key, merged), '{}') FROM (
      SELECT given.key, jsonb_object_agg(m.key, m.value) AS merged
      FROM (SELECT * FROM profile_members(e, dialect, 'tableProfile' = ANY (fields))
            UNION ALL
            SELECT * FROM test_members(e) WHERE dialect = '0.9' AND 'tests' = ANY (fields)) given,
           jsonb_each(members) m
      GROUP BY given.key) by_key);
END $$;

-- Reading a view can take any time, and an unfilled materialized view cannot be read.
CREATE FUNCTION has_sample(e entity, is_asked_for boolean) RETURNS boolean
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN may_select(e) AND (is_asked_for OR NOT is_indirect(e.relation))
     AND (SELECT relispopulated FROM pg_class WHERE oid = e.relation);
END $$;

CREATE FUNCTION optional_members(e entity, state jsonb, dialect text, field text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  CASE field
  WHEN 'usageSummary' THEN RETURN member(field, usage_summary(e));
  WHEN 'followers' THEN RETURN member(field, followers_of(e));
  WHEN 'joins' THEN RETURN member(field, joins_of(e, dialect));
  WHEN 'sampleData' THEN RETURN member(field, sample_of(e, 50, dialect));
  WHEN 'location' THEN RETURN location_members(e, dialect);
  WHEN 'dataModel' THEN RETURN member(field, data_model(e, state, dialect));
  WHEN 'tableQueries' THEN
    RETURN member(CASE dialect WHEN '0.9' THEN field ELSE 'queries' END, queries_of(e, dialect));
  ELSE RETURN '{}';
  END CASE;
END $$;

-- A live entity shows its relation as it is, also where no version has been made of a change.
CREATE FUNCTION entity_document(e entity, asked text[], dialect text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  fields text[] := checked_fields(asked);
  v version := (SELECT each FROM version each WHERE entity = e.id ORDER BY place DESC LIMIT 1);
  state jsonb := CASE WHEN e.deleted THEN v.state ELSE state_of(e, CASE
    WHEN e.rule_hash IS NOT NULL AND 'viewDefinition' = ANY (fields)
    THEN pg_get_viewdef(e.relation) END) END;
  findings jsonb := findings_of(e, dialect, fields);
  document jsonb := table_document(state, dialect, fields) || version_members(v, dialect);
  field text;
BEGIN
  FOREACH field IN ARRAY fields LOOP
    CONTINUE WHEN field = 'sampleData' AND NOT has_sample(e, asked IS NOT NULL);
    document := document || optional_members(e, state, dialect, field);
  END LOOP;
  IF dialect = '1.x' THEN
    document := document || members_of_1x(e, fields);
  END IF;
  RETURN document || coalesce(findings -> '0', '{}') || jsonb_build_object(
    'columns', column_documents(state -> 'columns', document ->> 'fullyQualifiedName', dialect,
                                'tags' = ANY (fields), findings));
END $$;

CREATE FUNCTION check_dialect(dialect text) RETURNS void LANGUAGE sql IMMUTABLE
  RETURN require(dialect IN ('0.9', '1.x'), format('unknown dialect "%s"', dialect),
                 'The dialects are 0.9 and 1.x.');

CREATE FUNCTION table_entity(tbl regclass, dialect text = '0.9') RETURNS jsonb
  LANGUAGE plpgsql AS $$
BEGIN
  PERFORM check_dialect(dialect);
  RETURN entity_document(visible_entity(tbl), NULL, dialect);
END $$;

CREATE FUNCTION entity(id uuid, fields text[] = NULL, dialect text = '0.9') RETURNS jsonb
  LANGUAGE plpgsql AS $$
BEGIN
  PERFORM check_dialect(dialect), checked_fields(fields);
  RETURN (SELECT entity_document(e, fields, dialect) FROM entity e
          WHERE e.id = entity.id AND is_visible(e) ORDER BY changed_at DESC LIMIT 1);
END $$;
