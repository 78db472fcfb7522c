CREATE SCHEMA axe_catalog;
CREATE SCHEMA metastore;
GRANT USAGE ON SCHEMA axe_catalog, metastore TO PUBLIC;

CREATE FUNCTION metastore.lake_handler(internal) RETURNS table_am_handler
LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_lake_handler';

CREATE ACCESS METHOD lake TYPE TABLE HANDLER metastore.lake_handler;
COMMENT ON ACCESS METHOD lake IS 'Parquet files, listed in axe_catalog';

