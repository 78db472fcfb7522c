-- Finding entities.

-- Case is folded by Unicode's rules, whatever the database's locale, where the encoding allows.
DO $$
BEGIN
  EXECUTE format('CREATE FUNCTION folded(words text) RETURNS text LANGUAGE sql IMMUTABLE RETURN %s',
                 CASE getdatabaseencoding()
                   WHEN 'UTF8' THEN 'casefold(words COLLATE pg_unicode_fast)'
                   ELSE 'lower(words)' END);
END $$;

-- The names, descriptions and tags of a state and of its columns, at any depth, one to a line.
-- The table's name comes first.
CREATE FUNCTION search_text_of(state jsonb) RETURNS text LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    SELECT folded(string_agg(concat_ws(
      E'\n', part ->> 'name', part ->> 'displayName', part ->> 'description',
      (SELECT string_agg(tag, E'\n') FROM jsonb_array_elements_text(part -> 'tags') tag)), E'\n'))
    FROM jsonb_path_query(state - 'owner', 'strict $.** ? (exists (@.name))') part);
END $$;

CREATE FUNCTION search(query text) RETURNS TABLE (tbl regclass, fqn text, rank real)
  LANGUAGE plpgsql AS $$
DECLARE
  prefix text := fqn_prefix('0.9');
  words text[] := array_remove(regexp_split_to_array(folded(query), '\s+'), '');
  patterns text[] := ARRAY(SELECT '%' || regexp_replace(word, '[\\%_]', '\\\&', 'g') || '%'
                           FROM unnest(words) word);
BEGIN
  RETURN QUERY
  SELECT relation::regclass, prefix || path, CASE
    WHEN name NOT LIKE ALL (patterns) THEN 0.25
    WHEN name NOT LIKE ANY (patterns) THEN 0.5
    WHEN name = words[1] THEN 1 ELSE 0.75 END::real
  FROM (SELECT relation, namespace, owner, path, split_part(search_text, E'\n', 1) AS name
        FROM entity WHERE search_text LIKE ALL (patterns) AND NOT deleted AND query IS NOT NULL
        OFFSET 0) matches
  WHERE has_access(relation, namespace, owner) ORDER BY 3 DESC, path COLLATE "C";
END $$;

CREATE FUNCTION tables(include_deleted boolean = false)
  RETURNS TABLE (id uuid, fqn text, tbl regclass) LANGUAGE plpgsql AS $$
DECLARE
  prefix text := fqn_prefix('0.9');
BEGIN
  RETURN QUERY
  SELECT e.id, prefix || e.path, e.relation::regclass FROM entity e
  WHERE (include_deleted OR NOT e.deleted) AND is_visible(e) ORDER BY e.path COLLATE "C", e.id;
END $$;

-- Of two names that escaping makes the same, the one that needed none is found.
CREATE FUNCTION entity_id(fqn text) RETURNS uuid LANGUAGE plpgsql AS $$
DECLARE
  prefix text := fqn_prefix('0.9');
BEGIN
  RETURN (SELECT id FROM entity e
          WHERE starts_with(fqn, prefix) AND path = substr(fqn, length(prefix) + 1)
            AND is_visible(e)
          ORDER BY deleted, length(schema_name || table_name) DESC, changed_at DESC LIMIT 1);
END $$;

CREATE FUNCTION relation_of(id uuid) RETURNS regclass LANGUAGE plpgsql AS $$
BEGIN
  RETURN (SELECT relation FROM entity e WHERE e.id = relation_of.id AND is_visible(e) LIMIT 1);
END $$;
