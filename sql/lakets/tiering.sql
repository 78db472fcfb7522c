-- Tiering, retention and their policies.

CREATE FUNCTION lakets_internal.rewrite_chunk(leaves oid[], is_to_lake boolean, sort_columns text[])
  RETURNS bigint LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_rewrite_chunk';

-- The series, then the time.
CREATE FUNCTION lakets_internal.sort_columns(ct lakets_internal.chronotables) RETURNS text[]
  LANGUAGE sql STABLE RETURN coalesce(
    CASE WHEN ct.space_column IS NOT NULL THEN ARRAY[ct.space_column, ct.time_column] END,
    (SELECT names[:array_position(names, ct.time_column)]
     FROM pg_index i, LATERAL (SELECT ARRAY(
       SELECT c.name FROM unnest(i.indkey[0:i.indnkeyatts - 1]) WITH ORDINALITY k (number, place)
       JOIN lakets_internal.columns_of(ct.relation) c USING (number) ORDER BY place)) keys (names)
     WHERE i.indrelid = ct.relation AND array_position(names, ct.time_column) > 1
     ORDER BY i.indexrelid LIMIT 1),
    ARRAY[ct.time_column]);

-- False if it is that way already, or gone.
CREATE FUNCTION lakets_internal.set_tiered(p_id int, is_tiered boolean)
  RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  chunk lakets_internal.chunks;
  ct lakets_internal.chronotables;
  former_bytes bigint;
  rows bigint;
BEGIN
  PERFORM FROM lakets._chunk_metadata WHERE id = p_id FOR NO KEY UPDATE;
  SELECT * INTO chunk FROM lakets_internal.chunks
  WHERE id = p_id AND (status = 'tiered') <> is_tiered;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  SELECT * INTO ct FROM lakets_internal.chronotables WHERE id = chunk.chronotable_id;
  former_bytes := lakets_internal.size_of(chunk.relation);
  rows := lakets_internal.rewrite_chunk(lakets_internal.leaves_of(chunk.relation), is_tiered,
                                        CASE WHEN is_tiered THEN lakets_internal.sort_columns(ct)
                                          ELSE '{}' END);
  PERFORM lakets_internal.note_filled(chunk.relation) WHERE NOT is_tiered;
  UPDATE lakets_internal.chunk SET heap_bytes = CASE WHEN is_tiered
    THEN former_bytes END WHERE id = p_id;
  UPDATE lakets._chunk_metadata
  SET status = CASE WHEN is_tiered THEN 'tiered' ELSE 'active' END,
      tiered_at = CASE WHEN is_tiered THEN now() END,
      row_count = rows, size_bytes = lakets_internal.size_of(chunk.relation)
  WHERE id = p_id;
  RETURN true;
END $$;

CREATE FUNCTION lakets_internal.own_chunk(p_chunk_name text) RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  chunk lakets_internal.chunks := (SELECT c FROM lakets_internal.chunks c
                                   WHERE chunk_name = p_chunk_name);
BEGIN
  PERFORM lakets_internal.require_owner(relation) FROM lakets_internal.chronotable
  WHERE id = chunk.chronotable_id;
  RETURN chunk.id;
END $$;

CREATE FUNCTION lakets_internal.tier_chunk(p_chunk_name text) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
  IF lakets_internal.set_tiered(lakets_internal.own_chunk(p_chunk_name), true) THEN
    RETURN true;
  END IF;
  RAISE NOTICE '"%" is not an active chunk', p_chunk_name
    USING HINT = 'Give the name as show_chunks() does.';
  RETURN false;
END $$;

