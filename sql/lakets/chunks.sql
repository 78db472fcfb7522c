-- Making chunks, and draining the DEFAULT partition into them.

CREATE FUNCTION lakets_internal.remove_rows(relation regclass, condition text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_remove_rows';

CREATE FUNCTION lakets_internal.default_partition(relation regclass) RETURNS regclass
  LANGUAGE sql STABLE
  RETURN (SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = relation);

-- What existing chunks leave of the buckets that start at these times.
CREATE FUNCTION lakets_internal.missing_ranges(
  ct lakets_internal.chronotables, starts timestamptz[])
  RETURNS tstzrange[] LANGUAGE sql STABLE RETURN ARRAY(
    SELECT piece
    FROM (SELECT coalesce(range_agg(tstzrange(range_start, range_end)), '{}') AS taken
          FROM lakets_internal.chunks WHERE chronotable_id = ct.id) existing,
         (SELECT DISTINCT unnest(starts) AS start) wanted,
         unnest(multirange(tstzrange(start, start + ct.chunk_interval)) - taken) piece
    ORDER BY piece);

-- The previous, the current and the next three, but none that retention would drop again.
CREATE FUNCTION lakets_internal.starts_ahead(ct lakets_internal.chronotables) RETURNS timestamptz[]
  LANGUAGE sql STABLE RETURN ARRAY(
    SELECT start
    FROM generate_series(-1, 3) n,
         LATERAL (
           SELECT lakets.time_bucket(ct.chunk_interval, now()) + n * ct.chunk_interval) s (start)
    WHERE (start + ct.chunk_interval <= now() - ct.retention_interval) IS NOT TRUE);

-- A row at either end of time, where a bound could overflow, gets no chunk.
CREATE FUNCTION lakets_internal.starts_of_rows(ct lakets_internal.chronotables, holder regclass)
  RETURNS timestamptz[] LANGUAGE sql RETURN lakets_internal.run_as(ct.owner, format(
    'SELECT ARRAY(SELECT DISTINCT lakets.time_bucket(%L::interval, lakets_internal.utc(%I)) FROM '
    '%s WHERE %2$I BETWEEN %4$L AND %5$L)',
    ct.chunk_interval, ct.time_column, holder,
    timestamptz '4713-01-01 00:00+00 BC' + ct.chunk_interval,
    timestamptz '294276-01-01 00:00+00' - ct.chunk_interval), sees_latest => true)::timestamptz[];

-- An empty table in the shape of a chunk, which is not yet attached.
CREATE FUNCTION lakets_internal.build_chunk(ct lakets_internal.chronotables, span tstzrange)
  RETURNS regclass LANGUAGE plpgsql AS $$
DECLARE
  name text := lakets_internal.free_name(
    ct.schema_name, ct.table_name || to_char(lower(span), '_YYYYMMDD_HH24MISS'));
  chunk regclass := lakets_internal.create_table(ct.schema_name, name, ct.owner, format(
    '(LIKE %s INCLUDING ALL EXCLUDING INDEXES EXCLUDING IDENTITY EXCLUDING COMMENTS EXCLUDING '
    'STATISTICS) %s',
    ct.relation,
    coalesce('PARTITION BY HASH (' || quote_ident(ct.space_column) || ')', 'USING heap')));
BEGIN
  PERFORM lakets_internal.create_table(
    ct.schema_name, lakets_internal.free_name(ct.schema_name, format('%s_p%s', name, n)), ct.owner,
    format('PARTITION OF %s FOR VALUES WITH (MODULUS %s, REMAINDER %s) USING heap', chunk,
           ct.space_partitions, n))
  FROM generate_series(0, ct.space_partitions - 1) n WHERE ct.space_column IS NOT NULL;
  RETURN chunk;
END $$;

-- ATTACH would build them, but under its lock. It is left those that only the owner may parse, if
-- the owner may not create in the schema.
CREATE FUNCTION lakets_internal.copy_indexes(ct lakets_internal.chronotables, chunk regclass)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  index record;
  statement text;
BEGIN
  FOR index IN
    SELECT c.oid, pg_get_constraintdef(k.oid) AS constraint_sql, command,
           format('%s %I ON ONLY %s', command, c.relname, ct.relation) AS head
    FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid
    LEFT JOIN pg_constraint k
      ON k.conindid = c.oid AND k.conrelid = ct.relation AND k.contype IN ('p', 'u', 'x'),
    concat('CREATE ', CASE WHEN i.indisunique THEN 'UNIQUE ' END, 'INDEX') command
    WHERE i.indrelid = ct.relation ORDER BY c.oid
  LOOP
    statement := coalesce(
      format('ALTER TABLE %s ADD ', chunk) || index.constraint_sql,
      format('%s ON %s', index.command, chunk)
        || substr(pg_get_indexdef(index.oid), length(index.head) + 1));
    IF NOT lakets_internal.names_user_types('pg_class', index.oid) THEN
      EXECUTE statement;
    ELSIF has_schema_privilege(ct.owner, ct.schema_name, 'CREATE') THEN
      PERFORM lakets_internal.run_as(ct.owner, statement);
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION lakets_internal.register_chunk(p_chronotable_id int, chunk regclass, span tstzrange)
  RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  new_id int;
BEGIN
  INSERT INTO lakets._chunk_metadata (chronotable_id, chunk_name, range_start, range_end)
  VALUES (p_chronotable_id, chunk::text, lower(span), upper(span)) RETURNING id INTO new_id;
  INSERT INTO lakets_internal.chunk (id, relation, leaves)
  VALUES (new_id, chunk, lakets_internal.leaves_of(chunk));
  PERFORM lakets_internal.add_statement_triggers(chunk);
  RETURN new_id;
END $$;

CREATE FUNCTION lakets_internal.attach_chunk(
  ct lakets_internal.chronotables, chunk regclass, span tstzrange)
  RETURNS int LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lakets_internal.run_as(ct.owner, format(
    'ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%L) TO (%L)', ct.relation, chunk,
    lower(span), upper(span)));
  RETURN lakets_internal.register_chunk(ct.id, chunk, span);
END $$;

CREATE FUNCTION lakets_internal.note_filled(chunk regclass) RETURNS void LANGUAGE sql BEGIN ATOMIC
  DELETE FROM lakets_internal.filled_chunk
  WHERE relation = ANY (lakets_internal.leaves_of(chunk)::bigint[]);
  INSERT INTO lakets_internal.filled_chunk SELECT unnest(lakets_internal.leaves_of(chunk));
END;

-- Of Parquet files where it is tiered, and else of heap and indexes.
CREATE FUNCTION lakets_internal.size_of(chunk regclass) RETURNS bigint LANGUAGE sql RETURN (
  SELECT sum(CASE WHEN m.amname = 'lake'
                  THEN (SELECT coalesce(sum(file_size_bytes), 0)
                        FROM metastore.files(leaf::regclass))
                  ELSE pg_total_relation_size(leaf) END)
  FROM unnest(lakets_internal.leaves_of(chunk)) leaf JOIN pg_class c ON c.oid = leaf
  JOIN pg_am m ON m.oid = c.relam);

CREATE FUNCTION lakets_internal.note_figures(p_id int, rows bigint, bytes bigint) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  UPDATE lakets._chunk_metadata
  SET row_count = rows, size_bytes = bytes, last_write_lsn = pg_current_wal_insert_lsn(),
      last_modified_at = clock_timestamp()
  WHERE id = p_id;
  UPDATE lakets_internal.chunk SET writes = lakets_internal.writes_to(relation) WHERE id = p_id;
END $$;

-- Large chunks are estimated, unless `is_exact`.
CREATE FUNCTION lakets_internal.measure_chunk(p_id int, is_exact boolean) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  chunk regclass := (SELECT relation FROM lakets_internal.chunk WHERE id = p_id);
  bytes bigint;
  rows bigint;
BEGIN
  -- The row keeps the chunk on its tier. Whoever has it is moving the chunk, and will measure it.
  PERFORM FROM lakets._chunk_metadata WHERE id = p_id FOR NO KEY UPDATE SKIP LOCKED;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  bytes := lakets_internal.size_of(chunk);
  IF is_exact OR bytes < 16 << 20 THEN
    rows := lakets_internal.run_as(
      lakets_internal.owner_of(chunk), format('SELECT count(*) FROM %s', chunk),
      sees_latest => true);
  ELSE
    SELECT sum(coalesce(s.record_count, nullif(pg_stat_get_live_tuples(leaf), 0),
                        greatest(c.reltuples, 0)))
    INTO rows
    FROM unnest(lakets_internal.leaves_of(chunk)) leaf JOIN pg_class c ON c.oid = leaf
    LEFT JOIN axe_catalog.tarn_table t ON t.relation = leaf
    LEFT JOIN axe_catalog.pga_table_stats s USING (table_id);
  END IF;
  PERFORM lakets_internal.note_figures(p_id, rows, bytes);
END $$;

CREATE FUNCTION lakets_internal.writes_to(chunk regclass)
  RETURNS bigint LANGUAGE sql STABLE RETURN (
  SELECT sum(pg_stat_get_tuples_inserted(leaf) + pg_stat_get_tuples_updated(
    leaf) + pg_stat_get_tuples_deleted(leaf))
  FROM unnest(lakets_internal.leaves_of(chunk)) leaf);

-- Copies the DEFAULT partition's rows of the range. Returns their number and a fingerprint of their
-- versions. Without a chunk it only returns those.
CREATE FUNCTION lakets_internal.copy_waiting_rows(
  ct lakets_internal.chronotables, span tstzrange, chunk regclass)
  RETURNS jsonb LANGUAGE plpgsql AS $$
DECLARE
  waiting regclass := lakets_internal.default_partition(ct.relation);
  rows text := format('FROM %s WHERE %s', waiting,
                      lakets_internal.within_sql(ct.time_column, multirange(span)));
  copying text;
BEGIN
  IF waiting IS NULL THEN
    RETURN '{"rows": 0}';
  ELSIF chunk IS NOT NULL THEN
    copying := format('WITH copied AS (INSERT INTO %s (%s) SELECT %2$s %s)',
                      chunk, lakets_internal.insertable_sql(ct.relation), rows);
  END IF;
  RETURN lakets_internal.run_as(ct.owner, format($sql$
    %s SELECT jsonb_build_object('rows', count(*),
                                 'versions', sum(hashtidextended(ctid, xmin::text::bigint)))
    %s$sql$, copying, rows), sees_latest => true);
END $$;

-- The rows are copied, counted and indexed while everybody goes on. Then the whole table is locked
-- for a moment: a statement that had already chosen the DEFAULT partition would fail, or miss them.
CREATE FUNCTION lakets_internal.make_chunks(ct lakets_internal.chronotables, spans tstzrange[])
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  waiting regclass := lakets_internal.default_partition(ct.relation);
  chunks regclass[];
  copied jsonb[];
  rows bigint;
  chunk_id int;
BEGIN
  IF cardinality(spans) = 0 THEN
    RETURN;
  END IF;
  FOR i IN 1 .. cardinality(spans) LOOP
    chunks[i] := lakets_internal.build_chunk(ct, spans[i]);
    -- It spares ATTACH a scan of the chunk.
    PERFORM lakets_internal.run_as(ct.owner, format(
      'ALTER TABLE %s ADD CONSTRAINT "lakets bounds" CHECK %s',
      chunks[i], lakets_internal.within_sql(ct.time_column, multirange(spans[i]))));
    copied[i] := lakets_internal.copy_waiting_rows(ct, spans[i], chunks[i]);
    PERFORM lakets_internal.copy_indexes(ct, chunks[i]);
  END LOOP;
  EXECUTE format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE', ct.relation);
  IF waiting IS NOT NULL THEN
    EXECUTE format('LOCK TABLE %s IN ACCESS EXCLUSIVE MODE', waiting);
    FOR i IN 1 .. cardinality(spans) LOOP
      IF lakets_internal.copy_waiting_rows(ct, spans[i], NULL) <> copied[i] THEN
        PERFORM lakets_internal.run_as(ct.owner, format('TRUNCATE %s', chunks[i]));
        copied[i] := lakets_internal.copy_waiting_rows(ct, spans[i], chunks[i]);
      END IF;
      PERFORM lakets_internal.remove_rows(
        waiting, lakets_internal.within_sql(ct.time_column, multirange(spans[i])))
      WHERE copied[i] -> 'rows' <> '0';
    END LOOP;
  END IF;
  FOR i IN 1 .. cardinality(spans) LOOP
    rows := copied[i] -> 'rows';
    chunk_id := lakets_internal.attach_chunk(ct, chunks[i], spans[i]);
    EXECUTE format('ALTER TABLE %s DROP CONSTRAINT "lakets bounds"', chunks[i]);
    PERFORM lakets_internal.note_figures(chunk_id, rows, lakets_internal.size_of(chunks[i]));
    -- Also where rows were deleted meanwhile that an older snapshot still sees.
    IF rows > 0 OR pg_relation_size(waiting) > 0 AND lower(spans[i]) < now() THEN
      PERFORM lakets_internal.note_filled(chunks[i]);
    END IF;
  END LOOP;
END $$;

CREATE FUNCTION lakets_internal.drain(ct lakets_internal.chronotables)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  waiting regclass := lakets_internal.default_partition(ct.relation);
BEGIN
  IF waiting IS NOT NULL THEN
    PERFORM lakets_internal.make_chunks(
      ct, lakets_internal.missing_ranges(ct, lakets_internal.starts_of_rows(ct, waiting)));
  END IF;
END $$;

CREATE FUNCTION lakets.show_chunks(
  p_table_name text, p_older_than interval = NULL, p_newer_than interval = NULL,
  p_schema_name text = 'public')
  RETURNS TABLE (chunk_name text, range_start timestamptz, range_end timestamptz, status text,
                 row_count bigint, size_bytes bigint, created_at timestamptz)
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp SET TimeZone = 'UTC' AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.find_chronotable(p_table_name, p_schema_name);
BEGIN
  RETURN QUERY
  SELECT c.chunk_name, c.range_start, c.range_end, c.status, c.row_count, c.size_bytes, c.created_at
  FROM lakets_internal.chunks c
  WHERE c.chronotable_id = ct.id AND (p_older_than IS NULL OR c.range_end <= now() - p_older_than)
    AND (p_newer_than IS NULL OR c.range_start > now() - p_newer_than)
  ORDER BY c.range_start;
END $$;

