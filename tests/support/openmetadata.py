"""Checks documents against OpenMetadata's own schemas, which are not part of the project."""

import functools
import importlib.util

import pytest

from tools.paths import ROOT

DATA = ROOT.parent / "shared" / "data"
VALIDATOR = DATA / "openmetadata" / "validate.py"
DIALECTS = ("0.9", "1.x")

needs_schemas = pytest.mark.skipif(not VALIDATOR.exists(), reason=f"{VALIDATOR} is absent")


@functools.cache
def _validator():
    spec = importlib.util.spec_from_file_location("validate", VALIDATOR)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def violations(document, dialect="0.9", schema="table"):
    """Skips the test where the schemas are absent."""
    if not VALIDATOR.exists():
        pytest.skip(f"{VALIDATOR} is absent")
    return _validator().violations(document, dialect, schema)


def checked(document, dialect="0.9", schema="table"):
    """The document, which is asserted to be valid where the schemas are present."""
    if VALIDATOR.exists():
        assert violations(document, dialect, schema) == []
    return document
