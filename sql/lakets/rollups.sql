-- Creating, listing and dropping rollups.

CREATE FUNCTION lakets_internal.create_query_view(name text, query text) RETURNS text
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_create_query_view';

CREATE FUNCTION lakets_internal.find_rollup(p_name text) RETURNS lakets_internal.rollups
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  r lakets_internal.rollups;
BEGIN
  SELECT * INTO r FROM lakets_internal.rollups WHERE name = p_name;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = pg_catalog.format('rollup "%s" does not exist', p_name);
  END IF;
  RETURN r;
END $$;

-- Changes to one rollup take turns.
CREATE FUNCTION lakets_internal.lock_rollup(p_id int)
  RETURNS lakets_internal.rollups LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups;
BEGIN
  PERFORM FROM lakets._rollup_registry WHERE id = p_id FOR NO KEY UPDATE;
  SELECT * INTO r FROM lakets_internal.rollups WHERE id = p_id;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = 'the rollup has been dropped';
  END IF;
  RETURN r;
END $$;

CREATE FUNCTION lakets_internal.own_rollup(p_name text)
  RETURNS lakets_internal.rollups LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups := lakets_internal.find_rollup(p_name);
BEGIN
  PERFORM lakets_internal.require_owner(r.stored);
  RETURN lakets_internal.lock_rollup(r.id);
END $$;

-- The relations that a view reads, also through other views but for those of rollups.
CREATE FUNCTION lakets_internal.sources_of(view regclass)
  RETURNS SETOF regclass LANGUAGE sql STABLE AS $$
  WITH RECURSIVE reached (relation) AS (
    SELECT view
    UNION
    SELECT d.refobjid::regclass FROM reached JOIN pg_rewrite w ON w.ev_class = relation
    JOIN pg_depend d ON d.classid = 'pg_rewrite'::regclass AND d.objid = w.oid
      AND d.refclassid = 'pg_class'::regclass)
  SELECT relation FROM reached WHERE relation <> view $$;

-- Upstream first, then by id.
CREATE FUNCTION lakets_internal.rollup_order() RETURNS TABLE (id int, place int) LANGUAGE sql STABLE
BEGIN ATOMIC
  WITH RECURSIVE depths (id, depth) AS (
    SELECT r.id, 0 FROM lakets._rollup_registry r
    UNION
    SELECT r.id, depth + 1
    FROM depths JOIN lakets._rollup_registry r ON depths.id = ANY (r.depends_on)
    WHERE depth < (SELECT count(*) FROM lakets._rollup_registry))
  SELECT depths.id, row_number() OVER (ORDER BY max(depth), depths.id)::int FROM depths
  GROUP BY depths.id;
END;

-- These and all that they depend on.
CREATE FUNCTION lakets_internal.with_upstream(ids int[]) RETURNS SETOF int LANGUAGE sql STABLE AS $$
  WITH RECURSIVE upstream (id) AS (
    SELECT unnest(ids) UNION SELECT unnest(depends_on)
    FROM upstream JOIN lakets._rollup_registry USING (id))
  TABLE upstream $$;

-- The rollups of a table, and those built on them.
CREATE FUNCTION lakets_internal.rollups_over(relation regclass)
  RETURNS SETOF int LANGUAGE sql STABLE AS $$
  WITH RECURSIVE downstream (id) AS (
    SELECT r.id FROM lakets_internal.rollups r
    LEFT JOIN lakets_internal.chronotable t ON t.id = r.source_chronotable_id
    WHERE t.relation = $1 OR $1 IN (SELECT lakets_internal.sources_of(r.query))
    UNION
    SELECT r.id
    FROM downstream JOIN lakets._rollup_registry r ON downstream.id = ANY (r.depends_on))
  TABLE downstream $$;

CREATE FUNCTION lakets_internal.check_dependencies() RETURNS trigger
  LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM lakets_internal.require(NEW.depends_on <@ ARRAY(SELECT id FROM lakets._rollup_registry),
                                  'depends_on names a rollup that does not exist');
  PERFORM lakets_internal.require(
    NEW.id NOT IN (SELECT lakets_internal.with_upstream(NEW.depends_on)),
                                  'rollups cannot depend on each other in a cycle');
  RETURN NULL;
