"""Files of queries, with a blank line between two and a comment that names each."""

from pathlib import Path


def read_queries(path: Path) -> dict[str, str]:
    blocks = path.read_text().strip().split("\n\n")
    return dict(block.removeprefix("-- ").split("\n", 1) for block in blocks)
