-- Compute nodes: src/node/README.md.
CREATE FOREIGN DATA WRAPPER tarn_catalog;

CREATE FUNCTION metastore.lake_remote_handler(internal) RETURNS table_am_handler
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_lake_remote_handler';
CREATE ACCESS METHOD lake_remote TYPE TABLE HANDLER metastore.lake_remote_handler;
COMMENT ON ACCESS METHOD lake_remote IS 'A lake table of the catalog server';

CREATE FUNCTION metastore.is_node() RETURNS boolean
  LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_is_node';

-- These two run on a node.
CREATE FUNCTION metastore.node_snapshots()
  RETURNS TABLE (snapshot_id bigint, snapshot_time timestamptz, author varchar, changes_made varchar,
                 schema_version bigint, is_visible boolean, is_reachable boolean)
  LANGUAGE c STABLE PARALLEL RESTRICTED ROWS 1 AS 'MODULE_PATHNAME', 'tarn_node_snapshots';
CREATE FUNCTION metastore.node_default(type anyelement, column_name text) RETURNS anyelement
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_default';

-- The rest are what a node calls on its catalog server. A set is one message, in pieces.
CREATE FUNCTION metastore.node_greeting() RETURNS SETOF bytea
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_greeting';
CREATE FUNCTION metastore.node_find(table_name text) RETURNS SETOF bytea
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_find';
CREATE FUNCTION metastore.node_describe(table_id text) RETURNS SETOF bytea
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_describe';

CREATE FUNCTION metastore.node_open_for_reading(table_name text) RETURNS SETOF bytea
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_open_for_reading';
CREATE FUNCTION metastore.node_list(table_id text, is_time boolean, moment bigint, token text)
  RETURNS SETOF bytea LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_list';

CREATE FUNCTION metastore.node_open_for_loading(table_name text) RETURNS SETOF bytea
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_open_for_loading';
CREATE FUNCTION metastore.node_sources(path text, lists boolean) RETURNS SETOF bytea
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_sources';
CREATE FUNCTION metastore.node_lend_path(table_id text, below text) RETURNS SETOF bytea
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_lend_path';
CREATE FUNCTION metastore.node_add_files(table_id text, files bytea, kind text, arguments text)
  RETURNS SETOF bytea LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_add_files';

CREATE FUNCTION metastore.node_prepare_commit() RETURNS xid8
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_prepare_commit';
CREATE FUNCTION metastore.node_clean_up(paths bytea) RETURNS boolean
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_node_clean_up';

