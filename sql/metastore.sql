CREATE FUNCTION metastore.cleanup() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_cleanup';
COMMENT ON FUNCTION metastore.cleanup() IS 'Removes the files that crashed transactions left behind';

CREATE FUNCTION metastore.engine_functions() RETURNS SETOF regprocedure
LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_engine_functions';
COMMENT ON FUNCTION metastore.engine_functions() IS 'The functions that can run in the engine';

DO $$
BEGIN
  IF to_regnamespace('main') IS NULL THEN
    CREATE SCHEMA main;
    GRANT USAGE ON SCHEMA main TO PUBLIC;
  END IF;
END $$;

CREATE FUNCTION metastore.write_first_snapshot() RETURNS void
LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_write_first_snapshot';
SELECT metastore.write_first_snapshot();
DROP FUNCTION metastore.write_first_snapshot();
