"""Usage, joins, queries and the lineage that statements leave."""

import hashlib

from tests.support.twin import assert_fails

TEXTS = [
    ("/* who */ SELECT a FROM t -- why\nWHERE a > 5 /* x /* y */ z */ AND s = 'it''s'",
     "SELECT a FROM t WHERE a > $1 AND s = $2"),
    (r"SELECT E'\'secret', $x$ $$ secret $x$, U&'\0041', B'01', x'1F' FROM t",
     "SELECT $1, $2, $3, $4, $5 FROM t"),
    ("SELECT E'a' -- c\n '\\' secret' FROM t", "SELECT $1 FROM t"),
    ("SELECT -1, a-2, 1.5e-3, .5, 0xFF, 1_000, true, a > 1 IS NOT TRUE FROM t LIMIT 7",
     "SELECT $1, a-$2, $3, $4, $5, $6, $7, a > $8 IS NOT TRUE FROM t LIMIT $9"),
    ("SELECT a + 5, s FROM t GROUP BY a + 5, 2, 9 + a ORDER BY 2 DESC, 1",
     "SELECT a + $1, s FROM t GROUP BY a + $2, 2, $3 + a ORDER BY 2 DESC, 1"),
    ('SELECT a/**/AS "--\'1;", date \'2026-01-01\' FROM t', 'SELECT a AS "--\'1;", date $1 FROM t'),
    ("SELECT 'other'; UPDATE t SET s = 'x'; SELECT 'more'", "UPDATE t SET s = $1"),
    ("SELECT 1; CREATE TEMP TABLE c AS SELECT 2 FROM t", "CREATE TEMP TABLE c AS SELECT $1 FROM t"),
    ("PREPARE p AS SELECT 1 FROM t WHERE a = $1; EXECUTE p(42); DEALLOCATE p",
     "PREPARE p AS SELECT $2 FROM t WHERE a = $1"),
]  # fmt: skip


def count(om, table):
    return om.flushed(table)["usageSummary"]["dailyStats"]["count"]


def joins(om, table):
    return {
        column["columnName"]: [
            (other["fullyQualifiedName"].removeprefix("tarn.public."), other["joinCount"])
            for other in column["joinedWith"]
        ]
        for column in om.flushed(table)["joins"]["columnJoins"]
    }


def test_each_completed_statement_counts_once(om):
    om.execute(
        """CREATE TABLE parent (id int PRIMARY KEY); CREATE VIEW v AS TABLE parent;
           CREATE TABLE t (a int REFERENCES parent) USING lake;
           CREATE TABLE p (a int) PARTITION BY LIST (a); CREATE TABLE part PARTITION OF p DEFAULT;
           INSERT INTO parent VALUES (1)"""
    )
    om.execute(
        """INSERT INTO t VALUES (1); UPDATE t SET a = 1; SELECT count(*) FROM t x, t y;
           MERGE INTO t USING v ON a = id WHEN MATCHED THEN DO NOTHING; DELETE FROM t;
           PREPARE p AS TABLE t; EXECUTE p; EXECUTE p; EXPLAIN TABLE t; TABLE p; TABLE part;
           ALTER TABLE t ADD FOREIGN KEY (a) REFERENCES parent"""
    )
    with om.client.connection.cursor().copy("COPY t FROM STDIN") as copy:
        copy.write_row([1])
    assert_fails(om.client, "SELECT 1 / (a - 1) FROM t", "22012")
    om.execute("SET tarn.track_usage = off; EXECUTE p; TABLE t; RESET tarn.track_usage")
    om.execute("EXECUTE p; DEALLOCATE p; SELECT openmetadata.profile('t')")
    assert [count(om, table) for table in ("t", "v", "parent", "p")] == [9, 1, 2, 2]


def test_tracking_writes_nothing_and_a_rolled_back_flush_loses_nothing(om):
    om.execute("CREATE TABLE t (a int)")
    om.execute("BEGIN READ ONLY; TABLE t; SELECT openmetadata.flush_usage()")
    assert om.value("SELECT pg_current_xact_id_if_assigned()") is None
    om.execute("COMMIT; BEGIN; SELECT openmetadata.flush_usage(); ROLLBACK")
    assert count(om, "t") == 1


