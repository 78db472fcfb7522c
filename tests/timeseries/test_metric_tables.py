"""create_metric_table, and the cardinality of a table's tags."""

import pytest

from tests.timeseries.helpers import printed, refused, tier

CREATE = "SELECT lakets.create_metric_table('m', '{host,region}', '{cpu,mem}')"
STATS = "SELECT * FROM lakets.cardinality_stats('m')"


@pytest.fixture(scope="module", autouse=True)
def table(module_db):
    module_db.execute(CREATE)


@pytest.fixture
def _rows(db):
    """Twelve rows of ten series, half of them cold."""
    db.execute(
        """INSERT INTO m SELECT timestamptz '2024-03-01' + n * interval '4 hours', n % 5, n % 2
           FROM generate_series(0, 11) n; SELECT lakets.run_maintenance('m')"""
    )
    tier(db, "public.m_20240301_000000")


def test_definition(db):
    assert db.rows(
        """SELECT attname, atttypid::regtype::text, attnotnull FROM pg_attribute
           WHERE attrelid = 'm'::regclass AND attnum > 0 ORDER BY attnum"""
    ) == [
        ("time", "timestamp with time zone", True),
        ("host", "text", True),
        ("region", "text", True),
        ("cpu", "double precision", False),
        ("mem", "double precision", False),
    ]
    indexes = dict(
        db.rows(
            """SELECT indexname, split_part(indexdef, 'USING ', 2) FROM pg_indexes
               WHERE tablename = 'm'"""
        )
    )
    assert indexes["idx_m_series"] == 'btree (host, region, "time" DESC)'
    assert indexes["idx_m_brin"] == 'brin ("time")'
    assert printed(db, "SELECT time_column, chunk_interval FROM lakets._chronotable_registry") == [
        ("time", "1 day")
    ]


def test_second_creation_is_refused(db):
    refused(db, CREATE, "42710")


def test_empty_table(db):
    assert db.rows(STATS) == [("host", 0, 0, 0), ("region", 0, 0, 0)]
    assert db.rows("SELECT * FROM lakets.cardinality_check('m')") == [
        ("OK", 0, 100_000, "host, region")
    ]


@pytest.mark.usefixtures("_rows")
def test_stats_are_exact(db):
    assert printed(db, STATS) == [("host", "5", "12", "41.667"), ("region", "2", "12", "16.667")]


@pytest.mark.usefixtures("_rows")
def test_check_at_its_thresholds(db):
    def check(limit):
        return db.rows(f"SELECT * FROM lakets.cardinality_check('m', {limit})")

    for limit, status in ((9, "CRITICAL"), (10, "WARNING"), (12, "WARNING"), (13, "OK")):
        assert check(limit) == [(status, 10, limit, "host, region")]
    assert check(2**63 - 1)[0][0] == "OK"
    db.execute("DELETE FROM m WHERE host = '0'")
    assert check(10) == [("OK", 8, 10, "host, region")]


def test_combinations_are_not_concatenations(db):
    db.execute(
        """ALTER TABLE m ALTER region DROP NOT NULL;
           INSERT INTO m VALUES (now(), 'ab', 'c'), (now(), 'a', 'bc'), (now(), 'a', NULL),
                                (now(), 'a', ''), (now(), 'a', NULL)"""
    )
    assert db.value("SELECT combined_cardinality FROM lakets.cardinality_check('m')") == 4


def test_table_without_tags_has_no_series(db):
    db.execute(
        "SELECT lakets.create_metric_table('n', '{}', '{v}'); INSERT INTO n VALUES (now(), 1)"
    )
    assert db.rows("SELECT * FROM lakets.cardinality_stats('n')") == []
    assert db.rows("SELECT status, combined_cardinality FROM lakets.cardinality_check('n')") == [
        ("OK", 0)
    ]
