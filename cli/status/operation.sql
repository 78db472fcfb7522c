-- What is wrong with a database in which Tarn works. The columns are those of installation.sql.
WITH state AS (
  SELECT NOT pg_is_in_recovery() AS is_primary,
         current_setting('tarn.default_storage') AS default_storage,
         current_setting('tarn.admin_role') AS admin_role
)
SELECT name, is_error, message, remedy FROM state, LATERAL (VALUES
  ('no_launcher', true,
   is_primary AND pg_has_role('pg_read_all_stats', 'USAGE')
     AND NOT EXISTS (SELECT FROM pg_stat_activity WHERE backend_type = 'tarn launcher'),
   'Tarn''s background launcher is not running.',
   'Raise max_worker_processes, of which Tarn takes three, and restart the server.'),
  ('unknown_default_storage', true,
   NOT EXISTS (SELECT FROM axe_catalog.pga_storage
               WHERE storage_name = default_storage AND end_snapshot IS NULL),
   format('tarn.default_storage names "%s", which this database lacks, so no lake table can be '
          'made.', default_storage),
   'Add it with metastore.add_storage(), or reset the setting.'),
  ('unknown_admin_role', false,
   admin_role <> '' AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname = admin_role),
   format('tarn.admin_role names "%s", which is no role.', admin_role),
   'Create the role, or reset the setting.'),
  ('maintenance_off', false, is_primary AND current_setting('tarn.maintenance_interval') = '0',
   'Background maintenance is off, so small writes are not merged and no space comes back.',
   'Reset tarn.maintenance_interval, and reload the configuration.'),
  ('timeseries_off', false,
   is_primary AND current_setting('tarn.timeseries_naptime') = '0'
     AND EXISTS (SELECT FROM lakets_internal.chronotable),
   'Background work on time series is off, so no chunk is made, tiered or dropped, and no rollup '
   'refreshed.',
   'Reset tarn.timeseries_naptime, or call lakets.run_maintenance() regularly.'),
  ('pushdown_off', false, current_setting('tarn.pushdown') <> 'on',
   'Joins and aggregates do not run in the engine, and so are slow.',
   'Reset tarn.pushdown.'),
  ('autovacuum_off', false,
   is_primary AND NOT (current_setting('autovacuum')::bool
                       AND current_setting('track_counts')::bool),
   'Autovacuum is off, so Tarn''s catalog grows and slows down.',
   'Turn autovacuum and track_counts on, and reload the configuration.'),
  ('fsync_off', false, NOT current_setting('fsync')::bool,
   'fsync is off, so a power cut can damage tables.',
   'Turn fsync on, and reload the configuration.')
) checks (name, is_error, applies, message, remedy)
WHERE applies
UNION ALL
SELECT 'job_failing', true,
       format('The job "%s" failed in its last run%s.', job,
              ', at ' || failed_step || ': ' || message),
       coalesce(hint, 'The server''s log has the details, and metastore.verify() finds damaged '
                      'files. Each run tries again.')
FROM metastore.stat_jobs WHERE is_failing
UNION ALL
SELECT 'mirror_failing', true, format('The mirror %s could not be synced.', shadow),
       'Call lakets.run_maintenance() as its owner, to see the error.'
FROM lakets_internal.mirror
WHERE has_failed AND shadow::oid IN (SELECT relid FROM metastore.stat_tables)
UNION ALL
SELECT 'old_transaction', false,
       format('Process %s has been in one transaction for over a day, which keeps removed files '
              'on disk.', pid),
       format('End it, if need be with SELECT pg_terminate_backend(%s).', pid)
FROM pg_stat_activity
WHERE datname = current_database() AND backend_xmin IS NOT NULL
  AND xact_start < now() - interval '1 day'
