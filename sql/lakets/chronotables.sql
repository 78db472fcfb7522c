-- Turning a table into a chronotable. PostgreSQL cannot partition a table in place, so a new one
-- takes its name, its rows and then everything else that it had.

CREATE FUNCTION lakets_internal.check_chunk_interval(width interval, time_type regtype) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lakets_internal.require(width IS NOT NULL, 'the chunk interval must not be NULL');
  -- time_bucket refuses the widths that will not do.
  IF time_type = 'date'::regtype THEN
    PERFORM lakets.time_bucket(width, current_date);
  END IF;
  PERFORM lakets.time_bucket(width, now());
END $$;

CREATE FUNCTION lakets_internal.check_convertible(original regclass, key_columns text[]) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  names text;
BEGIN
  IF EXISTS (SELECT FROM pg_class WHERE oid = original AND (relkind <> 'r' OR relpersistence = 't'))
     OR EXISTS (SELECT FROM pg_inherits WHERE original IN (inhrelid, inhparent)) THEN
    RAISE feature_not_supported USING MESSAGE = format('%s cannot become a chronotable', original),
      DETAIL = 'That takes a plain table: not temporary, not partitioned, and with no parent or child.';
  END IF;
  SELECT string_agg(indexrelid::regclass::text, ', ') INTO names FROM pg_index
  WHERE indrelid = original AND indisunique AND NOT key_columns <@ ARRAY(
    SELECT name FROM lakets_internal.columns_of(original) WHERE number = ANY (indkey[0:indnkeyatts - 1]));
  IF names IS NOT NULL THEN
    RAISE feature_not_supported USING
      MESSAGE = format('every unique key of a chronotable must include %s', lakets_internal.list_sql(key_columns)),
      DETAIL = format('These do not: %s.', names);
  END IF;
  SELECT string_agg(DISTINCT name, ', ') INTO names FROM (
    SELECT r.ev_class::regclass::text FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid
    WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_class'::regclass AND d.refobjid = original
      AND r.ev_class <> original
    UNION ALL
    SELECT format('%I on %s', conname, conrelid::regclass) FROM pg_constraint WHERE confrelid = original
    UNION ALL
    SELECT format('publication %I', pubname) FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
    WHERE prrelid = original
    UNION ALL
    SELECT format('rollup %I', name) FROM lakets_internal.rollups WHERE stored = original) dependants (name);
  IF names IS NOT NULL THEN
    RAISE dependent_objects_still_exist USING
      MESSAGE = format('%s cannot become a chronotable while these depend on it: %s', original, names),
      HINT = 'Drop them, and make them again afterwards.';
  END IF;
END $$;

CREATE FUNCTION lakets_internal.policy_sql(p pg_policy) RETURNS text LANGUAGE sql STABLE AS $$
  SELECT format(
    'CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s', p.polname, p.polrelid::regclass,
    CASE WHEN p.polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
    CASE p.polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
                  WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
    (SELECT string_agg(lakets_internal.grantee_sql(role), ', ') FROM unnest(p.polroles) role),
    ' USING (' || pg_get_expr(p.polqual, p.polrelid) || ')',
    ' WITH CHECK (' || pg_get_expr(p.polwithcheck, p.polrelid) || ')') $$;

