CREATE FUNCTION metastore.create_main_schema() RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  IF pg_catalog.to_regnamespace('main') IS NULL THEN
    CREATE SCHEMA main;
    GRANT USAGE ON SCHEMA main TO PUBLIC;
  END IF;
END $$;

-- For init(true). Those that refer to others come first.
CREATE FUNCTION metastore.clear_catalog() RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  name text;
BEGIN
  FOREACH name IN ARRAY '{
    pga_files_scheduled_for_deletion, pga_file_column_statistics, pga_partition_value,
    pga_partition_column, pga_partition_info, pga_data_file, pga_table_column_stats,
    pga_table_stats, pga_column, pga_table, pga_folder, pga_storage, pga_uri, pga_schema,
    pga_proxy_table, pga_snapshot_changes, pga_snapshot, pga_transaction_log, tarn_storage,
    tarn_folder, tarn_schema, tarn_generation, tarn_layout, tarn_history, tarn_load,
    tarn_inlined_batch, tarn_delete, tarn_iceberg_file}'::text[]
  LOOP
    EXECUTE pg_catalog.format('DELETE FROM axe_catalog.%I', name);
  END LOOP;
  PERFORM metastore.create_main_schema();
END $$;

REVOKE EXECUTE ON FUNCTION metastore.create_main_schema, metastore.clear_catalog FROM PUBLIC;

SELECT metastore.create_main_schema();

CREATE FUNCTION metastore.write_first_snapshot() RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_write_first_snapshot';
SELECT metastore.write_first_snapshot();
DROP FUNCTION metastore.write_first_snapshot();
