-- Keeps the registries true to what users' own DDL does.

CREATE FUNCTION lakets_internal.drop_if_there(relation regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  kind text := (pg_identify_object('pg_class'::regclass, relation, 0)).type;
BEGIN
  IF NOT lakets_internal.is_gone(relation) THEN
    EXECUTE format('DROP %s %s', kind, relation);
  END IF;
END $$;

CREATE FUNCTION lakets_internal.forget_chunk(p_id int) RETURNS void LANGUAGE sql BEGIN ATOMIC
  DELETE FROM lakets_internal.chunk WHERE id = p_id;
  UPDATE lakets._chunk_metadata SET status = 'dropped' WHERE id = p_id;
  DELETE FROM lakets_internal.filled_chunk WHERE lakets_internal.is_gone(relation::oid);
END;

-- Rollups whose table or query is gone, and those built on them, downstream first.
CREATE FUNCTION lakets_internal.orphaned_rollups() RETURNS SETOF int LANGUAGE sql STABLE AS $$
  WITH RECURSIVE orphaned (id, stored) AS (
    SELECT id, stored FROM lakets_internal.rollup
    WHERE lakets_internal.is_gone(stored) OR lakets_internal.is_gone(query)
    UNION
    SELECT r.id, r.stored FROM orphaned o
    JOIN lakets_internal.rollup r ON o.stored IN (SELECT lakets_internal.sources_of(r.query)))
  SELECT id FROM orphaned LEFT JOIN lakets_internal.rollup_order()
    USING (id) ORDER BY place DESC $$;

CREATE FUNCTION lakets_internal.forget_dropped() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  gone int[] := ARRAY(SELECT id FROM lakets_internal.chronotable
                      WHERE lakets_internal.is_gone(relation));
BEGIN
  PERFORM lakets_internal.remove_rollup(id) FROM lakets_internal.orphaned_rollups() id;
  PERFORM lakets_internal.remove_mirror(id) FROM lakets_internal.mirror
  WHERE lakets_internal.is_gone(source) OR lakets_internal.is_gone(shadow)
    OR lakets_internal.is_gone(late_rows);
  PERFORM lakets_internal.remove_cache(id) FROM lakets_internal.cache
  WHERE lakets_internal.is_gone(source) OR lakets_internal.is_gone(relation);
  WITH ended AS (UPDATE lakets_internal.rollup SET realtime = NULL
                 WHERE realtime IS NOT NULL AND lakets_internal.is_gone(realtime) RETURNING id)
  UPDATE lakets._rollup_registry SET realtime_view = NULL WHERE id IN (TABLE ended);
  -- These only named it.
  UPDATE lakets._rollup_registry SET source_chronotable_id = NULL, source_time_column = NULL
  WHERE source_chronotable_id = ANY (gone);
  DELETE FROM lakets_internal.chunk
  WHERE id IN (SELECT id FROM lakets._chunk_metadata WHERE chronotable_id = ANY (gone));
  PERFORM lakets_internal.drop_if_there(restore_mark)
  FROM lakets_internal.chronotable WHERE id = ANY (gone);
  DELETE FROM lakets_internal.chronotable WHERE id = ANY (gone);
  DELETE FROM lakets._chronotable_registry WHERE id = ANY (gone);
  DELETE FROM lakets_internal.filled_chunk WHERE lakets_internal.is_gone(relation::oid);
END $$;

-- Partitions that were dropped, detached, attached or converted by hand.
CREATE FUNCTION lakets_internal.follow_partitions(ct lakets_internal.chronotables)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  has_changed boolean := false;
  chunk record;
BEGIN
  -- pg_restore --jobs can add a chunk's key before it has loaded both tables of chunks.
  IF (SELECT bool_and(m.status = 'dropped' OR c.id IS NOT NULL)
      FROM lakets._chunk_metadata m LEFT JOIN lakets_internal.chunk c USING (id)
      WHERE m.chronotable_id = ct.id) IS NOT TRUE THEN
    RETURN;
  END IF;
  FOR chunk IN
    SELECT id, relation FROM lakets_internal.chunks WHERE chronotable_id = ct.id
      AND NOT EXISTS (SELECT FROM pg_inherits WHERE inhparent = ct.relation AND inhrelid = relation)
  LOOP
    PERFORM lakets_internal.drop_triggers(chunk.relation, '^lakets_(truncate|cache_)'),
            lakets_internal.forget_chunk(chunk.id);
    has_changed := true;
  END LOOP;
  FOR chunk IN
    SELECT c.oid AS relation, regexp_match(pg_get_expr(c.relpartbound, c.oid),
                                           $re$FROM \('?(.*?)'?\) TO \('?(.*?)'?\)$re$) AS bounds
    FROM pg_inherits JOIN pg_class c ON c.oid = inhrelid
    WHERE inhparent = ct.relation
      AND c.oid IS DISTINCT FROM lakets_internal.default_partition(ct.relation)
      AND c.oid NOT IN (SELECT relation FROM lakets_internal.chunk)
  LOOP
    PERFORM lakets_internal.measure_chunk(
      lakets_internal.register_chunk(ct.id, chunk.relation, tstzrange(
      replace(chunk.bounds[1], 'MINVALUE', '-infinity')::timestamptz,
      replace(chunk.bounds[2], 'MAXVALUE', 'infinity')::timestamptz)), false);
    has_changed := true;
  END LOOP;
  UPDATE lakets_internal.chronotable SET waiting = lakets_internal.default_partition(relation)
  WHERE id = ct.id AND waiting IS DISTINCT FROM lakets_internal.default_partition(relation);
  has_changed := has_changed OR FOUND;
  UPDATE lakets_internal.chunk c SET leaves = lakets_internal.leaves_of(relation)
  FROM lakets._chunk_metadata m
  WHERE m.id = c.id AND m.chronotable_id = ct.id
    AND ARRAY(SELECT unnest(leaves)::oid ORDER BY 1) <> lakets_internal.leaves_of(relation);
  has_changed := has_changed OR FOUND;
  UPDATE lakets._chunk_metadata m
  SET chunk_name = now.name, status = now.status,
      tiered_at = CASE WHEN now.status = 'tiered' THEN coalesce(m.tiered_at, now()) END
  FROM lakets_internal.chunk c, LATERAL (
    SELECT c.relation::text, CASE WHEN bool_and(a.amname = 'lake') THEN 'tiered' ELSE 'active' END
    FROM pg_class l JOIN pg_am a ON a.oid = l.relam
    WHERE l.oid = ANY (lakets_internal.leaves_of(c.relation))) now (name, status)
  WHERE c.id = m.id AND m.chronotable_id = ct.id
    AND (m.chunk_name, m.status) <> (now.name, now.status);
  PERFORM lakets_internal.note_any_change(ct.relation) WHERE has_changed;
END $$;

-- ALTER TABLE ... OWNER does not reach partitions, and the table's owner maintains all of these.
CREATE FUNCTION lakets_internal.follow_owner(ct lakets_internal.chronotables)
  RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lakets_internal.run(format('ALTER TABLE %s OWNER TO %s', part, ct.owner::regrole)) FROM (
    SELECT unnest(lakets_internal.leaves_of(ct.relation))::regclass
    UNION ALL SELECT relation FROM lakets_internal.chunks WHERE chronotable_id = ct.id
    UNION ALL SELECT relation FROM lakets_internal.cache WHERE source = ct.relation
    UNION ALL SELECT unnest(ARRAY[shadow, late_rows]) FROM lakets_internal.mirror
      WHERE source = ct.relation) parts (part)
  WHERE lakets_internal.owner_of(part) <> ct.owner;
END $$;

-- The owner of a rollup's table runs its query.
CREATE FUNCTION lakets_internal.follow_rollup_owner(r lakets_internal.rollups) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lakets_internal.run(format('ALTER TABLE %s OWNER TO %s', part, r.owner::regrole))
  FROM (
    SELECT unnest(ARRAY[r.query, r.realtime])
    UNION ALL
    SELECT unnest(ARRAY[shadow, late_rows]) FROM lakets_internal.mirror WHERE source = r.stored
  ) parts (part)
  WHERE lakets_internal.owner_of(part) <> r.owner;
END $$;

CREATE FUNCTION lakets_internal.name_of(relation regclass) RETURNS text LANGUAGE sql STABLE
  RETURN (SELECT relname::text FROM pg_class WHERE oid = relation);

CREATE FUNCTION lakets_internal.partition_column(relation regclass)
  RETURNS text LANGUAGE sql STABLE RETURN (
  SELECT attname::text
  FROM pg_partitioned_table JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
  WHERE partrelid = relation);

CREATE FUNCTION lakets_internal.follow_cache_columns(c lakets_internal.caches)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  former text[] := c.key_columns || c.value_columns;
  names text[] := ARRAY(
    SELECT name FROM pg_trigger, unnest(tgattr::smallint[]) WITH ORDINALITY k (number, place)
    JOIN lakets_internal.columns_of(c.source) USING (number)
    WHERE tgrelid = c.source AND tgname = 'lakets_cache_columns' ORDER BY place);
BEGIN
  IF names = '{}' OR names = former THEN  -- a restore has not got to the trigger
    RETURN;
  END IF;
  PERFORM lakets_internal.run(format('ALTER TABLE %s RENAME %I TO %I', c.relation, before, after))
  FROM unnest(former, names) pairs (before, after) WHERE before <> after;
  UPDATE lakets._lvc_registry
  SET key_columns = names[:cardinality(key_columns)],
      value_columns = names[cardinality(key_columns) + 1:] WHERE id = c.id;
END $$;

CREATE FUNCTION lakets_internal.follow_names() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  UPDATE lakets._chronotable_registry r
    SET (schema_name, table_name, time_column, space_column) = ROW(now.*)
  FROM lakets_internal.chronotable t JOIN pg_class c ON c.oid = t.relation
  JOIN pg_namespace n ON n.oid = c.relnamespace, LATERAL (
    SELECT n.nspname::text, c.relname::text, lakets_internal.partition_column(t.relation),
           (SELECT lakets_internal.partition_column(k.relation) FROM lakets_internal.chunks k
            WHERE k.chronotable_id = t.id LIMIT 1)) seen (s, t, c, p),
    LATERAL (SELECT seen.s, seen.t, seen.c, coalesce(
      seen.p, (SELECT space_column FROM lakets._chronotable_registry WHERE id = t.id))) now
  WHERE t.id = r.id
    AND (r.schema_name, r.table_name, r.time_column, r.space_column) IS DISTINCT FROM ROW(now.*);
  UPDATE lakets._rollup_registry r SET (rollup_table, realtime_view,
                                        source_time_column) = ROW(now.*)
  FROM lakets_internal.rollups s
  LEFT JOIN lakets._chronotable_registry t ON t.id = s.source_chronotable_id, LATERAL (
    SELECT lakets_internal.name_of(s.stored), lakets_internal.name_of(s.realtime),
           t.time_column) now (a, b, c)
  WHERE s.id = r.id
    AND (r.rollup_table, r.realtime_view, r.source_time_column) IS DISTINCT FROM ROW(now.*);
  UPDATE lakets._lvc_registry r SET cache_table_name = lakets_internal.name_of(c.relation)
  FROM lakets_internal.cache c
  WHERE c.id = r.id AND r.cache_table_name <> lakets_internal.name_of(c.relation);
  PERFORM lakets_internal.follow_cache_columns(c) FROM lakets_internal.caches c;
  PERFORM lakets_internal.show_mirror(source, lakets_internal.name_of(shadow))
  FROM lakets_internal.mirror;
END $$;

CREATE VIEW lakets_internal.parts (chronotable_id, relation) AS
  SELECT id, unnest(ARRAY[relation, waiting]) FROM lakets_internal.chronotable
  UNION ALL
  SELECT chronotable_id, unnest(relation || leaves)
  FROM lakets_internal.chunk JOIN lakets._chunk_metadata USING (id);

CREATE VIEW lakets_internal.watched (relation) AS
  SELECT relation FROM lakets_internal.parts
  UNION ALL SELECT unnest(ARRAY[stored, query, realtime]) FROM lakets_internal.rollup
  UNION ALL SELECT unnest(ARRAY[shadow, late_rows]) FROM lakets_internal.mirror
  UNION ALL SELECT relation FROM lakets_internal.cache;

-- The server computes the constants of a partition key as whoever first needs it, and for a chunk
-- that can be a superuser. Checked after DDL, and before work on chunks, which the owner's code can
-- ask for in the middle of that DDL.
CREATE FUNCTION lakets_internal.check_partition_keys() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  chunk regclass := (
    SELECT partrelid FROM pg_partitioned_table
    WHERE partexprs IS NOT NULL
      AND pg_partition_root(partrelid) IN (SELECT relation FROM lakets_internal.chronotable)
      AND EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = partrelid
                  AND refclassid IN ('pg_proc'::regclass, 'pg_operator'::regclass))
    LIMIT 1);
