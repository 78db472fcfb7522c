-- What the functions of lakets_internal share. Unless wrappers.sql opens one to everybody, it runs
-- as a superuser, in UTC and with an empty search_path.

CREATE FUNCTION lakets_internal.caller() RETURNS oid
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_caller';
CREATE FUNCTION lakets_internal.caller_time_zone() RETURNS text
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_caller_time_zone';
CREATE FUNCTION lakets_internal.is_nested_call() RETURNS boolean
  LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_is_nested_call';

-- All calls from one STABLE function share its snapshot. With `sees_latest` the statement sees what
-- has committed by now, at any isolation level.
CREATE FUNCTION lakets_internal.run_as(
  role oid, statement text, time_zone text = 'UTC', sees_latest boolean = false) RETURNS text
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_run_as';
CREATE FUNCTION lakets_internal.rows_as(shape anyelement, role oid, query text, time_zone text)
  RETURNS SETOF anyelement LANGUAGE c STABLE AS 'MODULE_PATHNAME', 'tarn_rows_as';

CREATE FUNCTION lakets_internal.run(statement text, sees_latest boolean = false) RETURNS text
  LANGUAGE sql
  RETURN lakets_internal.run_as(quote_ident(current_user)::regrole, statement, 'UTC', sees_latest);

CREATE FUNCTION lakets_internal.require(holds boolean, message text) RETURNS void
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  IF holds IS NOT TRUE THEN
    RAISE invalid_parameter_value USING MESSAGE = message;
  END IF;
END $$;

CREATE FUNCTION lakets_internal.owner_of(relation regclass) RETURNS oid LANGUAGE sql STABLE
  RETURN (SELECT relowner FROM pg_class WHERE oid = relation);

CREATE FUNCTION lakets_internal.require_owner(relation regclass) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF NOT pg_has_role(lakets_internal.caller(), lakets_internal.owner_of(relation), 'USAGE') THEN
    RAISE insufficient_privilege USING MESSAGE = format('must be owner of table %s', relation);
  END IF;
END $$;

-- By exact names, however long.
CREATE FUNCTION lakets_internal.find_relation(schema_name text, table_name text) RETURNS regclass
  LANGUAGE sql STABLE RETURN (
    SELECT c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = schema_name::name AND c.relname = table_name::name
      AND n.nspname::text = schema_name AND c.relname::text = table_name);

CREATE FUNCTION lakets_internal.find_chronotable(p_table_name text, p_schema_name text)
  RETURNS lakets_internal.chronotables
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ct lakets_internal.chronotables;
BEGIN
  SELECT * INTO ct FROM lakets_internal.chronotables
  WHERE schema_name = p_schema_name AND table_name = p_table_name;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE =
      pg_catalog.format('"%s.%s" is not a chronotable', p_schema_name, p_table_name);
  END IF;
  RETURN ct;
END $$;

-- Changes to one chronotable take turns. Readers and writers go on.
CREATE FUNCTION lakets_internal.lock_chronotable(p_id int) RETURNS lakets_internal.chronotables
  LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables;
BEGIN
  SELECT * INTO STRICT ct FROM lakets_internal.chronotables WHERE id = p_id;
  EXECUTE format('LOCK TABLE ONLY %s IN SHARE UPDATE EXCLUSIVE MODE', ct.relation);
  PERFORM lakets_internal.check_partition_keys();
  SELECT * INTO STRICT ct FROM lakets_internal.chronotables WHERE id = p_id;
  RETURN ct;
END $$;

CREATE FUNCTION lakets_internal.own_chronotable(p_table_name text, p_schema_name text)
  RETURNS lakets_internal.chronotables LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.find_chronotable(p_table_name, p_schema_name);
BEGIN
  PERFORM lakets_internal.require_owner(ct.relation);
  RETURN lakets_internal.lock_chronotable(ct.id);
END $$;