-- The statements that give a table of the same name and columns all else that this one has. Those
-- that can run a user's code, as they are parsed or as they validate rows, are the owner's.
CREATE FUNCTION lakets_internal.belongings_of(original regclass)
  RETURNS TABLE (statement text, is_owners boolean) LANGUAGE sql STABLE AS $$
  SELECT statement, is_owners FROM (
    -- A foreign key takes two steps, since the owner may lack REFERENCES.
    SELECT CASE contype WHEN 'c' THEN 3 ELSE 1 END,
           contype = 'c' OR lakets_internal.names_user_types('pg_class', conindid),
           format('ALTER TABLE %s ADD CONSTRAINT %I %s%s', original, conname,
                  pg_get_constraintdef(oid),
                  CASE WHEN contype = 'f' AND convalidated THEN ' NOT VALID' END)
    FROM pg_constraint WHERE conrelid = original AND contype IN ('p', 'u', 'x', 'c', 'f')
    UNION ALL
    SELECT 3, true, format('ALTER TABLE %s VALIDATE CONSTRAINT %I', original, conname)
    FROM pg_constraint WHERE conrelid = original AND contype = 'f' AND convalidated
    UNION ALL
    SELECT 2, lakets_internal.names_user_types('pg_class', indexrelid),
           pg_get_indexdef(indexrelid)
    FROM pg_index
    WHERE indrelid = original AND indisvalid AND NOT EXISTS (
      SELECT FROM pg_constraint
      WHERE conindid = indexrelid AND conrelid = original AND contype <> 'f')
    UNION ALL
    SELECT 4, tgqual IS NOT NULL, pg_get_triggerdef(oid)
    FROM pg_trigger WHERE tgrelid = original AND NOT tgisinternal
    UNION ALL
    SELECT 5, false, format('ALTER TABLE %s %s TRIGGER %I', original, command, tgname)
    FROM pg_trigger
    JOIN (VALUES ('D', 'DISABLE'), ('R', 'ENABLE REPLICA'), ('A', 'ENABLE ALWAYS'))
      modes (mode, command) ON mode = tgenabled::text
    WHERE tgrelid = original AND NOT tgisinternal
    UNION ALL
    SELECT 4, true, pg_get_ruledef(oid) FROM pg_rewrite WHERE ev_class = original
    UNION ALL
    SELECT 4, lakets_internal.names_user_types('pg_statistic_ext', oid),
           pg_get_statisticsobjdef(oid)
    FROM pg_statistic_ext WHERE stxrelid = original
    UNION ALL
    SELECT 5, false, format('ALTER STATISTICS %s.%I OWNER TO %s',
                            stxnamespace::regnamespace, stxname, stxowner::regrole)
    FROM pg_statistic_ext WHERE stxrelid = original
    UNION ALL
    SELECT 4, true, lakets_internal.policy_sql(p) FROM pg_policy p WHERE polrelid = original
    UNION ALL
    SELECT 5, false, format('ALTER TABLE %s %s', original, command)
    FROM pg_class, LATERAL (VALUES
      (relrowsecurity, 'ENABLE ROW LEVEL SECURITY'),
      (relforcerowsecurity, 'FORCE ROW LEVEL SECURITY'),
      (relreplident = 'f', 'REPLICA IDENTITY FULL')) settings (is_set, command)
    WHERE oid = original AND is_set
    UNION ALL
    SELECT 5, false, format('ALTER TABLE %s ALTER %I %s', original, attname, command)
    FROM pg_attribute, LATERAL (VALUES
      ('SET STATISTICS ' || attstattarget),
      ('SET (' || array_to_string(attoptions, ', ') || ')')) settings (command)
    WHERE attrelid = original AND NOT attisdropped AND command IS NOT NULL
    UNION ALL
    -- The owner may have given up some of its own privileges.
    SELECT 5, false, format('REVOKE ALL ON %s FROM %s', original, relowner::regrole)
    FROM pg_class WHERE oid = original AND relacl IS NOT NULL
    UNION ALL
    SELECT 6, false, concat(metastore.ownership_sql(original))
    UNION ALL
    SELECT 7, false, format('COMMENT ON %s %s IS %L',
                            replace(o.type, 'table constraint', 'constraint'), o.identity,
                            description)
    FROM pg_description, pg_identify_object(classoid, objoid, 0) o
    WHERE o.type IN ('index', 'table constraint', 'trigger', 'policy', 'rule')
      AND (classoid, objoid) IN (
        SELECT classid, objid FROM pg_depend
        WHERE refclassid = 'pg_class'::regclass AND refobjid = original AND deptype = 'a'
        UNION ALL
        SELECT 'pg_class'::regclass, indexrelid FROM pg_index
        WHERE indrelid = original AND indisvalid)
  ) steps (step, is_owners, statement) ORDER BY step $$;