END $$;
CREATE TRIGGER check_dependencies AFTER UPDATE OF depends_on ON lakets._rollup_registry
  FOR EACH ROW EXECUTE FUNCTION lakets_internal.check_dependencies();

-- The column by which a chronotable or a rollup's table is divided in time.
CREATE FUNCTION lakets_internal.time_column_of(p_relation regclass) RETURNS text LANGUAGE sql STABLE
  RETURN coalesce(
  (SELECT time_column FROM lakets_internal.chronotables WHERE relation = p_relation),
  (SELECT bucket_column FROM lakets_internal.rollups WHERE stored = p_relation));

CREATE FUNCTION lakets_internal.width_of(facts jsonb) RETURNS interval LANGUAGE plpgsql AS $$
DECLARE
  value text;
BEGIN
  EXECUTE 'SELECT ' || coalesce(facts ->> 'width_sql', facts ->> 'unit_sql', 'NULL') INTO value;
  IF facts ? 'unit_sql' THEN
    value := CASE WHEN lower(value) IN ('quarter', 'qtr') THEN '3 months' ELSE '1 ' || value END;
  END IF;
  RETURN value::interval;
END $$;

CREATE FUNCTION lakets_internal.create_rollup(
  p_name text, p_query text, p_bucket_interval interval = '1 hour', p_source_table text = NULL,
  p_source_schema text = 'public', p_depends_on text[] = '{}') RETURNS int LANGUAGE plpgsql AS $$
#variable_conflict use_variable
DECLARE
  owner oid := lakets_internal.caller();
  zone text := lakets_internal.caller_time_zone();
  new_id int := nextval('lakets._rollup_registry_id_seq');
  view_name text := lakets_internal.free_name('lakets_internal', 'rollup_query_' || new_id);
  table_name text := lakets_internal.fitted('_rollup_' || p_name);
  facts jsonb;
  query regclass;
  stored regclass;
  source regclass;
  ct lakets_internal.chronotables;
BEGIN
  PERFORM lakets_internal.require(p_name <> ''
                                  AND p_query IS NOT NULL, 'a rollup needs a name and a query');
  PERFORM lakets_internal.require(p_bucket_interval > '0' AND isfinite(p_bucket_interval),
                                  'the bucket interval must be above zero');
  IF EXISTS (SELECT FROM lakets._rollup_registry WHERE name = p_name)
    OR lakets_internal.find_relation('public', table_name) IS NOT NULL THEN
    RAISE duplicate_object
      USING MESSAGE = format('rollup "%s" or its table already exists', p_name);
  END IF;
  facts := lakets_internal.create_query_view(view_name, p_query);
  query := format('lakets_internal.%I', view_name);
  PERFORM lakets_internal.hand_over(query, owner);
  source := (facts ->> 'source')::oid;
  IF (facts ? 'bucket_sql' AND facts ->> 'source_column' = lakets_internal.time_column_of(source))
    IS NOT TRUE THEN
    RAISE NOTICE 'rollup "%" is not incremental, so each refresh computes all of it', p_name;
    source := NULL;
    facts := facts - '{bucket_sql, is_zoned, source_column}'::text[];
  END IF;
  -- It gets triggers, and holds back retention.
  PERFORM lakets_internal.require_owner(source) WHERE source IS NOT NULL;
  IF p_source_table IS NOT NULL
    AND lakets_internal.find_relation(p_source_schema, p_source_table) NOT
      IN (SELECT r.stored FROM lakets_internal.rollup r) IS NOT FALSE THEN
    ct := lakets_internal.find_chronotable(p_source_table, p_source_schema);
  ELSE
    SELECT * INTO ct FROM lakets_internal.chronotables
    WHERE relation IN (SELECT lakets_internal.sources_of(query)) ORDER BY id LIMIT 1;
  END IF;

  stored := lakets_internal.create_table('public', table_name, owner,
                                         format('(LIKE %s) USING heap', query));
  INSERT INTO lakets._rollup_registry (id, name, source_chronotable_id, source_time_column,
                                       rollup_table, bucket_interval,
                                       query_text, bucket_column, predicate_injection, depends_on)
  VALUES (new_id, p_name, ct.id, ct.time_column, table_name,
          coalesce(lakets_internal.width_of(facts), p_bucket_interval),
          p_query, facts ->> 'bucket_column', source IS NOT NULL, ARRAY(
            SELECT (lakets_internal.find_rollup(upstream)).id FROM unnest(p_depends_on) upstream
            UNION
            SELECT r.id FROM lakets_internal.rollup r
            WHERE r.stored IN (SELECT lakets_internal.sources_of(query))
            ORDER BY 1));
  INSERT INTO lakets_internal.rollup (id, stored, query, time_zone, source, source_type, bucket_sql,
                                      is_zoned, is_stale)
  VALUES (new_id, stored, query, zone, source,
          CASE WHEN source IS NOT NULL THEN lakets_internal.type_of_column(
            source, facts ->> 'source_column') END,
          facts ->> 'bucket_sql', (facts ->> 'is_zoned')::boolean, true);
  -- The triggers wait for the writers that they do not see, whose rows the latest snapshot then
  -- has.
  PERFORM lakets_internal.track(r), lakets_internal.refresh_now(r, true)
  FROM lakets_internal.find_rollup(p_name) r;
  EXECUTE format('CREATE INDEX ON %s (%I)', stored, facts ->> 'bucket_column');
  PERFORM lakets_internal.add_statement_triggers(stored);
  RETURN new_id;
