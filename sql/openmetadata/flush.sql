-- Saving the counts that have gathered in shared memory. Of the tables that DDL writes, it locks no
-- row.

-- Each row is one shape of statement on one day. src/openmetadata/facts.h explains the facts.
CREATE FUNCTION take_usage() RETURNS TABLE (
  facts text, text text, count bigint, role oid, ended_at timestamptz, microseconds bigint)
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_take_usage';

-- Returns whether there was any.
CREATE FUNCTION save_usage() RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
  has_any boolean;
BEGIN
  WITH shape AS MATERIALIZED (
    SELECT ordinality AS shape, facts::jsonb, text, count, role, ended_at, ended_at::date AS day,
           microseconds
    FROM take_usage() WITH ORDINALITY),
  -- A partition stands for its table. Facts of other relations drop out.
  fact AS MATERIALIZED (
    SELECT shape, day, count, f.place, f.kind, e.id AS entity, e.relation,
           (e.column_keys ->> (column_names(f.relation, ARRAY[f.number]))[1])::int AS key
    FROM shape,
         ROWS FROM (jsonb_to_recordset(facts) AS (kind text, relation oid, number smallint))
           WITH ORDINALITY f (kind, relation, number, place),
         LATERAL (SELECT * FROM entity
                  WHERE relation = coalesce(pg_partition_root(f.relation), f.relation) LIMIT 1) e
    WHERE f.kind NOT IN ('reads', 'mentions')),
  use AS (SELECT DISTINCT shape, entity, relation FROM fact WHERE kind IN ('uses', 'names')),
  saved_usage AS (
    INSERT INTO usage AS u
    SELECT entity, day, sum(count) FROM use JOIN shape USING (shape) GROUP BY entity, day
    ON CONFLICT ON CONSTRAINT usage_pkey DO UPDATE SET count = u.count + excluded.count),
  saved_queries AS (
    INSERT INTO tracked_query AS q
    SELECT DISTINCT ON (relation, text) relation, md5(text), text,
           sum(count) OVER (PARTITION BY relation, text), ended_at, microseconds / 1e6, role,
           jsonb_path_query_array(facts, '$[*] ? (@.kind like_regex "names|mentions|reads")')
    FROM use JOIN shape USING (shape) WHERE text <> '' ORDER BY relation, text, ended_at DESC
    ON CONFLICT ON CONSTRAINT tracked_query_pkey DO UPDATE
    SET (count, ended_at, seconds, role, needs) = (
      q.count + excluded.count, excluded.ended_at, excluded.seconds, excluded.role,
      excluded.needs)),
  saved_joins AS (
    INSERT INTO column_join AS j
    SELECT entity, day, key, other, other_key, sum(count) FROM (
      SELECT DISTINCT a.shape, a.day, a.count, side.*
      FROM fact a JOIN fact b ON (b.shape, b.place) = (a.shape, a.place + 1), LATERAL (
        VALUES (a.entity, a.key, b.entity, b.key), (b.entity, b.key, a.entity, a.key)
      ) side (entity, key, other, other_key)
      WHERE a.kind = 'joins' AND a.entity <> b.entity AND a.key + b.key IS NOT NULL) sides
    GROUP BY entity, day, key, other, other_key
    ON CONFLICT ON CONSTRAINT column_join_pkey DO UPDATE SET count = j.count + excluded.count),
  saved_edges AS (
    INSERT INTO tracked_edge
    SELECT DISTINCT target.entity, source.entity FROM fact target JOIN fact source USING (shape)
    WHERE target.kind = 'fills' AND source.kind = 'feeds' AND target.entity <> source.entity
    ON CONFLICT DO NOTHING)
  SELECT EXISTS (TABLE shape) INTO has_any;
  RETURN has_any;
END $$;

CREATE FUNCTION forget_old_usage() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM usage WHERE day <= today() - 30;
  DELETE FROM column_join WHERE day <= today() - 30;
  -- More queries are kept than shown, so that a new one can rise.
  DELETE FROM tracked_query q USING (
    SELECT relation, checksum,
           row_number() OVER (PARTITION BY relation ORDER BY count DESC) AS place
    FROM tracked_query) ranked
  WHERE (q.relation, q.checksum) = (ranked.relation, ranked.checksum)
    AND (place > 1000 OR q.ended_at::date <= today() - 30
         OR NOT EXISTS (SELECT FROM entity e WHERE e.relation = q.relation));
  DELETE FROM query_vote v WHERE NOT EXISTS (
    SELECT FROM tracked_query q WHERE (q.relation, q.checksum) = (v.relation, v.checksum));
END $$;

CREATE FUNCTION flush_usage() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  has_news boolean;
BEGIN
  IF current_setting('transaction_read_only')::boolean THEN
    RETURN;
  END IF;
  LOCK TABLE usage_rank IN EXCLUSIVE MODE;
  has_news := save_usage();
  -- Once a day, and when tables have come or gone.
  IF (SELECT (day, entities) = (today(), live_entity_count())
      FROM usage_rank LIMIT 1) IS NOT TRUE THEN
    PERFORM forget_old_usage();
  ELSIF NOT has_news THEN
    RETURN;
  END IF;
  DELETE FROM usage_rank;
  INSERT INTO usage_rank SELECT * FROM current_ranks();
END $$;
