"""Rows that leave with a DEFAULT or hash partition count as deleted, as those of a chunk do."""

import pytest

from tests.timeseries.helpers import DAILY, make_daily_rollup


@pytest.mark.parametrize(
    "statement",
    [
        "DROP TABLE t_default",
        "ALTER TABLE t DETACH PARTITION t_default",
        "DROP TABLE t_20240301_000000_p0",
        "ALTER TABLE t_20240301_000000 DETACH PARTITION t_20240301_000000_p0",
    ],
)
def test_rollup_and_cache_lose_the_partitions_rows(db, statement):
    db.execute(
        """CREATE TABLE t AS SELECT timestamptz '2024-03-01' AS at, 'a' AS host, 1 AS v;
           SELECT lakets.create_chronotable('t', 'at', '1 day', p_space_column => 'host');
           INSERT INTO t VALUES ('2020-01-01', 'b', 2);
           SELECT lakets.enable_lvc('t', '{host}', '{v}')"""
    )
    make_daily_rollup(db)
    db.execute(f"SELECT lakets.create_rollup_view('daily'); {statement}")
    assert db.rows("TABLE _rollup_rt_daily") == db.rows(DAILY) != []
    assert db.column("SELECT v FROM _lvc_t") == db.column("SELECT v FROM t")
