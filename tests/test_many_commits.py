"""Single-row commits end up in a handful of files, under a reader that is open all along.

`make bench` does the same with 100,000 commits, and times the result.
"""

from tests.support.maintenance import file_rows, inlined_batches, insert, live_paths, purge
from tests.support.storage import files_on_disk

ROUNDS, COMMITS = 4, 750
TOTALS = "SELECT n, count(*), sum(id) FROM t GROUP BY n"


def test_reader_misses_no_file_and_only_live_files_outlast_it(twin, lake):
    twin.execute("CREATE TABLE t (id int, n int)", insert(-1500, -2), insert(-1, -1))
    reader = twin.another()
    # It reads no file until they have been replaced, so it can have none open or cached.
    reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ", "SELECT 1")

    for first in range(0, ROUNDS * COMMITS, COMMITS):
        twin.execute(
            f"""DO $$ BEGIN FOR g IN {first}..{first + COMMITS - 1} LOOP
                  INSERT INTO t VALUES (g, g % 10); COMMIT;
                END LOOP; END $$"""
        )
        assert inlined_batches(lake) >= COMMITS
        lake.execute("SELECT metastore.compact('t')")
        purge(lake)
        reader.check(TOTALS)

    assert (file_rows(lake), inlined_batches(lake)) == ([(1500 + ROUNDS * COMMITS, 0)], 0)
    reader.check("TABLE t")
    reader.execute("COMMIT")
    purge(lake)
    assert files_on_disk(lake) == live_paths(lake)
    assert lake.value("SELECT count(*) FROM axe_catalog.tarn_inlined_batch") == 0
    reader.check("TABLE t")
