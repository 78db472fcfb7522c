"""Collations, regular expressions, jsonb and casts of text in the engine."""

import os
import random

import pytest

from tests.support.pushed import check_finished_by_postgres, check_in_engine, for_each_row
from tests.support.servers import server_with_english
from tests.support.twin import difference
from tests.support.values import insert_statement
from tools.client import Failure, quote

WORDS = (
    *("", " ", "a", "A", "b", "B", "ab", "a b", "a-b", "Ab", "é", "e\u0301", "E", "f", "ß", "ss"),
    *(
        "10",
        "9",
        "_x",
        "Straße",
        "İ\u0131Ii",
        "ΟΔΟΣ ΣΑ",
        "ǅ",
        "K",
        "٣",
        "日本",
        "😀",
        "a\u200b",
        None,
    ),
)
DOCUMENTS = (
    '{"a": 1.50, "b": {"c": [1, "x", null, {"d": true}]}, "k\\"ey": "q\\"\\n\\u0001é", "n": null}',
    '{"a": -7, "b": [[1, 2], [3]], "tags": ["x", "y"], "": "}]"}',
    '{"a": 1.5, "b": {"c": "x"}, "tags": [], "day": "2024-02-29"}',
    *('["a", 1, [2]]', '"a"', "1", "null", "{}", None),
)
COLLATIONS = {
    "libc": "(provider = libc, locale = 'en_US.UTF-8')",
    "icu": "(provider = icu, locale = 'en-US')",
    "turkish": "(provider = icu, locale = 'tr-u-kn-true')",
    "builtin": "(provider = builtin, locale = 'C.UTF-8')",
    "plain": 'FROM "C"',
}


@pytest.fixture(scope="module")
def server():
    with server_with_english() as server:
        yield server


@pytest.fixture(scope="module")
def twin(module_twin):
    module_twin.use_layout("one file")
    rng = random.Random(1)
    strings = ("".join(rng.choices("aabbc1 .\nA", k=rng.randint(0, 7))) for _ in range(150))
    module_twin.execute(
        "CREATE TABLE word (id int, w text)",
        insert_statement("word", enumerate(WORDS)),
        "CREATE TABLE string (id int, s text)",
        insert_statement("string", enumerate(strings)),
        "CREATE TABLE document (id int, j jsonb)",
        insert_statement("document", enumerate(DOCUMENTS)),
        "CREATE TABLE pair AS SELECT a.id * 100 + b.id + n * 10000 AS id, a.id % 3 AS k,"
        " a.w || b.w AS w FROM word a, word b, generate_series(0, 2) n",
        "CREATE TABLE letter AS SELECT id, chr(id) AS c FROM generate_series(1, 131071) id"
        " WHERE id < 2000 OR id % 41 = 0 AND id NOT BETWEEN 55296 AND 57343",
    )
    module_twin.lake.report_plans()
    return module_twin


@pytest.fixture(scope="module", params=COLLATIONS)
def collation(request, twin):
    name = request.param
    made = twin.heap.attempt(f"CREATE COLLATION public.{name} {COLLATIONS[name]}")
    if name == "libc" and isinstance(made, Failure):
        pytest.skip("this machine has no en_US.UTF-8, and cannot compile it")
    return name


def test_text_is_compared_in_the_engine(twin, collation):
    w = f"w COLLATE {collation}"
    for sql in (
        f"SELECT a.id, count(*) FROM word a JOIN word b ON a.w < b.{w} GROUP BY 1",
        f"SELECT k, min({w}), max({w}) FILTER (WHERE id % 2 = 0) FROM pair GROUP BY 1",
        f"SELECT min({w}), max(DISTINCT {w}) FROM pair WHERE id < 0",
        f"SELECT count(DISTINCT {w}), max({w}) FROM pair WHERE {w} BETWEEN 'a' AND 'F'",
        f"SELECT count(*), sum(id) FROM (SELECT DISTINCT ON (1) {w}, id FROM pair ORDER BY 1, 2) s",
    ):
        check_in_engine(twin, sql, "aggregate")


