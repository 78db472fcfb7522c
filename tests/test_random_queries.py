"""Random queries over random tables answer as on heap twins. `make soak` runs many more.

TARN_TEST_SEEDS chooses other seeds: one, as in 17, or a range, as in 100-199.
"""

import re
from dataclasses import replace

import pytest

from tests.support.random_rounds import IN_ENGINE, Round, Tally, can_run
from tests.support.random_tables import Statement
from tests.support.seeds import seeds

QUERIES_PER_SEED = 150


@pytest.mark.parametrize("seed", seeds("1-4"))
def test_random_queries_answer_as_on_heap(server, seed):
    if not can_run(server, seed):
        pytest.skip("this machine has no en_US.UTF-8")
    tally = Tally()
    with Round.in_new_database(server, seed) as round_:
        round_.run(QUERIES_PER_SEED, tally, goes_on=lambda: not tally.differences)
    assert not tally.differences, tally.differences[0]
    assert tally.counts["with rows"] >= QUERIES_PER_SEED / 2, "empty answers prove little"
    assert tally.counts[IN_ENGINE] >= QUERIES_PER_SEED / 3
    assert tally.counts["from the cache"]


def test_planted_fault_is_found_and_shrunk(server):
    """One lake table loses a few rows."""
    fault = Statement("DELETE FROM t0 WHERE id % 9 = 3", is_for_lake_only=True)
    tally = Tally()
    with Round.in_new_database(server, 1) as round_:
        first = round_.tables[0]
        round_.tables[0] = replace(first, history=[*first.history, fault])
        round_.run(QUERIES_PER_SEED, tally, goes_on=lambda: not tally.differences)
    (report,) = tally.differences
    assert "only heap" in report
    query = report.partition(";\nat level")[0].splitlines()[-1]
    assert len(query) < 300, report
    assert len(re.findall(r"\('\d+', ", report.partition(query)[0])) < 10, report
