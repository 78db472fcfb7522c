"""Which chunks a chronotable has: made ahead, drained, clipped, listed and dropped."""

import itertools
import random

import pytest

from tests.support.seeds import seeds
from tests.timeseries.helpers import (
    PAST,
    ago,
    make_daily_rollup,
    make_readings,
    past_chunks,
    printed,
    refused,
    tier,
)

MAINTAIN = "SELECT lakets.run_maintenance('t')"
MARCH = [f"public.t_2024030{day}_000000" for day in (1, 2, 3)]


@pytest.fixture(scope="module", autouse=True)
def table(module_db):
    make_readings(module_db)


def insert(db, *moments):
    rows = ", ".join(f"('{moment}', 'late', 100)" for moment in moments)
    db.execute(f"INSERT INTO t VALUES {rows}")


def places(db):
    return db.column("SELECT tableoid::regclass::text FROM t WHERE host = 'late' ORDER BY at")


def days_from_today(db, table):
    return db.column(
        f"""SELECT range_start::date - current_date FROM lakets.show_chunks('{table}')
            WHERE range_start > {PAST}"""
    )


def test_chunks_cover_the_rows_and_the_days_around_now(db):
    make_readings(db, "fresh")
    assert past_chunks(db, "fresh", "row_count") == ["4", "4", "4"]
    assert days_from_today(db, "fresh") == [-1, 0, 1, 2, 3]


def test_maintenance_makes_chunks_ahead(db):
    make_readings(db, "fresh")
    for chunk in db.column("SELECT chunk_name FROM lakets.show_chunks('fresh', NULL, '0')"):
        db.execute(f"DROP TABLE {chunk}")
    assert days_from_today(db, "fresh") == [-1, 0]
    db.execute("SELECT lakets.run_maintenance()")
    assert days_from_today(db, "fresh") == [-1, 0, 1, 2, 3]


def test_insert_without_a_chunk_succeeds_and_is_drained(db):
    insert(db, "-infinity", "1969-12-31 23:59:59.999999", "2024-03-04", "9999-12-31", "infinity")
    assert places(db) == ["t_default"] * 5
    db.execute(MAINTAIN)
    chunks = [f"t_{day}_000000" for day in (19691231, 20240304, 99991231)]
    assert places(db) == ["t_default", *chunks, "t_default"]
    assert db.value("SELECT count(*) FROM t") == 17
    refused(db, "INSERT INTO t VALUES ('2024-03-04', 'late', 0)", "23505")


def test_extreme_times_do_not_stop_a_drain(db):
    # The same day before and after Christ would share a name. The last day has no upper bound.
    insert(db, "0044-03-15 BC", "0044-03-15", "2020-01-01", "294276-12-31 12:00")
    db.execute(MAINTAIN)
    before_christ, after_christ, ordinary, _ = places(db)
    assert ordinary == "t_20200101_000000"
    assert len({before_christ, after_christ, "t_default"}) == 3


def test_drain_fires_no_trigger_and_dirties_no_bucket(db):
    insert(db, "2020-01-01")
    make_daily_rollup(db)
    db.execute(
        """CREATE FUNCTION fail() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE ''fired''; END';
           CREATE TRIGGER a BEFORE INSERT OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION fail();
           CREATE TRIGGER b AFTER INSERT OR DELETE ON t FOR EACH ROW EXECUTE FUNCTION fail();
           CREATE TRIGGER c AFTER INSERT OR DELETE OR TRUNCATE ON t EXECUTE FUNCTION fail();
           ALTER TABLE t ENABLE ALWAYS TRIGGER b"""
    )
    db.execute(MAINTAIN)
    assert places(db) == ["t_20200101_000000"]
    assert db.rows("TABLE lakets._rollup_invalidation_log") == []
    refused(db, "DELETE FROM t_20200101_000000", "P0001")


def test_drain_keeps_every_kind_of_column(db):
    db.execute(
        """ALTER TABLE t DROP v, ADD id int NOT NULL DEFAULT 0, ADD wide text,
             ADD loud text GENERATED ALWAYS AS (upper(host)) STORED;
           ALTER TABLE t ALTER id DROP DEFAULT, ALTER id ADD GENERATED ALWAYS AS IDENTITY;
           INSERT INTO t (at, host, wide)
           SELECT '2020-01-01', 'late', string_agg(md5(n::text), '')
           FROM generate_series(1, 999) n"""
    )
    before = printed(db, "SELECT * FROM t ORDER BY at")
    db.execute(MAINTAIN)
    assert places(db) == ["t_20200101_000000"]
    assert printed(db, "SELECT * FROM t ORDER BY at") == before


def test_drain_keeps_rows_that_others_reference(db):
    insert(db, "2020-01-01")
    db.execute(
        """CREATE TABLE note (host text, at timestamptz,
                              FOREIGN KEY (host, at) REFERENCES t ON DELETE CASCADE);
           INSERT INTO note VALUES ('late', '2020-01-01')"""
    )
    db.execute(MAINTAIN)
    assert places(db) == ["t_20200101_000000"]
    assert db.value("SELECT count(*) FROM note") == 1


