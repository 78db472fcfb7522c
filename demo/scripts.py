"""Reads the demo's SQL files."""

from pathlib import Path


def read_blocks(name: str) -> dict[str, str]:
    """Each paragraph of a file, under the text of the comment that heads it."""
    blocks = Path(__file__).with_name(name).read_text().strip().split("\n\n")
    return dict(block.removeprefix("-- ").split("\n", 1) for block in blocks)
