-- The last-value cache: the newest row of each series.
--
-- Every statement writes the cached row of each series that it touches, changed or not. So writers
-- of one series take turns, and above READ COMMITTED the later one fails rather than cache a stale
-- row.

CREATE VIEW lakets_internal.caches AS
  SELECT r.*, c.source, c.relation, ct.time_column, ct.owner,
         lakets_internal.list_sql(r.key_columns) AS keys_sql,
         lakets_internal.list_sql(r.key_columns || r.value_columns) AS columns_sql
  FROM lakets._lvc_registry r JOIN lakets_internal.cache c USING (id)
  JOIN lakets_internal.chronotables ct ON ct.id = r.chronotable_id;
GRANT SELECT ON lakets_internal.caches TO PUBLIC;

-- On a tie the later write wins, which `later_sql` orders.
CREATE FUNCTION lakets_internal.newest_sql(c lakets_internal.caches, rows text, later_sql text)
  RETURNS text
  LANGUAGE sql STABLE RETURN format(
    'SELECT DISTINCT ON (%1$s) %2$s, lakets_internal.utc(%3$I) FROM %4$s ORDER BY %1$s, %3$I '
    'DESC, %5$s DESC',
    c.keys_sql, c.columns_sql, c.time_column, rows, later_sql);

-- An array compares NULLs as equal, and can be hashed.
CREATE FUNCTION lakets_internal.same_series_sql(c lakets_internal.caches, a text, b text)
  RETURNS text
  LANGUAGE sql STABLE
  RETURN lakets_internal.list_sql(c.key_columns,
                                  format('ARRAY[%s.%%1$I] = ARRAY[%s.%%1$I]', a, b), ' AND ');

