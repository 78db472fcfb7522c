-- Mirrors: lake tables that follow a chronotable or rollup, and keep what retention drops.
--
-- A sync compares the hours that were written, row by row as text, and changes only what differs.
-- In ranges that have been archived it must leave the archive's rows alone, so a side table lists
-- the rows there that came late and are still the source's.

CREATE FUNCTION lakets_internal.column_names(relation regclass)
  RETURNS text[] LANGUAGE sql STABLE RETURN ARRAY(
  SELECT CASE WHEN NOT attisdropped THEN attname::text END FROM pg_attribute
  WHERE attrelid = relation AND attnum > 0 ORDER BY attnum);

-- Each row with its text, and its number among those that have the same.
CREATE FUNCTION lakets_internal.numbered_sql(
  relation regclass, columns text[], kept text, time_column text, condition text)
  RETURNS text LANGUAGE sql STABLE RETURN format(
    'SELECT *, row_number() OVER (PARTITION BY content) AS copy FROM ('
    'SELECT %s AS kept, lakets_internal.utc(%I) AS moment, ROW(%s)::text COLLATE "C" AS content '
    'FROM %s r WHERE %s) texts',
    kept, time_column, lakets_internal.list_sql(columns), relation, condition);

-- The mirror's rows that stand for the source's.
CREATE FUNCTION lakets_internal.mirrored_sql(
  m lakets_internal.mirror, columns text[], time_column text, condition text)
  RETURNS text LANGUAGE sql STABLE RETURN format(
    'SELECT * FROM (%s) mirrored WHERE (moment <@ %L::tstzmultirange) IS NOT TRUE OR (content, '
    'copy) IN (SELECT content, copy FROM %s)',
    lakets_internal.numbered_sql(m.shadow, columns, 'ctid', time_column, condition),
    m.archived, m.late_rows);

CREATE FUNCTION lakets_internal.follow_columns(m lakets_internal.mirror)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  owner oid := lakets_internal.owner_of(m.shadow);
  names text[] := lakets_internal.column_names(m.source);
  former text[] := CASE WHEN m.source_oid = m.source THEN m.column_names ELSE names END;
  change text;
  changes text;
BEGIN
  -- Dropped ones first, and renamed ones in two steps, since names can be taken again or swapped.
  FOR change IN
    SELECT command
    FROM unnest(former, names) WITH ORDINALITY pairs (before, after, n), LATERAL (VALUES
      (1, after IS NULL, format('DROP %s', quote_ident(before))),
      (2, after <> before, format('RENAME %s TO "lakets %s"', quote_ident(before), n)),
      (3, after <> before, format('RENAME "lakets %s" TO %s', n, quote_ident(after)))) steps (
        step, applies, command)
    WHERE before IS NOT NULL AND applies ORDER BY step
  LOOP
    PERFORM lakets_internal.run_as(owner, format('ALTER TABLE %s %s', m.shadow, change));
  END LOOP;
  SELECT string_agg(CASE WHEN have.name IS NULL THEN format('ADD %I %s', name, want.type_sql)
                         WHEN want.name IS NULL THEN format('DROP %I', name)
                         ELSE format('ALTER %I TYPE %s USING %1$I::%2$s', name, want.type_sql) END,
                         ', ' ORDER BY want.number)
  INTO changes
  FROM lakets_internal.columns_of(m.source) want
  FULL JOIN lakets_internal.columns_of(m.shadow) have USING (name)
  WHERE want.type_sql IS DISTINCT FROM have.type_sql;
  IF changes IS NOT NULL THEN
    PERFORM lakets_internal.run_as(owner, format('ALTER TABLE %s %s', m.shadow, changes));
  END IF;
  UPDATE lakets_internal.mirror SET source_oid = source, column_names = names WHERE id = m.id;
END $$;

-- The texts of late rows hold for the old columns, so those rows go first, and come back by the
-- sync.
CREATE FUNCTION lakets_internal.follow_definition(m lakets_internal.mirror)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  owner oid := lakets_internal.owner_of(m.shadow);
  old_columns text[] := ARRAY(SELECT name FROM lakets_internal.columns_of(m.shadow));
