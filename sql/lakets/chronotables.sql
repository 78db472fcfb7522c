-- Creating, changing and dropping chronotables.

CREATE FUNCTION lakets_internal.check_chunk_interval(width interval, time_type regtype) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  PERFORM lakets_internal.require(width IS NOT NULL, 'the chunk interval must not be NULL');
  -- time_bucket refuses the widths that will not do.
  IF time_type = 'date'::regtype THEN
    PERFORM lakets.time_bucket(width, current_date);
  END IF;
  PERFORM lakets.time_bucket(width, now());
END $$;

CREATE FUNCTION lakets_internal.add_time_index(ct lakets_internal.chronotables) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  IF NOT EXISTS (
    SELECT FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am m ON m.oid = c.relam
    JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = i.indkey[0]
    WHERE i.indrelid = ct.relation AND m.amname = 'btree' AND i.indpred IS NULL
      AND a.attname = ct.time_column)
  THEN
    EXECUTE format('CREATE INDEX %I ON %s (%I DESC)',
                   lakets_internal.free_name(ct.schema_name,
                                             format('idx_%s_%s', ct.table_name, ct.time_column)),
                   ct.relation, ct.time_column);
  END IF;
END $$;

CREATE FUNCTION lakets_internal.type_of_column(relation regclass, column_name text) RETURNS regtype
  LANGUAGE plpgsql STABLE SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  type regtype := (SELECT atttypid FROM pg_catalog.pg_attribute
                   WHERE attrelid = relation AND attname::text = column_name AND attnum > 0
                     AND NOT attisdropped);
BEGIN
  IF type IS NULL THEN
    RAISE undefined_column
      USING MESSAGE = pg_catalog.format('column "%s" of %s does not exist', column_name, relation);
  END IF;
  RETURN type;
END $$;

CREATE FUNCTION lakets_internal.create_chronotable(
  p_table_name text, p_time_column text, p_chunk_interval interval = '7 days',
  p_schema_name text = 'public',
  p_if_not_exists boolean = false, p_space_column text = NULL, p_space_partitions int = 1)
  RETURNS int LANGUAGE plpgsql AS $$
DECLARE
  original regclass := lakets_internal.find_relation(p_schema_name, p_table_name);
  time_type regtype;
  new_id int;
BEGIN
  PERFORM lakets_internal.require(num_nulls(p_table_name, p_time_column, p_schema_name) = 0,
                                  'names must not be NULL');
  IF original IS NULL THEN
    RAISE undefined_table
      USING MESSAGE = format('table "%s.%s" does not exist', p_schema_name, p_table_name);
  END IF;
  PERFORM lakets_internal.require_owner(original);
  EXECUTE format('LOCK TABLE ONLY %s IN %s MODE', original,
                 CASE WHEN pg_partition_root(original) IS NULL THEN 'ACCESS EXCLUSIVE'
                   ELSE 'ACCESS SHARE' END);
  original :=
    format('%I.%I', p_schema_name, p_table_name);  -- another call may have replaced it meanwhile
  new_id := (SELECT id FROM lakets_internal.chronotable WHERE relation = original);
  IF new_id IS NOT NULL AND p_if_not_exists THEN
    RETURN new_id;
  ELSIF new_id IS NOT NULL THEN
    RAISE duplicate_object USING MESSAGE = format('%s is a chronotable already', original);
  END IF;
  time_type := lakets_internal.type_of_column(original, p_time_column);
  PERFORM lakets_internal.require(time_type = ANY ('{timestamptz, timestamp, date}'::regtype[]),
                                  'the time column must be a timestamptz, a timestamp or a date');
  PERFORM lakets_internal.check_chunk_interval(p_chunk_interval, time_type);
  PERFORM lakets_internal.type_of_column(original, p_space_column) WHERE p_space_column IS NOT NULL;
  PERFORM lakets_internal.require(
    p_space_partitions BETWEEN 1 AND CASE WHEN p_space_column IS NULL THEN 1 ELSE 1024 END,
                                  'space partitions need a space column, and number from 1 to '
                                  '1024');
  PERFORM lakets_internal.check_convertible(
    original, array_remove(ARRAY[p_time_column, p_space_column], NULL));

  INSERT INTO lakets._chronotable_registry (
    schema_name, table_name, time_column, chunk_interval, space_column, space_partitions)
  VALUES (p_schema_name, p_table_name, p_time_column, p_chunk_interval, p_space_column,
          p_space_partitions)
  RETURNING id INTO new_id;
  PERFORM lakets_internal.partition_in_place_of(original, new_id);
  PERFORM lakets_internal.add_time_index(ct), lakets_internal.add_statement_triggers(ct.relation)
  FROM lakets_internal.find_chronotable(p_table_name, p_schema_name) ct;
  PERFORM lakets_internal.measure_chunk(id, true) FROM lakets_internal.chunks
  WHERE chronotable_id = new_id;
  RETURN new_id;
