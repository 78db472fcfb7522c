\echo Use "CREATE EXTENSION tarn" to load this file. \quit

-- The installer's default privileges would open Tarn's closed tables, and the functions that act as
-- any role. They are set aside until closing.sql, which no other session sees.
DO $$
DECLARE
  item record;
  regrants text := '';
BEGIN
  FOR item IN
    SELECT privilege_type, kind,
           CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee,
           CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END AS option
    FROM pg_default_acl
    JOIN (VALUES ('r', 'TABLES'), ('S', 'SEQUENCES'), ('f', 'FUNCTIONS'), ('n', 'SCHEMAS'))
      kinds (letter, kind) ON letter = defaclobjtype::text, aclexplode(defaclacl)
    WHERE defaclrole = quote_ident(current_user)::regrole AND defaclnamespace = 0
      AND grantee <> defaclrole AND (kind, grantee) <> ('FUNCTIONS', 0)
  LOOP
    EXECUTE format('ALTER DEFAULT PRIVILEGES REVOKE %s ON %s FROM %s',
                   item.privilege_type, item.kind, item.grantee);
    regrants := regrants || format('ALTER DEFAULT PRIVILEGES GRANT %s ON %s TO %s %s;',
                                   item.privilege_type, item.kind, item.grantee, item.option);
  END LOOP;
  PERFORM set_config('tarn_installation.regrants', regrants, true);
END $$;