CREATE FUNCTION lakets_internal.untier_chunk(p_chunk_name text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  chunk_id int := lakets_internal.own_chunk(p_chunk_name);
BEGIN
  IF chunk_id IS NULL THEN
    RAISE undefined_object USING MESSAGE = format('chunk "%s" does not exist', p_chunk_name);
  END IF;
  PERFORM lakets_internal.require(lakets_internal.set_tiered(chunk_id, false),
                                  format('chunk "%s" is not tiered', p_chunk_name));
END $$;

-- The rollups that read the table itself.
CREATE FUNCTION lakets_internal.rollups_of(relation regclass)
  RETURNS SETOF int LANGUAGE sql STABLE AS $$
  SELECT id FROM lakets_internal.rollup JOIN lakets_internal.rollup_order() USING (id)
  WHERE relation IN (SELECT lakets_internal.sources_of(query)) ORDER BY place $$;

-- Brings up to date what must outlast the table's rows.
CREATE FUNCTION lakets_internal.catch_up_with(relation regclass, includes_all boolean)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups;
BEGIN
  FOR r IN
    SELECT locked.*
    FROM lakets_internal.rollups_of(relation) id, lakets_internal.lock_rollup(id) locked
    WHERE includes_all OR locked.source IS NOT NULL
  LOOP
    BEGIN
      PERFORM lakets_internal.refresh_now(r, true);
    EXCEPTION WHEN OTHERS OR assert_failure THEN
      -- A mere reader's rollup must not hold up retention.
      IF SQLSTATE = '55P03' OR pg_has_role(r.owner, lakets_internal.owner_of(relation), 'USAGE')
      THEN
        RAISE;
      END IF;
      RAISE WARNING 'rollup "%" could not be refreshed, and is sealed as it is', r.name;
    END;
  END LOOP;
  PERFORM lakets_internal.sync_mirror(id) FROM lakets_internal.mirror WHERE source = relation;
END $$;

CREATE FUNCTION lakets_internal.seal(relation regclass, span tstzrange)
  RETURNS void LANGUAGE sql AS $$
  UPDATE lakets_internal.rollup s SET sealed = s.sealed + multirange(CASE
    WHEN r.source IS NULL THEN tstzrange(lower(span) - r.bucket_interval, upper(span), '()')
    ELSE tstzrange((lakets_internal.buckets_of(r, ARRAY[lower(span)]))[1], upper(span)) END)
  FROM lakets_internal.rollups r
  WHERE r.id = s.id AND r.id IN (SELECT lakets_internal.rollups_of(relation)) $$;

CREATE FUNCTION lakets_internal.followers_of(relation regclass) RETURNS text LANGUAGE sql STABLE
  RETURN concat(ARRAY(SELECT id FROM lakets_internal.rollups_of(relation) id ORDER BY id),
                (SELECT id FROM lakets_internal.mirror WHERE source = relation));

-- One that is newer than the transaction's snapshot would lose the rows that are dropped.
CREATE FUNCTION lakets_internal.require_known_followers(relation regclass) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  IF lakets_internal.followers_of(relation) <> lakets_internal.run(
       format('SELECT lakets_internal.followers_of(%s)', relation::oid), sees_latest => true) THEN
    RAISE serialization_failure
      USING MESSAGE = 'could not serialize access due to a concurrent change of rollups or mirrors';
  END IF;
END $$;

CREATE FUNCTION lakets_internal.drop_older(
  ct lakets_internal.chronotables, age interval, spares_open_buckets boolean)
  RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  cutoff timestamptz := now() - age;
  doomed lakets_internal.chunks[];
  chunk lakets_internal.chunks;
BEGIN
  PERFORM lakets_internal.drain(ct);
  IF spares_open_buckets THEN
    SELECT least(cutoff, min((lakets_internal.buckets_of(r, ARRAY[cutoff]))[1])) INTO cutoff
    FROM lakets_internal.rollups r WHERE r.source = ct.relation;
  END IF;
  doomed := ARRAY(SELECT c FROM lakets_internal.chunks c
                  WHERE chronotable_id = ct.id AND range_end <= cutoff ORDER BY range_start);
  IF cardinality(doomed) = 0 THEN
    RETURN 0;
  END IF;
  -- Most of it before the lock, and what came meanwhile under it.
  PERFORM lakets_internal.catch_up_with(ct.relation, false);
  EXECUTE format('LOCK TABLE ONLY %s, %s IN ACCESS EXCLUSIVE MODE', ct.relation,
                 (SELECT string_agg(relation::text, ', ') FROM unnest(doomed)));
  PERFORM lakets_internal.require_known_followers(ct.relation);
  PERFORM lakets_internal.catch_up_with(ct.relation, true);
  FOREACH chunk IN ARRAY doomed LOOP
    IF lakets_internal.run_as(ct.owner, format('SELECT 1 FROM %s LIMIT 1', chunk.relation),
                              sees_latest => true) IS NOT NULL THEN
      PERFORM lakets_internal.seal(ct.relation, tstzrange(chunk.range_start, chunk.range_end));
      PERFORM lakets_internal.archive(m, tstzrange(chunk.range_start, chunk.range_end))
      FROM lakets_internal.mirror m WHERE source = ct.relation;
    END IF;
    -- A foreign key to the table depends on each partition, and is checked by detaching it.
    IF EXISTS (SELECT FROM pg_constraint WHERE confrelid = ct.relation) THEN
      PERFORM lakets_internal.run_as(
        ct.owner, format('ALTER TABLE %s DETACH PARTITION %s', ct.relation, chunk.relation));
    END IF;
    EXECUTE format('DROP TABLE %s', chunk.relation);
    PERFORM lakets_internal.forget_chunk(chunk.id);
  END LOOP;
  PERFORM lakets_internal.evict_before(id, (doomed[cardinality(doomed)]).range_end)
  FROM lakets_internal.cache WHERE source = ct.relation;
  RETURN cardinality(doomed);
END $$;

CREATE FUNCTION lakets_internal.drop_chunks(
  p_table_name text, p_older_than interval, p_schema_name text = 'public')
  RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.own_chronotable(p_table_name, p_schema_name);
BEGIN
  PERFORM lakets_internal.require(isfinite(p_older_than), 'the age must be a finite interval');
  RETURN lakets_internal.drop_older(ct, p_older_than, true);
END $$;

