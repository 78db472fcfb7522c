"""alert_check and alert_deadman."""

import pytest

from tests.timeseries.helpers import ago, make_readings, printed, refused, tier
from tools.client import quote


@pytest.fixture(scope="module", autouse=True)
def table(module_db):
    make_readings(module_db)
    module_db.execute("INSERT INTO t VALUES ('2024-03-01 01:00', 'cold', 50); CREATE SEQUENCE s")
    tier(module_db, "public.t_20240301_000000")


def check(query):
    return f"SELECT alert_data FROM lakets.alert_check('a', {quote(query)})"


def test_each_row_is_an_alert(db):
    assert db.rows(
        """SELECT alert_name, severity, fired_at = now(), alert_data FROM lakets.alert_check(
             'it''s high', 'SELECT host, v, NULL AS "No thing" FROM t WHERE v > 10 ORDER BY v')"""
    ) == [
        ("it's high", "warning", True, {"host": "h1", "v": 11, "No thing": None}),
        ("it's high", "warning", True, {"host": "cold", "v": 50, "No thing": None}),
    ]
    assert db.column("SELECT severity FROM lakets.alert_check('a', 'SELECT 1', 'page')") == ["page"]
    assert db.column(check("SELECT FROM t WHERE v < 0")) == []


@pytest.mark.parametrize(
    "query",
    ["SELECT 1 AS q;", "SELECT 1 AS q -- why", "WITH w AS (SELECT 1 AS q) TABLE w"],
)
def test_any_spelling_of_one_select(db, query):
    assert db.column(check(query)) == [{"q": 1}]


@pytest.mark.parametrize(
    "query",
    [
        "",
        "DELETE FROM t RETURNING *",
        "WITH gone AS (DELETE FROM t RETURNING *) TABLE gone",
        "SELECT 1; DELETE FROM t",
        "SELECT 1 AS n INTO copy",
        "SELECT * FROM t FOR UPDATE",
    ],
)
def test_anything_else_is_refused(db, query):
    refused(db, check(query), "22023")


def test_query_cannot_write_through_a_function(db):
    refused(db, check("SELECT nextval('s')"), "25006")
    db.execute(f"{check('SELECT 1')}; DELETE FROM t")  # the caller still can


def test_deadman_finds_silent_keys_hot_or_cold(db):
    def silent(since):
        return printed(
            db,
            f"""SELECT alert_name, severity, dead_key, last_seen,
                       fired_at = now() AND silent_for = now() - last_seen
                FROM lakets.alert_deadman('quiet', 't', 'host', {ago(since)}) ORDER BY last_seen""",
        )

    cold = ("quiet", "critical", "cold", "2024-03-01 01:00:00+00", "t")
    hot = ("quiet", "critical", "h0", "2024-03-03 12:00:00+00", "t")
    assert silent("2024-03-01 01:00") == []
    assert silent("2024-03-03 12:00") == [cold]
    assert silent("2024-03-03 12:00:00.000001") == [cold, hot]


@pytest.mark.parametrize("type_name", ["timestamp", "date"])
def test_deadman_reads_other_time_types_as_utc(db, type_name):
    db.execute(
        f"""CREATE TABLE u (at {type_name}, k int);
            INSERT INTO u VALUES ('2024-03-01', 7), ('2024-03-01', NULL);
            SELECT lakets.create_chronotable('u', 'at'); SET TimeZone = 'Asia/Tokyo'"""
    )
    assert printed(
        db,
        "SELECT dead_key, last_seen FROM lakets.alert_deadman('a', 'u', 'k', '1 day') ORDER BY 1",
    ) == [("7", "2024-03-01 09:00:00+09"), (None, "2024-03-01 09:00:00+09")]


def test_deadman_takes_a_column_and_not_an_expression(db):
    refused(db, "SELECT lakets.alert_deadman('a', 't', 'upper(host)', '1 day')", "42703")
    refused(db, "SELECT lakets.alert_deadman('a', 'missing', 'host', '1 day')", "42704")
