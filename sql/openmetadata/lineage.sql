-- Lineage, from the definitions of views and rollups, dbt's models and tracked statements.

-- A partition stands for its table, and the view that holds a rollup's query for the rollup.
CREATE FUNCTION entity_covering(member oid) RETURNS uuid LANGUAGE plpgsql STABLE AS $$
BEGIN
  member := coalesce((SELECT stored FROM lakets_internal.rollup WHERE query = member),
                     pg_partition_root(member), member);
  RETURN (SELECT id FROM entity WHERE relation = member LIMIT 1);
END $$;

CREATE FUNCTION sources_of(e entity) RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT entity_covering(refobjid)
    FROM pg_rewrite r JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = r.oid
    WHERE ev_class = coalesce((SELECT query FROM lakets_internal.rollup WHERE stored = e.relation),
                              e.relation)
      AND rulename = '_RETURN' AND refclassid = 'pg_class'::regclass
    UNION SELECT unnest(upstream) FROM model WHERE entity = e.id
    UNION SELECT source FROM tracked_edge WHERE entity = e.id);
END $$;

CREATE FUNCTION dependents_of(e entity) RETURNS uuid[] LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT entity_covering((SELECT ev_class FROM pg_rewrite
                            WHERE oid = objid AND rulename = '_RETURN'))
    FROM pg_depend WHERE classid = 'pg_rewrite'::regclass AND refclassid = 'pg_class'::regclass
      AND refobjid = ANY (e.relation || ARRAY(SELECT relid::oid FROM pg_partition_tree(e.relation)))
    UNION SELECT entity FROM model WHERE upstream @> ARRAY[e.id]
    UNION SELECT entity FROM tracked_edge WHERE source = e.id);
END $$;

-- The edges within `depth` steps, each with its distance. A path ends at what is invisible.
CREATE FUNCTION edges_from(start uuid, depth int, is_upstream boolean)
  RETURNS TABLE (source uuid, target uuid, distance int) LANGUAGE plpgsql STABLE ROWS 10 AS $$
DECLARE
  seen uuid[] := ARRAY[start];
  frontier uuid[] := seen;
  near uuid;
  far uuid;
  following uuid[];
BEGIN
  distance := 0;
  WHILE distance < depth AND frontier <> '{}' LOOP
    distance := distance + 1;
    following := '{}';
    FOR near, far IN
      SELECT n.id, f.id FROM entity n,
        unnest(CASE WHEN is_upstream THEN sources_of(n) ELSE dependents_of(n) END) neighbour,
        LATERAL (SELECT id FROM entity f
                 WHERE id = neighbour AND NOT deleted AND is_visible(f) LIMIT 1) f
      WHERE n.id = ANY (frontier) AND f.id <> n.id
    LOOP
      source := CASE WHEN is_upstream THEN far ELSE near END;
      target := CASE WHEN is_upstream THEN near ELSE far END;
      RETURN NEXT;
      CONTINUE WHEN far = ANY (seen);
      seen := seen || far;
      following := following || far;
    END LOOP;
    frontier := following;
  END LOOP;
END $$;

CREATE FUNCTION table_reference(e entity) RETURNS jsonb LANGUAGE sql STABLE
  RETURN jsonb_build_object('id', e.id, 'type', 'table', 'name', fqn_prefix('0.9') || e.path);

-- In a cycle, an edge is listed on the side where it is nearer.
CREATE FUNCTION lineage(tbl regclass, upstream int = 1, downstream int = 1) RETURNS jsonb
  LANGUAGE plpgsql AS $$
DECLARE
  e entity := visible_entity(tbl);
BEGIN
  PERFORM require(upstream >= 0 AND downstream >= 0, 'the depth of lineage must be 0 or more');
  RETURN (
    WITH edge AS (
      SELECT DISTINCT ON (source, target) *,
             jsonb_build_object('fromEntity', source, 'toEntity', target) AS document
      FROM (VALUES (true, upstream), (false, downstream)) side (is_upstream, depth),
           edges_from(e.id, depth, is_upstream)
      ORDER BY source, target, distance, is_upstream DESC)
    SELECT jsonb_build_object(
      'entity', table_reference(e),
      'nodes', (SELECT coalesce(jsonb_agg(table_reference(n) ORDER BY n.path COLLATE "C"), '[]')
                FROM entity n WHERE n.id <> e.id
                  AND n.id = ANY (ARRAY(SELECT source FROM edge UNION SELECT target FROM edge))),
      'upstreamEdges',
      coalesce(jsonb_agg(document ORDER BY distance) FILTER (WHERE is_upstream), '[]'),
      'downstreamEdges',
      coalesce(jsonb_agg(document ORDER BY distance) FILTER (WHERE NOT is_upstream), '[]'))
    FROM edge);
END $$;
