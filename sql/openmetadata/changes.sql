-- Versions as documents. What changed is worked out from two states when it is asked for.

CREATE TYPE field_change AS (name text, old_value jsonb, new_value jsonb);

-- Scalars are plain; lists and references are JSON text in a string.
CREATE FUNCTION as_change(value jsonb) RETURNS jsonb LANGUAGE sql STABLE
  RETURN CASE WHEN jsonb_typeof(value) IN ('array', 'object') THEN to_jsonb(value::text)
              ELSE value END;

CREATE FUNCTION items_only_in(list jsonb, other jsonb) RETURNS jsonb LANGUAGE sql STABLE RETURN (
  SELECT jsonb_agg(item) FROM jsonb_array_elements(list) item
  WHERE item NOT IN (SELECT jsonb_array_elements(other)));

-- Between two documents, of a table or of a column.
CREATE FUNCTION member_changes(prefix text, before jsonb, after jsonb, names text[])
  RETURNS SETOF field_change LANGUAGE plpgsql STABLE ROWS 2 AS $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY names LOOP
    CONTINUE WHEN before -> name IS NOT DISTINCT FROM after -> name;
    IF name IN ('tags', 'tableConstraints') THEN
      RETURN QUERY VALUES (prefix || name, NULL, items_only_in(after -> name, before -> name)),
                          (prefix || name, items_only_in(before -> name, after -> name),
                           NULL::jsonb);
    ELSE
      RETURN NEXT ROW(prefix || name, before -> name, after -> name)::field_change;
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION column_changes(before jsonb, after jsonb, dialect text)
  RETURNS SETOF field_change LANGUAGE plpgsql STABLE ROWS 2 AS $$
DECLARE
  old_fqn text := table_fqn(before ->> 'schema', before ->> 'name', dialect);
  fqn text := table_fqn(after ->> 'schema', after ->> 'name', dialect);
  names text[] := '{displayName, description, dataType, arrayDataType, dataTypeDisplay, dataLength,
                    constraint, children, tags}';
  removed jsonb;
  added jsonb;
BEGIN
  SELECT jsonb_agg(b.c ORDER BY b.c -> 'ordinalPosition') FILTER (WHERE a.c IS NULL),
         jsonb_agg(a.c ORDER BY a.c -> 'ordinalPosition') FILTER (WHERE b.c IS NULL)
  INTO removed, added
  FROM identified_columns(before) b FULL JOIN identified_columns(after) a USING (identity);
  IF removed IS NULL THEN  -- else it only closes the gap
    names := names || '{ordinalPosition}';
  END IF;
  RETURN NEXT ROW('columns', NULL, column_documents(added, fqn, dialect))::field_change;
  RETURN NEXT ROW('columns', column_documents(removed, old_fqn, dialect), NULL)::field_change;
  RETURN QUERY
  SELECT change.*
  FROM (SELECT a.c ->> 'name' AS name, column_documents(jsonb_build_array(b.c, a.c), fqn, dialect)
        FROM identified_columns(before) b JOIN identified_columns(after) a USING (identity)
        WHERE a.c <> b.c ORDER BY a.c -> 'ordinalPosition') changed (name, pair),
       member_changes('columns.' || escaped(changed.name, dialect) || '.', pair -> 0, pair -> 1,
                      names) change;
END $$;

-- The optional fields that history holds.
CREATE FUNCTION versioned_fields() RETURNS text[] LANGUAGE sql IMMUTABLE
  RETURN '{owner, tags, tableConstraints, viewDefinition}'::text[];

CREATE FUNCTION changes_between(before version, after version, dialect text)
  RETURNS SETOF field_change LANGUAGE plpgsql STABLE ROWS 2 AS $$
BEGIN
  RETURN QUERY SELECT * FROM member_changes(
    '', table_document(before.state, dialect, versioned_fields()),
    table_document(after.state, dialect, versioned_fields()),
    '{name, displayName, description, database, databaseSchema, tableType, tags, tableConstraints,
      viewDefinition, schemaDefinition, deleted}'
    || CASE WHEN before.owner <> after.owner THEN '{owner, owners}'::text[] END);
  IF before.state -> 'columns' <> after.state -> 'columns' THEN
    RETURN QUERY SELECT * FROM column_changes(before.state, after.state, dialect);
  END IF;
END $$;

-- The members that say which version a document is.
CREATE FUNCTION version_members(v version, dialect text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  before version := (SELECT p FROM version p WHERE p.entity = v.entity AND p.place = v.place - 1);
  members jsonb := jsonb_build_object('id', v.entity, 'version', v.number,
                                      'updatedAt', milliseconds(v.updated_at),
                                      'updatedBy', v.updated_by);
BEGIN
  IF before.place IS NULL THEN
    RETURN members;
  END IF;
  RETURN members || jsonb_build_object('changeDescription', (
    SELECT jsonb_build_object(
      'previousVersion', before.number,
      'fieldsAdded', coalesce(jsonb_agg(item) FILTER (WHERE old_value IS NULL), '[]'),
      'fieldsUpdated', coalesce(jsonb_agg(item) FILTER (WHERE old_value <> new_value), '[]'),
      'fieldsDeleted', coalesce(jsonb_agg(item) FILTER (WHERE new_value IS NULL), '[]'))
    FROM changes_between(before, v, dialect), jsonb_strip_nulls(jsonb_build_object(
      'name', name, 'oldValue', as_change(old_value), 'newValue', as_change(new_value))) item
    WHERE old_value IS DISTINCT FROM new_value));
END $$;

CREATE FUNCTION entity_versions(id uuid) RETURNS SETOF jsonb LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY
  SELECT document || version_members(v, '0.9') || jsonb_build_object(
           'columns', column_documents(v.state -> 'columns',
                                       document ->> 'fullyQualifiedName', '0.9'))
  FROM version v, table_document(v.state, '0.9', versioned_fields()) document
  WHERE v.entity = entity_versions.id
    AND EXISTS (SELECT FROM entity e WHERE e.id = entity_versions.id AND is_visible(e))
  ORDER BY v.place DESC;
END $$;

CREATE FUNCTION versions(tbl regclass) RETURNS SETOF jsonb LANGUAGE plpgsql AS $$
BEGIN
  RETURN QUERY SELECT * FROM entity_versions((visible_entity(tbl)).id);
END $$;