def test_periods_and_ranks(om):
    om.execute("CREATE TABLE a (); CREATE TABLE b (); CREATE TABLE c ()")
    for statements, days in (("TABLE b; " * 9, 23), ("TABLE b; TABLE c", 1), ("TABLE a", 6)):
        om.execute(f"{statements}; SELECT openmetadata.flush_usage()")
        om.execute(
            f"""WITH old AS (DELETE FROM openmetadata_internal.usage RETURNING *)
                INSERT INTO openmetadata_internal.usage
                SELECT entity, day - {days} - 1000, count FROM old;
                UPDATE openmetadata_internal.usage SET day = day + 1000"""
        )
    om.execute("TABLE a; TABLE a; TABLE b")

    def stats(table):
        summary = om.flushed(table)["usageSummary"]
        periods = [summary[f"{period}Stats"] for period in ("daily", "weekly", "monthly")]
        return [(each["count"], each["percentileRank"]) for each in periods]

    assert stats("a") == [(2, 66.67), (3, 66.67), (3, 66.67)]
    assert stats("b") == [(1, 33.33), (1, 33.33), (2, 33.33)]
    assert stats("c") == [(0, 0), (0, 0), (1, 0)]
    om.execute("CREATE TABLE d ()")
    assert stats("a")[0] == (2, 75)
    assert [row[1] for row in om.call_rows("daily_usage", "a")] == [1, 2]


def test_joins(om, catalog_database):
    om.execute(
        """CREATE TABLE a (id int, s varchar(5)) USING lake; CREATE TABLE b (id bigint, s text);
           CREATE TABLE c (x int); CREATE VIEW ac AS SELECT x FROM a JOIN c ON id = x"""
    )
    om.execute(
        """SELECT count(*) FROM a JOIN b USING (id);
           SELECT FROM a, b WHERE b.id = a.id AND a.id = b.id;
           SELECT FROM a WHERE EXISTS (SELECT FROM b WHERE b.s = a.s);
           WITH w AS (SELECT id AS k FROM b GROUP BY id) UPDATE a SET s = '' FROM w WHERE k = id;
           MERGE INTO b USING (TABLE a) z ON z.id = b.id WHEN MATCHED THEN DELETE; TABLE ac;
           SELECT FROM a, a a2, b WHERE a.id = a2.id AND a.id < b.id AND a.id + 1 = b.id"""
    )
    assert joins(om, "a") == {"id": [("b.id", 4), ("c.x", 1)], "s": [("b.s", 1)]}
    om.execute("ALTER TABLE a RENAME id TO k")
    assert joins(om, "b") == {"id": [("a.k", 4)], "s": [("a.s", 1)]}
    partner = {"fullyQualifiedName": f"tarn.{catalog_database}.public.a.k", "joinCount": 1}
    assert om.call_rows("daily_usage", "c")[0][2] == [{"columnName": "x", "joinedWith": [partner]}]


def test_queries_have_no_constants_and_no_comments(om):
    om.execute("CREATE TABLE t (a int, s text)")
    for statement, _ in TEXTS:
        om.execute(statement)
    queries = om.flushed("t")["tableQueries"]
    assert {query["query"] for query in queries} == {text for _, text in TEXTS}
    for query in queries:
        assert query["checksum"] == hashlib.md5(query["query"].encode()).hexdigest()


def test_a_remembered_text_stands_only_for_statements_that_differ_in_constants(om):
    om.execute("CREATE TABLE t (a int, a1 int, a2 int, s text)")
    expected = {
        "SELECT a FROM t WHERE a = $1 AND s = $2": [
            "SELECT a FROM t WHERE a = 1 AND s = 'x'",
            "SELECT a FROM t WHERE a = 22.5 AND s = ''",
            "SELECT a FROM t WHERE a = 1e3 AND s = 'it''s'",
            "SELECT a FROM t WHERE a = -1 AND s = 'x' /* ' */",
            "SELECT a FROM t WHERE a = -1 AND s = 'x'",
            "SELECT a FROM t WHERE a = -75 AND s = 'y'",
            "SELECT a FROM t WHERE a = 75 AND s = 'y'",
        ],
        "SELECT a FROM t WHERE a = - $1 AND s = $2": ["SELECT a FROM t WHERE a = - 7 AND s = 'y'"],
        "SELECT$1 FROM t": ["SELECT-1 FROM t"],
        "SELECT a -$1 FROM t": ["SELECT a -1 FROM t"],
        "SELECT a FROM t WHERE a = $1 AND s = $2 OR s = $3": [
            "SELECT a FROM t WHERE a = 1 AND s = 'x' OR s = 'secret'"
        ],
        "SELECT a1, s FROM t ORDER BY 1": ["SELECT a1, s FROM t ORDER BY 1"],
        "SELECT a1, s FROM t ORDER BY 2": ["SELECT a1, s FROM t ORDER BY 2"],
        "SELECT a2, s FROM t ORDER BY 2": ["SELECT a2, s FROM t ORDER BY 2"],
    }
    for statement in [each for statements in expected.values() for each in statements] * 2:
        om.execute(statement)
    assert {query["query"] for query in om.flushed("t")["tableQueries"]} == set(expected)


