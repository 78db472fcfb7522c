"""What the tests are built from: heap twins, edge values and the random query generator."""

import pytest

pytest.register_assert_rewrite("tests.support.twin")
