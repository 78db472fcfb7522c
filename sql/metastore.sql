-- The functions of Postgres Pro AXE. Each checks its caller's privileges and its NULL arguments.

CREATE FUNCTION metastore.define_catalog_connection(
  host text, port text, database text, username text, password text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_define_catalog_connection';

CREATE FUNCTION metastore.init(force_init boolean = false) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_init';

CREATE FUNCTION metastore.pgpro_build() RETURNS text LANGUAGE sql STABLE PARALLEL SAFE
  RETURN (SELECT extversion FROM pg_catalog.pg_extension WHERE extname = 'tarn');

CREATE FUNCTION metastore.add_storage(storage_name text, uri text, tmp_uri text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_add_storage';
CREATE FUNCTION metastore.remove_storage(storage_name text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_remove_storage';
CREATE FUNCTION metastore.claim_storage(storage_name text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_claim_storage';

CREATE FUNCTION metastore.add_schema(schema_name text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_add_schema';
CREATE FUNCTION metastore.remove_schema(schema_name text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_remove_schema';

CREATE FUNCTION metastore.add_folder(folder_name text, storage_name text, path text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_add_folder';
CREATE FUNCTION metastore.remove_folder(folder_name text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_remove_folder';

CREATE FUNCTION metastore.add_table(
  table_name text, storage_name text, source text, partition_columns text = '') RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_add_table';
CREATE FUNCTION metastore.rename_table(table_name text, new_table_name text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_rename_table';
CREATE FUNCTION metastore.remove_table(
  table_name text, force boolean = true, cascade boolean = false) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_remove_table';
CREATE FUNCTION metastore.create_view(
  table_name text, view_schema text = '', replace boolean = false) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_create_view';

CREATE FUNCTION metastore.add_column(table_name text, column_name text, data_type text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_add_column';
CREATE FUNCTION metastore.rename_column(
  table_name text, column_name text, new_column_name text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_rename_column';
CREATE FUNCTION metastore.change_column_type(
  table_name text, column_name text, new_data_type text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_change_column_type';
CREATE FUNCTION metastore.delete_column(table_name text, column_name text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_delete_column';

-- See src/catalog/column_types.h.
CREATE FUNCTION metastore.fits(value anyelement, data_type text) RETURNS boolean
  LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_fits';

CREATE FUNCTION metastore.add_files(table_name text, path text, json_path text = '') RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_add_files';
CREATE FUNCTION metastore.copy_table(table_name text, query text, json_path text = '') RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_copy_table';

CREATE FUNCTION metastore.expire_snapshot_on_time(start_time text, end_time text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_expire_snapshot_on_time';
CREATE FUNCTION metastore.expire_snapshot_on_ids(snapshot_ids text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_expire_snapshot_on_ids';
CREATE FUNCTION metastore.expire_snapshot(time_or_ids text) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_expire_snapshot';

-- Who is an admin is a setting, which no grant can follow. So the trigger decides.
CREATE FUNCTION metastore.check_hiding() RETURNS trigger
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_check_hiding';
REVOKE EXECUTE ON FUNCTION metastore.check_hiding() FROM PUBLIC;
CREATE TRIGGER check_hiding AFTER UPDATE OF is_visible ON axe_catalog.pga_snapshot
  FOR EACH ROW EXECUTE FUNCTION metastore.check_hiding();
GRANT UPDATE (is_visible) ON axe_catalog.pga_snapshot TO PUBLIC;

CREATE FUNCTION metastore.mgrant(
  privilege text, object_type text, object_name text, role text,
  with_grant_option boolean = false) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_mgrant';
CREATE FUNCTION metastore.mrevoke(
  privilege text, object_type text, object_name text, role text,
  grant_option_only boolean = false) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_mrevoke';

CREATE FUNCTION metastore.engine_functions() RETURNS SETOF regprocedure
  LANGUAGE c STABLE PARALLEL SAFE AS 'MODULE_PATHNAME', 'tarn_engine_functions';
COMMENT ON FUNCTION metastore.engine_functions() IS 'The functions that can run in the engine';

-- The statements that give a relation of the same name this one's owner, grants and comment.
CREATE FUNCTION metastore.ownership_sql(relation regclass) RETURNS text
  LANGUAGE sql STABLE SET search_path = pg_catalog, pg_temp AS $$
  SELECT concat_ws('; ',
    format('ALTER TABLE %s OWNER TO %s', relation, c.relowner::regrole),
    -- What default privileges would give a new relation.
    (SELECT format('REVOKE ALL ON %s FROM %s', relation,
                   string_agg(DISTINCT CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END, ', '))
     FROM pg_default_acl d, aclexplode(d.defaclacl) a
     WHERE d.defaclobjtype = 'r' AND a.grantee <> c.relowner HAVING count(*) > 0),
    (SELECT string_agg(
              format('GRANT %s%s ON %s TO %s%s', a.privilege_type, ' (' || quote_ident(acl.attname) || ')',
                     relation, CASE a.grantee WHEN 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END,
                     CASE WHEN a.is_grantable THEN ' WITH GRANT OPTION' END), '; ')
     FROM (SELECT NULL, c.relacl
           UNION ALL
           SELECT attname, attacl FROM pg_attribute WHERE attrelid = relation AND NOT attisdropped
          ) acl (attname, items), aclexplode(acl.items) a),
    format('COMMENT ON %s %s IS %L', CASE c.relkind WHEN 'v' THEN 'VIEW' ELSE 'TABLE' END, relation,
           obj_description(relation, 'pg_class')))
  FROM pg_class c WHERE c.oid = relation $$;


-- Of a relation that a superuser has just made for somebody else, whose rows that superuser's
-- default privileges must not open.
CREATE FUNCTION metastore.revoke_default_grants(relation regclass) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  grantees text := (
    SELECT string_agg(DISTINCT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END, ', ')
    FROM pg_class, aclexplode(relacl) WHERE oid = relation AND grantee <> relowner);
BEGIN
  IF grantees IS NOT NULL THEN
    EXECUTE format('REVOKE ALL ON %s FROM %s', relation, grantees);
  END IF;
END $$;
REVOKE EXECUTE ON FUNCTION metastore.revoke_default_grants FROM PUBLIC;
