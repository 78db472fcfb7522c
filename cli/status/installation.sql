-- What keeps Tarn from working in this database, in the order in which to mend it. Each row is a
-- check's name, whether it is an error, a message and a remedy. It must run on any server.
WITH state AS (
  SELECT current_setting('server_version_num')::int / 10000 AS major,
         EXISTS (SELECT FROM pg_available_extensions WHERE name = 'tarn') AS is_installed,
         EXISTS (SELECT FROM pg_settings WHERE name = 'tarn.pushdown') AS is_loaded,
         EXISTS (SELECT FROM pg_extension WHERE extname = 'tarn') AS is_created
)
SELECT name, true, message, remedy FROM state, LATERAL (VALUES
  ('wrong_postgres', major <> 18,
   format('Tarn needs PostgreSQL 18, and this is %s.', major),
   'Connect to a server of version 18, or start one with `tarn up`.'),
  ('not_installed', major = 18 AND NOT is_installed,
   'The server''s installation does not have Tarn''s files.',
   'On its machine, run `make install` with its pg_config, or install the conda package.'),
  ('not_loaded', major = 18 AND NOT is_loaded,
   'The server has not loaded Tarn.',
   'Add tarn to shared_preload_libraries, and restart the server.'),
  ('not_created', major = 18 AND NOT is_created,
   'This database does not have the extension.',
   'As a superuser, run CREATE EXTENSION tarn in it.')
) checks (name, applies, message, remedy)
WHERE applies