END $$;

CREATE FUNCTION lakets_internal.remove_rollup(p_id int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollup;
BEGIN
  DELETE FROM lakets_internal.rollup WHERE id = p_id RETURNING * INTO r;
  UPDATE lakets._rollup_registry SET depends_on = array_remove(depends_on, p_id)
  WHERE p_id = ANY (depends_on);
  DELETE FROM lakets._rollup_registry WHERE id = p_id;
  PERFORM lakets_internal.stop_tracking(r.source, 'rollup', p_id) WHERE r.source IS NOT NULL;
  PERFORM lakets_internal.remove_mirror(id) FROM lakets_internal.mirror WHERE source = r.stored;
  PERFORM lakets_internal.drop_if_there(relation)
  FROM unnest(ARRAY[r.realtime, r.stored, r.query]) relation;
END $$;

CREATE FUNCTION lakets_internal.drop_rollup(p_name text) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  r lakets_internal.rollups := lakets_internal.own_rollup(p_name);
  dependants text := (SELECT string_agg(name, ', ' ORDER BY name) FROM lakets._rollup_registry
                      WHERE r.id = ANY (depends_on));
BEGIN
  IF dependants IS NOT NULL THEN
    RAISE dependent_objects_still_exist
      USING MESSAGE = format('rollups depend on "%s": %s', p_name, dependants);
  END IF;
  PERFORM lakets_internal.remove_rollup(r.id);
END $$;

CREATE FUNCTION lakets._rollup_watermark(p_name text) RETURNS timestamptz LANGUAGE sql STABLE
  RETURN (lakets_internal.find_rollup(p_name)).watermark;

CREATE FUNCTION lakets.show_rollups()
  RETURNS TABLE (name text, rollup_table text, realtime_view text, bucket_interval interval,
                 refresh_lag interval,
                 watermark timestamptz, last_refreshed_at timestamptz, source_table text,
                 bucket_column text, depends_on int[])
  LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT r.name, r.rollup_table, r.realtime_view, r.bucket_interval, r.refresh_lag, r.watermark,
           r.last_refreshed_at,
           coalesce(t.schema_name || '.' || t.table_name, 'N/A'), r.bucket_column, r.depends_on
    FROM lakets._rollup_registry r
    LEFT JOIN lakets._chronotable_registry t ON t.id = r.source_chronotable_id
    ORDER BY r.name;
  END;

CREATE FUNCTION lakets.show_rollup_dag()
  RETURNS TABLE (rollup_name text, depends_on_names text[], refresh_order int,
                 bucket_interval interval, last_refreshed timestamptz)
  LANGUAGE sql STABLE BEGIN ATOMIC
    SELECT r.name, (SELECT array_agg(u.name ORDER BY u.id) FROM lakets._rollup_registry u
                    WHERE u.id = ANY (r.depends_on)),
           place, r.bucket_interval, r.last_refreshed_at
    FROM lakets._rollup_registry r JOIN lakets_internal.rollup_order() USING (id) ORDER BY place;
  END;

