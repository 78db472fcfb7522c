-- Each object of the extension and each of its parts, with all that defines it.
WITH member AS (
  SELECT classid, objid, (pg_identify_object(classid, objid, 0)).*
  FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
  WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e' AND extname = 'tarn'
), relation AS (
  -- Those without columns are the proxies of a database's own tables, schemas and folders.
  SELECT c.* FROM member JOIN pg_class c ON classid = 'pg_class'::regclass AND c.oid = objid
  WHERE relnatts > 0
)
SELECT type || ' ' || identity, coalesce(obj_description(objid, classid::regclass::text), '')
FROM member WHERE classid NOT IN ('pg_class'::regclass, 'pg_type'::regclass)
UNION ALL
SELECT 'definition of ' || identity,
       concat(CASE WHEN prokind = 'a'
                   THEN (SELECT (aggtransfn, aggfinalfn, aggcombinefn, agginitval)::text
                         FROM pg_aggregate WHERE aggfnoid = p.oid)
                   ELSE pg_get_functiondef(p.oid) END, proacl)
FROM member JOIN pg_proc p ON classid = 'pg_proc'::regclass AND p.oid = objid
UNION ALL
SELECT 'privileges on ' || identity, concat(nspacl)
FROM member JOIN pg_namespace n ON classid = 'pg_namespace'::regclass AND n.oid = objid
UNION ALL
SELECT 'definition of ' || identity, (evtevent, evtfoid::regproc, evtenabled, evttags)::text
FROM member JOIN pg_event_trigger t ON classid = 'pg_event_trigger'::regclass AND t.oid = objid
UNION ALL
SELECT 'type ' || identity, concat(
         typtype, typbasetype::regtype,
         ARRAY(SELECT (attname, format_type(atttypid, atttypmod)) FROM pg_attribute
               WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped ORDER BY attnum),
         ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder))
FROM member JOIN pg_type t ON classid = 'pg_type'::regclass AND t.oid = objid
WHERE typelem = 0 AND (typrelid = 0 OR (SELECT relnatts > 0 FROM pg_class WHERE oid = typrelid))
UNION ALL
SELECT 'relation ' || oid::regclass,
       (relkind, relpersistence, relacl, reloptions, relrowsecurity, pg_get_viewdef(oid),
        (SELECT extcondition[array_position(extconfig, r.oid)] FROM pg_extension
         WHERE extname = 'tarn'))::text
FROM relation r
UNION ALL
SELECT format('column %s of %s', attname, attrelid::regclass),
       (attnotnull, attcollation::regcollation, attacl, pg_get_expr(adbin, adrelid))::text
FROM relation r JOIN pg_attribute ON attrelid = r.oid AND attnum > 0 AND NOT attisdropped
LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
UNION ALL
SELECT 'index ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
FROM relation r JOIN pg_index ON indrelid = r.oid
UNION ALL
SELECT format('constraint %s on %s', conname, conrelid::regclass), pg_get_constraintdef(c.oid)
FROM relation r JOIN pg_constraint c ON conrelid = r.oid
UNION ALL
SELECT format('trigger %s on %s', tgname, tgrelid::regclass),
       concat(pg_get_triggerdef(t.oid), tgenabled)
FROM relation r JOIN pg_trigger t ON tgrelid = r.oid AND NOT tgisinternal
UNION ALL
SELECT format('policy %s on %s', polname, polrelid::regclass),
       (polcmd, polpermissive, polroles, pg_get_expr(polqual, polrelid),
        pg_get_expr(polwithcheck, polrelid))::text
FROM relation r JOIN pg_policy ON polrelid = r.oid
UNION ALL
SELECT 'format', max(version)::text FROM axe_catalog.tarn_format
