-- Gives these functions their namesakes in schema openmetadata: src/pg/identity.h.
DO $$
DECLARE
  statement text;
BEGIN
  FOR statement IN
    SELECT format($sql$CREATE FUNCTION openmetadata.%I(%s) RETURNS %s
                       LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_call_catalog'$sql$,
                  proname, pg_get_function_arguments(oid), pg_get_function_result(oid))
    FROM pg_proc WHERE pronamespace = 'openmetadata_internal'::regnamespace AND proname = ANY ('{
      table_entity, entity, entity_id, relation_of, role_id, tables, search, versions,
      entity_versions, profile, sample_data, lineage, import_dbt, add_tag, remove_tag,
      set_display_name, set_description, set_owner, follow, unfollow, vote, add_test, describe_test,
      remove_test, run_tests, flush_usage, daily_usage, _backup_rows, _restore_row}')
  LOOP
    EXECUTE statement;
  END LOOP;
END $$;

REVOKE EXECUTE ON ALL FUNCTIONS IN SCHEMA openmetadata_internal FROM PUBLIC;
-- On a table of a user's, it would run that user's casts.
REVOKE EXECUTE ON FUNCTION openmetadata._restore_row FROM PUBLIC;

CREATE TRIGGER restore BEFORE INSERT ON backup
  FOR EACH ROW EXECUTE FUNCTION openmetadata._restore_row();
ALTER TABLE backup ENABLE ALWAYS TRIGGER restore;

SET LOCAL search_path = pg_catalog, pg_temp;