-- A name that is too long is cut, and ends in a hash of the whole.
CREATE FUNCTION lakets_internal.fitted(wanted text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  kept text := left(wanted, 54);
BEGIN
  IF octet_length(wanted) <= 63 THEN
    RETURN wanted;
  END IF;
  WHILE octet_length(kept) > 54 LOOP
    kept := left(kept, -1);
  END LOOP;
  RETURN kept || '_' || left(encode(sha256(convert_to(wanted, 'UTF8')), 'hex'), 8);
END $$;

-- A name that is taken gets a number, from `suffix` on.
CREATE FUNCTION lakets_internal.free_name(schema_name text, wanted text, suffix int = 1)
  RETURNS text
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  candidate text := lakets_internal.fitted(wanted);
BEGIN
  WHILE to_regclass(format('%I.%I', schema_name, candidate)) IS NOT NULL LOOP
    candidate := lakets_internal.fitted(wanted || '_' || suffix);
    suffix := suffix + 1;
  END LOOP;
  RETURN candidate;
END $$;

CREATE FUNCTION lakets_internal.grantee_sql(role oid) RETURNS text LANGUAGE sql STABLE
  RETURN CASE role WHEN 0 THEN 'PUBLIC' ELSE role::regrole::text END;

-- Of a new table or view.
CREATE FUNCTION lakets_internal.hand_over(relation regclass, owner oid) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  PERFORM metastore.revoke_default_grants(relation);
  EXECUTE format('ALTER TABLE %s OWNER TO %s', relation, owner::regrole);
END $$;

-- The owner may lack CREATE on the schema. Making an empty table runs none of a user's code.
CREATE FUNCTION lakets_internal.create_table(
  schema_name text, table_name text, owner oid, definition text)
  RETURNS regclass LANGUAGE plpgsql AS $$
DECLARE
  qualified text := format('%I.%I', schema_name, table_name);
BEGIN
  EXECUTE format('CREATE TABLE %s %s', qualified, definition);
  PERFORM lakets_internal.hand_over(qualified::regclass, owner);
  RETURN qualified::regclass;
END $$;

CREATE FUNCTION lakets_internal.columns_of(relation regclass)
  RETURNS TABLE (number smallint, name text, type_sql text, is_generated boolean)
  LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT attnum, attname::text,
           concat(format_type(atttypid, atttypmod),
                  ' COLLATE ' || nullif(attcollation, 0)::regcollation::text),
           attgenerated <> ''
    FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped ORDER BY attnum;
  END;

-- Each name through `pattern`, in which it is %1$I.
CREATE FUNCTION lakets_internal.list_sql(names text[], pattern text = '%I', separator text = ', ')
  RETURNS text LANGUAGE sql STABLE
  RETURN (SELECT string_agg(format(pattern, name), separator ORDER BY n)
          FROM unnest(names) WITH ORDINALITY u (name, n));

CREATE FUNCTION lakets_internal.insertable_sql(relation regclass) RETURNS text LANGUAGE sql STABLE
  RETURN lakets_internal.list_sql(ARRAY(SELECT name FROM lakets_internal.columns_of(relation)
                                        WHERE NOT is_generated));

-- A condition that prunes partitions and files. Untyped literals in UTC suit each type of time.
CREATE FUNCTION lakets_internal.within_sql(column_name text, ranges tstzmultirange) RETURNS text
  LANGUAGE sql STABLE RETURN (
    SELECT '(' || coalesce(string_agg(
             format('%1$I %2$s %3$L AND %1$I %4$s %5$L', column_name,
                    CASE WHEN lower_inc(r) THEN '>=' ELSE '>' END, lower(r),
                    CASE WHEN upper_inc(r) THEN '<=' ELSE '<' END, upper(r)), ' OR '),
                    'false') || ')'
    FROM unnest(ranges) r);

-- The same ranges, or fewer and wider ones where they are too many to plan for.
CREATE FUNCTION lakets_internal.coarsened(ranges tstzmultirange) RETURNS tstzmultirange
  LANGUAGE sql IMMUTABLE RETURN (
    SELECT coalesce(range_agg(span), '{}') FROM (
      SELECT range_merge(range_agg(r)) AS span
      FROM (SELECT r, ntile(64) OVER (ORDER BY r) AS part FROM unnest(ranges) r) parts
      GROUP BY part) spans);

-- Of an index or a statistics object. To parse a constant of a user's type can be to run a domain's
-- check, which a superuser must not.
CREATE FUNCTION lakets_internal.names_user_types(catalog regclass, object oid) RETURNS boolean
  LANGUAGE sql STABLE RETURN EXISTS (
    SELECT FROM pg_depend
    WHERE classid = catalog AND objid = object AND refclassid = 'pg_type'::regclass);

-- The tables that hold its rows: itself, or its partitions.
CREATE FUNCTION lakets_internal.leaves_of(relation regclass) RETURNS oid[] LANGUAGE sql STABLE
  RETURN ARRAY(
    WITH RECURSIVE tree (member) AS (
      SELECT relation::oid UNION ALL SELECT inhrelid
      FROM pg_inherits JOIN tree ON inhparent = member)
    SELECT member FROM tree JOIN pg_class ON oid = member WHERE relkind <> 'p' ORDER BY member);

-- All of it, with itself first.
CREATE FUNCTION lakets_internal.members_of(relation regclass)
  RETURNS SETOF regclass LANGUAGE sql STABLE
  BEGIN ATOMIC
    SELECT relation UNION ALL SELECT relid FROM pg_partition_tree(relation) WHERE relid <> relation;
  END;

CREATE FUNCTION lakets_internal.is_gone(relation regclass) RETURNS boolean LANGUAGE sql STABLE
  RETURN (pg_identify_object('pg_class'::regclass, relation, 0)).identity IS NULL;

