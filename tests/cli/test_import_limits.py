"""tarn import at and past its limits."""

import json

from tools.report import MEGABYTE


def object_of(keys):
    return json.dumps({f"k{i}": True for i in range(keys)})


def nested(depth):
    return '{"a": ' + "[" * depth + "]" * depth + "}\n"


def test_columns(desk):
    assert len(desk.load(desk.save("wide.ndjson", object_of(1600))).types) == 1600
    assert "over 1600" in desk.refusal(desk.save("wider.ndjson", object_of(1601)))


def test_nesting(desk):
    assert desk.load(desk.save("deep.ndjson", nested(500))).rows == [("[" * 500 + "]" * 500,)]
    assert "deep" in desk.refusal(desk.save("deeper.ndjson", nested(502)))


def test_length_of_a_row(desk):
    assert "64 MB" in desk.refusal(desk.save("long.csv", f"a,b\n1,{'x' * 64 * MEGABYTE}\n"))
