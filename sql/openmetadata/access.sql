-- Who sees and does what. See src/pg/identity.h for the caller.

CREATE FUNCTION caller() RETURNS oid LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_caller';
CREATE FUNCTION caller_time_zone() RETURNS text
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_caller_time_zone';
CREATE FUNCTION caller_search_path() RETURNS text
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_caller_search_path';

CREATE FUNCTION is_superuser() RETURNS boolean LANGUAGE sql STABLE
  RETURN (SELECT rolsuper FROM pg_authid WHERE oid = caller());

-- All calls from one STABLE function share its snapshot.
CREATE FUNCTION run_as(role oid, statement text, time_zone text, sees_latest boolean, path text)
  RETURNS text LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_run_as';

-- With the caller's search_path, which event triggers can need.
CREATE FUNCTION run_as_caller(statement text) RETURNS text LANGUAGE sql
  RETURN run_as(caller(), statement, caller_time_zone(), false, caller_search_path());

CREATE FUNCTION is_entity(relation oid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN relation >= 16384 AND EXISTS (
    SELECT FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.oid = relation AND relkind IN ('r', 'p', 'f', 'v', 'm') AND NOT relispartition
      AND relpersistence <> 't' AND nspname NOT LIKE 'pg\_%'
      AND nspname NOT IN ('information_schema', 'lakets_internal')
      AND NOT EXISTS (SELECT FROM pg_depend
                      WHERE classid = 'pg_class'::regclass AND objid = relation AND deptype = 'e'));
END $$;

CREATE FUNCTION has_access(relation oid, namespace oid, owner oid) RETURNS boolean
  LANGUAGE sql STABLE RETURN coalesce(
    relation IS NOT NULL AND has_schema_privilege(caller(), namespace, 'USAGE') AND (
      pg_has_role(caller(), owner, 'USAGE')
      OR has_any_column_privilege(caller(), relation, 'SELECT, INSERT, UPDATE, REFERENCES')
      OR has_table_privilege(caller(), relation, 'DELETE, TRUNCATE, TRIGGER, MAINTAIN')), false);

CREATE FUNCTION is_visible(e entity) RETURNS boolean LANGUAGE sql STABLE
  RETURN CASE WHEN e.deleted THEN pg_has_role(caller(), e.owner, 'USAGE')
              ELSE has_access(e.relation, e.namespace, e.owner) END;

CREATE FUNCTION visible_entity(tbl regclass) RETURNS entity LANGUAGE plpgsql STABLE AS $$
DECLARE
  e entity;
BEGIN
  SELECT * INTO e FROM entity WHERE relation = tbl ORDER BY changed_at DESC LIMIT 1;
  IF FOUND AND is_visible(e) THEN
    RETURN e;
  ELSIF FOUND THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', tbl);
  END IF;
  PERFORM require(tbl IS NOT NULL, 'the table must not be NULL');
  IF NOT EXISTS (SELECT FROM pg_class WHERE oid = tbl) THEN
    RAISE undefined_table USING MESSAGE = format('relation %s does not exist', tbl);
  ELSIF is_entity(tbl) THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('%s has no entity yet', tbl),
      HINT = 'The next change to it, such as a COMMENT, makes one.';
  END IF;
  RAISE wrong_object_type USING MESSAGE = format('%s is not in the catalog', tbl), HINT =
    'It has tables and views, but no partitions and no temporary, system or extension tables.';
END $$;

CREATE FUNCTION owned_entity(tbl regclass) RETURNS entity LANGUAGE plpgsql STABLE AS $$
DECLARE
  e entity := visible_entity(tbl);
BEGIN
  IF NOT pg_has_role(caller(), (SELECT relowner FROM pg_class WHERE oid = tbl), 'USAGE') THEN
    RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', tbl);
  END IF;
  RETURN e;
END $$;

CREATE FUNCTION may_select(e entity) RETURNS boolean LANGUAGE sql STABLE
  RETURN coalesce(has_any_column_privilege(caller(), e.relation, 'SELECT'), false);

CREATE FUNCTION selectable_entity(tbl regclass) RETURNS entity LANGUAGE plpgsql STABLE AS $$
DECLARE
  e entity := visible_entity(tbl);
BEGIN
  IF NOT may_select(e) THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', tbl),
      DETAIL = 'This takes SELECT on at least one column.';
  END IF;
  RETURN e;
END $$;

CREATE FUNCTION may_select_all(relation oid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce(has_table_privilege(caller(), relation, 'SELECT') OR (
    SELECT bool_and(has_column_privilege(caller(), relation, attnum, 'SELECT')) FROM pg_attribute
    WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped), false);
END $$;

CREATE FUNCTION has_hidden_rows(relation oid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF (SELECT relrowsecurity FROM pg_class WHERE oid = relation) THEN
    RETURN run_as_caller(
      format('SELECT pg_catalog.row_security_active(%L::pg_catalog.oid)', relation));
  END IF;
  RETURN false;
END $$;

-- Whether its rows come from elsewhere, and so can differ between roles.
CREATE FUNCTION is_indirect(relation oid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT relkind IN ('v', 'f')
            OR relam = (SELECT oid FROM pg_am WHERE amname = 'lake_remote') OR (relkind = 'p' AND EXISTS (
            SELECT FROM pg_foreign_table WHERE pg_partition_root(ftrelid) = relation))
          FROM pg_class WHERE oid = relation);
END $$;

-- Whether the roles as which a view reads, at any depth, still have their privileges. To try it
-- would run the view's code.
CREATE FUNCTION may_read_through(view oid) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN NOT EXISTS (
    WITH RECURSIVE reads (relation, number, role) AS (
      SELECT view, 0, caller()
      UNION
      SELECT source.oid, refobjsubid, CASE WHEN EXISTS (
               SELECT FROM pg_options_to_table(v.reloptions)
               WHERE CASE option_name WHEN 'security_invoker' THEN option_value::boolean END)
             THEN caller() ELSE v.relowner END
      FROM reads JOIN pg_class v ON v.oid = relation AND v.relkind = 'v'
      JOIN pg_rewrite r ON ev_class = v.oid AND rulename = '_RETURN'
      JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
        AND refclassid = 'pg_class'::regclass AND refobjid <> v.oid
      JOIN pg_class source ON source.oid = refobjid AND source.relkind IN ('r', 'p', 'f', 'v', 'm'))
    SELECT FROM reads
    WHERE NOT CASE WHEN number > 0
                   THEN has_column_privilege(role, relation, number::smallint, 'SELECT')
                   ELSE has_any_column_privilege(role, relation, 'SELECT') END);
END $$;

-- Whose stored profiles and test results the caller shares: everybody's (0), its own, or none.
CREATE FUNCTION audience_of(e entity) RETURNS oid LANGUAGE sql STABLE RETURN CASE
  WHEN NOT may_select(e) OR has_hidden_rows(e.relation) THEN NULL
  WHEN NOT is_indirect(e.relation) THEN 0
              WHEN may_read_through(e.relation) THEN caller() END;

CREATE FUNCTION may_store_findings(e entity) RETURNS boolean LANGUAGE sql STABLE
  RETURN audience_of(e) IS NOT NULL AND may_select_all(e.relation)
     AND NOT current_setting('transaction_read_only')::boolean
     AND current_setting('tarn.as_of') = '';

-- The one row of a query on the entity's rows, as an object. Views and policies can need the
-- caller's search_path; what is shared with others must not depend on it.
CREATE FUNCTION ask(e entity, query text, time_zone text = 'UTC') RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN run_as(caller(), format('SELECT pg_catalog.to_jsonb(answer.*) FROM (%s) answer', query),
                time_zone, false,
                CASE WHEN audience_of(e) = 0 THEN 'pg_catalog, pg_temp'
                     ELSE caller_search_path() END)::jsonb;
END $$;
