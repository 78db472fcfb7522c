"""Random choices that are recorded, so that a generator can be run again on simpler ones.

Whatever the record says, the generator still makes something valid. It must list the simplest
option first, and take the simpler way when a chance does not come up.
"""

import functools
from dataclasses import dataclass, field, replace


@dataclass(frozen=True)
class Record:
    """The choices of one call of a generator's method, and the calls that it made."""

    name: str = ""
    taken: list[int] = field(default_factory=list)
    calls: list["Record"] = field(default_factory=list)

    def descendants(self):
        for call in self.calls:
            yield call
            yield from call.descendants()

    def simplifications(self):
        """Records that differ in one place, the boldest first."""
        yield Record(self.name)
        yield from (inner for inner in self.descendants() if inner.name == self.name)
        for i, choice in enumerate(self.taken):
            if choice:
                yield replace(self, taken=[*self.taken[:i], 0, *self.taken[i + 1 :]])
        for i, call in enumerate(self.calls):
            before, after = self.calls[:i], self.calls[i + 1 :]
            yield replace(self, calls=before + after)
            for simpler in call.simplifications():
                yield replace(self, calls=[*before, simpler, *after])


class Chooser:
    """Chooses by `rng`, or else as `script` did, and past the end of that the simplest."""

    def __init__(self, rng=None, script=None):
        self.record = Record()
        self._rng = rng
        self._follow(script or Record())

    def pick(self, options):
        return options[self._choose(len(options), lambda rng: rng.randrange(len(options)))]

    def chance(self, probability):
        return bool(self._choose(2, lambda rng: int(rng.random() < probability)))

    def _choose(self, count, draw):
        choice = draw(self._rng) if self._rng else next(self._taken, 0) % count
        self.record.taken.append(choice)
        return choice

    def _follow(self, script):
        self._taken, self._calls = iter(script.taken), list(script.calls)

    @staticmethod
    def step(method):
        """Gives each call its own record, so that simplifying one leaves the others alone."""

        @functools.wraps(method)
        def recorded(self, *arguments, **options):
            name = method.__name__
            names = [call.name for call in self._calls]
            script = self._calls.pop(names.index(name)) if name in names else Record()
            outer = self.record, self._taken, self._calls
            self.record = Record(name)
            outer[0].calls.append(self.record)
            self._follow(script)
            result = method(self, *arguments, **options)
            self.record, self._taken, self._calls = outer
            return result

        return recorded
