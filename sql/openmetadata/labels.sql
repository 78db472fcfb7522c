-- What people add: tags, display names, descriptions, owners and followers.

CREATE FUNCTION touch_entity(relation oid) RETURNS void
  LANGUAGE c AS 'MODULE_PATHNAME', 'tarn_touch_entity';

-- For a change that can make a version. It waits for others, as COMMENT does.
CREATE FUNCTION locked_entity(tbl regclass) RETURNS entity LANGUAGE plpgsql AS $$
BEGIN
  PERFORM owned_entity(tbl);
  IF current_setting('transaction_read_only')::boolean THEN
    RAISE read_only_sql_transaction USING
      MESSAGE = 'cannot change the catalog in a read-only transaction';
  END IF;
  PERFORM touch_entity(tbl);
  RETURN owned_entity(tbl);
END $$;

CREATE FUNCTION set_label(e entity, key int, name text, value jsonb) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  fresh jsonb := (coalesce(e.labels -> key::text, '{}') - name) || member(name, value);
BEGIN
  fresh := (e.labels - key::text) || member(key::text, nullif(fresh, '{}'));
  UPDATE entity SET labels = fresh WHERE id = e.id AND labels <> fresh;
END $$;

-- What a new tag replaces: all of its category if that is built in, or else itself.
CREATE FUNCTION rivals_of(tag text) RETURNS text[] LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  rivals text[] := CASE split_part(tag, '.', 1)
    WHEN 'PII' THEN '{PII.None, PII.NonSensitive, PII.Sensitive}'
    WHEN 'PersonalData' THEN '{PersonalData.Personal, PersonalData.SpecialCategory}'
    WHEN 'Tier' THEN '{Tier.Tier1, Tier.Tier2, Tier.Tier3, Tier.Tier4, Tier.Tier5}'
    ELSE ARRAY[tag] END;
BEGIN
  PERFORM require(tag ~ '^[^.]+\.[^.]+$' AND tag !~ '[[:cntrl:]">]|::|(^|\.)\s|\s(\.|$)'
                  AND length(tag) <= 45, format('invalid tag "%s"', tag),
                  'A tag is Category.Name, of at most 45 characters, without ", > or ::.');
  PERFORM require(tag = ANY (rivals), format('invalid tag "%s"', tag),
                  format('Its category has %s.', array_to_string(rivals, ', ')));
  RETURN rivals;
END $$;

CREATE FUNCTION replace_tags(tbl regclass, col name, removed text[], added text) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  e entity := locked_entity(tbl);
  key int := column_key(e, col);
BEGIN
  PERFORM set_label(e, key, 'tags', jsonb_agg(tag ORDER BY tag COLLATE "C"))
  FROM (SELECT jsonb_array_elements_text((e.labels -> key::text -> 'tags') - removed)
        UNION SELECT added) tags (tag)
  WHERE tag IS NOT NULL;
END $$;

CREATE FUNCTION add_tag(tbl regclass, tag text, col name = NULL) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  PERFORM replace_tags(tbl, col, rivals_of(tag), tag);
END $$;

CREATE FUNCTION remove_tag(tbl regclass, tag text, col name = NULL) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  PERFORM rivals_of(tag), replace_tags(tbl, col, ARRAY[tag], NULL);
END $$;

CREATE FUNCTION set_display_name(tbl regclass, display_name text, col name = NULL) RETURNS void
  LANGUAGE plpgsql AS $$
DECLARE
  e entity := locked_entity(tbl);
BEGIN
  PERFORM set_label(e, column_key(e, col), 'displayName', to_jsonb(nullif(display_name, '')));
END $$;

CREATE FUNCTION object_sql(relation regclass) RETURNS text LANGUAGE sql STABLE RETURN (
  SELECT CASE relkind WHEN 'v' THEN 'VIEW ' WHEN 'm' THEN 'MATERIALIZED VIEW '
                      WHEN 'f' THEN 'FOREIGN TABLE ' ELSE 'TABLE ' END || relation::text
  FROM pg_class WHERE oid = relation);

CREATE FUNCTION set_description(tbl regclass, description text, col name = NULL) RETURNS void
  LANGUAGE plpgsql AS $$
BEGIN
  PERFORM run_as_caller(format(
    'COMMENT ON %s IS %L',
    CASE column_key(owned_entity(tbl), col) WHEN 0 THEN object_sql(tbl)
                                            ELSE format('COLUMN %s.%I', tbl, col) END,
    description));
END $$;

CREATE FUNCTION set_owner(tbl regclass, new_owner regrole) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  PERFORM owned_entity(tbl), require(new_owner IS NOT NULL, 'the new owner must not be NULL');
  PERFORM run_as_caller(format('ALTER %s OWNER TO %I', object_sql(tbl),
                               pg_get_userbyid(new_owner)));
END $$;

CREATE FUNCTION follow(tbl regclass) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO follower VALUES ((visible_entity(tbl)).id, caller()) ON CONFLICT DO NOTHING;
END $$;

CREATE FUNCTION unfollow(tbl regclass) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
  e entity := visible_entity(tbl);
BEGIN
  DELETE FROM follower WHERE entity = e.id AND role = caller();
END $$;

CREATE FUNCTION followers_of(e entity) RETURNS jsonb LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT jsonb_agg(person ORDER BY person ->> 'name' COLLATE "C")
          FROM follower, role_reference(role) person WHERE entity = e.id AND person IS NOT NULL);
END $$;
