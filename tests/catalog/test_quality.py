"""Quality tests."""

import pytest

# The type, its config and column, and the outcome.
TESTS = [
    ("tableRowCountToEqual", {"value": 4}, None, "Success", "Found 4 rows; expected 4."),
    ("tableRowCountToBeBetween", {"minValue": 10}, None, "Failed", "expected at least 10."),
    ("tableColumnCountToEqual", {"columnCount": 3}, None, "Failed", "Found 5 columns; expected 3."),
    ("columnValuesToBeUnique", {}, "n", "Failed", "Found 2 repeated values; expected 0."),
    ("columnValuesToBeUnique", {}, "s", "Success", "Found 0 "),
    ("columnValuesToBeUnique", {}, "j", "Aborted", "cannot be compared"),
    ("columnValuesToBeNotNull", {}, "n", "Failed", "Found 1 "),
    ("columnValuesToBeNotNull", {}, "p", "Success", "Found 0 "),
    ("columnValuesToBeBetween", {"minValue": 1, "maxValue": 2}, "n", "Success", "Found 0 "),
    ("columnValuesToBeBetween", {"minValue": 0}, "f", "Failed", "Found 1 "),
    ("columnValuesToBeBetween", {"maxValue": 0}, "s", "Aborted", "needs numbers"),
    ("columnValueLengthsToBeBetween", {"maxLength": 3}, "s", "Failed", "Found 1 "),
    ("columnValueLengthsToBeBetween", {"maxLength": 3}, "n", "Aborted", "needs text"),
    ("columnValuesToBeNotInSet", {"forbiddenValues": [1.0, "x"]}, "n", "Failed", "Found 2 "),
    ("columnValuesToBeNotInSet", {"forbiddenValues": [0.1]}, "f", "Failed", "Found 1 "),
    ("columnValuesToBeNotInSet", {"forbiddenValues": []}, "s", "Success", "Found 0 "),
    ("columnValuesToMatchRegex", {"regex": "^[a-z]+$"}, "s", "Failed", "Found 1 "),
    ("columnValuesMissingCountToBeEqual", {"missingCountValue": 1}, "n", "Success", "Found 1 "),
    ("columnValuesMissingCountToBeEqual", {"missingCountValue": 2, "missingValueMatch": ["N/A", 0]},
     "s", "Success", "Found 2 "),
]  # fmt: skip


@pytest.mark.parametrize("method", ["heap", "lake"])
def test_outcomes(om, method):
    om.execute(
        f"""CREATE TYPE pair AS (a int, b int);
            CREATE TABLE t (n int, s text, f real, j json, p pair DEFAULT (NULL, NULL))
              USING {method};
            INSERT INTO t
            VALUES (1, 'a', 0.1), (1, 'secret', 'NaN'), (2, 'N/A', 3), (NULL, NULL, NULL)"""
    )
    for kind, config, column, _, _ in TESTS:
        om.call("add_test", "t", kind, config, column)
    outcomes = {name: rest for name, *rest in om.call_rows("run_tests", "t")}
    assert len(outcomes) == len(TESTS)
    for kind, _, column, status, words in TESTS:
        found, result = outcomes[f"{column or 't'}.{kind}"]
        assert (found, words in result) == (status, True), (kind, column, result)
    entity = om.entity("t")
    shown = entity["tableTests"] + [test for c in entity["columns"] for test in c["columnTests"]]
    assert {
        test["name"]: [test["results"][0][key] for key in ("testCaseStatus", "result")]
        for test in shown
    } == outcomes
    assert entity["version"] == 0.1


def test_a_test_keeps_its_last_30_results(om):
    om.execute("CREATE TABLE t (s text)")
    om.call("add_test", "t", "columnValuesToMatchRegex", {"regex": "a"}, "s")
    om.execute("SELECT openmetadata.run_tests('t') FROM generate_series(1, 31)")
    om.call("add_test", "t", "columnValuesToMatchRegex", {"regex": "("}, "s")
    om.call("describe_test", "t", "columnValuesToMatchRegex", "Why.", "Daily", "s")
    om.call_rows("run_tests", "t")
    (test,) = om.columns("t")["s"]["columnTests"]
    assert [r["testCaseStatus"] for r in test["results"]] == ["Aborted"] + ["Success"] * 29
    assert (test["testCase"]["config"], test["executionFrequency"]) == ({"regex": "("}, "Daily")
    om.call("remove_test", "t", "columnValuesToMatchRegex", "s")
    assert om.call_rows("run_tests", "t") == []


def test_bad_definitions_are_refused(om):
    om.execute("CREATE TABLE t (a int)")
    for kind, config, column in [
        ("nonsense", {}, None),
        ("tableRowCountToEqual", {}, None),
        ("tableRowCountToEqual", {"value": 1}, "a"),
        ("tableRowCountToEqual", {"value": 1.5}, None),
        ("tableRowCountToEqual", {"value": "1) OR (true"}, None),
        ("tableRowCountToEqual", {"value": 1, "other": 1}, None),
        ("tableRowCountToEqual", "[]", None),
        ("tableRowCountToBeBetween", {"minValue": 2, "maxValue": 1}, None),
        ("columnValuesToBeUnique", {}, None),
        ("columnValuesToMatchRegex", {"regex": 1}, "a"),
        ("columnValuesToBeNotInSet", {"forbiddenValues": [None]}, "a"),
        ("columnValuesToBeNotInSet", {"forbiddenValues": [[1]]}, "a"),
        ("columnValuesToBeNotInSet", {"forbiddenValues": 1}, "a"),
    ]:
        om.refuses("22023", "add_test", "t", kind, config, column)
    om.refuses("42703", "add_test", "t", "columnValuesToBeUnique", {}, "b")


def test_listed_values_match_however_they_are_spelled(om):
    om.execute("CREATE TABLE t AS SELECT timestamptz '2020-01-01' AS z, 'a'::char(3) AS c")
    for column, value in (("z", "2020-01-01T00:00:00Z"), ("c", "a  ")):
        om.call("add_test", "t", "columnValuesToBeNotInSet", {"forbiddenValues": [value]}, column)
    assert [status for _, status, _ in om.call_rows("run_tests", "t")] == ["Failed", "Failed"]
