"""create_chronotable keeps everything about a table, or refuses it."""

import pytest

from tests.timeseries.helpers import past_chunks, printed, refused, tier

CONVERT = "SELECT lakets.create_chronotable('t', 'at', '1 day')"

RICH_TABLE = """
    CREATE TABLE site (id int PRIMARY KEY); INSERT INTO site VALUES (1), (2);
    CREATE TABLE audit (note text);
    CREATE FUNCTION note() RETURNS trigger LANGUAGE plpgsql AS
      'BEGIN INSERT INTO audit VALUES (TG_NAME); RETURN NEW; END';
    CREATE TABLE t (
      gone int, id int GENERATED ALWAYS AS IDENTITY (START 10 INCREMENT 5), n serial,
      at timestamptz(3) NOT NULL, site int DEFAULT 1 REFERENCES site ON DELETE CASCADE,
      name varchar(20) COMPRESSION lz4 COLLATE "en-x-icu" NOT NULL DEFAULT 'none',
      v numeric(6,2) CONSTRAINT positive CHECK (v > 0),
      twice numeric GENERATED ALWAYS AS (v * 2) STORED, half numeric GENERATED ALWAYS AS (v / 2),
      CONSTRAINT the_key PRIMARY KEY (id, at), UNIQUE NULLS NOT DISTINCT (at, v) DEFERRABLE);
    ALTER TABLE t DROP gone, ALTER name SET STORAGE EXTERNAL, ALTER v SET STATISTICS 500;
    CREATE INDEX by_name ON t (lower(name) DESC) INCLUDE (v) WITH (fillfactor = 70) WHERE v > 1;
    CREATE INDEX by_range ON t USING brin (n);
    INSERT INTO t (at, site, v) VALUES ('2024-03-01', 1, 1), ('2024-03-02', 2, 200);
    ALTER TABLE t ADD CONSTRAINT small CHECK (v < 100) NOT VALID;
    CREATE TRIGGER each_row BEFORE INSERT ON t FOR EACH ROW WHEN (NEW.v > 0)
      EXECUTE FUNCTION note();
    CREATE TRIGGER each_statement AFTER INSERT ON t EXECUTE FUNCTION note();
    CREATE TRIGGER asleep AFTER INSERT ON t FOR EACH ROW EXECUTE FUNCTION note();
    ALTER TABLE t DISABLE TRIGGER asleep, ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
    CREATE POLICY own_site ON t USING (site = 1) WITH CHECK (v < 50);
    CREATE POLICY no_deletes ON t AS RESTRICTIVE FOR DELETE TO pg_monitor USING (false);
    ALTER TABLE t OWNER TO {role};
    GRANT SELECT ON t TO pg_monitor WITH GRANT OPTION; GRANT UPDATE (v) ON t TO PUBLIC;
    REVOKE TRUNCATE ON t FROM {role}; GRANT USAGE ON t_id_seq, t_n_seq TO pg_monitor;
    COMMENT ON TABLE t IS 'it''s a table'; COMMENT ON COLUMN t.v IS 'a column';
    COMMENT ON INDEX by_name IS 'an index'; COMMENT ON CONSTRAINT positive ON t IS 'a check';
    COMMENT ON CONSTRAINT the_key ON t IS 'a key'; COMMENT ON TRIGGER each_row ON t IS 'a trigger';
    COMMENT ON POLICY own_site ON t IS 'a policy'"""

