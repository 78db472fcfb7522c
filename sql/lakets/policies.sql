-- Policies, which background maintenance applies.

-- Also for changes by hand.
CREATE FUNCTION lakets_internal.follow_policy() RETURNS trigger
  LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  table_id int := coalesce(NEW.chronotable_id, OLD.chronotable_id);
  p lakets_internal.policies;
BEGIN
  FOR p IN SELECT * FROM lakets_internal.policies WHERE id = NEW.id LOOP
    PERFORM lakets_internal.require(
      CASE WHEN p.policy_type = 'retention' THEN p.tier_after IS NULL ELSE p.tier_after >= '0'
        AND isfinite(p.tier_after) END
      AND CASE WHEN p.policy_type = 'tiering' THEN p.drop_after IS NULL ELSE p.drop_after >= '0'
        AND isfinite(p.drop_after) END,
      'a policy needs the intervals of its type, and none may be negative');
    PERFORM lakets_internal.require((p.tier_after < p.drop_after) IS NOT FALSE,
                                    'chunks must be tiered sooner than they are dropped');
  END LOOP;
  IF (SELECT count(tier_after) > 1 OR count(drop_after) > 1 FROM lakets_internal.policies
      WHERE chronotable_id = table_id) THEN
    RAISE duplicate_object
      USING MESSAGE = 'a table has at most one policy that tiers, and one that drops';
  END IF;
  UPDATE lakets._chronotable_registry SET (tiering_enabled, retention_interval) = (
    SELECT count(tier_after) FILTER (WHERE enabled) > 0, max(drop_after)
    FROM lakets_internal.policies WHERE chronotable_id = table_id)
  WHERE id = table_id;
  RETURN NULL;
END $$;
CREATE TRIGGER follow_policy AFTER INSERT OR UPDATE OF policy_type, config, enabled
  OR DELETE ON lakets._policy_registry
  FOR EACH ROW EXECUTE FUNCTION lakets_internal.follow_policy();

CREATE FUNCTION lakets_internal.add_policy(
  table_name text, schema_name text, kind text, settings jsonb)
  RETURNS int LANGUAGE sql AS $$
  INSERT INTO lakets._policy_registry (chronotable_id, policy_type, config)
  VALUES ((lakets_internal.own_chronotable(table_name, schema_name)).id, kind,
          settings) RETURNING id $$;

CREATE FUNCTION lakets_internal.add_tiering_policy(
  p_table_name text, p_after interval, p_schema_name text = 'public')
  RETURNS int LANGUAGE sql
  RETURN lakets_internal.add_policy(p_table_name, p_schema_name, 'tiering',
                                    jsonb_build_object('after', p_after::text));

CREATE FUNCTION lakets_internal.add_retention_policy(
  p_table_name text, p_drop_after interval, p_schema_name text = 'public')
  RETURNS int LANGUAGE sql
  RETURN lakets_internal.add_policy(p_table_name, p_schema_name, 'retention',
                                    jsonb_build_object('drop_after', p_drop_after::text));

CREATE FUNCTION lakets_internal.add_tiered_retention_policy(
  p_table_name text, p_tier_after interval, p_drop_after interval, p_schema_name text = 'public')
  RETURNS int LANGUAGE sql
  RETURN lakets_internal.add_policy(p_table_name, p_schema_name, 'tiered_retention',
                                    jsonb_build_object('tier_after', p_tier_after::text,
                                                       'drop_after', p_drop_after::text));

CREATE FUNCTION lakets_internal.remove_tiering_policy(
  p_table_name text, p_schema_name text = 'public')
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.own_chronotable(p_table_name, p_schema_name);
BEGIN
  DELETE FROM lakets._policy_registry WHERE chronotable_id = ct.id AND policy_type = 'tiering';
END $$;

CREATE FUNCTION lakets_internal.remove_retention_policy(
  p_table_name text, p_schema_name text = 'public')
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.own_chronotable(p_table_name, p_schema_name);
BEGIN
  DELETE FROM lakets._policy_registry WHERE chronotable_id = ct.id AND policy_type <> 'tiering';
END $$;

CREATE FUNCTION lakets_internal.apply_retention(
  ct lakets_internal.chronotables, spares_open_buckets boolean)
  RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  policy lakets_internal.policies := (
    SELECT p FROM lakets_internal.policies p
    WHERE chronotable_id = ct.id AND enabled AND drop_after IS NOT NULL);
