"""Where the checkout and the environment's programs are."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def program(name: str) -> str:
    """The program installed beside this Python, whatever PATH says."""
    return str(Path(sys.executable).parent / name)
