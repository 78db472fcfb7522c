-- The triggers through which rollups, mirrors and caches learn of writes.

CREATE FUNCTION lakets_internal.mark_rollup(id int, bucket timestamptz) RETURNS boolean
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_mark_rollup';
CREATE FUNCTION lakets_internal.mark_mirror(id int, bucket timestamptz) RETURNS boolean
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_mark_mirror';
CREATE FUNCTION lakets_internal.forget_marks() RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_forget_marks';

-- For triggers whose condition is all there is to them.
CREATE FUNCTION lakets_internal.never()
  RETURNS trigger
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS 'BEGIN RETURN NULL; END';

-- `kind` is rollup or mirror, and `bucket_sql` has $1 for the row's time. Row triggers reach every
-- partition by themselves, and these fire under logical replication too.
CREATE FUNCTION lakets_internal.start_tracking(
  relation regclass, kind text, id int, time_column text, bucket_sql text) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  event text;
  versions text[];
BEGIN
  PERFORM lakets_internal.check_partition_keys();
  FOR event, versions IN
    VALUES ('insert', '{new}'::text[]), ('update', '{old, new}'), ('delete', '{old}') LOOP
    EXECUTE format(
      'CREATE OR REPLACE TRIGGER lakets_%s_%s_%s AFTER %3$s ON %s FOR EACH ROW WHEN (%s) '
      'EXECUTE FUNCTION lakets_internal.never()', kind, id, event, relation,
      (SELECT string_agg(format('lakets_internal.mark_%s(%s, lakets_internal.utc(%s))', kind, id,
                                replace(bucket_sql, '$1', format('%s.%I', version, time_column))),
                                ' OR ')
       FROM unnest(versions) version));
    EXECUTE format('ALTER TABLE %s ENABLE ALWAYS TRIGGER lakets_%s_%s_%s', relation,
                   kind, id, event);
  END LOOP;
END $$;

CREATE FUNCTION lakets_internal.drop_triggers(relation regclass, pattern text) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  found_trigger record;
BEGIN
  IF lakets_internal.is_gone(relation) THEN
    RETURN;
  END IF;
  FOR found_trigger IN
    SELECT tgname, member
    FROM lakets_internal.members_of(relation) member JOIN pg_trigger ON tgrelid = member
    WHERE tgname ~ pattern AND tgparentid = 0
  LOOP
    EXECUTE format('DROP TRIGGER %I ON %s', found_trigger.tgname, found_trigger.member);
  END LOOP;
END $$;

CREATE FUNCTION lakets_internal.stop_tracking(relation regclass, kind text, id int) RETURNS void
  LANGUAGE sql RETURN lakets_internal.drop_triggers(relation, format('^lakets_%s_%s_', kind, id));

-- A statement trigger fires only for the table that the statement names, so each partition has its
-- own.
CREATE FUNCTION lakets_internal.add_statement_triggers(target regclass) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  is_cached boolean := EXISTS (SELECT FROM lakets_internal.cache
                               WHERE source = pg_partition_root(target));
  wanted record;
BEGIN
  FOR wanted IN
    SELECT * FROM lakets_internal.members_of(target) member, (VALUES
      ('lakets_truncate', 'TRUNCATE', '', '_after_truncate'),
      ('lakets_cache_insert', 'INSERT', 'REFERENCING NEW TABLE AS new_rows', '_update_cache'),
      ('lakets_cache_update', 'UPDATE', 'REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows',
       '_update_cache'),
      ('lakets_cache_delete', 'DELETE', 'REFERENCING OLD TABLE AS old_rows', '_update_cache')
    ) triggers (name, event, transitions, function)
    WHERE (is_cached OR event = 'TRUNCATE')
      AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = member AND tgname = name)
  LOOP
    EXECUTE format('CREATE TRIGGER %I AFTER %s ON %s %s EXECUTE FUNCTION lakets.%I()',
                   wanted.name, wanted.event, wanted.member, wanted.transitions, wanted.function);
    EXECUTE format('ALTER TABLE ONLY %s ENABLE ALWAYS TRIGGER %I', wanted.member, wanted.name);
  END LOOP;
END $$;

-- A materialized view of nothing. A restore fills such views last of all, with --jobs too.
CREATE FUNCTION lakets_internal.make_restore_mark(chronotable_id int) RETURNS regclass
  LANGUAGE plpgsql AS $$
DECLARE
  mark text := format('lakets_internal.%I',
                      lakets_internal.free_name('lakets_internal', 'restored_' || chronotable_id));
BEGIN
  EXECUTE format('CREATE MATERIALIZED VIEW %s USING heap AS SELECT', mark);
  RETURN mark::regclass;
END $$;

-- A restore makes a table's triggers after its rows. That says nothing of the registries, logs and
-- mirrors, all of which retention must see, so a chronotable waits for its mark as well.
CREATE FUNCTION lakets_internal.is_restored(relation regclass) RETURNS boolean LANGUAGE sql STABLE
  RETURN EXISTS (SELECT FROM pg_trigger WHERE tgrelid = relation AND tgname = 'lakets_truncate')
    AND NOT EXISTS (
      SELECT FROM lakets_internal.chronotable t JOIN pg_class mark ON mark.oid = t.restore_mark
      WHERE t.relation = is_restored.relation AND NOT mark.relispopulated);

-- For rows that have come or gone without a trigger.
CREATE FUNCTION lakets_internal.note_any_change(changed regclass)
  RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lakets_internal.mark_rollup(id, NULL) FROM lakets_internal.rollup
  WHERE source = changed AND is_tracked;
  PERFORM lakets_internal.mark_mirror(id, NULL) FROM lakets_internal.mirror WHERE source = changed;
  PERFORM lakets_internal.fill_cache(id) FROM lakets_internal.cache WHERE source = changed;
END $$;

CREATE FUNCTION lakets_internal._after_truncate() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  -- The transaction's snapshot can be older than a rollup, and TRUNCATE is not bound by it.
  PERFORM lakets_internal.run(
    format('SELECT lakets_internal.note_any_change(%s)',
           coalesce(pg_partition_root(TG_RELID), TG_RELID)::oid), true);
  RETURN NULL;
END $$;