CREATE FUNCTION lakets_internal.fill_cache(p_id int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  c lakets_internal.caches := (SELECT v FROM lakets_internal.caches v WHERE id = p_id);
BEGIN
  EXECUTE format('LOCK TABLE %s IN EXCLUSIVE MODE', c.relation);
  PERFORM lakets_internal.run_as(c.owner, format('DELETE FROM %s', c.relation),
                                 sees_latest => true);
  PERFORM lakets_internal.run_as(c.owner, format(
    'INSERT INTO %s %s', c.relation, lakets_internal.newest_sql(c, c.source::text, 'ctid')),
                                 sees_latest => true);
END $$;

-- After retention has dropped all rows before a time, but for those at minus infinity.
CREATE FUNCTION lakets_internal.evict_before(p_id int, cutoff timestamptz)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  c lakets_internal.caches := (SELECT v FROM lakets_internal.caches v WHERE id = p_id);
BEGIN
  PERFORM lakets_internal.find_newest_again(
    c, format('SELECT * FROM %s WHERE last_updated < %L', c.relation, cutoff));
END $$;

CREATE FUNCTION lakets_internal.take_new_rows(c lakets_internal.caches, rows text)
  RETURNS text LANGUAGE sql
  RETURN lakets_internal.run_as(
    c.owner, format('INSERT INTO %s AS cached %s ON CONFLICT (%s) DO UPDATE SET %s',
    c.relation,
    lakets_internal.newest_sql(
      c, format('(SELECT *, row_number() OVER () AS "lakets order" FROM %s written) numbered',
                rows), '"lakets order"'),
    c.keys_sql,
    lakets_internal.list_sql(c.value_columns || 'last_updated'::text,
      '%1$I = CASE WHEN excluded.last_updated >= cached.last_updated THEN excluded.%1$I ELSE '
      'cached.%1$I END')));

-- For the series of the cached rows that a query gives.
CREATE FUNCTION lakets_internal.find_newest_again(c lakets_internal.caches, stale_sql text)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  -- A few series are named one by one, so that an index can find them.
  named text := lakets_internal.run_as(c.owner, format(
    $sql$SELECT CASE WHEN count(*) <= 32 THEN coalesce(
      string_agg(concat_ws(' AND ', %s), ' OR '), '') ELSE 'true' END FROM (%s) stale$sql$,
    (SELECT string_agg(format($sql$%L || coalesce(' = ' || quote_literal(%I), ' IS NULL')$sql$,
                              quote_ident(name), name), ', ')
     FROM unnest(c.key_columns) name), stale_sql));
BEGIN
  IF named = '' THEN
    RETURN;
  END IF;
  PERFORM lakets_internal.run_as(c.owner, format($sql$
    WITH stale AS MATERIALIZED (%1$s), newest (%2$s, last_updated) AS MATERIALIZED (%3$s),
    ended AS (
      DELETE FROM %4$s cached USING stale WHERE %5$s AND NOT EXISTS (SELECT FROM newest WHERE %6$s))
    UPDATE %4$s cached SET %7$s FROM newest WHERE %6$s$sql$,
    stale_sql, c.columns_sql,
    lakets_internal.newest_sql(
      c, format('%s candidate WHERE (%s) AND EXISTS (SELECT FROM stale WHERE %s)', c.source, named,
                                         lakets_internal.same_series_sql(c, 'stale', 'candidate')),
                                         'ctid'),
    c.relation, lakets_internal.same_series_sql(c, 'cached', 'stale'),
    lakets_internal.same_series_sql(c, 'cached', 'newest'),
    lakets_internal.list_sql(c.value_columns || 'last_updated'::text, '%1$I = newest.%1$I')));
END $$;

CREATE FUNCTION lakets_internal.take_old_rows(c lakets_internal.caches, rows text)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  is_of_series text := lakets_internal.same_series_sql(c, 'cached', 'gone');
BEGIN
  PERFORM lakets_internal.run_as(c.owner, format(
    'UPDATE %s cached SET last_updated = last_updated WHERE EXISTS (SELECT FROM %s gone WHERE %s)',
    c.relation, rows, is_of_series));
  PERFORM lakets_internal.find_newest_again(c, format(
    'SELECT * FROM %s cached WHERE EXISTS (SELECT FROM %s gone WHERE %s AND '
    'lakets_internal.utc(gone.%I) >= cached.last_updated)',
    c.relation, rows, is_of_series, c.time_column));
END $$;

CREATE FUNCTION lakets_internal._update_cache() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE
  c lakets_internal.caches := (SELECT v FROM lakets_internal.caches v
                               WHERE source = pg_partition_root(TG_RELID));
  old_rows text := 'old_rows';
  new_rows text := 'new_rows';
BEGIN
  IF TG_LEVEL = 'ROW' THEN
    old_rows := format('(SELECT (%L::%s).*)', OLD, TG_RELID::regclass);
    new_rows := format('(SELECT (%L::%s).*)', NEW, TG_RELID::regclass);
  END IF;
  IF c.id IS NULL AND TG_NAME LIKE 'lakets\_cache\_%'
    AND current_setting('transaction_isolation') <> 'read committed'
     AND pg_partition_root(TG_RELID) IS NOT NULL THEN
    RAISE serialization_failure
      USING MESSAGE = 'could not serialize access due to a cache that was enabled meanwhile';
  END IF;
  PERFORM lakets_internal.take_old_rows(c, old_rows) WHERE c.id IS NOT NULL AND TG_OP <> 'INSERT';
  PERFORM lakets_internal.take_new_rows(c, new_rows) WHERE c.id IS NOT NULL AND TG_OP <> 'DELETE';
  RETURN NULL;
END $$;

CREATE FUNCTION lakets_internal.enable_lvc(
  p_table_name text, p_key_columns text[], p_value_columns text[], p_schema_name text = 'public')
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.own_chronotable(p_table_name, p_schema_name);
  columns text[] := p_key_columns || p_value_columns;
  name text := lakets_internal.free_name(ct.schema_name, '_lvc_' || ct.table_name);
  relation regclass;
  new_id int;
BEGIN
  IF EXISTS (SELECT FROM lakets._lvc_registry WHERE chronotable_id = ct.id) THEN
    RAISE duplicate_object USING MESSAGE = format('%s has a cache already', ct.relation);
  END IF;
  PERFORM lakets_internal.require(
    cardinality(p_key_columns) > 0 AND p_value_columns IS NOT NULL
      AND cardinality(columns) + 1 = (SELECT count(DISTINCT u)
                                      FROM unnest(columns || 'last_updated'::text) u),
    'a cache needs a key, and columns that differ from each other and from last_updated');
  PERFORM lakets_internal.type_of_column(ct.relation, u) FROM unnest(columns) u;
  relation := lakets_internal.create_table(ct.schema_name, name, ct.owner, format(
    '(%s, last_updated timestamptz NOT NULL) USING heap WITH (fillfactor = 50)',
    (SELECT string_agg(format('%I %s', c.name, type_sql), ', '
                       ORDER BY array_position(columns, c.name))
     FROM lakets_internal.columns_of(ct.relation) c WHERE c.name = ANY (columns))));
  EXECUTE format('CREATE UNIQUE INDEX ON %s (%s) NULLS NOT DISTINCT', relation,
                 lakets_internal.list_sql(p_key_columns));
  INSERT INTO lakets._lvc_registry (chronotable_id, cache_table_name, key_columns, value_columns)
  VALUES (ct.id, name, p_key_columns, p_value_columns) RETURNING id INTO new_id;
  INSERT INTO lakets_internal.cache VALUES (new_id, ct.relation, relation);
  -- It never fires. It keeps the columns from being dropped or retyped, and follows their names.
  EXECUTE format(
    'CREATE TRIGGER lakets_cache_columns AFTER UPDATE OF %s ON %s FOR EACH STATEMENT WHEN (false) '
                 'EXECUTE FUNCTION lakets_internal.never()',
                 lakets_internal.list_sql(columns), ct.relation);
  -- A subscription applies its rows outside any statement, so it fires only row triggers.
  EXECUTE format(
    'CREATE TRIGGER lakets_cache_applied AFTER INSERT OR UPDATE OR DELETE ON %s FOR EACH ROW '
                 'WHEN (current_query() IS NULL) EXECUTE FUNCTION lakets._update_cache()',
                 ct.relation);
  EXECUTE format('ALTER TABLE %s ENABLE REPLICA TRIGGER lakets_cache_applied', ct.relation);
  PERFORM lakets_internal.add_statement_triggers(ct.relation);
  PERFORM lakets_internal.fill_cache(new_id);
END $$;

CREATE FUNCTION lakets_internal.remove_cache(p_id int) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  c lakets_internal.cache;
BEGIN
  DELETE FROM lakets_internal.cache WHERE id = p_id RETURNING * INTO c;
  DELETE FROM lakets._lvc_registry WHERE id = p_id;
  PERFORM lakets_internal.drop_triggers(c.source, '^lakets_cache_'),
          lakets_internal.drop_if_there(c.relation);
END $$;

CREATE FUNCTION lakets_internal.find_cache(ct lakets_internal.chronotables)
  RETURNS lakets_internal.cache
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  c lakets_internal.cache := (SELECT t FROM lakets_internal.cache t WHERE source = ct.relation);
BEGIN
  IF c.id IS NULL THEN
    RAISE undefined_object USING MESSAGE = format('%s has no cache', ct.relation);
  END IF;
  RETURN c;
END $$;

CREATE FUNCTION lakets_internal.disable_lvc(p_table_name text, p_schema_name text = 'public')
  RETURNS void LANGUAGE sql
  RETURN lakets_internal.remove_cache(
    (lakets_internal.find_cache(lakets_internal.own_chronotable(p_table_name, p_schema_name))).id);

-- The cache mixes the rows of all series, so it takes the right to read the whole table.
CREATE FUNCTION lakets_internal.may_read_all(relation regclass) RETURNS boolean LANGUAGE sql STABLE
  RETURN lakets_internal.run_as(lakets_internal.caller(), format(
    $$SELECT has_table_privilege(oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE')
             AND NOT row_security_active(oid) FROM pg_class WHERE oid = %s::oid$$,
    relation::oid))::boolean IS TRUE;

CREATE FUNCTION lakets_internal.latest_values(p_table_name text, p_schema_name text = 'public')
  RETURNS SETOF record LANGUAGE plpgsql STABLE AS $$
DECLARE
  c lakets_internal.cache :=
    lakets_internal.find_cache(lakets_internal.find_chronotable(p_table_name, p_schema_name));
BEGIN
  IF NOT lakets_internal.may_read_all(c.source)
    AND NOT lakets_internal.may_read_all(c.relation) THEN
    RAISE insufficient_privilege USING MESSAGE = format('permission denied for table %s', c.source);
  END IF;
  -- Planning it computes constants in the indexes and statistics that its owner has added.
  RETURN QUERY EXECUTE format(
    $sql$SELECT * FROM lakets_internal.rows_as(NULL::%s, $1, $2, 'UTC')$sql$, c.relation)
  USING lakets_internal.owner_of(c.relation),
        format('SELECT * FROM ONLY %s ORDER BY last_updated DESC', c.relation);
END $$;

CREATE FUNCTION lakets_internal.lvc_stats()
  RETURNS TABLE (chronotable text, cache_table text, cached_series bigint, key_columns text,
                 value_columns text, enabled boolean)
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN QUERY
  SELECT ct.schema_name || '.' || ct.table_name, c.cache_table_name,
         CASE WHEN lakets_internal.may_read_all(c.source)
              THEN lakets_internal.run_as(
                c.owner, format('SELECT count(*) FROM %s', c.relation))::bigint END,
         array_to_string(c.key_columns, ', '), array_to_string(c.value_columns, ', '), c.enabled
  FROM lakets_internal.caches c JOIN lakets._chronotable_registry ct ON ct.id = c.chronotable_id
  ORDER BY 1;
END $$;