@pytest.mark.parametrize("order", ["{w}, id", "{w} DESC, id", "k DESC, {w} NULLS FIRST, id DESC"])
def test_engine_thins_out_the_rows_for_a_top_n(twin, collation, order):
    order = order.format(w=f"w COLLATE {collation}")
    sql = f"SELECT id, w FROM pair WHERE w IS NOT NULL OR id < 3 ORDER BY {order} LIMIT 9 OFFSET 2"
    (query,) = check_in_engine(twin, sql, "sort", "limit", ordered=True).lake_queries
    assert query.get("Actual Rows", 0) < 200


def test_text_is_sorted_in_the_engine_unless_libc_orders_it(twin, collation):
    check = check_finished_by_postgres if collation == "libc" else check_in_engine
    w = f"w COLLATE {collation}"
    groups = "(SELECT w, count(*) AS n FROM pair GROUP BY 1) s"
    check(twin, f"SELECT w, n FROM {groups} ORDER BY {w} DESC", "aggregate", ordered=True)
    check(twin, f"SELECT w, rank() OVER (ORDER BY {w}) FROM {groups}", "aggregate")


def test_case_follows_the_collation(twin, collation):
    w, c = f"w COLLATE {collation}", f"c COLLATE {collation}"
    patterns = ("%É%", "i%", "%\u03c3 _\u03b1")
    likes = " || ".join(f"({w} ILIKE '{pattern}')::int" for pattern in patterns)
    check_in_engine(twin, for_each_row(f"upper({w}) || lower({w}) || {likes}", "word"))
    check_in_engine(twin, for_each_row(f"upper({c}) || lower({c})", "letter"))


def test_character_classes_follow_the_collation(twin, collation):
    classes = ["\\d", "\\w", "\\S", "[[:alpha:]]", "[^[:upper:]]", "[[:lower:]]"]
    sums = ", ".join(f"sum(id) FILTER (WHERE c COLLATE {collation} ~ '{c}')" for c in classes)
    check_in_engine(twin, f"SELECT {sums} FROM letter")


def test_collation_that_equates_different_strings_stays_in_postgres(twin):
    twin.heap.execute(
        "CREATE COLLATION public.loose (provider = icu, locale = 'und-u-ks-level1',"
        " deterministic = false)"
    )
    for sql in (
        "SELECT count(*) FROM word WHERE w COLLATE loose <= 'e'",
        "SELECT id, count(*) OVER (PARTITION BY w COLLATE loose) FROM word",
        "SELECT id FROM word ORDER BY w COLLATE loose, id LIMIT 6",
    ):
        check_finished_by_postgres(twin, sql)


def random_regex(rng, depth=2):
    def item():
        atom = rng.choice(["a", "a", "b", "c", ".", "[ab]", "[^a]", "\\d", "\\s", "\\.", "[A-b]"])
        if depth and rng.random() < 0.3:
            branches = (random_regex(rng, depth - 1) for _ in range(rng.choice([1, 1, 2])))
            atom = f"({rng.choice(['', '', '?:'])}{'|'.join(branches)})"
        return atom + rng.choice(["", "", "", "", "*", "+", "?", "{2}", "{1,2}", "*?"])

    start, end = rng.choice(["", "", "", "^"]), rng.choice(["", "", "$"] if depth == 2 else [""])
    return start + "".join(item() for _ in range(rng.randint(1, 3))) + end


def test_random_regular_expressions(twin):
    rng, extracted = random.Random(int(os.environ.get("TARN_TEST_REGEX_SEED", 0))), 0
    for _ in range(40):
        regex = quote(random_regex(rng))
        check_in_engine(
            twin, for_each_row(f"(s ~ {regex})::int + 2 * (s !~* {regex})::int", "string")
        )
        last = "\\2" if regex.count("(") - regex.count("(?") > 1 else "\\&"
        calls = (
            f"concat_ws('|', substring(s FROM {regex}), regexp_replace(s, {regex}, '<{last}>'))",
            f"regexp_replace(s, {regex}, '<\\&>', 'gi')",
        )
        for sql in (for_each_row(call, "string") for call in calls):
            outcome, plan = twin.lake.attempt_explained(sql)
            assert difference(outcome, twin.heap.attempt(sql)) is None, sql
            extracted += plan.ran_in_engine
    assert extracted > 20


