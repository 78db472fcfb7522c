-- Follows relations.sql.
SELECT json_build_object(
  'kind', kind,
  'sqlName', oid::regclass::text,
  'hasLakeFiles', kind = 'lake' OR EXISTS (
    SELECT FROM pg_partition_tree(oid)
    JOIN axe_catalog.tarn_table ON relation = relid::oid::bigint),
  'isOwner', pg_has_role(relowner, 'USAGE'),
  'readsSome', has_any_column_privilege(oid, 'SELECT'),
  'readsAll', reads_all)
FROM relations WHERE oid = $1