-- A serial column keeps its sequence. An identity has a new one, which takes the place and, by the
-- statements that are returned, the name of the old.
CREATE FUNCTION lakets_internal.hand_over_sequences(original regclass, successor regclass) RETURNS text[]
  LANGUAGE plpgsql AS $$
DECLARE
  owned record;
  copy regclass;
  renames text[] := '{}';
BEGIN
  FOR owned IN
    SELECT s.oid::regclass AS sequence, s.relname, s.relacl, a.attname, d.deptype
    FROM pg_depend d JOIN pg_class s ON s.oid = d.objid AND s.relkind = 'S'
    JOIN pg_attribute a ON a.attrelid = original AND a.attnum = d.refobjsubid
    WHERE d.classid = 'pg_class'::regclass AND d.refclassid = 'pg_class'::regclass AND d.refobjid = original
  LOOP
    IF owned.deptype = 'a' THEN
      EXECUTE format('ALTER SEQUENCE %s OWNED BY %s.%I', owned.sequence, successor, owned.attname);
    ELSE
      copy := pg_get_serial_sequence(successor::text, owned.attname);
      -- LIKE makes every one a bigint.
      EXECUTE (SELECT format('ALTER SEQUENCE %s AS %s', copy, seqtypid::regtype) FROM pg_sequence WHERE seqrelid = owned.sequence);
      EXECUTE format('SELECT setval(%s::regclass, last_value, is_called) FROM %s', copy::oid, owned.sequence);
      PERFORM lakets_internal.run(format(
        'GRANT %s ON SEQUENCE %s TO %s%s', privilege_type, copy,
        lakets_internal.grantee_sql(grantee), CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END))
      FROM aclexplode(owned.relacl);
      renames := renames || format('ALTER SEQUENCE %s RENAME TO %I', copy, owned.relname);
    END IF;
  END LOOP;
  RETURN renames;
END $$;

CREATE FUNCTION lakets_internal.partition_in_place_of(original regclass, p_id int) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  entry lakets._chronotable_registry := (SELECT r FROM lakets._chronotable_registry r WHERE id = p_id);
  owner oid := lakets_internal.owner_of(original);
  ct lakets_internal.chronotables;
  successor regclass;
  statements text[];
  are_owners boolean[];
  span tstzrange;
BEGIN
  SELECT array_agg(statement), array_agg(is_owners) INTO statements, are_owners
  FROM lakets_internal.belongings_of(original);
  EXECUTE format('ALTER TABLE %s DISABLE ROW LEVEL SECURITY', original);
  EXECUTE format('ALTER TABLE %s RENAME TO %I', original, lakets_internal.free_name(entry.schema_name, 'lakets_original'));
  successor := lakets_internal.create_table(entry.schema_name, entry.table_name, owner, format(
    '(LIKE %s INCLUDING ALL EXCLUDING INDEXES EXCLUDING CONSTRAINTS EXCLUDING STATISTICS) PARTITION BY RANGE (%I)',
    original, entry.time_column));
  EXECUTE format('ALTER TABLE %s ALTER %I SET NOT NULL', successor, entry.time_column);
  INSERT INTO lakets_internal.chronotable (id, relation, restore_mark)
  VALUES (p_id, successor, lakets_internal.make_restore_mark(p_id));
  SELECT * INTO STRICT ct FROM lakets_internal.chronotables WHERE id = p_id;

  FOREACH span IN ARRAY lakets_internal.missing_ranges(ct, lakets_internal.starts_of_rows(ct, original) || lakets_internal.starts_ahead(ct)) LOOP
    PERFORM lakets_internal.attach_chunk(ct, lakets_internal.build_chunk(ct, span), span);
  END LOOP;
  UPDATE lakets_internal.chronotable
  SET waiting = lakets_internal.create_table(
    ct.schema_name, lakets_internal.free_name(ct.schema_name, ct.table_name || '_default'), owner,
    format('PARTITION OF %s DEFAULT USING heap', successor))
  WHERE id = p_id;
  PERFORM lakets_internal.run_as(owner, format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %s',
                                               successor, lakets_internal.insertable_sql(original), original), sees_latest => true);
  PERFORM lakets_internal.note_filled(successor);

  statements := statements || lakets_internal.hand_over_sequences(original, successor);
  EXECUTE format('DROP TABLE %s', original);
  FOR i IN 1 .. cardinality(statements) LOOP
    IF are_owners[i] THEN
      PERFORM lakets_internal.run_as(owner, statements[i]);
    ELSE
      EXECUTE statements[i];
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION lakets_internal.add_time_index(ct lakets_internal.chronotables) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (
    SELECT FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am m ON m.oid = c.relam
    JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[0]
    WHERE i.indrelid = ct.relation AND m.amname = 'btree' AND i.indpred IS NULL AND a.attname = ct.time_column)
  THEN
    EXECUTE format('CREATE INDEX %I ON %s (%I DESC)',
                   lakets_internal.free_name(ct.schema_name, format('idx_%s_%s', ct.table_name, ct.time_column)),
                   ct.relation, ct.time_column);
  END IF;
