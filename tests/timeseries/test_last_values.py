"""After every statement, the last-value cache holds each key's newest row."""

from datetime import UTC, datetime

import pytest

from tests.support.twin import assert_fails
from tests.timeseries.readings import KEYED, Readings
from tests.timeseries.readings_writes import ROW_WRITES, TABLE_WRITES

LATEST = "SELECT * FROM lakets.latest_values('m') AS (host text, v int, last_updated timestamptz)"


@pytest.fixture(scope="module")
def loaded(module_twin):
    readings = Readings(module_twin, KEYED, cold=[1, 2])
    readings.add_cache()
    return readings


@pytest.fixture
def readings(loaded):
    with loaded.twin.rolled_back():
        yield loaded


@pytest.fixture
def unkeyed(readings):
    readings.execute(
        "ALTER TABLE m DROP CONSTRAINT m_pkey", "ALTER TABLE m ALTER host DROP NOT NULL"
    )
    return readings


def value_of(readings, host):
    return readings.db.value("SELECT v FROM _lvc_m WHERE host = %s", host)


def check_write(readings, write, day, direct=False):
    readings.execute(f"DELETE FROM m WHERE at >= '2024-03-0{day + 1}'")
    readings.check_cache()
    write.run(readings, day, direct)
    readings.check_cache()


@pytest.mark.parametrize(("day", "direct"), [(4, False), (4, True), (2, False), (2, True)])
@pytest.mark.parametrize("kind", ROW_WRITES)
def test_write_of_the_newest_rows(readings, kind, day, direct):
    check_write(readings, ROW_WRITES[kind], day, direct)


@pytest.mark.parametrize("day", [4, 2], ids=["hot", "cold"])
@pytest.mark.parametrize("kind", TABLE_WRITES)
def test_write_across_or_of_whole_chunks(readings, kind, day):
    check_write(readings, TABLE_WRITES[kind], day)


def test_cache_starts_full_and_late_arrivals_leave_it_alone(readings):
    readings.execute(
        "INSERT INTO m VALUES ('2024-03-05', 'b', 1), ('2024-03-04 23:45', 'b', 2)",
        "INSERT INTO m VALUES ('2024-03-01 05:10', 'a', 3), ('2020-01-01', 'c', NULL)",
    )
    assert readings.db.rows(LATEST) == [
        ("b", 1, datetime(2024, 3, 5, tzinfo=UTC)),
        ("a", 192, datetime(2024, 3, 4, 23, 30, tzinfo=UTC)),
        ("c", None, datetime(2020, 1, 1, tzinfo=UTC)),
    ]
    assert readings.db.rows("SELECT * FROM lakets.lvc_stats()") == [
        ("public.m", "_lvc_m", 3, "host", "v", True)
    ]


def test_later_write_wins_a_tie(unkeyed):
    unkeyed.execute("INSERT INTO m VALUES ('2024-03-04 23:30', 'a', -1)")
    assert value_of(unkeyed, "a") == -1
    unkeyed.execute("INSERT INTO m SELECT '2024-03-04 23:30', 'a', -generate_series(2, 40)")
    assert value_of(unkeyed, "a") == -40
    unkeyed.execute("UPDATE m SET v = -100 WHERE v = -7")
    assert value_of(unkeyed, "a") == -100
    unkeyed.execute("DELETE FROM m WHERE v < 0")
    assert value_of(unkeyed, "a") == 192


def test_null_is_a_key(unkeyed):
    for change in (
        "INSERT INTO m VALUES ('2024-03-01 05:10', NULL, 1), ('2024-03-03 05:10', NULL, 2)",
        "INSERT INTO m VALUES ('2024-03-04 05:10', NULL, 3)",
        "DELETE FROM m WHERE host IS NULL AND v > 1",
        "UPDATE m SET host = NULL WHERE host = 'a'",
        "DELETE FROM m WHERE host IS NULL",
    ):
        unkeyed.execute(change)
        unkeyed.check_cache()


def test_rollbacks_undo_the_cache(readings):
    readings.execute("SAVEPOINT s", "INSERT INTO m VALUES ('2024-03-06', 'a', 1)", "ROLLBACK TO s")
    readings.check_cache()
    readings.execute(
        """DO $$ BEGIN INSERT INTO m VALUES ('2024-03-07', 'a', 2), ('2024-03-07', 'a', 2);
           EXCEPTION WHEN unique_violation THEN
             INSERT INTO m VALUES ('2024-03-05', 'a', 3); END $$"""
    )
    assert value_of(readings, "a") == 3