def test_new_interval_is_clipped_to_the_old_chunks(db):
    db.execute("SELECT lakets.set_chunk_interval('t', '7 days')")
    insert(db, "2024-02-28", "2024-03-05", "2024-03-10")
    db.execute(MAINTAIN)
    assert past_chunks(db, columns="chunk_name, range_start::date, range_end::date") == [
        "public.t_20240224_000000 | 2024-02-24 | 2024-03-01",
        "public.t_20240301_000000 | 2024-03-01 | 2024-03-02",
        "public.t_20240302_000000 | 2024-03-02 | 2024-03-03",
        "public.t_20240303_000000 | 2024-03-03 | 2024-03-04",
        "public.t_20240304_000000 | 2024-03-04 | 2024-03-09",
        "public.t_20240309_000000 | 2024-03-09 | 2024-03-16",
    ]


def test_one_bucket_around_old_chunks_gives_a_chunk_on_each_side(db):
    db.execute("SELECT lakets.set_chunk_interval('t', '1 year')")
    insert(db, "2024-02-01", "2024-07-01")
    db.execute(MAINTAIN)
    assert places(db) == ["t_20240101_000000", "t_20240304_000000"]


@pytest.mark.parametrize("seed", seeds("1"))
def test_changing_intervals_leave_no_overlap_and_no_hole(db, seed):
    rng = random.Random(seed)
    hours = list(range(0, 24 * 12, 3))
    rng.shuffle(hours)
    intervals = ["7 hours", "36 hours", "1 day", "5 days"]
    for interval, some in zip(
        intervals, (hours[:4], hours[4:8], hours[8:12], hours[12:]), strict=True
    ):
        db.execute(
            f"""SELECT lakets.set_chunk_interval('t', '{interval}');
                INSERT INTO t SELECT timestamptz '2024-02-25' + h * interval '1 hour', 'late', h
                FROM unnest(ARRAY{some}) h; {MAINTAIN}"""
        )
        assert db.rows("TABLE t_default") == []
    assert len(places(db)) == len(hours)
    chunks = db.rows(
        f"SELECT range_start, range_end FROM lakets.show_chunks('t') WHERE range_start < {PAST}"
    )
    for (_, end), (start, _) in itertools.pairwise(chunks):
        # A gap between old chunks that no row falls into may stay open.
        assert end <= start
        assert (start - end).total_seconds() < 3 * 3600


@pytest.mark.parametrize("interval", ["'0'", "'-1 day'", "'1 month 1 hour'", "NULL"])
def test_bad_interval_is_refused(db, interval):
    refused(db, f"SELECT lakets.set_chunk_interval('t', {interval})", "22023")


def test_show_chunks_filters_by_whole_chunks(db):
    def shown(older, newer):
        return db.column(
            f"""SELECT chunk_name FROM lakets.show_chunks('t', {older}, {newer})
                WHERE range_start < {PAST}"""
        )

    assert shown(ago("2024-03-03 00:00"), "NULL") == MARCH[:2]
    assert shown(ago("2024-03-02 23:59:59.999999"), "NULL") == MARCH[:1]
    assert shown("NULL", ago("2024-03-02 00:00")) == MARCH[2:]
    assert shown(ago("2024-03-03 00:00"), ago("2024-03-01 00:00")) == MARCH[1:2]


def test_age_does_not_depend_on_the_time_zone(db):
    """Of two cutoffs half a year apart, one is across a clock change from now."""
    insert(db, "2024-09-01")
    db.execute(f"{MAINTAIN}; SET TimeZone = 'America/New_York'")
    for end, older in (("2024-03-02", 1), ("2024-09-02", 4)):
        for extra, count in (("0", older), ("1 second", older - 1)):
            age = f"{ago(f'{end} 00:00')} + '{extra}'"
            assert db.value(f"SELECT count(*) FROM lakets.show_chunks('t', {age})") == count


def test_drop_chunks_drains_first_and_drops_hot_and_cold(db):
    insert(db, "2020-01-01", "-infinity")
    tier(db, MARCH[0])
    drop = f"SELECT lakets.drop_chunks('t', {ago('2024-03-03 23:00')})"
    assert db.value(drop) == 3
    assert db.column("SELECT v FROM t ORDER BY at") == [100, 8, 9, 10, 11]
    assert past_chunks(db) == MARCH[2:]
    assert db.value(drop) == 0


def test_drop_chunks_needs_an_age(db):
    refused(db, "SELECT lakets.drop_chunks('t', NULL)", "22023")


@pytest.mark.parametrize(
    "call",
    [
        "show_chunks('{}')",
        "set_chunk_interval('{}', '1 day')",
        "drop_chunks('{}', '1 day')",
        "drop_chronotable('{}')",
        "run_maintenance('{}')",
    ],
)
def test_unknown_chronotable(db, call):
    db.execute("CREATE TABLE plain (at timestamptz)")
    for name in ("missing", "plain", "T", "public.t"):
        refused(db, f"SELECT lakets.{call.format(name)}", "42704")


@pytest.mark.parametrize("time_type", ["timestamptz", "timestamp", "date"])
def test_drain_neither_scans_the_new_chunk_nor_leaves_a_check_on_it(db, time_type):
    db.execute(
        f"""CREATE TABLE late (at {time_type});
            SELECT lakets.create_chronotable('late', 'at', '1 day');
            INSERT INTO late VALUES ('2020-01-01'), ('2020-01-01');
            SELECT lakets.drop_chunks('late', '100 years')"""
    )
    assert past_chunks(db, "late", "row_count") == ["2"]
    assert db.rows(
        """SELECT pg_stat_get_xact_tuples_returned(oid), relchecks FROM pg_class
           WHERE relname = 'late_20200101_000000'"""
    ) == [(2, 0)], "only building its index reads it"
