"""The time that `pepe train` was given."""

import time


class Clock:
    def __init__(self, minutes: float) -> None:
        self.budget = 60 * minutes
        self._start = time.monotonic()

    @property
    def left(self) -> float:
        return self.budget - (time.monotonic() - self._start)

    def __str__(self) -> str:
        spent, budget = (
            divmod(round(seconds), 60) for seconds in (self.budget - self.left, self.budget)
        )
        return "[{}:{:02} of {}:{:02}]".format(*spent, *budget)
