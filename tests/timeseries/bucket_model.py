"""time_bucket by its definition: list every boundary near a value and take the last one before it.

It shares no arithmetic with the extension. Instants and clock readings are both naive datetimes,
the instants in UTC.
"""

import bisect
import itertools
import random
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

TICK, SECOND, DAY = timedelta(microseconds=1), timedelta(seconds=1), timedelta(days=1)
DEFAULT_ORIGIN = datetime(2000, 1, 1)

# A zone, and an instant at which its clock changed.
CLOCK_CHANGES = [
    ("America/New_York", datetime(2024, 3, 10, 7)),
    ("America/New_York", datetime(2024, 11, 3, 6)),
    ("America/New_York", datetime(1883, 11, 18, 17)),  # back by 3 min 58 s
    ("Europe/Berlin", datetime(2100, 10, 31, 1)),  # by the zone's rule, past its table
    ("Europe/Dublin", datetime(1999, 10, 31, 1)),
    ("America/Sao_Paulo", datetime(2017, 10, 15, 3)),  # skips midnight
    ("America/Sao_Paulo", datetime(2018, 2, 18, 2)),  # back from midnight
    ("America/Havana", datetime(2020, 11, 1, 5)),  # a month's first midnight, twice
    ("America/Asuncion", datetime(2023, 10, 1, 4)),  # skips a month's first midnight
    ("America/St_Johns", datetime(2006, 10, 29, 2, 31)),  # from 00:01 back into the day before
    ("Australia/Lord_Howe", datetime(2024, 4, 6, 15)),  # back by half an hour
    ("Antarctica/Troll", datetime(2024, 10, 27, 1)),  # back by two hours
    ("Asia/Kathmandu", datetime(1985, 12, 31, 18, 30)),  # forward by a quarter
    ("Pacific/Apia", datetime(2011, 12, 30, 10)),  # skips a day
    ("Pacific/Kwajalein", datetime(1969, 9, 30, 13)),  # back by 23 hours
]


@dataclass(frozen=True)
class Interval:
    months: int = 0
    rest: timedelta = timedelta()

    def __str__(self):
        days = int(self.rest / DAY)
        microseconds = (self.rest - days * DAY) // TICK
        return f"interval '{self.months} months {days} days {microseconds} microseconds'"


@dataclass(frozen=True)
class Grid:
    width: Interval
    origin: datetime | None = None
    offset: Interval | None = None
    zone: str | None = None

    def buckets(self, instants):
        boundaries = self._boundaries(min(instants), max(instants))
        return [boundaries[bisect.bisect_right(boundaries, each) - 1] for each in instants]

    def gapfill(self, start, finish):
        later = [each for each in self._boundaries(start, finish) if start < each <= finish]
        return [*self.buckets([start]), *later]

    def arguments(self, type_name):
        """What follows the width and the value in a call."""
        named = {
            "p_timezone": self.zone and f"'{self.zone}'",
            "p_origin": self.origin and literal(self.origin, type_name),
            "p_offset": self.offset,
        }
        return "".join(f", {name} => {value}" for name, value in named.items() if value)

    def call(self, value, type_name):
        return f"lakets.time_bucket({self.width}, {value}{self.arguments(type_name)})"

    def _boundaries(self, low, high):
        """Ascending, from before `low` until after `high`."""
        # No clock is a day away from UTC.
        margin = 31 * DAY * self.width.months + self.width.rest + (2 * DAY if self.zone else TICK)
        points = self._points(low - margin, high + margin)
        return sorted({instant for point in points for instant in self._instants(point)})

    def _points(self, low, high):
        origin = self._clock(self.origin) if self.origin else DEFAULT_ORIGIN
        offset = self.offset or Interval()

        def point(k):
            if not self.width.months:
                return origin + k * self.width.rest + offset.rest
            years, month = divmod(origin.month - 1 + k * self.width.months + offset.months, 12)
            return datetime(origin.year + years, month + 1, 1) + offset.rest

        k = (low - point(0)) // (self.width.rest or self.width.months * 30 * DAY)
        while point(k) > low:
            k -= 1
        return itertools.takewhile(lambda each: each <= high, map(point, itertools.count(k)))

    def _clock(self, instant):
        if not self.zone:
            return instant
        return instant.replace(tzinfo=UTC).astimezone(ZoneInfo(self.zone)).replace(tzinfo=None)

    def _instants(self, point):
        """The boundaries that a grid point gives."""
        if not self.zone:
            return [point]
        zone = ZoneInfo(self.zone)
        early, late = sorted(point - zone.utcoffset(point.replace(fold=fold)) for fold in (0, 1))
        if early == late:
            return [early]
        if self._clock(early) == point:
            under_a_day = not self.width.months and self.width.rest < DAY
            return [early, late] if under_a_day else [early]
        # The point was skipped. Clocks jump on whole seconds.
        early = early.replace(microsecond=0)
        seconds = range((late - early) // SECOND + 2)
        jump = bisect.bisect_left(seconds, point, key=lambda n: self._clock(early + n * SECOND))
        return [early + jump * SECOND]


def literal(moment, type_name):
    return f"{type_name} '{moment}{'+00' if type_name == 'timestamptz' else ''}'"


def random_grid(rng: random.Random, type_name, zone=None):
    unit = DAY if type_name == "date" else rng.choice([TICK, 60 * SECOND, 3600 * SECOND, DAY])

    def up_to(days):
        return rng.randint(-days * DAY // unit, days * DAY // unit) * unit

    minutes = [15, 30, 47, 60, 90, 120, 360, 1439, 1500, 2160] * (type_name != "date")
    widths = [
        *(Interval(rest=timedelta(minutes=n)) for n in minutes),
        *(Interval(rest=n * DAY) for n in (1, 1, 2, 7, 30)),
        *(Interval(months=n) for n in (1, 1, 3, 5, 12)),
        Interval(rest=DAY + abs(up_to(3))),
    ]
    width = rng.choice(widths)
    origin = DEFAULT_ORIGIN + up_to(20_000)
    offset = Interval(rng.randint(-14, 14) if width.months else 0, up_to(40))
    choices = [(None, None), (origin, None), (None, offset)]
    if zone:
        choices += [(None, None), (origin, offset)]
    return Grid(width, *rng.choice(choices), zone)


def instants_around(rng: random.Random, centre):
    """Dense at the centre, where a clock may change, and thinner out to a day from it."""
    quarters = [centre + n * timedelta(minutes=15) for n in range(-9, 10)]
    anywhere = [centre + rng.randint(-(DAY // TICK), DAY // TICK) * TICK for _ in range(20)]
    return sorted({*quarters, *(each - TICK for each in quarters), *anywhere})