ASPECTS = {
    "rows": "TABLE t",
    "table": """SELECT relowner, relacl, relrowsecurity, relforcerowsecurity,
                       obj_description(oid, 'pg_class') FROM pg_class WHERE oid = 't'::regclass""",
    "columns": """
        SELECT attname, format_type(atttypid, atttypmod), attcollation, attnotnull, attidentity,
               attgenerated, attstorage, attcompression, attstattarget, attacl,
               pg_get_expr(adbin, adrelid), col_description(attrelid, attnum)
        FROM pg_attribute LEFT JOIN pg_attrdef ON (adrelid, adnum) = (attrelid, attnum)
        WHERE attrelid = 't'::regclass AND attnum > 0 AND NOT attisdropped""",
    "sequences": """
        SELECT s.*, relacl, pg_get_serial_sequence('t', 'id'), pg_get_serial_sequence('t', 'n')
        FROM pg_sequences s JOIN pg_class ON relname = sequencename WHERE schemaname = 'public'""",
    "constraints": """SELECT conname, pg_get_constraintdef(oid), obj_description(oid)
                      FROM pg_constraint WHERE conrelid = 't'::regclass""",
    "indexes": """SELECT replace(pg_get_indexdef(indexrelid), ' ONLY', ''), indisvalid,
                         obj_description(indexrelid)
                  FROM pg_index WHERE indrelid = 't'::regclass""",
    "triggers": """SELECT pg_get_triggerdef(oid), tgenabled, obj_description(oid) FROM pg_trigger
                   WHERE tgrelid = 't'::regclass AND tgfoid = 'note'::regproc""",
    "policies": """SELECT p.*, obj_description(oid)
                   FROM pg_policies p JOIN pg_policy ON polname = policyname""",
}


def describe(db):
    return {aspect: sorted(printed(db, sql), key=str) for aspect, sql in ASPECTS.items()}


def test_definition_and_rows_survive(db, role):
    db.execute(RICH_TABLE.format(role=role))
    before = describe(db)
    db.execute(CONVERT)
    for aspect, after in describe(db).items():
        assert after == before[aspect], aspect
    assert db.value("SELECT relkind FROM pg_class WHERE oid = 't'::regclass") == "p"
    assert db.rows("TABLE audit") == []


@pytest.mark.parametrize("day", ["2024-03-01", "2020-01-01"], ids=["chunk", "default"])
def test_definition_still_works(db, role, day):
    db.execute(f"{RICH_TABLE.format(role=role)}; {CONVERT}")
    insert = f"INSERT INTO t (at, site, v) VALUES ('{day} 12:00', {{}}, {{}})"
    assert db.rows(f"{insert.format(1, 4)} RETURNING id, n, name, twice, half") == [
        (20, 3, "none", 8, 2)
    ]
    assert db.column("TABLE audit") == ["each_row", "each_statement"]
    refused(db, insert.format(1, 4), "23505")
    refused(db, insert.format(9, 5), "23503")
    refused(db, insert.format(1, -1), "23514")
    refused(db, insert.format(1, 100), "23514")
    db.execute(f"SET ROLE {role}")
    assert db.column("SELECT id FROM t ORDER BY id") == [10, 20]
    db.execute("RESET ROLE; DELETE FROM site WHERE id = 1")
    assert db.column("SELECT id FROM t") == [15]


def test_default_privileges_grant_nothing_new(db, role):
    db.execute(
        f"""CREATE TABLE t (at timestamptz);
            ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO {role}; {CONVERT}"""
    )
    readable = """SELECT relid FROM pg_partition_tree('t')
                  WHERE has_table_privilege(%s, relid, 'SELECT')"""
    assert db.rows(readable, role) == []


@pytest.mark.parametrize(
    ("index", "added"),
    [("(v, at)", True), ("USING brin (at)", True), ("(at, v)", False), ("(at DESC)", False)],
)
def test_time_column_gets_an_index_unless_a_btree_starts_with_it(db, index, added):
    db.execute(f"CREATE TABLE t (at timestamptz, v int); CREATE INDEX own ON t {index}; {CONVERT}")
    assert db.column(
        "SELECT indexdef FROM pg_indexes WHERE tablename = 't' AND indexname <> 'own'"
    ) == added * ["CREATE INDEX idx_t_at ON ONLY public.t USING btree (at DESC)"]


