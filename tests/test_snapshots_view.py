"""metastore.snapshots says when, who and what."""

from tests.support.history import newest_snapshot
from tests.support.maintenance import insert
from tools import catalog


def test_view_says_when_who_and_what(lake, role):
    lake.execute(f"CREATE TABLE t (id int, n int); GRANT ALL ON t TO {role}")
    since, table = newest_snapshot(lake), catalog.table_id(lake, "t")
    version = lake.value("SELECT max(schema_version) FROM axe_catalog.pga_snapshot")
    lake.set("TimeZone", "Asia/Kathmandu")  # the catalog's own column is in UTC
    before = lake.value("SELECT clock_timestamp()")
    lake.execute(f"SET SESSION AUTHORIZATION {role}")
    lake.execute(insert(1, 3))
    lake.execute("RESET SESSION AUTHORIZATION")
    lake.execute("DELETE FROM t WHERE id = 1")
    lake.execute("ALTER TABLE t ADD note text")
    after = lake.value("SELECT clock_timestamp()")

    rows = lake.rows(f"SELECT * FROM metastore.snapshots WHERE snapshot_id > {since} ORDER BY 1")
    assert [(snapshot, *rest) for snapshot, _, *rest in rows] == [
        (since + 1, role, f"inserted_into_table:{table}", version, True, True),
        (since + 2, "postgres", f"deleted_from_table:{table}", version, True, True),
        (since + 3, "postgres", f"altered_table:{table}", version + 1, True, True),
    ]
    assert before < rows[0][1] < rows[1][1] < rows[2][1] < after


def test_only_the_last_snapshot_of_a_committed_transaction_is_reachable(lake):
    lake.execute("CREATE TABLE t (id int, n int); CREATE TABLE u (LIKE t)")
    since = newest_snapshot(lake)
    lake.execute(f"BEGIN; {insert(1, 3)}; ROLLBACK")
    lake.execute(f"BEGIN; {insert(1, 3)}; {insert(1, 3, 'u')}; COMMIT")
    assert lake.rows(
        f"""SELECT snapshot_id, is_reachable, count(*) OVER (PARTITION BY snapshot_time)
            FROM metastore.snapshots WHERE snapshot_id > {since} ORDER BY 1"""
    ) == [(since + 1, False, 2), (since + 2, True, 2)]
