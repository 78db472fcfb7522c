-- Names, references and times, as each dialect writes them.

CREATE FUNCTION require(holds boolean, message text, hint text = NULL) RETURNS void
  LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF holds IS NOT TRUE AND hint IS NULL THEN
    RAISE invalid_parameter_value USING MESSAGE = coalesce(message, 'an argument is NULL');
  ELSIF holds IS NOT TRUE THEN
    RAISE invalid_parameter_value USING MESSAGE = message, HINT = hint;
  END IF;
END $$;

CREATE FUNCTION cut(whole text, most int) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN CASE WHEN length(whole) <= most THEN whole
              ELSE left(whole, most - 9) || '~' || left(md5(whole), 8) END;

CREATE FUNCTION escaped(real_name text, dialect text) RETURNS text LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF dialect = '0.9' THEN
    RETURN cut(replace(real_name, '.', '_DOT_'), 128);
  END IF;
  real_name := replace(replace(real_name, '"', '__reserved__quote__'), '::', '__reserved__colon__');
  real_name := replace(real_name, '>', '__reserved__arrow__');
  RETURN cut(regexp_replace(real_name, E'\r\n|[\r\n]', ' ', 'g'), 256);
END $$;

CREATE FUNCTION fqn_part(real_name text, dialect text) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN CASE WHEN dialect = '1.x' AND strpos(real_name, '.') > 0
              THEN '"' || escaped(real_name, dialect) || '"' ELSE escaped(real_name, dialect) END;

CREATE FUNCTION path_of(schema_name text, table_name text, dialect text) RETURNS text
  LANGUAGE sql IMMUTABLE
  RETURN fqn_part(schema_name, dialect) || '.' || fqn_part(table_name, dialect);

-- What comes before the path.
CREATE FUNCTION fqn_prefix(dialect text) RETURNS text LANGUAGE sql STABLE
  RETURN fqn_part(current_setting('tarn.service_name'), dialect) || '.' ||
         CASE dialect WHEN '1.x' THEN fqn_part(current_database(), dialect) || '.' ELSE '' END;

CREATE FUNCTION table_fqn(schema_name text, table_name text, dialect text) RETURNS text
  LANGUAGE sql STABLE RETURN fqn_prefix(dialect) || path_of(schema_name, table_name, dialect);

CREATE FUNCTION column_fqn(parent_fqn text, column_name text, dialect text) RETURNS text
  LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  RETURN cut(parent_fqn || '.' || fqn_part(column_name, dialect),
             CASE dialect WHEN '0.9' THEN 256 ELSE 3072 END);
END $$;

CREATE FUNCTION uuid_v5(name text) RETURNS uuid
  LANGUAGE c IMMUTABLE STRICT AS 'MODULE_PATHNAME', 'tarn_uuid_v5';

CREATE FUNCTION reference(type text, name text) RETURNS jsonb LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN jsonb_build_object('id', uuid_v5(type || ':' || name), 'type', type, 'name', name);
END $$;

-- NULL for a role that is gone.
CREATE FUNCTION role_reference(role oid) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT reference(CASE WHEN rolcanlogin THEN 'user' ELSE 'team' END, rolname)
          FROM pg_authid WHERE oid = role);
END $$;

CREATE FUNCTION role_id(role regrole) RETURNS uuid LANGUAGE sql STABLE
  RETURN (role_reference(role) ->> 'id')::uuid;

CREATE FUNCTION milliseconds(moment timestamptz) RETURNS bigint LANGUAGE sql STABLE
  RETURN floor(extract(epoch FROM moment) * 1000);

-- Not current_date, which stands still within a transaction.
CREATE FUNCTION today() RETURNS date LANGUAGE sql STABLE RETURN statement_timestamp()::date;

-- An object of one member, or of none if it has no value. Unlike jsonb_strip_nulls, it leaves the
-- value as it is.
CREATE FUNCTION member(name text, value jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE WHEN value NOT IN ('null', '[]') THEN jsonb_build_object(name, value) ELSE '{}' END;
END $$;
