"""Steers faulty_disk.cpp, which the server's processes have preloaded."""

import contextlib
import ctypes
import enum
import mmap
from dataclasses import dataclass

from tests.soak.faults.power_loss import lose_power
from tools.paths import ROOT
from tools.server import client_environment

LIBRARY = ROOT / "build" / "faulty_disk.so"


class Step(enum.IntFlag):
    """Kinds of system call. Only Tarn's files count for READ, and all calls on WAL are WAL."""

    NONE = 0
    READ = 1
    CREATE = 2
    WRITE = 4
    SYNC = 8
    REMOVE = 16
    WAL = 32


@dataclass(frozen=True)
class DiskFault:
    """What happens at one of `steps`. From then on, `later_steps` fail too."""

    steps: Step
    later_steps: Step = Step.NONE
    error: int = 0
    signal: int = 0
    cuts_write: bool = False
    stops_postmaster: bool = False


class _Control(ctypes.Structure):
    _numbers = (
        *("victim", "steps", "chosen", "later_steps", "error", "signal"),
        *("cuts_write", "stops_postmaster", "ignored_syncs", "counted"),
    )
    _fields_ = (*((name, ctypes.c_int32) for name in _numbers), ("place", ctypes.c_char * 256))


@dataclass
class Strike:
    """How many steps there were, and the call that went wrong, if any."""

    steps: int = 0
    place: str = ""


class FaultyDisk:
    """All files beside and below the home of a server that is still to be started."""

    def __init__(self, server):
        assert LIBRARY.exists(), "`make build` makes it"
        root = server.home.parent.resolve()
        folder = root / "faults"
        folder.mkdir()
        self._journal, control = folder / "journal", folder / "control"
        self._journal.touch()
        control.write_bytes(bytes(ctypes.sizeof(_Control)))
        for path in (self._journal, control):
            path.chmod(0o666)  # the server may run as another user
        with control.open("r+b") as file:
            self._control = _Control.from_buffer(mmap.mmap(file.fileno(), 0))
        preloaded = f"{client_environment().get('LD_PRELOAD', '')} {LIBRARY}"
        server.environment = {"LD_PRELOAD": preloaded, "TARN_FAULTY_DISK": f"{root}/"}

    @contextlib.contextmanager
    def failing(self, fault, pid, step):
        """Strikes that process at its step of that number. The `Strike` is filled in at the end."""
        control, strike = self._control, Strike()
        for name, value in vars(fault).items():
            setattr(control, name, value)
        control.chosen, control.counted, control.place = step, 0, b""
        control.victim = pid
        try:
            yield strike
        finally:
            control.victim = 0
            strike.steps, strike.place = control.counted, control.place.decode()

    def recover(self):
        """Ends a lasting fault early."""
        self._control.later_steps = Step.NONE

    @contextlib.contextmanager
    def ignoring_syncs(self, steps):
        self._control.ignored_syncs = steps
        try:
            yield
        finally:
            self._control.ignored_syncs = Step.NONE

    def lose_power(self, kept):
        """With the server dead. `kept(n)` is how many of n unsynced changes reached the disk."""
        lose_power(self._journal.read_bytes(), kept)
        self._journal.write_bytes(b"")
