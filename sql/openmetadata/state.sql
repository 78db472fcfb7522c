-- A state is all of an entity that has versions. It has real names and belongs to no dialect.

CREATE FUNCTION column_names(relation oid, numbers smallint[]) RETURNS text[]
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT (SELECT attname::text FROM pg_attribute WHERE attrelid = relation AND attnum = number)
    FROM unnest(numbers) WITH ORDINALITY u (number, place) ORDER BY place);
END $$;

-- Their order does not depend on names or OIDs of constraints, which a restore can change.
CREATE FUNCTION constraints_of(relation oid)
  RETURNS TABLE (state jsonb, referred oid, referred_columns smallint[])
  LANGUAGE plpgsql STABLE ROWS 5 AS $$
BEGIN
  RETURN QUERY
  SELECT jsonb_build_object(
           'constraintType',
           CASE contype WHEN 'p' THEN 'PRIMARY_KEY' WHEN 'u' THEN 'UNIQUE' ELSE 'FOREIGN_KEY' END,
           'columns', column_names(relation, conkey)), confrelid, confkey
  FROM pg_constraint
  WHERE conrelid = relation AND conparentid = 0
    AND (contype = 'f' OR (contype IN ('p', 'u') AND cardinality(conkey) > 1))
  ORDER BY strpos('puf', contype::text), conkey;
END $$;

-- Only system catalogs are read here, and is_published(), which is as fresh:
-- src/openmetadata/versions.h.
CREATE FUNCTION state_of(e entity, view_definition text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT coalesce(e.labels -> '0', '{}') || jsonb_strip_nulls(jsonb_build_object(
      'name', relname,
      'schema', (SELECT nspname FROM pg_namespace WHERE oid = relnamespace),
      'description', (SELECT description FROM pg_description WHERE objoid = c.oid
                      AND classoid = 'pg_class'::regclass AND objsubid = 0),
      'owner', role_reference(relowner),
      'tableType', CASE
        WHEN relkind IN ('r', 'p', 'm') AND metastore.is_published(c.oid) THEN 'Iceberg'
        WHEN relkind = 'm' THEN 'MaterializedView'
        WHEN relkind = 'v' AND EXISTS (
          SELECT FROM pg_options_to_table(reloptions)
          WHERE CASE option_name WHEN 'security_barrier' THEN option_value::boolean END)
          THEN 'SecureView'
        WHEN relkind = 'v' THEN 'View'
        WHEN relkind = 'f' THEN 'External'
        WHEN relkind = 'r' AND relam = (SELECT oid FROM pg_am WHERE amname = 'lake') THEN 'External'
        ELSE 'Regular' END,
      'columns', column_states(c.oid, e),
      'tableConstraints', (SELECT jsonb_agg(state) FROM constraints_of(c.oid)),
      'viewDefinition', view_definition,
      'deleted', false))
    FROM pg_class c WHERE c.oid = e.relation);
END $$;

CREATE FUNCTION tag_labels(tags jsonb, dialect text) RETURNS jsonb
  LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN (SELECT jsonb_agg(jsonb_build_object(
            'tagFQN', tag, 'source', CASE dialect WHEN '0.9' THEN 'Tag' ELSE 'Classification' END,
            'labelType', 'Manual', 'state', 'Confirmed'))
          FROM jsonb_array_elements(tags) tag);
END $$;

-- The names and tags of a table or a column.
CREATE FUNCTION naming(state jsonb, fqn text, dialect text, has_tags boolean) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  shown text := escaped(state ->> 'name', dialect);
BEGIN
  RETURN jsonb_strip_nulls(jsonb_build_object(
    'name', shown, 'fullyQualifiedName', fqn,
    'displayName', coalesce(state ->> 'displayName', nullif(state ->> 'name', shown)),
    'tags', CASE WHEN has_tags THEN tag_labels(state -> 'tags', dialect) END));
END $$;

-- `extras` has further members, by key.
CREATE FUNCTION column_documents(
  states jsonb, parent_fqn text, dialect text, has_tags boolean = true, extras jsonb = '{}')
  RETURNS jsonb LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  documents jsonb[] := '{}';
  state jsonb;
  fqn text;
BEGIN
  FOR i IN 0 .. jsonb_array_length(states) - 1 LOOP
    state := states -> i;
    fqn := column_fqn(parent_fqn, state ->> 'name', dialect);
    documents[i + 1] :=
      (state - CASE dialect WHEN '0.9' THEN '{key, tags, precision, scale}'::text[]
                            ELSE '{key, tags}' END)
      || naming(state, fqn, dialect, has_tags)
      || jsonb_strip_nulls(jsonb_build_object(
           'dataType', type_in(dialect, state ->> 'dataType'),
           'arrayDataType', type_in(dialect, state ->> 'arrayDataType'),
           'children', column_documents(state -> 'children', fqn, dialect)))
      || coalesce(extras -> (state ->> 'key'), '{}');
  END LOOP;
  RETURN to_jsonb(documents);
END $$;

CREATE FUNCTION constraint_document(state jsonb, dialect text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN state || jsonb_build_object('columns', (
    SELECT jsonb_agg(escaped(name, dialect))
    FROM jsonb_array_elements_text(state -> 'columns') name));
END $$;

-- Without its columns. `fields` are the optional ones, by their names in 0.9.
CREATE FUNCTION table_document(state jsonb, dialect text, fields text[]) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  schema_name text := escaped(state ->> 'schema', dialect);
  owner jsonb := CASE WHEN 'owner' = ANY (fields) THEN state -> 'owner' END;
  definition jsonb := CASE WHEN 'viewDefinition' = ANY (fields) THEN state -> 'viewDefinition' END;
  document jsonb := naming(state, table_fqn(state ->> 'schema', state ->> 'name', dialect), dialect,
                           'tags' = ANY (fields));
BEGIN
  IF 'tableConstraints' = ANY (fields) AND state ? 'tableConstraints' THEN
    document := document || member('tableConstraints', (
      SELECT jsonb_agg(constraint_document(c, dialect))
      FROM jsonb_array_elements(state -> 'tableConstraints') c));
  END IF;
  RETURN document || jsonb_strip_nulls(jsonb_build_object(
    'description', state -> 'description', 'tableType', state -> 'tableType',
    'deleted', state -> 'deleted', 'serviceType', 'Postgres',
    'service', reference('databaseService', escaped(current_setting('tarn.service_name'), dialect)))
    || CASE dialect
       WHEN '0.9' THEN jsonb_build_object(
         'database', reference('database', schema_name), 'owner', owner,
         'viewDefinition', definition)
       ELSE jsonb_build_object(
         'database', reference('database', escaped(current_database(), dialect)),
         'databaseSchema', reference('databaseSchema', schema_name),
         'owners', '[]' || owner, 'schemaDefinition', definition) END);
END $$;
