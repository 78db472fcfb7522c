"""Tests of the schema `lakets`."""

import pytest

pytest.register_assert_rewrite("tests.timeseries.helpers")