END $$;

CREATE FUNCTION lakets_internal.type_of_column(relation regclass, column_name text) RETURNS regtype
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  type regtype := (SELECT atttypid FROM pg_catalog.pg_attribute
                   WHERE attrelid = relation AND attname::text = column_name AND attnum > 0 AND NOT attisdropped);
BEGIN
  IF type IS NULL THEN
    RAISE undefined_column USING MESSAGE = pg_catalog.format('column "%s" of %s does not exist', column_name, relation);
  END IF;
  RETURN type;
END $$;

CREATE FUNCTION lakets_internal.create_chronotable(
  p_table_name text, p_time_column text, p_chunk_interval interval = '7 days', p_schema_name text = 'public',
  p_if_not_exists boolean = false, p_space_column text = NULL, p_space_partitions int = 1)
  RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  original regclass := lakets_internal.find_relation(p_schema_name, p_table_name);
  time_type regtype;
  new_id int;
BEGIN
  PERFORM lakets_internal.require(num_nulls(p_table_name, p_time_column, p_schema_name) = 0, 'names must not be NULL');
  IF original IS NULL THEN
    RAISE undefined_table USING MESSAGE = format('table "%s.%s" does not exist', p_schema_name, p_table_name);
  END IF;
  PERFORM lakets_internal.require_owner(original);
  EXECUTE format('LOCK TABLE ONLY %s IN %s MODE', original,
                 CASE WHEN pg_partition_root(original) IS NULL THEN 'ACCESS EXCLUSIVE' ELSE 'ACCESS SHARE' END);
  original := format('%I.%I', p_schema_name, p_table_name);  -- another call may have replaced it meanwhile
  new_id := (SELECT id FROM lakets_internal.chronotable WHERE relation = original);
  IF new_id IS NOT NULL AND p_if_not_exists THEN
    RETURN new_id;
  ELSIF new_id IS NOT NULL THEN
    RAISE duplicate_object USING MESSAGE = format('%s is a chronotable already', original);
  END IF;
  time_type := lakets_internal.type_of_column(original, p_time_column);
  PERFORM lakets_internal.require(time_type = ANY ('{timestamptz, timestamp, date}'::regtype[]),
                                  'the time column must be a timestamptz, a timestamp or a date');
  PERFORM lakets_internal.check_chunk_interval(p_chunk_interval, time_type);
  PERFORM lakets_internal.type_of_column(original, p_space_column) WHERE p_space_column IS NOT NULL;
  PERFORM lakets_internal.require(p_space_partitions BETWEEN 1 AND CASE WHEN p_space_column IS NULL THEN 1 ELSE 1024 END,
                                  'space partitions need a space column, and number from 1 to 1024');
  PERFORM lakets_internal.check_convertible(original, array_remove(ARRAY[p_time_column, p_space_column], NULL));

  INSERT INTO lakets._chronotable_registry (schema_name, table_name, time_column, chunk_interval, space_column, space_partitions)
  VALUES (p_schema_name, p_table_name, p_time_column, p_chunk_interval, p_space_column, p_space_partitions)
  RETURNING id INTO new_id;
  PERFORM lakets_internal.partition_in_place_of(original, new_id);
  PERFORM lakets_internal.add_time_index(ct), lakets_internal.add_statement_triggers(ct.relation)
  FROM lakets_internal.find_chronotable(p_table_name, p_schema_name) ct;
  PERFORM lakets_internal.measure_chunk(id, true) FROM lakets_internal.chunks WHERE chronotable_id = new_id;
  RETURN new_id;