END $$;

CREATE FUNCTION lakets_internal.check_new_interval() RETURNS trigger
  LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  PERFORM lakets_internal.check_chunk_interval(NEW.chunk_interval, time_type)
  FROM lakets_internal.chronotables WHERE id = NEW.id;
  RETURN NEW;
END $$;
CREATE TRIGGER check_new_interval BEFORE UPDATE OF chunk_interval ON lakets._chronotable_registry
  FOR EACH ROW EXECUTE FUNCTION lakets_internal.check_new_interval();

CREATE FUNCTION lakets_internal.set_chunk_interval(
  p_table_name text, p_chunk_interval interval, p_schema_name text = 'public')
    RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.own_chronotable(p_table_name, p_schema_name);
BEGIN
  UPDATE lakets._chronotable_registry SET chunk_interval = p_chunk_interval WHERE id = ct.id;
END $$;

CREATE FUNCTION lakets_internal.drop_chronotable(p_table_name text, p_schema_name text = 'public')
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  ct lakets_internal.chronotables := lakets_internal.own_chronotable(p_table_name, p_schema_name);
BEGIN
  PERFORM lakets_internal.remove_rollup(id) FROM lakets_internal.rollups_over(ct.relation) id
  JOIN lakets_internal.rollup_order() USING (id) ORDER BY place DESC;
  EXECUTE format('DROP TABLE %s', ct.relation);
  PERFORM lakets_internal.forget_dropped();
END $$;

CREATE FUNCTION lakets.create_metric_table(
  p_table_name text, p_tag_columns text[], p_field_columns text[],
  p_chunk_interval interval = '1 day',
  p_schema_name text = 'public')
    RETURNS int LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
  qualified text;
BEGIN
  PERFORM lakets_internal.require(
    num_nulls(p_table_name, p_schema_name, p_tag_columns, p_field_columns) = 0
      AND NOT EXISTS (SELECT FROM unnest(p_tag_columns || p_field_columns || p_table_name) name
                      WHERE (octet_length(name) BETWEEN 1 AND 63) IS NOT TRUE),
    'a name must have 1 to 63 bytes');
  qualified := format('%I.%I', p_schema_name, p_table_name);
  IF to_regclass(qualified) IS NOT NULL THEN
    RAISE duplicate_object USING MESSAGE = format('%s already exists', qualified);
  END IF;
  EXECUTE format('CREATE TABLE %s (%s) USING heap', qualified,
                 concat_ws(', ', 'time timestamptz NOT NULL',
    lakets_internal.list_sql(p_tag_columns, '%I text NOT NULL'),
    lakets_internal.list_sql(p_field_columns, '%I float8')));
  EXECUTE format('CREATE INDEX %I ON %s (%s)',
                 lakets_internal.free_name(p_schema_name, format('idx_%s_series', p_table_name)),
                 qualified, concat_ws(', ', lakets_internal.list_sql(p_tag_columns), 'time DESC'));
  EXECUTE format('CREATE INDEX %I ON %s USING brin (time)',
                 lakets_internal.free_name(p_schema_name, format('idx_%s_brin', p_table_name)),
                 qualified);
  RETURN lakets.create_chronotable(p_table_name, 'time', p_chunk_interval, p_schema_name);
END $$;

