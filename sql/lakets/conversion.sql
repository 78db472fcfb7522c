-- Turning a table into a chronotable. PostgreSQL cannot partition a table in place, so a new one
-- takes its name, its rows and then everything else that it had.

CREATE FUNCTION lakets_internal.check_convertible(original regclass, key_columns text[])
  RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  names text;
BEGIN
  IF EXISTS (SELECT FROM pg_class WHERE oid = original AND (relkind <> 'r' OR relpersistence = 't'))
     OR EXISTS (SELECT FROM pg_inherits WHERE original IN (inhrelid, inhparent)) THEN
    RAISE feature_not_supported USING MESSAGE = format('%s cannot become a chronotable', original),
      DETAIL = 'That takes a plain table: not temporary, not partitioned, and with no parent or '
               'child.';
  END IF;
  SELECT string_agg(indexrelid::regclass::text, ', ') INTO names FROM pg_index
  WHERE indrelid = original AND indisunique AND NOT key_columns <@ ARRAY(
    SELECT name FROM lakets_internal.columns_of(original)
    WHERE number = ANY (indkey[0:indnkeyatts - 1]));
  IF names IS NOT NULL THEN
    RAISE feature_not_supported USING
      MESSAGE = format('every unique key of a chronotable must include %s',
                       lakets_internal.list_sql(key_columns)),
      DETAIL = format('These do not: %s.', names);
  END IF;
  SELECT string_agg(DISTINCT name, ', ') INTO names FROM (
    SELECT r.ev_class::regclass::text FROM pg_depend d JOIN pg_rewrite r ON r.oid = d.objid
    WHERE d.classid = 'pg_rewrite'::regclass AND d.refclassid = 'pg_class'::regclass
      AND d.refobjid = original
      AND r.ev_class <> original
    UNION ALL
    SELECT format('%I on %s', conname, conrelid::regclass) FROM pg_constraint
    WHERE confrelid = original
    UNION ALL
    SELECT format('publication %I', pubname)
    FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
    WHERE prrelid = original
    UNION ALL
    SELECT format('rollup %I', name) FROM lakets_internal.rollups
    WHERE stored = original) dependants (name);
  IF names IS NOT NULL THEN
    RAISE dependent_objects_still_exist USING
      MESSAGE = format('%s cannot become a chronotable while these depend on it: %s',
                       original, names),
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
CREATE FUNCTION lakets_internal.hand_over_sequences(original regclass, successor regclass)
  RETURNS text[]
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
    WHERE d.classid = 'pg_class'::regclass AND d.refclassid = 'pg_class'::regclass
      AND d.refobjid = original
  LOOP
    IF owned.deptype = 'a' THEN
      EXECUTE format('ALTER SEQUENCE %s OWNED BY %s.%I', owned.sequence, successor, owned.attname);
    ELSE
      copy := pg_get_serial_sequence(successor::text, owned.attname);
      -- LIKE makes every one a bigint.
      EXECUTE (SELECT format('ALTER SEQUENCE %s AS %s', copy, seqtypid::regtype) FROM pg_sequence
               WHERE seqrelid = owned.sequence);
      EXECUTE format('SELECT setval(%s::regclass, last_value, is_called) FROM %s', copy::oid,
                     owned.sequence);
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
  entry lakets._chronotable_registry := (SELECT r FROM lakets._chronotable_registry r
                                         WHERE id = p_id);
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
  EXECUTE format('ALTER TABLE %s RENAME TO %I', original,
                 lakets_internal.free_name(entry.schema_name, 'lakets_original'));
  successor := lakets_internal.create_table(entry.schema_name, entry.table_name, owner, format(
    '(LIKE %s INCLUDING ALL EXCLUDING INDEXES EXCLUDING CONSTRAINTS EXCLUDING STATISTICS) '
    'PARTITION BY RANGE (%I)',
    original, entry.time_column));
  EXECUTE format('ALTER TABLE %s ALTER %I SET NOT NULL', successor, entry.time_column);
  INSERT INTO lakets_internal.chronotable (id, relation, restore_mark)
  VALUES (p_id, successor, lakets_internal.make_restore_mark(p_id));
  SELECT * INTO STRICT ct FROM lakets_internal.chronotables WHERE id = p_id;

  FOREACH span IN ARRAY lakets_internal.missing_ranges(
    ct, lakets_internal.starts_of_rows(ct, original) || lakets_internal.starts_ahead(ct)) LOOP
    PERFORM lakets_internal.attach_chunk(ct, lakets_internal.build_chunk(ct, span), span);
  END LOOP;
  UPDATE lakets_internal.chronotable
  SET waiting = lakets_internal.create_table(
    ct.schema_name, lakets_internal.free_name(ct.schema_name, ct.table_name || '_default'), owner,
    format('PARTITION OF %s DEFAULT USING heap', successor))
  WHERE id = p_id;
  PERFORM lakets_internal.run_as(
    owner, format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %2$s FROM %s',
                                               successor, lakets_internal.insertable_sql(original),
                                               original), sees_latest => true);
  PERFORM lakets_internal.note_filled(successor);

  statements := statements || lakets_internal.hand_over_sequences(original, successor);
  EXECUTE format('DROP TABLE %s', original);
  FOR i IN 1 .. cardinality(statements) LOOP
    -- They name the table, and the owner's code has run since they were written.
    IF to_regclass(format('%I.%I', entry.schema_name, entry.table_name)) IS DISTINCT FROM successor
    THEN
      RAISE object_not_in_prerequisite_state
        USING MESSAGE = format('%s was renamed while it became a chronotable', successor);
    END IF;
    IF are_owners[i] THEN
      PERFORM lakets_internal.run_as(owner, statements[i]);
    ELSE
      EXECUTE statements[i];
    END IF;
  END LOOP;
END $$;

