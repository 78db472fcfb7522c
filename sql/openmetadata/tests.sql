-- Defining and showing quality tests.

-- The members of each type's config. `needed` is those of which one must be there.
CREATE VIEW test_types (type, needed, optional) AS VALUES
  ('tableRowCountToEqual', '{value}'::text[], '{}'::text[]),
  ('tableRowCountToBeBetween', '{minValue, maxValue}', '{}'),
  ('tableColumnCountToEqual', '{columnCount}', '{}'),
  ('columnValuesToBeUnique', '{}', '{columnValuesToBeUnique}'),
  ('columnValuesToBeNotNull', '{}', '{columnValuesToBeNotNull}'),
  ('columnValuesToBeBetween', '{minValue, maxValue}', '{}'),
  ('columnValueLengthsToBeBetween', '{minLength, maxLength}', '{}'),
  ('columnValuesToBeNotInSet', '{forbiddenValues}', '{}'),
  ('columnValuesToMatchRegex', '{regex}', '{}'),
  ('columnValuesMissingCountToBeEqual', '{missingCountValue}', '{missingValueMatch}');

-- The key of the test's column.
CREATE FUNCTION test_target(e entity, test_type text, col name) RETURNS int
  LANGUAGE plpgsql STABLE AS $$
BEGIN
  PERFORM require(bool_or(type = test_type), format('unknown test type "%s"', test_type),
                  format('The types are %s.', string_agg(type, ', '))) FROM test_types;
  PERFORM require((test_type LIKE 'table%') = (col IS NULL), format(
    'test %s takes %s column', test_type, CASE WHEN col IS NULL THEN 'a' ELSE 'no' END));
  RETURN column_key(e, col);
END $$;

-- A member of a config, as it is stored.
CREATE FUNCTION checked_setting(name text, value jsonb) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF name = 'regex' THEN
    PERFORM require(jsonb_typeof(value) = 'string', 'regex must be a string');
  ELSIF name IN ('forbiddenValues', 'missingValueMatch') THEN
    PERFORM require(jsonb_typeof(value) = 'array' AND NOT jsonb_path_exists(
                      value, 'strict $[*] ? (@.type() != "string" && @.type() != "number")',
                      '{}', true),
                    format('%s must be a list of strings and numbers', name));
    IF name = 'missingValueMatch' THEN  -- its schema takes only strings
      RETURN to_jsonb(ARRAY(SELECT jsonb_array_elements_text(value)));
    END IF;
  ELSIF name LIKE 'columnValuesTo%' THEN
    PERFORM require(value = 'true', format('%s must be true', name));
  ELSE
    PERFORM require(CASE jsonb_typeof(value) WHEN 'number' THEN value::numeric % 1 = 0 END,
                    format('%s must be an integer', name));
    RETURN to_jsonb(trunc(value::numeric));
  END IF;
  RETURN value;
END $$;

CREATE FUNCTION checked_config(test_type text, config jsonb) RETURNS jsonb
  LANGUAGE plpgsql STABLE AS $$
DECLARE
  t test_types := (SELECT each FROM test_types each WHERE type = test_type);
BEGIN
  PERFORM require(jsonb_typeof(config) = 'object', 'the config of a test must be an object');
  PERFORM require(name = ANY (t.needed || t.optional),
                  format('test %s takes no "%s"', t.type, name))
  FROM jsonb_object_keys(config) name;
  config := (SELECT jsonb_object_agg(key, checked_setting(key, value))
             FROM jsonb_each(config) WHERE value <> 'null');
  IF t.needed = '{}' THEN  -- an empty config would match two of OpenMetadata's schemas
    RETURN jsonb_build_object(t.type, true);
  END IF;
  PERFORM require(config ?| t.needed,
                  format('test %s needs %s', t.type, array_to_string(t.needed, ' or ')));
  PERFORM require((config -> t.needed[1] > config -> t.needed[2]) IS NOT TRUE,
                  format('%s must not be above %s', t.needed[1], t.needed[2]));
  RETURN config;
END $$;

CREATE FUNCTION add_test(tbl regclass, test_type text, config jsonb = '{}', col name = NULL)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  e entity := owned_entity(tbl);
  key int := test_target(e, test_type, col);
  checked jsonb := checked_config(test_type, coalesce(config, '{}'));
BEGIN
  INSERT INTO test VALUES (e.id, key, test_type, checked)
  ON CONFLICT ON CONSTRAINT test_pkey DO UPDATE SET config = checked;
END $$;

CREATE FUNCTION describe_test(
  tbl regclass, test_type text, description text, execution_frequency text = NULL, col name = NULL)
  RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  e entity := owned_entity(tbl);
  key int := test_target(e, test_type, col);
BEGIN
  PERFORM require(coalesce(execution_frequency IN ('Hourly', 'Daily', 'Weekly'), true),
                  'the execution frequency must be Hourly, Daily or Weekly');
  UPDATE test SET description = describe_test.description, frequency = execution_frequency
  WHERE (entity, column_key, type) = (e.id, key, test_type);
  PERFORM require(FOUND, format('there is no test %s to describe', test_type));
END $$;

CREATE FUNCTION remove_test(tbl regclass, test_type text, col name = NULL) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  e entity := owned_entity(tbl);
  key int := test_target(e, test_type, col);
BEGIN
  DELETE FROM test WHERE (entity, column_key, type) = (e.id, key, test_type);
  DELETE FROM test_result WHERE (entity, column_key, type) = (e.id, key, test_type);
END $$;

CREATE FUNCTION test_name(subject text, type text) RETURNS text LANGUAGE sql IMMUTABLE
  RETURN cut(escaped(subject, '0.9'), 127 - length(type)) || '.' || type;

-- What tests add to an entity, by column key.
CREATE FUNCTION test_members(e entity) RETURNS TABLE (key text, members jsonb)
  LANGUAGE plpgsql STABLE ROWS 5 AS $$
BEGIN
  RETURN QUERY
  SELECT t.column_key::text, member(kind || 'Tests', jsonb_agg(jsonb_strip_nulls(jsonb_build_object(
    'name', test_name(coalesce(c.key, e.table_name), t.type), 'columnName', escaped(c.key, '0.9'),
    'description', t.description, 'executionFrequency', t.frequency,
    'testCase', jsonb_build_object(kind || 'TestType', t.type, 'config', t.config),
    'results', (SELECT results FROM test_result r
                WHERE (r.entity, r.column_key, r.type) = (e.id, t.column_key, t.type)
                  AND r.role = (SELECT audience_of(e))
                  AND (t.column_key = 0 OR t.column_key::text IN (
                    SELECT s.key FROM selectable_columns(e) s))))) ORDER BY t.type COLLATE "C"))
  FROM test t LEFT JOIN jsonb_each(e.column_keys) c ON c.value::int = t.column_key,
       LATERAL (SELECT CASE t.column_key WHEN 0 THEN 'table' ELSE 'column' END) k (kind)
  WHERE t.entity = e.id GROUP BY t.column_key, kind;
END $$;
