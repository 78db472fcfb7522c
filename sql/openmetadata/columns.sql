-- Columns and their types.

CREATE FUNCTION column_key(e entity, col name) RETURNS int LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF col IS NOT NULL AND NOT e.column_keys ? col THEN
    RAISE undefined_column USING MESSAGE =
      format('column "%s" of table %s does not exist', col, e.relation::regclass);
  END IF;
  RETURN coalesce((e.column_keys ->> col)::int, 0);
END $$;

-- The names of dialect 1.x, for a type that is no domain.
CREATE FUNCTION data_type(t pg_type, typmod int) RETURNS text LANGUAGE sql STABLE RETURN CASE
  WHEN t.typtype = 'e' THEN 'ENUM'
  WHEN t.typtype = 'c' THEN 'STRUCT'
  WHEN t.typtype <> 'b' THEN 'UNKNOWN'
  WHEN t.typlen = -1 AND t.typsubscript = 'array_subscript_handler'::regproc THEN 'ARRAY'
  WHEN t.typname IN ('bpchar', 'varchar') AND typmod < 0 THEN 'TEXT'
  WHEN t.typname IN ('numeric', 'money', 'varchar', 'text', 'uuid', 'date', 'interval', 'time',
                     'timestamp', 'bytea', 'json', 'geometry', 'geography', 'xml', 'inet', 'cidr',
                     'macaddr', 'bit', 'point', 'polygon', 'tsvector', 'tsquery', 'pg_lsn')
    THEN upper(t.typname)
  ELSE coalesce('{"int2": "SMALLINT", "int4": "INT", "int8": "BIGINT", "float4": "FLOAT",
                  "float8": "DOUBLE", "bpchar": "CHAR", "name": "TEXT", "citext": "TEXT",
                  "bool": "BOOLEAN", "timetz": "TIME", "timestamptz": "TIMESTAMPZ",
                  "jsonb": "JSON"}'::jsonb ->> t.typname::text, 'UNKNOWN') END;

CREATE FUNCTION type_in(dialect text, data_type text) RETURNS text
  LANGUAGE sql IMMUTABLE RETURN CASE
  WHEN dialect = '1.x' THEN data_type
  WHEN data_type IN ('XML', 'INET', 'CIDR', 'MACADDR', 'BIT', 'POINT', 'POLYGON', 'TSVECTOR',
                     'TSQUERY', 'PG_LSN', 'UNKNOWN') THEN 'STRING'
  ELSE coalesce('{"MONEY": "NUMERIC", "TIMESTAMPZ": "TIMESTAMP", "BYTEA": "BYTES",
                  "GEOMETRY": "GEOGRAPHY"}'::jsonb ->> data_type, data_type) END;

-- The members of a column that its type decides. Types in public are shown without their schema.
CREATE FUNCTION type_state(type oid, typmod int) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
DECLARE
  display text := regexp_replace(format_type(type, typmod), '^public\.', '');
  t pg_type;
  kind text;
  more jsonb := '{}';
BEGIN
  LOOP
    SELECT * INTO t FROM pg_type WHERE oid = type;
    EXIT WHEN t.typtype IS DISTINCT FROM 'd';
    type := t.typbasetype;
    typmod := t.typtypmod;
  END LOOP;
  kind := data_type(t, typmod);
  IF kind = 'ARRAY' THEN
    more := type_state(t.typelem, typmod);
    display := format('array<%s>', more ->> 'dataTypeDisplay');
    more := member('arrayDataType', more -> 'dataType') || member('children', more -> 'children');
  ELSIF kind = 'STRUCT' THEN
    more := member('children', column_states(t.typrelid));
    display := format('struct<%s>', (
      SELECT string_agg(format('%s:%s', child ->> 'name', child ->> 'dataTypeDisplay'), ',')
      FROM jsonb_array_elements(more -> 'children') child));
  ELSIF kind IN ('CHAR', 'VARCHAR') THEN
    more := jsonb_build_object('dataLength', typmod - 4);
  ELSIF kind = 'NUMERIC' AND typmod >= 0 THEN  -- the scale is 11 bits with a sign
    more := jsonb_build_object('precision', (typmod - 4) >> 16,
                               'scale', (((typmod - 4) & 2047) # 1024) - 1024);
  END IF;
  RETURN more || jsonb_build_object('dataType', kind, 'dataTypeDisplay', display);
END $$;

-- Without an entity, the fields of a composite type.
CREATE FUNCTION column_states(relation oid, e entity = NULL) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT coalesce(jsonb_agg(state ORDER BY attnum), '[]') FROM (
      SELECT attnum, type_state(atttypid, atttypmod)
        || coalesce(e.labels -> (e.column_keys ->> attname::text), '{}')
        || jsonb_strip_nulls(jsonb_build_object(
             'name', attname, 'key', e.column_keys -> attname::text,
             'ordinalPosition', row_number() OVER (ORDER BY attnum),
             'description', (SELECT description FROM pg_description WHERE objoid = relation
                             AND classoid = 'pg_class'::regclass AND objsubid = attnum),
             'constraint', CASE WHEN e.id IS NOT NULL THEN coalesce(
               (SELECT min(CASE contype WHEN 'p' THEN 'PRIMARY_KEY' ELSE 'UNIQUE' END)
                FROM pg_constraint
                WHERE conrelid = relation AND contype IN ('p', 'u') AND conkey = ARRAY[attnum]),
               CASE WHEN attnotnull THEN 'NOT_NULL' ELSE 'NULL' END) END)) AS state
      FROM pg_attribute WHERE attrelid = relation AND attnum > 0 AND NOT attisdropped) states);
END $$;

CREATE FUNCTION is_sensitive(e entity, key text) RETURNS boolean LANGUAGE sql IMMUTABLE
  RETURN coalesce(e.labels #> '{0,tags}' ? 'PII.Sensitive'
                  OR e.labels -> key -> 'tags' ? 'PII.Sensitive', false);

-- value_sql has a built-in base type, so that no overload for a domain is found.
CREATE TYPE selectable_column AS (
  key text, name text, value_sql text, base_type regtype, family text, is_sensitive boolean);

-- The columns that the caller may SELECT, in their order.
CREATE FUNCTION selectable_columns(e entity) RETURNS SETOF selectable_column
  LANGUAGE plpgsql STABLE ROWS 20 AS $$
BEGIN
  RETURN QUERY
  SELECT k.key, attname::text COLLATE "default",
         CASE WHEN t.oid = atttypid OR typnamespace <> 'pg_catalog'::regnamespace
              THEN format('t.%I', attname)
              ELSE format('t.%I::%s', attname, format_type(t.oid, -1)) END COLLATE "default",
         t.oid::regtype,
         CASE WHEN kind IN ('SMALLINT', 'INT', 'BIGINT') THEN 'integer'
              WHEN kind IN ('FLOAT', 'DOUBLE') THEN 'float'
              WHEN kind IN ('DATE', 'TIMESTAMP', 'TIMESTAMPZ') THEN 'date'
              WHEN kind IN ('NUMERIC', 'TIME', 'INTERVAL', 'TEXT', 'JSON') THEN lower(kind)
              ELSE 'other' END COLLATE "default",
         is_sensitive(e, k.key)
  FROM pg_attribute JOIN pg_type t ON t.oid = pg_basetype(atttypid),
       data_type(t, -1) kind, LATERAL (SELECT e.column_keys ->> attname::text) k (key)
  WHERE attrelid = e.relation AND attnum > 0 AND NOT attisdropped
    AND has_column_privilege(caller(), e.relation, attnum, 'SELECT')
  ORDER BY attnum;
END $$;
