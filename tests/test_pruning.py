"""A file is skipped when its statistics prove it irrelevant, and only then."""

import pytest

from tests.support.values import COMPUTED, insert_statement

FILES = 5


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.use_layout("one file")
    module_twin.execute(
        "CREATE TABLE t (id int, day date, price numeric(8,2), name text, only_last int)"
    )
    for file in range(FILES):
        module_twin.execute(
            f"""INSERT INTO t
                SELECT g, date '2024-01-01' + {file}, g / 4.0, chr(97 + {file}) || g,
                       CASE {file} WHEN {FILES - 1} THEN g END
                FROM generate_series({file} * 100, {file} * 100 + 99) g"""
        )
    return module_twin


@pytest.mark.parametrize(
    ("condition", "needed"),
    [
        ("id = 250", 1),
        ("id < 100", 1),
        ("id <= 100", 2),
        ("299 < id", 2),
        ("id BETWEEN 150 AND 250", 2),
        ("id = 250::bigint", 1),
        ("id IN (1, 499)", 2),
        ("id > 1000", 0),
        ("day = '2024-01-03'", 1),
        ("price >= 100", 1),
        ("name >= 'd'", 2),
        ("id > 100 AND day < '2024-01-03'", 1),
        ("only_last IS NOT NULL", 1),
        ("only_last IS NULL", FILES - 1),
        ("id % 2 = 0", FILES),
    ],
)
def test_only_the_needed_files_are_read(twin, condition, needed):
    sql = f"SELECT count(*), sum(id) FROM t WHERE {condition}"
    twin.check(sql)
    for level in ("scan", "on"):
        twin.lake.set("tarn.pushdown", level)
        plan = twin.lake.explain(sql)
        assert (plan.files_read, plan.files_pruned) == (needed, FILES - needed), level


def test_generic_plan_prunes_by_its_parameter(twin):
    twin.execute(
        "SET plan_cache_mode = force_generic_plan",
        "PREPARE below(int) AS SELECT sum(id) FROM t WHERE id < $1",
    )
    assert [twin.lake.explain(f"EXECUTE below({n})").files_read for n in (50, 350)] == [1, 4]


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT count(*) FROM t WHERE id < 10 OR day > '2024-01-04'",
        "SELECT count(*) FROM t WHERE NOT (id < 250)",
        "SELECT count(*) FROM t WHERE price > 24.749999",
        "SELECT count(*) FROM t WHERE name COLLATE \"en-x-icu\" < 'C'",
        "SELECT count(*), count(b.id) FROM t a LEFT JOIN t b ON a.id = b.id AND a.id < 100",
        "SELECT count(*) FROM t a LEFT JOIN t b ON a.id = b.id WHERE b.only_last IS NULL",
        "SELECT count(*) FROM t a, t b WHERE a.id = b.id - 400 AND a.id < 100",
        "SELECT count(*) FROM (SELECT id FROM t ORDER BY id LIMIT 150) first WHERE id >= 100",
    ],
)
def test_condition_that_proves_less_than_it_seems(twin, sql):
    twin.check(sql)


@pytest.mark.parametrize("type_name", COMPUTED)
def test_edge_values_as_bounds_and_as_constants(twin, type_name):
    type_ = COMPUTED[type_name]
    twin.execute("DROP TABLE IF EXISTS edges", f"CREATE TABLE edges (v {type_name})")
    for value in (*type_.values, None):
        twin.execute(insert_statement("edges", [[value], [type_.ordinary[0]]]))
    for value in type_.values:
        twin.execute(
            " UNION ALL ".join(
                f"SELECT '{operator}', count(*) FROM edges"
                f" WHERE v {operator} {type_.literal(value)}"
                for operator in ("<", "=", ">", "<>")
            )
        )