BEGIN
  IF m.source_oid = m.source AND m.column_names = lakets_internal.column_names(m.source)
     AND ARRAY(SELECT type_sql FROM lakets_internal.columns_of(m.source))
       = ARRAY(SELECT type_sql FROM lakets_internal.columns_of(m.shadow)) THEN
    RETURN;
  END IF;
  IF lakets_internal.run_as(owner, format('SELECT 1 FROM %s LIMIT 1', m.late_rows)) IS NOT NULL THEN
    PERFORM lakets_internal.run_as(owner, format($sql$
      WITH forgotten AS (DELETE FROM %1$s RETURNING content, copy)
      DELETE FROM %2$s WHERE ctid = ANY (ARRAY(
        SELECT kept FROM (
          SELECT kept, content, row_number() OVER (PARTITION BY content) AS copy
          FROM (SELECT ctid AS kept, ROW(%3$s)::text COLLATE "C" AS content
                FROM %2$s) texts) numbered
        JOIN forgotten USING (content, copy)))$sql$, m.late_rows, m.shadow,
          lakets_internal.list_sql(old_columns)));
  END IF;
  PERFORM lakets_internal.follow_columns(m);
  PERFORM lakets_internal.mark_mirror(m.id, NULL);
END $$;

-- STABLE, so that all of it is under one snapshot.
CREATE FUNCTION lakets_internal.copy_changes(p_id int) RETURNS void LANGUAGE plpgsql STABLE AS $$
DECLARE
  m lakets_internal.mirror := (SELECT t FROM lakets_internal.mirror t WHERE id = p_id);
  owner oid := lakets_internal.owner_of(m.shadow);
  time_column text := lakets_internal.time_column_of(m.source);
  columns text[] := ARRAY(SELECT name FROM lakets_internal.columns_of(m.source));
  hours timestamptz[] := ARRAY(SELECT DISTINCT bucket_start FROM lakets_internal.mirror_log
                               WHERE mirror_id = p_id);
  ranges tstzmultirange;
  condition text := 'true';
BEGIN
  IF hours = '{}' THEN
    RETURN;
  END IF;
  IF array_position(hours, NULL) IS NULL THEN
    ranges := lakets_internal.coarsened((SELECT range_agg(tstzrange(hour, hour + '1 hour', '[]'))
                                         FROM unnest(hours) hour));
    condition := lakets_internal.within_sql(time_column, ranges);
  END IF;
  PERFORM lakets_internal.run(
    format('DELETE FROM lakets_internal.mirror_log WHERE mirror_id = %s', p_id));
  PERFORM lakets_internal.forget_marks();
  PERFORM lakets_internal.run_as(owner, format($sql$
    WITH want AS MATERIALIZED (%1$s), have AS MATERIALIZED (%2$s),
    surplus AS (
      DELETE FROM %3$s WHERE ctid = ANY (ARRAY(
        SELECT kept FROM have
        WHERE NOT EXISTS (SELECT FROM want WHERE (content, copy) = (have.content, have.copy))))),
    no_longer_late AS (DELETE FROM %4$s WHERE (content, copy) IN (SELECT content, copy FROM have)),
    late AS (INSERT INTO %4$s SELECT moment, content, copy FROM want
             WHERE moment <@ %5$L::tstzmultirange)
    INSERT INTO %3$s (%6$s) SELECT (kept).* FROM want
    WHERE NOT EXISTS (SELECT FROM have WHERE (content, copy) = (want.content, want.copy))$sql$,
    lakets_internal.numbered_sql(m.source, columns, 'COALESCE(r.*)', time_column, condition),
    lakets_internal.mirrored_sql(m, columns, time_column, condition),
    m.shadow, m.late_rows, m.archived, lakets_internal.list_sql(columns)));
END $$;