@pytest.mark.parametrize(
    "expression",
    [
        "w SIMILAR TO '(a|A)_?b%'",
        "w ~ '(?i)^[]a-c\\-]+$|k'",
        "regexp_replace('https://www.' || w || '/x/y', '^https?://(?:www\\.)?([^/]+)/.*$', '\\1')",
        "concat(id, w, NULL, '-')",
        "concat_ws(w, id, nullif(w, 'a'), 'z')",
        "substring(w, strpos(w, 'b') + 1, id % 3)",
        "w ~ '^\\w{1,20}$'",
        "lpad(id::text, 3) || split_part(w, 'a', -1)",
        "(id || '')::smallint + ('-' || id)::bigint",
        "('0' || id || '.' || id % 11)::numeric * 2",
        "('-' || id || '.1')::float8",
        "('2024-02-' || lpad((id + 1)::text, 2, '0'))::date::text",
    ],
)
def test_text_expressions(twin, expression):
    check_in_engine(twin, for_each_row(expression, "word"))


@pytest.mark.parametrize(
    "expression",
    [
        "regexp_replace(w, 'a|ab', 'X')",
        "w ~ '(s)\\1'",
        "w ~ '\\mb'",
        "w ~* 'É'",
        "substring(w, 0, 2)",
        "substring(w, id % 4 - 2)",
        "(' ' || id)::int",
        "w ~ '\\w{1,200}'",
        "(id || 'e2')::numeric",
    ],
)
def test_other_text_expressions_stay_in_postgres(twin, expression):
    check_finished_by_postgres(twin, for_each_row(expression, "word"))


@pytest.mark.parametrize(
    ("expression", "sqlstate"),
    [
        ("(id || '.5')::int", "22P02"),
        ("(id || '9999999999')::int > 0", "22003"),
        ("('2023-02-' || id + 10)::date", "22008"),
        ("w ~ 'a{2,1}'", "2201B"),
        ("w ~ '[\\d-z]'", "2201B"),
        ("w ~ '[a-\\d]'", "2201B"),
        ("substring(w, 1, 3 - id)", "22011"),
        ("substring(w, 1, -1)", "22011"),
    ],
)
def test_bad_text_fails_as_on_heap(twin, expression, sqlstate):
    twin.fails(for_each_row(expression, "word"), sqlstate)


@pytest.mark.parametrize(
    "expression",
    [
        "concat_ws('|', j ->> 'a', j ->> 'b', j ->> 'k\"ey', j ->> 'n', j ->> '', j ->> -1)",
        "concat_ws('|', j #>> '{b,c,3,d}', j #>> '{b,-1,0}', j #>> '{}', j #>> '{0}')",
        "j #>> '{b,x}'",
        "concat_ws('|', jsonb_typeof(j -> 'b' -> 'c' -> 2), jsonb_array_length(j -> 'tags'))",
        "concat((j ? 'a')::int, (j -> 'tags' ? 'y')::int, (j ? '1')::int)",
        """concat((j @> '{"a": 1.5}')::int, (j @> '"a"')::int, (j @> '[[2], 1.0]')::int,
                  (j @> '{"b": {"c": [{}]}}')::int, (j @> '{"tags": "x"}')::int, (j @> '[2]')::int,
                  (j @> '["a"]')::int, (j @> '{}')::int)""",
        "(j ->> 'day')::date",
        "(j #> '{b,c,3,d}')::boolean",
        "(j -> 'n')::int",
    ],
    ids=lambda sql: sql[:50],
)
def test_jsonb_expressions(twin, expression):
    check_in_engine(twin, for_each_row(expression, "document"))


def test_jsonb_numbers_keep_their_scale(twin):
    check_in_engine(
        twin, "SELECT sum((j ->> 'a')::numeric), avg((j -> 'a')::numeric) FROM document"
    )
    check_in_engine(twin, "SELECT DISTINCT ON (id) j -> 'b' FROM document ORDER BY id, j ->> 'a'")