END $$;

CREATE FUNCTION lakets_internal.check_new_interval() RETURNS trigger
  LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM lakets_internal.check_chunk_interval(NEW.chunk_interval, time_type)
  FROM lakets_internal.chronotables WHERE id = NEW.id;
  RETURN NEW;
END $$;
CREATE TRIGGER check_new_interval BEFORE UPDATE OF chunk_interval ON lakets._chronotable_registry
  FOR EACH ROW EXECUTE FUNCTION lakets_internal.check_new_interval();

CREATE FUNCTION lakets_internal.set_chunk_interval(
  p_table_name text, p_chunk_interval interval, p_schema_name text = 'public') RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.own_chronotable(p_table_name, p_schema_name);
BEGIN
  UPDATE lakets._chronotable_registry SET chunk_interval = p_chunk_interval WHERE id = ct.id;
END $$;

CREATE FUNCTION lakets_internal.drop_chronotable(p_table_name text, p_schema_name text = 'public')
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.own_chronotable(p_table_name, p_schema_name);
BEGIN
  PERFORM lakets_internal.remove_rollup(id) FROM lakets_internal.rollups_over(ct.relation) id
  JOIN lakets_internal.rollup_order() USING (id) ORDER BY place DESC;
  EXECUTE format('DROP TABLE %s', ct.relation);
  PERFORM lakets_internal.forget_dropped();
END $$;

CREATE FUNCTION lakets.create_metric_table(
  p_table_name text, p_tag_columns text[], p_field_columns text[], p_chunk_interval interval = '1 day',
  p_schema_name text = 'public') RETURNS int LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  qualified text;
BEGIN
  PERFORM lakets_internal.require(
    num_nulls(p_table_name, p_schema_name, p_tag_columns, p_field_columns) = 0
      AND NOT EXISTS (SELECT FROM unnest(p_tag_columns || p_field_columns || p_table_name) name
                      WHERE (octet_length(name) BETWEEN 1 AND 63) IS NOT TRUE),
    'a name must have 1 to 63 bytes');
  qualified := format('%I.%I', p_schema_name, p_table_name);
  IF to_regclass(qualified) IS NOT NULL THEN
    RAISE duplicate_object USING MESSAGE = format('%s already exists', qualified);
  END IF;
  EXECUTE format('CREATE TABLE %s (%s) USING heap', qualified, concat_ws(', ', 'time timestamptz NOT NULL',
    lakets_internal.list_sql(p_tag_columns, '%I text NOT NULL'), lakets_internal.list_sql(p_field_columns, '%I float8')));
  EXECUTE format('CREATE INDEX %I ON %s (%s)', lakets_internal.free_name(p_schema_name, format('idx_%s_series', p_table_name)),
                 qualified, concat_ws(', ', lakets_internal.list_sql(p_tag_columns), 'time DESC'));
  EXECUTE format('CREATE INDEX %I ON %s USING brin (time)',
                 lakets_internal.free_name(p_schema_name, format('idx_%s_brin', p_table_name)), qualified);
  RETURN lakets.create_chronotable(p_table_name, 'time', p_chunk_interval, p_schema_name);
END $$;

