
-- Tarn trusts its tables: they name the files that it reads, and hold SQL that it runs as a
-- superuser. So pg_write_all_data stops at them, as it does at the system catalogs.
CREATE FUNCTION metastore.refuse_write() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
  RAISE insufficient_privilege USING
    MESSAGE = pg_catalog.format('permission denied for table %s', TG_TABLE_NAME),
    DETAIL = 'Members of pg_write_all_data cannot change Tarn''s own tables.';
END $$;
REVOKE EXECUTE ON FUNCTION metastore.refuse_write FROM PUBLIC;

DO $$
DECLARE
  guarded regclass;
  columns text;
BEGIN
  FOR guarded, columns IN
    SELECT c.oid, string_agg(quote_ident(attname), ', ' ORDER BY attnum)
    FROM pg_depend JOIN pg_class c ON c.oid = objid JOIN pg_attribute ON attrelid = c.oid
    WHERE classid = 'pg_class'::regclass AND deptype = 'e' AND relkind = 'r' AND attnum > 0
      AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'tarn')
      AND attacl IS NULL  -- a column with a grant has a check of its own
    GROUP BY c.oid
  LOOP
    -- Role 10 is the bootstrap superuser, whose privileges every superuser has.
    EXECUTE format($sql$
      CREATE TRIGGER refuse_write BEFORE INSERT OR DELETE OR UPDATE OF %s ON %s
        WHEN (NOT pg_has_role(10::oid, 'USAGE') AND pg_has_role('pg_write_all_data', 'USAGE'))
        EXECUTE FUNCTION metastore.refuse_write()$sql$, columns, guarded);
  END LOOP;
  EXECUTE current_setting('tarn_installation.regrants');  -- see opening.sql
END $$;