def test_one_text_counts_for_the_table_that_it_names_each_time(om):
    om.execute("CREATE TABLE t (a int); CREATE SCHEMA s; CREATE TABLE s.t (a int)")
    for rounds in (1, 2):
        for schema in ("public", "public", "s", "public", "public"):
            om.execute(f"SET search_path = {schema}")
            om.execute("SELECT a FROM t")
        counts = [om.flushed(t)["usageSummary"]["dailyStats"]["count"] for t in ("t", "s.t")]
        assert counts == [4 * rounds, rounds]


def test_the_hundred_most_run_queries_and_their_votes(om, role):
    om.execute(f"CREATE TABLE t (a int); GRANT SELECT ON t TO {role}")
    om.execute("".join(f"SELECT a AS c{i} FROM t;" for i in range(105)))
    om.execute("SELECT 1 FROM t; SELECT openmetadata.flush_usage()")
    with om.acting_as(role):
        om.execute("SELECT 2 FROM t")
        top = om.flushed("t")["tableQueries"][0]
        for _ in range(2):
            om.call("vote", "t", top["checksum"])
    queries = om.entity("t")["tableQueries"]
    assert (len(queries), top["query"], top["user"]["name"]) == (100, "SELECT $1 FROM t", role)
    assert (top["vote"], queries[0]["vote"], top["duration"] > 0) == (1, 2, True)
    om.refuses("22023", "vote", "t", "nothing")


def test_counts_go_on_when_there_is_no_room_for_texts(om):
    om.execute("CREATE TABLE t (a int)")
    om.execute(
        """DO $$ BEGIN FOR i IN 1 .. 900 LOOP
             EXECUTE format('SELECT a AS c%s%s, 1 FROM t', i, repeat(' ', 9000));
           END LOOP; END $$"""
    )
    assert count(om, "t") == 900
    assert 100 < om.value("SELECT count(*) FROM openmetadata_internal.tracked_query") < 900


def test_lineage(om, connect):
    om.execute(
        """CREATE TABLE a (x int); CREATE VIEW v AS TABLE a; CREATE TABLE c (x int) USING lake;
           CREATE MATERIALIZED VIEW m AS TABLE c"""
    )
    om.execute("BEGIN; CREATE TABLE b AS TABLE v")
    connect().call("flush_usage")  # it cannot see b yet
    om.execute(
        "COMMIT; INSERT INTO c SELECT * FROM b UNION TABLE c; SELECT openmetadata.flush_usage()"
    )
    assert om.edges("b") == (["v>b"], ["b>c"])
    assert om.edges("b", 3, 3) == (["a>v", "v>b"], ["b>c", "c>m"])
    assert om.edges("b", 0, 0) == ([], [])
    om.execute(
        "MERGE INTO a USING c ON false WHEN MATCHED THEN DELETE; SELECT openmetadata.flush_usage()"
    )
    assert om.edges("b", 9, 9) == (["a>v", "v>b"], ["b>c", "c>a", "c>m"])
    om.execute("DROP TABLE b")
    assert om.edges("c")[0] == []
    om.execute("CREATE TABLE b ()")
    assert om.edges("b")[0] == []
    om.refuses("22023", "lineage", "a", -1)


def test_lineage_of_time_series(om):
    om.execute("CREATE TABLE raw (time timestamptz, v int); CREATE TABLE t AS TABLE raw")
    om.call("flush_usage")
    om.execute("SELECT lakets.create_chronotable('t', 'time')")
    query = "SELECT lakets.time_bucket('1 hour', time) AS bucket, sum(v) FROM t GROUP BY 1"
    om.value("SELECT lakets.create_rollup('hourly', %s, '1 hour', 't')", query)
    assert om.edges("t") == (["raw>t"], ["t>_rollup_hourly"])
    assert om.edges("_rollup_hourly")[0] == ["t>_rollup_hourly"]


def test_a_string_whose_end_is_in_doubt_leaves_no_text(om):
    om.execute(r"CREATE TABLE t (); PREPARE p AS SELECT FROM t WHERE 'a\' <> 'secret'")
    om.execute("SET standard_conforming_strings = off; EXECUTE p; DEALLOCATE p; RESET ALL")
    assert (count(om, "t"), "tableQueries" in om.entity("t")) == (1, False)
