-- The start of each query that needs a relation's kind, or the caller's right to all its rows.
WITH relations AS NOT MATERIALIZED (
  SELECT c.oid, c.relowner,
         CASE WHEN EXISTS (SELECT FROM lakets_internal.chronotable WHERE relation = c.oid)
                THEN 'chronotable'
              WHEN EXISTS (SELECT FROM axe_catalog.tarn_table WHERE relation = c.oid::bigint)
                THEN 'lake'
              WHEN c.relkind = 'p' THEN 'partitioned'
              WHEN c.relkind = 'f' THEN 'foreign'
              WHEN c.relkind = 'v' THEN 'view'
              WHEN c.relkind = 'm' THEN 'materialized view'
              ELSE 'heap' END AS kind,
         NOT row_security_active(c.oid) AND NOT EXISTS (
           SELECT FROM pg_attribute
           WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped
             AND NOT has_column_privilege(c.oid, attnum, 'SELECT')) AS reads_all
  FROM pg_class c
)
