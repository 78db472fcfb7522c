-- The catalog in pg_dump. Its tables are closed and hold OIDs, so they are not dumped as they are.
-- One open table that is always empty stands in: a dump of it gives their rows, with roles by
-- name, and its trigger puts those back.

CREATE TABLE backup (part text, content jsonb, CONSTRAINT needs_its_trigger CHECK (false))
  USING heap;
GRANT SELECT ON backup TO PUBLIC;
SELECT pg_extension_config_dump('backup', 'UNION ALL SELECT * FROM openmetadata._backup_rows()');

-- The tables, entity first, and the column of each that holds a role. What comes of rows and
-- statements is only for a superuser's dump.
CREATE TYPE backup_part AS (part text, role_column text, is_for_owners boolean);
CREATE FUNCTION backup_parts() RETURNS SETOF backup_part LANGUAGE sql IMMUTABLE BEGIN ATOMIC VALUES
  ('entity', 'owner', true), ('version', 'owner', true), ('follower', 'role', true),
  ('test', NULL, true), ('profile', 'role', false), ('test_result', 'role', false),
  ('model', NULL, false), ('usage', NULL, false), ('column_join', NULL, false),
  ('tracked_edge', NULL, false);
END;

CREATE FUNCTION _backup_rows() RETURNS TABLE (part text, content jsonb) LANGUAGE plpgsql AS $$
DECLARE
  p backup_part;
BEGIN
  FOR p IN SELECT * FROM backup_parts() WHERE is_superuser() OR is_for_owners LOOP
    RETURN QUERY EXECUTE format($sql$
      SELECT $1, (to_jsonb(t.*) - '{relation, namespace, column_names, rule_hash, made_in}'::text[])
        || member('role_name', (SELECT to_jsonb(rolname) FROM pg_authid
                                WHERE oid = (to_jsonb(t.*) ->> $2)::oid))
      FROM %I t JOIN entity e ON e.id = t.%I
      WHERE pg_has_role(caller(), e.owner, 'USAGE')
         OR (is_visible(e) AND pg_has_role(caller(), 'pg_read_all_data', 'USAGE'))
      $sql$, p.part, CASE p.part WHEN 'entity' THEN 'id' ELSE 'entity' END)
        USING p.part, p.role_column;
  END LOOP;
END $$;

-- It takes the place of the entity that the restored table has got meanwhile, unless people have
-- added to that.
CREATE FUNCTION restore_entity(e entity) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  interim entity;
BEGIN
  IF EXISTS (SELECT FROM entity WHERE id = e.id) THEN
    RETURN;
  END IF;
  DELETE FROM entity WHERE (schema_name, table_name) = (e.schema_name, e.table_name)
    AND relation IS NOT NULL AND labels = '{}' AND NOT e.deleted RETURNING * INTO interim;
  DELETE FROM version WHERE entity = interim.id;
  SELECT interim.relation, interim.namespace, coalesce(interim.owner, e.owner),
         interim.column_names, interim.rule_hash, true
  INTO e.relation, e.namespace, e.owner, e.column_names, e.rule_hash, e.is_restored;
  IF e.relation IS NOT NULL THEN
    e := with_current_columns(e);
  END IF;
  INSERT INTO entity SELECT e.*;
END $$;

CREATE FUNCTION _restore_row() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  p backup_part := (SELECT each FROM backup_parts() each WHERE part = NEW.part);
  role oid := (SELECT oid FROM pg_authid WHERE rolname = NEW.content ->> 'role_name');
  content jsonb := NEW.content;
BEGIN
  IF NOT is_superuser() THEN
    RAISE insufficient_privilege USING MESSAGE = 'must be superuser to restore the catalog';
  END IF;
  PERFORM require(p.part IS NOT NULL, format('the catalog has no part "%s"', NEW.part));
  IF role IS NULL AND content ->> 'role' <> '0' THEN  -- it was one role's, which is not here
    RETURN NULL;
  ELSIF p.role_column IS NOT NULL THEN
    content := content || jsonb_build_object(p.role_column, coalesce(role, 0));
  END IF;
  IF p.part = 'entity' THEN
    PERFORM restore_entity(jsonb_populate_record(NULL::entity, content));
  ELSE
    EXECUTE format('INSERT INTO %1$I SELECT * FROM jsonb_populate_record(NULL::%1$I, $1)
                    ON CONFLICT DO NOTHING', p.part) USING content;
  END IF;
  RETURN NULL;
END $$;
