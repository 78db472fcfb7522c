"""Trino gives TPC-H's right answers over tables that Tarn publishes on S3."""

import re

import pytest

from tools import iceberg, tpch

SCALE = 0.02  # the smallest at which every query finds rows


@pytest.fixture(scope="module")
def loaded(trino, shared_twin, places, server):
    twin = shared_twin.another()
    twin.lake.execute("SET tarn.default_storage = s3; SET tarn.write_buffer = '4MB'")
    data = tpch.generate(SCALE, server.home / "tpch-iceberg")
    for client in (twin.lake, twin.heap):
        tpch.load(client, data)
    # So that the answers rest on delete files and flushed rows too.
    twin.execute(
        "DELETE FROM lineitem WHERE l_orderkey % 97 = 0",
        "UPDATE orders SET o_totalprice = o_totalprice + 1 WHERE o_orderkey % 89 = 0",
    )
    tpch.create_indexes(twin.heap)
    tpch.analyze(twin.heap)
    for table in tpch.TABLES:
        iceberg.publish(twin.lake, table)
    yield twin
    twin.execute(f"DROP TABLE {', '.join(tpch.TABLES)}")


@pytest.fixture(scope="module")
def queries():
    return tpch.queries()


@pytest.mark.parametrize("number", tpch.QUERY_NUMBERS)
def test_trino_answers_as_heap(trino, loaded, queries, number):
    sql = queries[number].strip().removesuffix(";")
    sql = re.sub(r"GROUP BY\s+supplier_no", "GROUP BY l_suppkey", sql)  # Trino takes no alias there
    expected = loaded.heap.execute(sql)
    assert any(None not in row for row in expected.rows), "an empty answer proves nothing"
    assert trino.query(sql, "lake").difference_from(expected) is None