BEGIN
  IF policy.id IS NULL THEN
    RETURN 0;
  END IF;
  UPDATE lakets._policy_registry SET last_run_at = now() WHERE id = policy.id;
  RETURN lakets_internal.drop_older(ct, policy.drop_after, spares_open_buckets);
END $$;

CREATE FUNCTION lakets_internal.execute_retention(
  p_table_name text, p_schema_name text = 'public', p_force boolean = false)
  RETURNS int LANGUAGE sql
  RETURN lakets_internal.apply_retention(
    lakets_internal.own_chronotable(p_table_name, p_schema_name), p_force IS NOT TRUE);

CREATE FUNCTION lakets.show_tiering_policy(p_table_name text, p_schema_name text = 'public')
  RETURNS TABLE (policy_id int, after text, enabled boolean, last_run_at timestamptz)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.find_chronotable(p_table_name, p_schema_name);
BEGIN
  RETURN QUERY SELECT p.id, coalesce(p.config ->> 'after', p.config ->> 'tier_after'),
  p.enabled, p.last_run_at
  FROM lakets._policy_registry p WHERE p.chronotable_id = ct.id AND p.policy_type <> 'retention';
END $$;

CREATE FUNCTION lakets.show_retention_policy(p_table_name text, p_schema_name text = 'public')
  RETURNS TABLE (policy_id int, policy_type text, drop_after text, tier_after text, enabled boolean,
                 last_run_at timestamptz)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.find_chronotable(p_table_name, p_schema_name);
BEGIN
  RETURN QUERY SELECT p.id, p.policy_type, p.config ->> 'drop_after', p.config ->> 'tier_after',
  p.enabled, p.last_run_at
  FROM lakets._policy_registry p WHERE p.chronotable_id = ct.id AND p.policy_type <> 'tiering';
END $$;

CREATE FUNCTION lakets.show_tiering_status(p_table_name text = NULL, p_schema_name text = 'public')
  RETURNS TABLE (schema_name text, table_name text, after text, active_chunks int,
                 tiered_chunks int, pending_chunks int,
                 reclaimable_bytes bigint, reclaimed_bytes bigint, cdf_status text,
                 cdf_lag_bytes bigint,
                 caught_up boolean, last_run_at timestamptz)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' AS $$
DECLARE
  named int := CASE WHEN p_table_name IS NOT NULL
    THEN (lakets_internal.find_chronotable(p_table_name, p_schema_name)).id END;
BEGIN
  RETURN QUERY
  SELECT ct.schema_name, ct.table_name, coalesce(p.config ->> 'after', p.config ->> 'tier_after'),
         c.active, c.tiered, c.pending, c.reclaimable, c.reclaimed,
         CASE WHEN m.has_failed THEN 'SKIPPED' WHEN m.id IS NOT NULL THEN 'STREAMING'
           ELSE 'NONE' END,
         CASE WHEN EXISTS (SELECT FROM lakets_internal.mirror_log WHERE mirror_id = m.id)
              THEN greatest(c.last_write - '0/0' - ct.last_synced_lsn, 0)::bigint WHEN m.id
                IS NOT NULL THEN 0 END,
         c.pending = 0, p.last_run_at
  FROM lakets_internal.chronotables ct
  JOIN lakets_internal.policies p ON p.chronotable_id = ct.id AND p.tier_after IS NOT NULL
  LEFT JOIN lakets_internal.mirror m ON m.source = ct.relation,
  LATERAL (
    SELECT count(*) FILTER (WHERE status = 'active')::int AS active,
           count(*) FILTER (WHERE status = 'tiered')::int AS tiered,
           count(*) FILTER (WHERE is_pending)::int AS pending,
           coalesce(sum(size_bytes) FILTER (WHERE is_pending), 0)::bigint AS reclaimable,
           coalesce(sum(heap_bytes), 0)::bigint AS reclaimed, max(last_write_lsn) AS last_write
    FROM lakets_internal.chunks,
      LATERAL (SELECT status = 'active' AND range_end <= now() - p.tier_after) due (is_pending)
    WHERE chronotable_id = ct.id) c
  WHERE named IS NULL OR ct.id = named
  ORDER BY ct.schema_name, ct.table_name;
END $$;

