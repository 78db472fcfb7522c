-- Follows relations.sql. $1: the words; $2: a schema; $3, $4: the page's offset and size.
, matches AS MATERIALIZED (
  SELECT t.id, t.tbl, t.fqn, split_part(t.fqn, '.', 2) AS schema, found.rank
  FROM openmetadata.search($1) found JOIN openmetadata.tables() t USING (tbl)
), chosen AS (
  SELECT *, row_number() OVER (ORDER BY rank DESC, fqn COLLATE "C", id) AS place
  FROM matches WHERE $2 IN ('', schema)
)
SELECT json_build_object(
  'total', (SELECT count(*) FROM chosen),
  'pageSize', $4::int,
  'schemas', ARRAY(SELECT json_build_object('name', schema, 'count', count(*))
                   FROM matches GROUP BY schema ORDER BY schema),
  'hits', ARRAY(SELECT json_build_object('kind', (SELECT kind FROM relations WHERE oid = tbl),
                                         'table', openmetadata.entity(id, '{owner,tags}'))
                FROM chosen WHERE place - $3::int BETWEEN 1 AND $4::int ORDER BY place))
