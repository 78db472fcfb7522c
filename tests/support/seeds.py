"""TARN_TEST_SEEDS chooses other seeds: one, as in 17, or a range, as in 100-199."""

import os


def seeds(default):
    first, _, last = os.environ.get("TARN_TEST_SEEDS", default).partition("-")
    return range(int(first), int(last or first) + 1)