CREATE FUNCTION lakets_internal.sync_mirror(p_id int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  m lakets_internal.mirror;
  lsn bigint := pg_current_wal_insert_lsn() - '0/0';
BEGIN
  SELECT * INTO STRICT m FROM lakets_internal.mirror WHERE id = p_id FOR NO KEY UPDATE;
  EXECUTE format('LOCK TABLE ONLY %s IN ACCESS SHARE MODE', m.source);
  PERFORM lakets_internal.follow_definition(m);
  PERFORM lakets_internal.run(format('SELECT lakets_internal.copy_changes(%s)', p_id), true);
  UPDATE lakets_internal.mirror SET has_failed = false WHERE id = p_id;
  UPDATE lakets._chronotable_registry SET last_synced_lsn = lsn
  WHERE id = (SELECT id FROM lakets_internal.chronotable WHERE relation = m.source);
END $$;

-- For a range that is in sync, and about to be dropped.
CREATE FUNCTION lakets_internal.archive(m lakets_internal.mirror, span tstzrange)
  RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE lakets_internal.mirror SET archived = archived + multirange(span) WHERE id = m.id;
  PERFORM lakets_internal.run_as(lakets_internal.owner_of(m.shadow), format(
    'DELETE FROM %s WHERE moment <@ %L::tstzrange', m.late_rows, span));
END $$;

-- The table behind a name that is a chronotable's or a rollup's, its registry id, and its mirror's
-- name.
CREATE FUNCTION lakets_internal.own_mirror_source(
  p_table_name text, p_schema_name text, OUT source regclass, OUT source_id int,
  OUT shadow_name text) LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups := (SELECT v FROM lakets_internal.rollups v WHERE name = p_table_name);
BEGIN
  IF r.id IS NULL THEN
    SELECT ct.relation, ct.id, '_shadow_' || p_table_name INTO source, source_id, shadow_name
    FROM lakets_internal.own_chronotable(p_table_name, p_schema_name) ct;
    RETURN;
  END IF;
  PERFORM lakets_internal.require(
    NOT EXISTS (SELECT FROM lakets._chronotable_registry
                WHERE schema_name = p_schema_name AND table_name = p_table_name),
    format('"%s" is both a chronotable and a rollup', p_table_name));
  SELECT owned.stored, owned.id, '_shadow_rollup_' || p_table_name
  INTO source, source_id, shadow_name
  FROM lakets_internal.own_rollup(p_table_name) owned;
END $$;

CREATE FUNCTION lakets_internal.show_mirror(p_source regclass, shadow_name text)
  RETURNS void LANGUAGE sql BEGIN ATOMIC
  UPDATE lakets._chronotable_registry
  SET sync_enabled = shadow_name IS NOT NULL, shadow_table_name = shadow_name,
      last_synced_lsn = CASE WHEN shadow_name IS NOT NULL
        THEN coalesce(last_synced_lsn, pg_current_wal_insert_lsn() - '0/0') END
  WHERE id = (SELECT id FROM lakets_internal.chronotable WHERE relation = p_source)
    AND shadow_table_name IS DISTINCT FROM shadow_name;
  UPDATE lakets._rollup_registry SET sync_enabled = shadow_name IS NOT NULL,
    shadow_table_name = shadow_name
  WHERE id = (SELECT id FROM lakets_internal.rollup WHERE stored = p_source)
    AND shadow_table_name IS DISTINCT FROM shadow_name;
END;

CREATE FUNCTION lakets_internal.enable_sync(p_table_name text, p_schema_name text = 'public')
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  named record := lakets_internal.own_mirror_source(p_table_name, p_schema_name);
  owner oid := lakets_internal.owner_of(named.source);
  name text := lakets_internal.free_name('lakets_cdf', named.shadow_name, named.source_id);
  new_id int;
  shadow regclass;
BEGIN
  IF EXISTS (SELECT FROM lakets_internal.mirror WHERE source = named.source) THEN
    RAISE NOTICE '"%" has a mirror already', p_table_name;
    RETURN;
  END IF;
  new_id := nextval('lakets_internal.mirror_id_seq');
  shadow := lakets_internal.create_table('lakets_cdf', name, owner, format('(%s) USING lake', (
    SELECT string_agg(format('%I %s', c.name, type_sql), ', ' ORDER BY number)
    FROM lakets_internal.columns_of(named.source) c)));
  INSERT INTO lakets_internal.mirror (id, source, shadow, late_rows, source_oid, column_names)
  VALUES (new_id, named.source, shadow,
          lakets_internal.create_table('lakets_internal', lakets_internal.free_name(
            'lakets_internal', 'late_rows_' || new_id), owner,
                                       '(moment timestamptz, content text COLLATE "C", copy '
                                       'bigint) USING heap'),
          named.source, lakets_internal.column_names(named.source));
  PERFORM lakets_internal.start_tracking(named.source, 'mirror', new_id,
                                         lakets_internal.time_column_of(named.source),
                                         $sql$lakets.time_bucket('1 hour',
                                                                 lakets_internal.utc($1))$sql$);
  PERFORM lakets_internal.run_as(owner, format('INSERT INTO %s TABLE %s', shadow, named.source),
                                 sees_latest => true);
  PERFORM lakets_internal.show_mirror(named.source, name);
END $$;

CREATE FUNCTION lakets_internal.remove_mirror(p_id int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  m lakets_internal.mirror;
BEGIN
  DELETE FROM lakets_internal.mirror WHERE id = p_id RETURNING * INTO m;
  PERFORM lakets_internal.stop_tracking(m.source, 'mirror', p_id);
  DELETE FROM lakets_internal.mirror_log WHERE mirror_id = p_id;
  PERFORM lakets_internal.drop_if_there(m.shadow), lakets_internal.drop_if_there(m.late_rows),
          lakets_internal.show_mirror(m.source, NULL);
END $$;

CREATE FUNCTION lakets_internal.disable_sync(p_table_name text, p_schema_name text = 'public')
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  named record := lakets_internal.own_mirror_source(p_table_name, p_schema_name);
BEGIN
  PERFORM lakets_internal.remove_mirror(id) FROM lakets_internal.mirror WHERE source = named.source;
  IF NOT FOUND THEN
    RAISE NOTICE '"%" has no mirror', p_table_name;
  END IF;
END $$;

