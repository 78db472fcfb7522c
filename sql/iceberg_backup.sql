
-- Publications in pg_dump. Their files are not dumped, so only the tables' names travel: a dump of
-- this table, which is always empty, gives those, and its trigger has the worker publish them anew.
CREATE TABLE axe_catalog.tarn_iceberg_backup (
  table_name text,
  CONSTRAINT needs_its_trigger CHECK (false)
) USING heap;
GRANT SELECT ON axe_catalog.tarn_iceberg_backup TO PUBLIC;

SELECT pg_extension_config_dump('axe_catalog.tarn_iceberg_backup', $$
  UNION ALL SELECT oid::regclass::text FROM pg_class WHERE metastore.is_published(oid)$$);

CREATE FUNCTION metastore.restore_publication() RETURNS trigger
  LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
  INSERT INTO axe_catalog.tarn_iceberg (relation, table_uuid, version, snapshot_id, published_at,
                                        schema_id, definition, name_mapping, text_fields)
  SELECT relation::oid, gen_random_uuid(), 0, 0, now(), 0, 0, '', '{}'
  FROM to_regclass(NEW.table_name) relation WHERE relation IS NOT NULL  -- a dump can leave it out
  ON CONFLICT DO NOTHING;
  RETURN NULL;
END $$;
REVOKE EXECUTE ON FUNCTION metastore.restore_publication FROM PUBLIC;

CREATE TRIGGER restore BEFORE INSERT ON axe_catalog.tarn_iceberg_backup
  FOR EACH ROW EXECUTE FUNCTION metastore.restore_publication();
ALTER TABLE axe_catalog.tarn_iceberg_backup ENABLE ALWAYS TRIGGER restore;

