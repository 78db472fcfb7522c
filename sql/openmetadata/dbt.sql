-- dbt's manifests. `nodes` is always its nodes and sources together, by id.

CREATE FUNCTION check_manifest(manifest jsonb, catalog jsonb) RETURNS void
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  PERFORM require(manifest #>> '{metadata, dbt_schema_version}'
                  ~ '/manifest/v([4-9]|1[0-2])\.json$',
                  'this is not a dbt manifest of schema v4 to v12',
                  'Pass the contents of target/manifest.json.');
  PERFORM require(jsonb_typeof(manifest -> 'nodes') = 'object'
                  AND jsonb_typeof(coalesce(manifest -> 'sources', '{}')) = 'object',
                  'the nodes and sources of a dbt manifest must be objects');
  PERFORM require(catalog IS NULL OR jsonb_typeof(catalog -> 'nodes') = 'object',
                  'this is not a dbt catalog',
                  'Pass the contents of target/catalog.json, or NULL.');
END $$;

CREATE FUNCTION is_ephemeral(node jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE
  RETURN coalesce(node #>> '{config, materialized}' = 'ephemeral', false);

CREATE FUNCTION entity_of_node(node jsonb) RETURNS entity LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT e FROM entity e
          WHERE schema_name = node ->> 'schema' AND relation IS NOT NULL AND NOT is_ephemeral(node)
            AND table_name = coalesce(node ->> 'identifier', node ->> 'alias', node ->> 'name')
          LIMIT 1);
END $$;

CREATE FUNCTION upstream_of_node(nodes jsonb, id text) RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    WITH RECURSIVE reached (name, is_start) AS (
      SELECT upstream_of_node.id, true
      UNION
      SELECT parent, false FROM reached,
        jsonb_array_elements_text(nullif(nodes #> ARRAY[name, 'depends_on', 'nodes'], 'null'))
          parent
      WHERE is_start OR is_ephemeral(nodes -> name))
    SELECT e.id FROM reached, entity_of_node(nodes -> name) e
    WHERE NOT is_start AND e.id IS NOT NULL GROUP BY e.id ORDER BY min(e.path COLLATE "C"));
END $$;

-- The columns that the node documents or the catalog lists, and that exist.
CREATE FUNCTION columns_of_node(e entity, node jsonb, listed jsonb)
  RETURNS TABLE (name text, key text, description text) LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT DISTINCT ON (live.key) live.key, live.value, nullif(c.value ->> 'description', '')
    FROM (SELECT *, 1 AS place FROM jsonb_each(nullif(node -> 'columns', 'null'))
          UNION ALL SELECT *, 2 FROM jsonb_each(nullif(listed -> 'columns', 'null'))) c,
         coalesce(c.value ->> 'name', c.key) wanted,
         LATERAL (SELECT * FROM jsonb_each_text(e.column_keys) WHERE lower(key) = lower(wanted)
                  ORDER BY key <> wanted, key LIMIT 1) live
    ORDER BY live.key, c.place, live.key <> wanted;
  END;

CREATE FUNCTION generated_at(manifest jsonb) RETURNS text LANGUAGE sql STABLE RETURN (
  SELECT moment FROM jsonb_extract_path_text(manifest, 'metadata', 'generated_at') moment
  WHERE moment ~ '^\d{4}-\d\d-\d\dT([01]\d|2[0-3]):\d\d:[0-5]\d(\.\d+)?(Z|[+-]\d\d:\d\d)$'
    AND pg_input_is_valid(moment, 'timestamptz'));

CREATE FUNCTION import_node(e entity, node jsonb, listed jsonb, sources uuid[], generated text)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  summary text := nullif(node ->> 'description', '');
  raw_sql text := coalesce(node ->> 'raw_code', node ->> 'raw_sql');
BEGIN
  INSERT INTO model AS m VALUES (
    e.id, array_remove(sources, e.id),
    (SELECT coalesce(jsonb_object_agg(key, member('description', to_jsonb(description))), '{}')
     FROM columns_of_node(e, node, listed)),
    jsonb_strip_nulls(jsonb_build_object(
      'modelType', 'DBT', 'description', summary, 'path', node ->> 'original_file_path',
      'rawSql', nullif(raw_sql, ''), 'generatedAt', generated,
      'sql', coalesce(node ->> 'compiled_code', node ->> 'compiled_sql', raw_sql, ''))))
  ON CONFLICT ON CONSTRAINT model_pkey DO UPDATE
  SET (upstream, columns, document) = (excluded.upstream, excluded.columns, excluded.document)
  WHERE m <> excluded;

  IF summary IS NOT NULL AND obj_description(e.relation, 'pg_class') IS NULL THEN
    PERFORM set_description(e.relation, summary);
  END IF;
  PERFORM set_description(e.relation, description, attname)
  FROM columns_of_node(e, node, listed) JOIN pg_attribute ON attname::text = name COLLATE "C"
  WHERE attrelid = e.relation AND description IS NOT NULL
    AND col_description(e.relation, attnum) IS NULL;
END $$;

CREATE FUNCTION import_dbt(manifest jsonb, catalog jsonb = NULL)
  RETURNS TABLE (node text, tbl regclass, status text) LANGUAGE plpgsql AS $$
DECLARE
  nodes jsonb;
  listed jsonb := (catalog -> 'nodes') || coalesce(catalog -> 'sources', '{}');
  generated text := generated_at(manifest);
  done uuid[] := '{}';
  e entity;
BEGIN
  PERFORM check_manifest(manifest, catalog);
  nodes := (manifest -> 'nodes') || coalesce(manifest -> 'sources', '{}');
  FOR node IN
    SELECT key FROM jsonb_each(nodes)
    WHERE value ->> 'resource_type' IN ('model', 'seed', 'snapshot', 'source')
    ORDER BY value ->> 'resource_type' = 'source', key COLLATE "C"
  LOOP
    e := entity_of_node(nodes -> node);
    status := CASE WHEN e.id IS NULL OR NOT is_visible(e) THEN 'not found'
                   WHEN NOT pg_has_role(caller(), e.owner, 'USAGE') THEN 'denied'
                   ELSE 'imported' END;
    tbl := CASE WHEN status <> 'not found' THEN e.relation END;
    IF status = 'imported' AND e.id <> ALL (done) THEN  -- a node wins over a source
      PERFORM import_node(e, nodes -> node, listed -> node, upstream_of_node(nodes, node),
                          generated);
      done := done || e.id;
    END IF;
    RETURN NEXT;
  END LOOP;
END $$;

-- NULL unless the caller may SELECT all that the model reads.
CREATE FUNCTION data_model(e entity, state jsonb, dialect text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  m model := (SELECT each FROM model each WHERE entity = e.id);
BEGIN
  IF m.entity IS NULL OR EXISTS (
    SELECT FROM entity u WHERE id = ANY (m.upstream)
      AND NOT (is_visible(u) AND (u.deleted OR may_select_all(u.relation))))
  THEN
    RETURN NULL;
  END IF;
  RETURN m.document || member('upstream', (
    SELECT jsonb_agg(table_fqn(schema_name, table_name, dialect)
                     ORDER BY array_position(m.upstream, id))
    FROM entity WHERE id = ANY (m.upstream) AND NOT deleted)
  ) || member('columns', (
    SELECT jsonb_agg((m.columns -> (c ->> 'key')) || jsonb_strip_nulls(jsonb_build_object(
      'name', escaped(c ->> 'name', dialect), 'dataType', type_in(dialect, c ->> 'dataType'),
      'arrayDataType', type_in(dialect, c ->> 'arrayDataType'), 'dataLength', c -> 'dataLength')))
    FROM jsonb_array_elements(state -> 'columns') c WHERE m.columns ? (c ->> 'key')));
END $$;