def test_rewrites_keep_the_cache_and_retention_removes_keys(readings):
    readings.execute("INSERT INTO m VALUES ('2024-03-01 05:10', 'c', 1), ('2024-03-09', 'a', 2)")
    readings.maintain()
    readings.tier(9)
    readings.untier(1)
    readings.check_cache()
    readings.drop_before("2024-03-02")
    assert readings.db.column("SELECT host FROM _lvc_m ORDER BY 1") == ["a", "b"]


def test_names_are_quoted_and_keys_may_be_several(readings):
    key, value = 'k"; DROP TABLE m; --', "It's %s"
    readings.db.execute(
        """CREATE TABLE lake."T t" (day date, "k""; DROP TABLE m; --" int, "Key" text,
                                    "It's %s" jsonb, unused int);
           SELECT lakets.create_chronotable('T t', 'day', '7 days', 'lake');
           SET LOCAL TimeZone = 'Asia/Tokyo'"""
    )
    readings.db.rows("SELECT lakets.enable_lvc('T t', %s, %s, 'lake')", [key, "Key"], [value])
    readings.db.execute(
        """INSERT INTO lake."T t" VALUES ('2024-03-02', 1, 'x', '[1]'), ('2024-03-01', 1, 'x', '2'),
                                         ('2024-03-01', 1, NULL, '3'), ('2024-03-03', 1, NULL, '4');
           DELETE FROM lake."T t" WHERE day = '2024-03-03'"""
    )
    cache = 'SELECT * FROM lake."_lvc_T t" ORDER BY 2'
    names = [column.name for column in readings.db.execute(cache).columns]
    assert names == [key, "Key", value, "last_updated"]
    assert readings.db.rows(cache) == [
        (1, "x", [1], datetime(2024, 3, 2, tzinfo=UTC)),
        (1, None, 3, datetime(2024, 3, 1, tzinfo=UTC)),
    ]


def test_cache_follows_renamed_and_added_columns(readings):
    readings.db.execute(
        """ALTER TABLE m ADD note text; ALTER TABLE m RENAME host TO node;
           ALTER TABLE m RENAME v TO w; DELETE FROM m WHERE w = 192"""
    )
    assert sorted(row[:2] for row in readings.db.rows("TABLE _lvc_m")) == [("a", 191), ("b", 191)]
    registered = "SELECT key_columns, value_columns FROM lakets._lvc_registry"
    assert readings.db.rows(registered) == [(["node"], ["w"])]


@pytest.mark.parametrize("change", ["DROP v", "ALTER v TYPE bigint"])
def test_cached_column_is_kept(readings, change):
    assert assert_fails(readings.db, f"ALTER TABLE m {change}").sqlstate in ("2BP01", "0A000")


def test_disabled_cache_is_gone(readings):
    readings.db.execute("SELECT lakets.disable_lvc('m')")
    readings.execute("INSERT INTO m VALUES ('2024-03-05', 'a', 1)")
    assert readings.db.rows("SELECT * FROM lakets.lvc_stats()") == []
    assert readings.db.value("SELECT to_regclass('_lvc_m')") is None
    assert_fails(readings.db, LATEST, "42704")


@pytest.mark.parametrize(
    ("columns", "sqlstates"),
    [
        ("'{HOST}', '{v}'", ("22023", "42703")),
        ("'{host}', '{missing}'", ("22023", "42703")),
        ("'{host}', NULL", ("22023",)),
    ],
)
def test_bad_columns(readings, columns, sqlstates):
    readings.db.execute("SELECT lakets.disable_lvc('m')")
    outcome = assert_fails(readings.db, f"SELECT lakets.enable_lvc('m', {columns})")
    assert outcome.sqlstate in sqlstates


def test_table_has_one_cache(readings):
    assert_fails(readings.db, "SELECT lakets.enable_lvc('m', '{v}', '{host}')", "42710")


def test_latest_values_refuses_other_columns(readings):
    assert_fails(readings.db, LATEST.replace("v int", "v text"), "42804")


@pytest.mark.parametrize("refused", [LATEST, "TABLE _lvc_m", "SELECT lakets.disable_lvc('m')"])
def test_writer_keeps_up_a_cache_that_it_may_not_touch(readings, role, refused):
    readings.db.execute(f"GRANT INSERT ON m TO {role}; SET ROLE {role}")
    readings.execute("INSERT INTO m VALUES ('2024-03-05', 'a', 1)")
    readings.db.execute("RESET ROLE")
    readings.check_cache()
    assert_fails(readings.db, f"SET ROLE {role}; {refused}", "42501")
