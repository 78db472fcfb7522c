"""The 22 TPC-H queries, unchanged, run in the engine and print what heap tables print."""

import pytest

from tests.support.twin import difference
from tools import tpch

SCALE = 0.02  # the smallest at which every query finds rows


@pytest.fixture(scope="module")
def twin(server, module_twin):
    data = tpch.generate(SCALE, server.home / "tpch")
    module_twin.lake.set("tarn.write_buffer", "4MB")  # several files for the large tables
    for client in (module_twin.lake, module_twin.heap):
        tpch.load(client, data)
        tpch.analyze(client)
    tpch.create_indexes(module_twin.heap)
    return module_twin


@pytest.fixture(scope="module")
def queries():
    return tpch.queries()


@pytest.mark.parametrize("number", tpch.QUERY_NUMBERS)
def test_query_runs_in_the_engine_and_answers_as_heap(twin, queries, number):
    sql = queries[number]
    expected = twin.heap.execute(sql)
    assert any(None not in row for row in expected.rows), "an empty answer proves nothing"
    # Checked before running: without indexes, PostgreSQL's own plan can take minutes.
    planned = twin.lake.explain(sql, analyze=False)
    assert planned.ran_in_engine, planned
    assert difference(twin.lake.execute(sql), expected, ordered=True) is None
    assert twin.lake.explain(sql).fallbacks == []


def test_primary_keys_take_no_query_out_of_the_engine(twin, queries):
    with twin.rolled_back():
        tpch.add_primary_keys(twin.lake)
        plans = {number: twin.lake.explain(sql, analyze=False) for number, sql in queries.items()}
    assert [number for number, plan in plans.items() if not plan.ran_in_engine] == []
