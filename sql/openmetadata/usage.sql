-- Showing the usage, joins and queries that flush.sql has saved.

CREATE FUNCTION live_entity_count() RETURNS bigint LANGUAGE sql STABLE
  RETURN (SELECT count(relation) FROM entity);

CREATE FUNCTION current_ranks() RETURNS SETOF usage_rank LANGUAGE sql STABLE BEGIN ATOMIC
  WITH totals AS (
    SELECT days, sum(u.count)::bigint AS count
    FROM usage u JOIN entity e ON e.id = u.entity AND e.relation IS NOT NULL
    JOIN unnest('{1, 7, 30}'::int[]) days ON u.day > today() - days AND u.day <= today()
    GROUP BY days, e.id)
  SELECT days, count,
         round(100 - 100 * sum(count(*)) OVER (PARTITION BY days ORDER BY count DESC)
               / entities, 2),
         today(), entities
  FROM totals, live_entity_count() entities GROUP BY days, count, entities;
END;

CREATE FUNCTION usage_stats(e entity, period int) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
  total bigint := (SELECT coalesce(sum(count), 0) FROM usage
                   WHERE entity = e.id AND day > today() - period AND day <= today());
BEGIN
  RETURN jsonb_build_object('count', total, 'percentileRank', CASE
    WHEN total = 0 OR e.deleted THEN 0
    ELSE coalesce(
      (SELECT rank FROM usage_rank WHERE (days, count, day) = (period, total, today())),
      (SELECT rank FROM current_ranks() WHERE (days, count) = (period, total))) END);
END $$;

CREATE FUNCTION usage_summary(e entity) RETURNS jsonb LANGUAGE sql STABLE
  RETURN jsonb_build_object('date', today(), 'dailyStats', usage_stats(e, 1),
                            'weeklyStats', usage_stats(e, 7), 'monthlyStats', usage_stats(e, 30));

CREATE FUNCTION column_joins(e entity, first_day date, last_day date, dialect text) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    WITH counted AS (
      SELECT column_key, other, other_key, sum(count) AS total FROM column_join
      WHERE entity = e.id AND day BETWEEN first_day AND last_day GROUP BY 1, 2, 3),
    named AS (
      SELECT column_key, total, (
        SELECT column_fqn(table_fqn(o.schema_name, o.table_name, dialect), c.key, dialect)
        FROM entity o, jsonb_each(o.column_keys) c
        WHERE o.id = other AND NOT o.deleted AND is_visible(o) AND c.value::int = other_key) AS fqn
      FROM counted OFFSET 0),
    partners AS (
      SELECT column_key, jsonb_agg(jsonb_build_object('fullyQualifiedName', fqn, 'joinCount', total)
                                   ORDER BY total DESC, fqn COLLATE "C") AS list
      FROM named WHERE fqn IS NOT NULL GROUP BY column_key)
    SELECT coalesce(jsonb_agg(jsonb_build_object('columnName', escaped(c.key, dialect),
                                                 'joinedWith', list) ORDER BY column_key), '[]')
    FROM partners JOIN jsonb_each(e.column_keys) c ON c.value::int = column_key);
END $$;

CREATE FUNCTION joins_of(e entity, dialect text) RETURNS jsonb LANGUAGE sql STABLE
  RETURN jsonb_build_object('startDate', today() - 29, 'dayCount', 30,
                            'columnJoins', column_joins(e, today() - 29, today(), dialect));

CREATE FUNCTION daily_usage(tbl regclass) RETURNS TABLE (day date, count bigint, joins jsonb)
  LANGUAGE plpgsql AS $$
DECLARE
  e entity := visible_entity(tbl);
BEGIN
  RETURN QUERY SELECT u.day, u.count, column_joins(e, u.day, u.day, '1.x') FROM usage u
               WHERE u.entity = e.id AND u.day > today() - 30 ORDER BY u.day;
END $$;

-- Nobody but a superuser has privileges on what has been dropped since.
CREATE FUNCTION may_see_query(needs jsonb) RETURNS boolean LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN is_superuser() OR NOT EXISTS (
    SELECT FROM jsonb_to_recordset(needs) need (kind text, relation oid, number smallint)
    WHERE CASE
      WHEN kind <> 'reads' THEN has_any_column_privilege(caller(), relation, 'SELECT')
        AND has_schema_privilege(caller(), (SELECT relnamespace FROM pg_class WHERE oid = relation),
                                 'USAGE')
      WHEN number = 0 THEN may_select_all(relation)
      ELSE has_column_privilege(caller(), relation, number, 'SELECT') END IS NOT TRUE);
END $$;

CREATE FUNCTION queries_of(e entity, dialect text) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT jsonb_agg(CASE dialect WHEN '1.x' THEN to_jsonb(text) ELSE jsonb_strip_nulls(
      jsonb_build_object(
        'query', text, 'checksum', checksum, 'duration', seconds, 'user', role_reference(role),
        'queryDate', ended_at::date,
        'vote', (SELECT 1 + count(*) FROM query_vote v
                 WHERE (v.relation, v.checksum) = (e.relation, q.checksum)))) END)
    FROM (SELECT * FROM tracked_query
          WHERE relation = e.relation AND ended_at::date > today() - 30 AND may_see_query(needs)
          ORDER BY count DESC, checksum LIMIT 100) q);
END $$;

CREATE FUNCTION vote(tbl regclass, checksum text) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM visible_entity(tbl), require(
    EXISTS (SELECT FROM tracked_query q
            WHERE q.relation = tbl AND q.checksum = vote.checksum AND may_see_query(needs)),
    format('table %s has no query with checksum "%s"', tbl, checksum));
  INSERT INTO query_vote VALUES (tbl, checksum, caller()) ON CONFLICT DO NOTHING;
END $$;
