"""The rows of the tables of targets."""

from collections.abc import Callable

TARGET_HEADER = ["measure", "Tarn", "against", "ratio", "target", "verdict"]

type Show = Callable[[float], str]


def ratio_target(
    name: str, ours: float | None, theirs: float | None, most: float, show: Show
) -> list[str]:
    """A measure is None if the run's flags left it out."""
    cells = ["-" if value is None else show(value) for value in (ours, theirs)]
    target = f"at most {most:.2f}x"
    if ours is None or theirs is None:
        return [name, *cells, "-", target, "not measured"]
    return [name, *cells, f"{ours / theirs:.2f}x", target, _met(ours / theirs <= most)]


def least_target(name: str, ours: str, theirs: str, ratio: float, least: float) -> list[str]:
    return [name, ours, theirs, f"{ratio:.2f}x", f"at least {least:.2f}x", _met(ratio >= least)]


def no_target(name: str, ours: float, theirs: float, show: Show) -> list[str]:
    return [name, show(ours), show(theirs), f"{ours / theirs:.2f}x", "", ""]


def check_target(name: str, found: str, target: str, met: bool) -> list[str]:
    return [name, found, "", "", target, _met(met)]


def in_seconds(seconds: float) -> str:
    return f"{seconds:.2f} s"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def fine_milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.3f} ms"


def _met(met: bool) -> str:
    return "met" if met else "MISSED"
