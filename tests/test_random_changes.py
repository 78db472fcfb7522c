"""After each step of random DML, DDL and savepoints, a lake table equals its heap twin.

TARN_TEST_SEEDS chooses other seeds: one, as in 17, or a range, as in 100-199.
"""

import random

import pytest

from tests.support.random_changes import COLUMNS, KEYS, ChangeGenerator, added_columns
from tests.support.seeds import seeds
from tests.support.twin import LEVELS, difference
from tools.client import Failure

STEPS = 50
INTENDED_ERRORS = {"22012", "23505"}


def run_alike(twin, sql):
    print(f"{sql};")  # shown on failure, as a script that repeats it
    expected = twin.heap.attempt(sql)
    found = difference(twin.lake.attempt(sql), expected)
    assert found is None, f"{sql}\n{found}"
    return expected


def compare_tables(twin, generator):
    """Returns whether the table has rows."""
    # Counts of distinct values, since a float sum depends on the order of the rows.
    added = "".join(f", count(DISTINCT {c}), max({c})" for c, _ in added_columns(twin.heap))
    run_alike(twin, f"SELECT n, count(*){added} FROM t WHERE {generator.condition()} GROUP BY n")
    return bool(run_alike(twin, "TABLE t").rows)


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize("layout", ["inlined", "many files"])
@pytest.mark.parametrize("keyed", [False, True], ids=["plain", "indexed"])
@pytest.mark.parametrize("seed", seeds("1"))
def test_table_stays_equal_to_its_twin(twin, seed, keyed, layout, level):
    rng = random.Random(f"{seed} {keyed} {layout} {level}")
    generator = ChangeGenerator(rng, twin.heap, keyed)
    twin.use_layout(layout)
    twin.lake.set("tarn.pushdown", level)
    twin.execute(f"CREATE TABLE t ({COLUMNS})")
    if keyed:
        twin.execute("ALTER TABLE t ADD PRIMARY KEY (id)", "CREATE INDEX ON t (n)")
    if layout == "many files" and level == "scan":  # its commits give rows other ids
        twin.lake.execute("SELECT metastore.set_sort_key('t', 'n, note')")
    twin.execute(f"INSERT INTO t SELECT g, g % 10, 'first' FROM generate_series(1, {KEYS}, 3) g")

    steps_with_rows = 0
    for _ in range(STEPS):
        # A read can flush buffers, so some writes must follow each other without one.
        for _ in range(rng.randint(1, 3)):
            outcome = run_alike(twin, generator.statement())
            if isinstance(outcome, Failure):
                assert outcome.sqlstate in INTENDED_ERRORS, outcome
                run_alike(twin, generator.recovery())
        steps_with_rows += compare_tables(twin, generator)
    assert steps_with_rows >= STEPS / 2, "an empty table proves little"

    twin.execute("COMMIT")
    twin.another().check("TABLE t", empty=not twin.heap.value("SELECT count(*) FROM t"))
    if keyed:
        twin.amcheck("t_pkey")
        twin.amcheck("t_n_idx")
        twin.check_indexed("SELECT count(*), sum(id), max(note) FROM t WHERE n < 5", "t_n_idx")
