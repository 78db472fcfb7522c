-- Like pg_catalog, the catalog is open to every reader, except where it holds users' values.

GRANT SELECT ON
  axe_catalog.pga_snapshot, axe_catalog.pga_snapshot_changes, axe_catalog.pga_proxy_table,
  axe_catalog.pga_schema, axe_catalog.pga_uri, axe_catalog.pga_storage, axe_catalog.pga_folder,
  axe_catalog.pga_table, axe_catalog.pga_column, axe_catalog.pga_data_file,
  axe_catalog.pga_files_scheduled_for_deletion, axe_catalog.pga_table_stats,
  axe_catalog.pga_table_column_stats, axe_catalog.pga_file_column_statistics,
  axe_catalog.pga_partition_info, axe_catalog.pga_partition_column,
  axe_catalog.pga_partition_value, axe_catalog.pga_transaction_log, axe_catalog.tarn_table
TO PUBLIC;

CREATE VIEW axe_catalog.tarn_readable_table AS
SELECT table_id FROM axe_catalog.tarn_table JOIN pg_catalog.pg_class c ON c.oid = relation::oid
  WHERE has_table_privilege(relation::oid, 'SELECT') AND has_schema_privilege(c.relnamespace, 'USAGE')
    AND NOT row_security_active(relation::oid);
GRANT SELECT ON axe_catalog.tarn_readable_table TO PUBLIC;

ALTER TABLE axe_catalog.pga_table_stats ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON axe_catalog.pga_table_stats FOR SELECT
USING (table_id IN (TABLE axe_catalog.tarn_readable_table));

ALTER TABLE axe_catalog.pga_partition_value ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON axe_catalog.pga_partition_value FOR SELECT
USING (table_id IN (TABLE axe_catalog.tarn_readable_table));

ALTER TABLE axe_catalog.pga_table_column_stats ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON axe_catalog.pga_table_column_stats FOR SELECT
USING (column_id IN (
  SELECT c.column_id FROM axe_catalog.pga_column c JOIN axe_catalog.tarn_readable_table USING (table_id)
  WHERE c.end_snapshot IS NULL));

ALTER TABLE axe_catalog.pga_file_column_statistics ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON axe_catalog.pga_file_column_statistics FOR SELECT
USING (column_id IN (
  SELECT c.column_id FROM axe_catalog.pga_column c JOIN axe_catalog.tarn_readable_table USING (table_id)
  WHERE c.end_snapshot IS NULL));

-- The path of a file in a Hive partition has its values in it.
ALTER TABLE axe_catalog.pga_data_file ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON axe_catalog.pga_data_file FOR SELECT
  USING (strpos(path, '/') = 0 OR table_id IN (TABLE axe_catalog.tarn_readable_table));

ALTER TABLE axe_catalog.pga_files_scheduled_for_deletion ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON axe_catalog.pga_files_scheduled_for_deletion FOR SELECT
  USING (data_file_id IN (SELECT f.data_file_id FROM axe_catalog.pga_data_file f));

CREATE FUNCTION metastore.is_admin() RETURNS boolean
  LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_is_admin';

-- So has the query of a copy_table.
ALTER TABLE axe_catalog.pga_transaction_log ENABLE ROW LEVEL SECURITY;
CREATE POLICY readable ON axe_catalog.pga_transaction_log FOR SELECT
  USING (kind <> 'copy_table' OR metastore.is_admin());

