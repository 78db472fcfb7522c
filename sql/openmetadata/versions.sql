-- What DDL does to an entity. src/openmetadata/versions.cpp calls these, and stores the result.

-- The relations that a change to a rule, a schema or a type can change, or Tarn's arrival.
CREATE FUNCTION affected_relations(catalog oid, object oid) RETURNS oid[]
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  CASE catalog
  WHEN 'pg_rewrite'::regclass THEN
    RETURN ARRAY(SELECT ev_class FROM pg_rewrite WHERE oid = object);
  WHEN 'pg_namespace'::regclass THEN
    RETURN ARRAY(SELECT oid FROM pg_class WHERE relnamespace = object);
  WHEN 'pg_extension'::regclass THEN
    RETURN ARRAY(SELECT oid FROM pg_class WHERE oid >= 16384 AND relkind <> 'i'
                 AND object = (SELECT oid FROM pg_extension WHERE extname = 'tarn'));
  ELSE
    RETURN ARRAY(
      WITH RECURSIVE dependent (type, relation) AS (
        SELECT object, 0::oid
        UNION
        SELECT CASE WHEN classid = 'pg_type'::regclass THEN objid
                    ELSE (SELECT reltype FROM pg_class WHERE oid = objid AND relkind = 'c') END,
               CASE WHEN classid = 'pg_class'::regclass THEN objid END
        FROM dependent JOIN pg_depend ON refclassid = 'pg_type'::regclass AND refobjid = type
        WHERE classid IN ('pg_type'::regclass, 'pg_class'::regclass))
      SELECT relation FROM dependent WHERE relation <> 0);
  END CASE;
END $$;

-- A column keeps its key by its attribute number, or in a new relation by its name.
CREATE FUNCTION with_current_columns(e entity) RETURNS entity LANGUAGE plpgsql STABLE AS $$
DECLARE
  names text[] := ARRAY(SELECT CASE WHEN NOT attisdropped THEN attname::text END FROM pg_attribute
                        WHERE attrelid = e.relation AND attnum > 0 ORDER BY attnum);
BEGIN
  IF names IS DISTINCT FROM e.column_names OR e.is_restored THEN
    SELECT coalesce(jsonb_object_agg(name, key), '{}'), greatest(max(key), e.last_key)
    INTO e.column_keys, e.last_key
    FROM unnest(names) WITH ORDINALITY u (name, number), coalesce(
      (e.column_keys ->> (coalesce(e.column_names, names))[number])::int, e.last_key + number) key
    WHERE name IS NOT NULL;
    e.column_names := names;
  END IF;
  RETURN e;
END $$;

-- The columns of a state, with all that makes one the same column in another.
CREATE FUNCTION identified_columns(state jsonb) RETURNS TABLE (identity text, c jsonb)
  LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT concat_ws(' ', c ->> 'key', type_in('0.9', c ->> 'dataType'),
                     coalesce(type_in('0.9', c ->> 'arrayDataType'), '-'), c ->> 'name'), c
    FROM jsonb_array_elements(state -> 'columns') c;
  END;

CREATE FUNCTION is_major_change(before jsonb, after jsonb) RETURNS boolean
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN before -> 'columns' <> after -> 'columns' AND EXISTS (
    SELECT FROM identified_columns(before) b LEFT JOIN identified_columns(after) a USING (identity)
    WHERE a.c IS NULL OR a.c -> 'dataLength' < b.c -> 'dataLength');
END $$;

-- Renaming a role changes no owner.
CREATE FUNCTION is_as_in(v version, state jsonb, owner oid) RETURNS boolean LANGUAGE sql IMMUTABLE
  RETURN coalesce(v.owner = owner AND v.state - 'owner' = state - 'owner', false);

-- pg_dump's script sets these two. It adds constraints after it has brought the entities.
CREATE FUNCTION is_restoring() RETURNS boolean LANGUAGE sql STABLE
  RETURN NOT (current_setting('check_function_bodies')::boolean
              OR current_setting('row_security')::boolean);

-- Brings `e` in line with its relation. Printing a view's definition locks all that it reads, so
-- that is done only for a new one.
CREATE FUNCTION observe(INOUT e entity, latest version, OUT state jsonb)
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  known_hash text := e.rule_hash;
BEGIN
  SELECT relnamespace, relowner, (SELECT md5(ev_action::text || ARRAY(
                                    SELECT attname FROM pg_attribute WHERE attrelid = e.relation
                                    ORDER BY attnum)::text) FROM pg_rewrite
                                  WHERE ev_class = e.relation AND rulename = '_RETURN')
  INTO e.namespace, e.owner, e.rule_hash FROM pg_class WHERE oid = e.relation;
  e := with_current_columns(e);
  state := state_of(e, CASE WHEN e.rule_hash = known_hash THEN latest.state ->> 'viewDefinition'
                            WHEN e.rule_hash IS NOT NULL THEN pg_get_viewdef(e.relation) END);
  e.deleted := false;
  e.schema_name := state ->> 'schema';
  e.table_name := state ->> 'name';
  e.path := path_of(e.schema_name, e.table_name, '0.9');
  e.search_text := search_text_of(state);
END $$;

-- What to store for a relation, given its entity or the one that it revives, and the last two
-- versions of that. A version that this transaction has made is made anew.
CREATE FUNCTION revise(
  relation oid, role oid, stored entity, latest version, earlier version,
  OUT entity entity, OUT changes_entity boolean,
  OUT version version, OUT replaces_latest boolean) LANGUAGE plpgsql STABLE AS $$
DECLARE
  e entity := stored;
  base version;
  seen record;
  state jsonb;
BEGIN
  IF is_entity(relation) THEN
    IF e.id IS NULL THEN
      SELECT gen_random_uuid(), false, clock_timestamp(), 0, '{}', '{}'
      INTO e.id, e.is_restored, e.changed_at, e.last_key, e.column_keys, e.labels;
    END IF;
    e.relation := relation;
    seen := observe(e, latest);
    e := seen.e;
    state := seen.state;
  ELSIF e.relation = relation AND is_restoring() AND NOT e.is_restored
    AND (SELECT relispartition FROM pg_class WHERE oid = relation)
  THEN  -- pg_dump creates a partition as a table, and attaches it later
    SELECT true, true INTO changes_entity, replaces_latest;
    RETURN;
  ELSIF e.relation = relation THEN
    SELECT true, NULL, NULL, NULL INTO e.deleted, e.relation, e.column_names, e.rule_hash;
    state := latest.state || '{"deleted": true}';
  ELSE
    RETURN;
  END IF;
  e.is_restored := e.is_restored AND NOT e.deleted AND is_restoring();

  IF NOT e.is_restored AND NOT is_as_in(latest, state, e.owner) THEN
    replaces_latest := latest.made_in = pg_current_xact_id();
    base := CASE WHEN replaces_latest THEN earlier ELSE latest END;
    e.changed_at := clock_timestamp();
    IF base.place IS NULL AND e.deleted THEN  -- no other transaction has seen it
      changes_entity := true;
      RETURN;
    ELSIF NOT is_as_in(base, state, e.owner) THEN
      version := ROW(
        e.id, coalesce(base.place, 0) + 1,
        CASE WHEN base.place IS NULL THEN 0.1
             WHEN is_major_change(base.state, state) THEN base.number + 1
             ELSE base.number + 0.1 END,
        e.owner, e.changed_at, pg_get_userbyid(role), pg_current_xact_id(), state);
    END IF;
  END IF;
  entity := e;
  changes_entity := stored.id IS NULL OR e <> stored;
END $$;
