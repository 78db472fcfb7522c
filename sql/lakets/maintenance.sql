-- A pass of maintenance is a series of steps. The worker gives each its own transaction.

CREATE FUNCTION lakets_internal.phases() RETURNS text[] LANGUAGE sql IMMUTABLE
  RETURN '{drain, extend, refresh, sync, drop, tier, note_tiering, measure}'::text[];

-- The ids of the chronotables, rollups, mirrors or chunks that have a step due. NULL stands for all
-- tables or rollups, and is the worker's: it passes over what needs no step.
CREATE FUNCTION lakets_internal.due_steps(phase text, table_ids int[], rollup_ids int[])
  RETURNS SETOF int
  LANGUAGE sql AS $$
  WITH tables AS (
    SELECT ct.id, ct.relation, ct FROM lakets_internal.chronotables ct
    WHERE (table_ids IS NULL OR ct.id = ANY (table_ids))
      AND lakets_internal.is_restored(ct.relation)),
  rollups AS (
    SELECT r.id, r.stored, r FROM lakets_internal.rollups r
    WHERE (rollup_ids IS NULL OR r.id = ANY (rollup_ids)) AND lakets_internal.is_restored(r.stored)
      AND (r.source IS NULL OR lakets_internal.is_restored(r.source))),
  policies AS (SELECT p.* FROM lakets_internal.policies p JOIN tables t ON t.id = p.chronotable_id
               WHERE p.enabled)
  SELECT id FROM (
    SELECT id, id AS place FROM tables WHERE phase = 'drain'
    UNION ALL
    SELECT id, id FROM tables
    WHERE phase = 'extend'
      AND cardinality(lakets_internal.missing_ranges(ct, lakets_internal.starts_ahead(ct))) > 0
    UNION ALL  -- whether it is dirty is asked later, since those upstream can make it so
    SELECT id, place FROM rollups JOIN lakets_internal.rollup_order() USING (id)
    WHERE phase = 'refresh' AND NOT lakets_internal.is_within_lag(r)
    UNION ALL
    SELECT id, id FROM lakets_internal.mirror
    WHERE phase = 'sync' AND source IN (SELECT relation FROM tables
                                        UNION ALL SELECT stored FROM rollups)
    UNION ALL
    SELECT chronotable_id, id FROM policies WHERE phase = 'drop' AND drop_after IS NOT NULL
    UNION ALL
    SELECT c.id, c.id FROM policies p JOIN lakets_internal.chunks c USING (chronotable_id)
    WHERE phase = 'tier' AND c.status = 'active' AND c.range_end <= now() - p.tier_after
    UNION ALL
    SELECT id, id FROM policies p
    WHERE phase = 'note_tiering' AND tier_after IS NOT NULL AND NOT EXISTS (
      SELECT FROM lakets_internal.chunks c
      WHERE c.chronotable_id = p.chronotable_id AND c.status = 'active'
        AND c.range_end <= now() - p.tier_after)
    UNION ALL
    SELECT c.id, c.id FROM tables t JOIN lakets_internal.chunks c ON c.chronotable_id = t.id
    WHERE phase = 'measure'
      AND (table_ids IS NOT NULL OR c.writes IS DISTINCT FROM lakets_internal.writes_to(c.relation))
  ) steps ORDER BY place $$;

CREATE FUNCTION lakets_internal.run_step(phase text, p_id int, is_on_demand boolean)
  RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  CASE phase
  WHEN 'drain' THEN
    -- Its lock would cancel autovacuum, so it is taken only where there are rows.
    PERFORM lakets_internal.drain(lakets_internal.lock_chronotable(id))
    FROM lakets_internal.chronotables
    WHERE id = p_id AND pg_relation_size(lakets_internal.default_partition(relation)) > 0;
  WHEN 'extend' THEN
    PERFORM lakets_internal.make_chunks(
      ct, lakets_internal.missing_ranges(ct, lakets_internal.starts_ahead(ct)))
    FROM lakets_internal.lock_chronotable(p_id) ct;
  WHEN 'refresh' THEN
    IF lakets_internal.dirty_buckets(p_id) IS DISTINCT FROM '{}' THEN
      PERFORM lakets_internal.refresh_now(lakets_internal.lock_rollup(p_id));
    END IF;
  WHEN 'sync' THEN
    BEGIN
      PERFORM lakets_internal.sync_mirror(p_id);
    EXCEPTION WHEN OTHERS THEN
      IF is_on_demand OR SQLSTATE = '55P03' THEN
        RAISE;
      END IF;
      RAISE WARNING 'could not sync mirror %: %',
      (SELECT shadow FROM lakets_internal.mirror WHERE id = p_id), SQLERRM;
      UPDATE lakets_internal.mirror SET has_failed = true WHERE id = p_id;
    END;
  WHEN 'drop' THEN
    PERFORM lakets_internal.apply_retention(lakets_internal.lock_chronotable(p_id), true);
  WHEN 'tier' THEN
    PERFORM lakets_internal.set_tiered(p_id, true);
  WHEN 'note_tiering' THEN
    UPDATE lakets._policy_registry SET last_run_at = now() WHERE id = p_id;
  WHEN 'measure' THEN
    PERFORM lakets_internal.measure_chunk(id, false) FROM lakets_internal.chunk WHERE id = p_id;
  END CASE;
END $$;

CREATE FUNCTION lakets_internal.run_maintenance(
  p_table_name text = NULL, p_schema_name text = 'public')
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables;
  table_ids int[];
  rollup_ids int[];
  phase text;
  step int;
BEGIN
  IF p_table_name IS NOT NULL THEN
    ct := lakets_internal.own_chronotable(p_table_name, p_schema_name);
  END IF;
  table_ids := ARRAY(SELECT id FROM lakets_internal.chronotables
                     WHERE pg_has_role(lakets_internal.caller(), owner, 'USAGE')
                       AND (ct.id IS NULL OR id = ct.id));
  rollup_ids := ARRAY(SELECT id FROM lakets_internal.rollups
                      WHERE pg_has_role(lakets_internal.caller(), owner, 'USAGE')
                        AND (ct.id IS NULL
                             OR id IN (SELECT lakets_internal.rollups_over(ct.relation))));
  FOREACH phase IN ARRAY lakets_internal.phases() LOOP
    FOREACH step IN ARRAY ARRAY(SELECT lakets_internal.due_steps(phase, table_ids, rollup_ids)) LOOP
      PERFORM lakets_internal.run_step(phase, step, true);
    END LOOP;
  END LOOP;
END $$;