BEGIN
  IF chunk IS NOT NULL THEN
    RAISE feature_not_supported USING
      MESSAGE = format('the partition key of chunk %s may use only built-in functions', chunk),
      HINT = 'Partition it by a column.';
  END IF;
END $$;

CREATE FUNCTION lakets_internal._after_ddl() RETURNS event_trigger LANGUAGE plpgsql AS $$
DECLARE
  touched oid[];
BEGIN
  IF TG_EVENT = 'ddl_command_end' THEN
    PERFORM lakets_internal.run('SELECT lakets_internal.check_partition_keys()', sees_latest => true)
    WHERE EXISTS (SELECT FROM pg_event_trigger_ddl_commands() JOIN pg_class ON oid = objid
                  WHERE classid = 'pg_class'::regclass AND relkind = 'p')
       OR current_setting('transaction_isolation') <> 'read committed';
  END IF;
  -- The functions of lakets keep the registries themselves.
  IF lakets_internal.is_nested_call() OR NOT EXISTS (TABLE lakets_internal.watched) THEN
    RETURN;
  ELSIF TG_EVENT = 'table_rewrite' THEN  -- USING can change every value
    PERFORM lakets_internal.mark_mirror(id, NULL) FROM lakets_internal.mirror
    WHERE source IN (pg_event_trigger_table_rewrite_oid(),
                     pg_partition_root(pg_event_trigger_table_rewrite_oid()));
    RETURN;
  ELSIF TG_EVENT = 'sql_drop' THEN
    touched := ARRAY(SELECT objid FROM pg_event_trigger_dropped_objects()
                     WHERE classid = 'pg_class'::regclass);
  ELSE
    touched := ARRAY(SELECT coalesce(pg_partition_root(objid), objid)
                     FROM pg_event_trigger_ddl_commands() WHERE classid = 'pg_class'::regclass);
  END IF;
  IF TG_TAG = 'ALTER SCHEMA' OR EXISTS (SELECT FROM lakets_internal.watched
                                        WHERE relation = ANY (touched)) THEN
    PERFORM lakets_internal.forget_dropped();
    PERFORM lakets_internal.follow_names();
    PERFORM lakets_internal.follow_rollup_owner(r) FROM lakets_internal.rollups r
    WHERE stored = ANY (touched);
    PERFORM lakets_internal.follow_owner(ct), lakets_internal.follow_partitions(ct)
    FROM lakets_internal.chronotables ct
    WHERE TG_TAG = 'ALTER SCHEMA'
       OR id IN (SELECT chronotable_id FROM lakets_internal.parts WHERE relation = ANY (touched));
  END IF;
END $$;