def test_time_column_becomes_not_null(db):
    db.execute("CREATE TABLE t (at timestamptz); INSERT INTO t VALUES (NULL)")
    refused(db, CONVERT, "23502")
    db.execute(f"DELETE FROM t; {CONVERT}")
    refused(db, "INSERT INTO t VALUES (NULL)", "23502")


@pytest.mark.parametrize("type_name", ["timestamptz", "timestamp", "date"])
def test_chunks_are_cut_in_utc_under_any_settings(db, type_name):
    db.execute(
        f"""CREATE TABLE t (at {type_name});
            INSERT INTO t VALUES ('2024-02-01 00:00'), ('2024-02-29 23:59'), ('2024-04-01 00:00');
            SET TimeZone = 'Pacific/Auckland'; SET DateStyle = 'SQL, DMY'; SET search_path = '';
            SET IntervalStyle = sql_standard;
            SELECT lakets.create_chronotable('t', 'at', '1 month'); RESET ALL"""
    )
    assert past_chunks(db, columns="chunk_name, range_start, range_end, row_count") == [
        "public.t_20240201_000000 | 2024-02-01 00:00:00+00 | 2024-03-01 00:00:00+00 | 2",
        "public.t_20240401_000000 | 2024-04-01 00:00:00+00 | 2024-05-01 00:00:00+00 | 1",
    ]
    assert db.value("SELECT count(*) FROM t_20240201_000000") == 2


def test_second_conversion(db):
    db.execute("CREATE TABLE t (at timestamptz)")
    first = db.value(CONVERT)
    refused(db, CONVERT, "42710")
    assert db.value("SELECT lakets.create_chronotable('t', 'at', p_if_not_exists => true)") == first
    assert printed(db, "SELECT chunk_interval FROM lakets._chronotable_registry") == [("1 day",)]


def test_rollback_brings_the_plain_table_back(db):
    db.execute("CREATE TABLE t AS SELECT timestamptz '2024-03-01' AS at; SAVEPOINT plain")
    db.execute(CONVERT)
    tier(db, "public.t_20240301_000000")
    db.execute("ROLLBACK TO plain")
    assert db.column("SELECT tableoid::regclass::text FROM t") == ["t"]
    assert db.rows("TABLE lakets._chronotable_registry") == []


@pytest.mark.parametrize(
    "arguments",
    [
        "'v'",
        "NULL",
        "'at', NULL",
        "'at', '0'",
        "'at', '-1 day'",
        "'at', '1 month 1 day'",
        "'at', 'infinity'",
        "'day', '36 hours'",
        "'at', p_space_column => 'v', p_space_partitions => 0",
    ],
)
def test_bad_argument_is_refused(db, arguments):
    db.execute("CREATE TABLE t (at timestamptz, day date, v int)")
    refused(db, f"SELECT lakets.create_chronotable('t', {arguments})", "22023")


@pytest.mark.parametrize(
    "definition",
    [
        "(at timestamptz) PARTITION BY RANGE (at)",
        "(at timestamptz, id int PRIMARY KEY)",
        "(at timestamptz, id int); CREATE UNIQUE INDEX ON t (id) INCLUDE (at)",
    ],
)
def test_unfit_table_is_refused(db, definition):
    db.execute(f"CREATE TABLE t {definition}")
    refused(db, CONVERT, "0A000")


def test_temporary_table_is_refused(db):
    db.execute("CREATE TEMP TABLE t (at timestamptz)")
    schema = "pg_my_temp_schema()::regnamespace::text"
    refused(db, f"SELECT lakets.create_chronotable('t', 'at', '1 day', {schema})", "0A000")


@pytest.mark.parametrize(
    "dependant",
    [
        "VIEW watcher AS TABLE t",
        "MATERIALIZED VIEW watcher AS TABLE t",
        "TABLE watcher (at timestamptz REFERENCES t)",
    ],
)
def test_dependants_are_refused_by_name(db, dependant):
    db.execute(f"CREATE TABLE t (at timestamptz PRIMARY KEY); CREATE {dependant}")
    assert "watcher" in refused(db, CONVERT, "2BP01").message
