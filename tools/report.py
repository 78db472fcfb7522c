"""Progress lines and tables for the terminal."""

import contextlib
import re
import time
from collections.abc import Iterator, Sequence

MEGABYTE = 1 << 20
NUMBER = re.compile(r"(-?[\d,.]+ ?(x|s|ms|MB)?|-)?")


@contextlib.contextmanager
def step(description: str) -> Iterator[None]:
    """Says what is under way, and then how long it took."""
    print(f"{description} ... ", end="", flush=True)
    start = time.perf_counter()
    try:
        yield
    except BaseException:
        print("failed", flush=True)
        raise
    print(f"{time.perf_counter() - start:.1f} s", flush=True)


def megabytes(size: float) -> str:
    return f"{size / MEGABYTE:,.1f} MB"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    """Prints aligned columns, those of numbers to the right."""
    columns = []
    for title, *cells in zip(header, *rows, strict=True):
        width = max(map(len, [title, *cells]))
        align = str.rjust if all(map(NUMBER.fullmatch, cells)) else str.ljust
        columns.append([align(cell, width) for cell in (title, "-" * width, *cells)])
    for line in zip(*columns, strict=True):
        print("  " + "  ".join(line).rstrip(), flush=True)
