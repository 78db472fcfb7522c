-- Gives these functions of lakets_internal their namesakes in lakets: src/pg/identity.h.
DO $$
DECLARE
  statement text;
BEGIN
  FOR statement IN
    SELECT format($sql$CREATE FUNCTION lakets.%I(%s)
                  RETURNS %s LANGUAGE c %s AS 'MODULE_PATHNAME', 'tarn_call_elevated'$sql$,
                  proname, pg_get_function_arguments(oid), pg_get_function_result(oid),
                  CASE provolatile WHEN 's' THEN 'STABLE' END)
    FROM pg_proc WHERE pronamespace = 'lakets_internal'::regnamespace AND proname = ANY ('{
      create_chronotable, set_chunk_interval, drop_chunks, drop_chronotable,
      create_rollup, refresh_rollup, refresh_rollup_cascade, create_rollup_view, drop_rollup,
      enable_rollup_invalidation, disable_rollup_invalidation, invalidate_rollup_range,
      tier_chunk, untier_chunk, add_tiering_policy, add_retention_policy,
      add_tiered_retention_policy,
      remove_tiering_policy, remove_retention_policy, execute_retention, run_maintenance,
      enable_sync, disable_sync, enable_lvc, disable_lvc, latest_values, lvc_stats,
      _after_ddl, _after_truncate, _update_cache, _live_rows, _waiting_rows}')
  LOOP
    EXECUTE statement;
  END LOOP;
END $$;

-- Only those that grant nothing are open. Each pins its search_path: a session resolves the types
-- of a function's variables once, for its first caller.
REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA lakets_internal FROM PUBLIC;
DO $$
BEGIN
  EXECUTE (
    SELECT format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC',
                  string_agg(oid::regprocedure::text, ', '))
    FROM pg_proc WHERE pronamespace = 'lakets_internal'::regnamespace AND proname = ANY ('{
      utc, end_of_bucket, just_before, keep_first, keep_last, kept_value, mark_rollup,
      mark_mirror, never,
      buckets_of, dirty_buckets, find_chronotable, find_rollup, rollup_order, require,
      fitted, free_name,
      columns_of, text_columns, type_of_column, list_sql, json_rows}'));
END $$;

CREATE EVENT TRIGGER lakets_after_ddl ON ddl_command_end
  WHEN TAG IN ('CREATE TABLE', 'ALTER TABLE', 'ALTER VIEW', 'CREATE SCHEMA',
               'ALTER SCHEMA') EXECUTE FUNCTION lakets._after_ddl();
CREATE EVENT TRIGGER lakets_after_drop ON sql_drop EXECUTE FUNCTION lakets._after_ddl();
CREATE EVENT TRIGGER lakets_before_rewrite ON table_rewrite EXECUTE FUNCTION lakets._after_ddl();
